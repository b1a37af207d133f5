package io.roce4j.probe.internal;

import io.netty.util.NetUtil;
import io.roce4j.codec.Operation;
import io.roce4j.probe.Need;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Syntax;
import io.roce4j.tools.agent.Command;
import io.roce4j.transport.Access;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.WindowType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Verbs on the target's side, as the text commands of verbs-shell. Objects are named by small numbers that the caller
 * picks, and offsets count from the start of the first region. A verb that the target refuses throws {@link Unavailable}.
 */
public class Host {
    /** The address of the agent's one buffer. */
    public static final long BASE = 0x10000000L;

    /** The id of binds and invalidations, which share a completion queue with the other work. */
    private static final long LOCAL_WORK = 1L << 40;

    /** The letters of the rights, in the order of {@link Access}. Only our own agent knows those after z. */
    private static final String LETTERS = "lwrabzgpo";

    private static final Step PLAIN_QP =
            Syntax.CASES.read("set qp-access=write,read,atomic read-depth=4 rnr-timer=1 retry-count=3 rnr-retry=3");

    static final int SLOTS = 5;

    private record Window(WindowType type, int key) {}

    final Settings settings;
    private final Function<Command, String> dialogue;

    /** For each QP that is open, the completions that were fetched while another was awaited. */
    private final List<@Nullable Deque<WorkDone>> earlyCompletions = new ArrayList<>(Collections.nCopies(SLOTS, null));

    private final Set<Integer> sharedQueues = new HashSet<>();
    private final Map<Integer, Integer> regionKeys = new TreeMap<>();
    private final Map<Integer, Window> windows = new TreeMap<>();
    private final String probeAddress;
    int origin;

    Host(Settings settings, Function<Command, String> dialogue) {
        this.settings = settings;
        this.dialogue = dialogue;
        probeAddress = NetUtil.toAddressString(settings.local);
    }

    public boolean meets(Need need) {
        return !settings.without.contains(need)
                && switch (need) {
                    case DANGEROUS, EXTENDED -> settings.allowed.contains(need);
                    case MEMORY, TIMER_OR_COMPLETIONS -> true;
                    default -> !need.isWaivedBy(settings.without);
                };
    }

    public void require(Need need) {
        if (!meets(need)) {
            throw new Unavailable(need.reason());
        }
    }

    /** What the user should know of how cases were judged. */
    public List<String> notes() {
        return List.of();
    }

    /** How long the requester may take over what a packet or a post asks for. */
    public long promptNanos() {
        return settings.nanos(Wait.PATIENT);
    }

    /** Makes the buffer hold the background, with the first region at {@code start}. */
    public ExpectedMemory fill(int length, int start) {
        origin = start;
        call(new Command("fill").with("len", length));
        return new ExpectedMemory(length, start);
    }

    public void check(ExpectedMemory memory) {
        memory.check(-origin, dump(0, memory.length()));
    }

    byte[] dump(long offset, int length) {
        Command command = new Command("dump").with("off", offset).with("len", length);
        return ask(command, "hex", text -> HexFormat.of().parseHex(text, 0, 2 * length));
    }

    /** Creates a QP as a {@code set} or {@code open-qp} step describes it, connected to the probe. */
    public Connection createQp(int qp, Step setup, int probeQp) {
        Command create =
                onQp("qp", qp).with("type", setup.word(Field.TRANSPORT)).with("pd", setup.get(Field.PD));
        if (setup.is(Field.SRQ)) {
            call(new Command("srq").with("srq", qp).with("pd", setup.get(Field.PD)));
            sharedQueues.add(qp);
            create.with("srq", qp);
        }
        int number = number(create.with("cqe", setup.get(Field.CQ_SIZE, 64)), "qpn");
        earlyCompletions.set(qp, new ArrayDeque<>());
        return connect(qp, setup, number, probeQp);
    }

    /** Connects a QP that is in RESET. */
    public Connection connect(int qp, Step setup, int number, int probeQp) {
        int psn = setup.integer(Field.FIRST_PSN);
        long depth = setup.get(Field.READ_DEPTH);
        Command connect = onQp("connect", qp).with("peer", probeAddress).with("dqpn", probeQp);
        connect.with("mtu", setup.get(Field.MTU)).with("rq_psn", psn).with("sq_psn", psn);
        connect.with("qkey", Connection.QUEUE_KEY).with("access", letters(setup.get(Field.QP_ACCESS)));
        connect.with("dest_rd_atomic", depth).with("rd_atomic", Math.max(1, depth));
        connect.with("timeout", setup.get(Field.ACK_TIMEOUT, 14)).with("retry", setup.get(Field.RETRY_COUNT, 3));
        connect.with("rnr_retry", setup.get(Field.RNR_RETRY, 3)).with("rnr_timer", setup.get(Field.RNR_TIMER));
        connect.with("rts", 1 - setup.get(Field.RTR));
        call(settings.gidIndex < 0 ? connect : connect.with("gid", settings.gidIndex));
        return new Connection(setup.type(QpType.RC), number, probeQp, psn, BASE + origin);
    }

    /** An RC QP with every remote right that all devices know. */
    public static Step plainQp(int mtu) {
        return PLAIN_QP.copy().set(Field.MTU, mtu);
    }

    public void moveTo(int qp, QpState state) {
        call(onQp("modify", qp).with("state", state.code()));
    }

    public boolean hasEnded(int qp) {
        return number(onQp("query", qp), "state") == QpState.ERR.code();
    }

    public void destroyQp(int qp) {
        earlyCompletions.set(qp, null);
        call(onQp("destroy", qp));
        if (sharedQueues.remove(qp)) {
            call(new Command("desrq").with("srq", qp));
        }
    }

    /** Returns the region's key. */
    public int register(int region, int domain, int offset, int length, Set<Access> access) {
        Command register = range(new Command("mr").with("mr", region).with("pd", domain), offset, length);
        int key = number(register.with("access", letters(Step.bitsOf(access))), "rkey");
        regionKeys.put(region, key);
        return key;
    }

    /** Returns the region's key, which some devices change. */
    public int reregister(int region, int domain, Set<Access> access) {
        Command change = new Command("rereg").with("mr", region).with("pd", domain);
        String reply = call(change.with("access", letters(Step.bitsOf(access))));
        Dialogue.valueOf(reply, "rkey", Integer::parseUnsignedInt).ifPresent(key -> regionKeys.put(region, key));
        return Objects.requireNonNull(regionKeys.get(region));
    }

    /** Re-registers a region over another range. */
    public void relocate(int region, int offset, int length) {
        requireOwnAgent(true, "re-register a range");
        call(range(new Command("rereg").with("mr", region), offset, length));
    }

    public void deregister(int region) {
        call(new Command("dereg").with("mr", region));
        regionKeys.remove(region);
    }

    /** Returns the window's first key. */
    public int allocateWindow(int window, int domain, WindowType type) {
        String name = type == WindowType.TYPE_2A && !settings.isSelf() ? "2" : Field.TYPE.text(type.ordinal());
        int key = number(new Command("mw").with("mw", window).with("pd", domain).with("type", name), "rkey");
        windows.put(window, new Window(type, key));
        return key;
    }

    /** Binds a window under its next key, waits for that to complete, and returns the key. */
    public int bind(int qp, Step bind) {
        int window = bind.integer(Field.WINDOW);
        Window old = Objects.requireNonNull(windows.get(window));
        Command command =
                onQp(old.type() == WindowType.TYPE_1 ? "bind1" : "post", qp).with("id", LOCAL_WORK);
        command.with("mw", window).with("mr", bind.get(Field.REGION)).with("access", letters(bind.get(Field.ACCESS)));
        range(command, bind.integer(Field.AT), bind.integer(Field.BYTES));
        int key = (old.key() & ~0xFF) | ((old.key() + 1) & 0xFF);
        if (old.type() == WindowType.TYPE_1) {
            key = number(command, "rkey");
        } else {
            call(command.with("op", "bind").with("rkey", Integer.toUnsignedLong(key)));
        }
        awaitLocalWork(qp, "bind");
        windows.put(window, new Window(old.type(), key));
        return key;
    }

    /** Invalidates a type 2 window and waits for that to complete. */
    public void invalidate(int qp, int key) {
        call(onQp("post", qp).with("op", "local_inv").with("id", LOCAL_WORK).with("inv", Integer.toUnsignedLong(key)));
        awaitLocalWork(qp, "local invalidate");
    }

    private void awaitLocalWork(int qp, String name) {
        WorkDone done = nextCompletion(qp, Wait.PATIENT);
        for (; done != null && done.id() != LOCAL_WORK; done = nextCompletion(qp, Wait.PATIENT)) {
            Objects.requireNonNull(earlyCompletions.get(qp)).add(done);
        }
        if (done == null || !done.succeeded()) {
            String outcome = done == null ? "never completed" : "completed with status " + done.status();
            throw Harm.WRONG_COMPLETION.of("a valid " + name + " " + outcome);
        }
    }

    public void deallocateWindow(int window) {
        windows.remove(window);
        call(new Command("demw").with("mw", window));
    }

    /** Posts a receive under the region's L_Key, or under {@code staleKey} if the region is closed. */
    public void postReceive(int qp, long id, int offset, int length, int region, int staleKey) {
        Command post = range(onQp("recv", qp).with("id", id), offset, length);
        call(
                regionKeys.containsKey(region)
                        ? post.with("mr", region)
                        : post.with("lkey", Integer.toUnsignedLong(staleKey)));
    }

    /** Posts a request on QP 0, from region 0. */
    void post(long id, Step work) {

        call(commandOf(id, work));
    }

    Command commandOf(long id, Step work) {
        boolean swaps = work.operation() == Operation.COMPARE_SWAP;
        String name = switch (work.operation()) {
            case SEND_ONLY_WITH_IMMEDIATE -> "send_imm";
            case SEND_ONLY_WITH_INVALIDATE -> "send_inv";
            case WRITE_ONLY_WITH_IMMEDIATE -> "write_imm";
            case COMPARE_SWAP -> "cas";
            case FETCH_ADD -> "faa";
            case SEND_ONLY -> "send";
            case WRITE_ONLY -> "write";
            case READ_REQUEST -> "read";
            default -> work.operation() == Operation.FLUSH ? "flush" : "atomic_write";
        };
        Command post =
                range(new Command("post").with("op", name), work.integer(Field.LOCAL), work.integer(Field.BYTES));
        post.with("va", work.get(Field.VA)).with("rkey", Field.RKEY.cut(work.get(Field.RKEY)));
        post.with(work.has(Field.INVALIDATE) ? "inv" : "imm", work.get(Field.INVALIDATE, work.get(Field.IMM)));
        post.with("value", work.get(swaps ? Field.COMPARE : Field.OPERAND))
                .with("swap", swaps ? work.get(Field.OPERAND) : 0);
        post.with("signaled", 1 - work.get(Field.UNSIGNALED)).with("fence", work.get(Field.FENCE));
        return post.with("solicited", work.get(Field.SOLICITED)).with("id", id);
    }

    /** The QP's next completion. */
    public @Nullable WorkDone poll(int qp, Wait wait) {
        Deque<WorkDone> early = earlyCompletions.get(qp);
        return early == null || early.isEmpty() ? nextCompletion(qp, wait) : early.poll();
    }

    public void expectNoCompletion(int qp) {
        WorkDone extra = poll(qp, Wait.NONE);
        if (extra != null) {
            throw Harm.EXTRA_COMPLETION.of("expected no completion, got: " + extra);
        }
    }

    @Nullable
    WorkDone nextCompletion(int qp, Wait wait) {
        long millis = wait == Wait.PATIENT ? TimeUnit.NANOSECONDS.toMillis(settings.nanos(wait)) : 1;
        return ask(onQp("poll", qp).with("ms", millis), "wc", WorkDone::parse).orElse(null);
    }

    /** Takes the async events that wait, as libibverbs numbers them. */
    public List<String> events() {
        return ask(new Command("events"), "events", text -> List.of(text.split(",")));
    }

    /** Closes every object. */
    public void releaseAll() {
        List.copyOf(windows.keySet()).forEach(this::deallocateWindow);
        events();
        IntStream.range(0, SLOTS).filter(qp -> earlyCompletions.get(qp) != null).forEach(this::destroyQp);
        List.copyOf(regionKeys.keySet()).forEach(this::deregister);
    }

    String call(Command command) {
        return dialogue.apply(command);
    }

    private int number(Command command, String key) {
        return ask(command, key, Integer::parseUnsignedInt);
    }

    <T> T ask(Command command, String key, Function<String, T> parser) {
        return Dialogue.valueOf(call(command), key, parser)
                .orElseThrow(() -> new TargetLost("the answer to '" + command + "' lacks " + key + "="));
    }

    Command range(Command command, int offset, int length) {
        return command.with("off", (long) origin + offset).with("len", length);
    }

    private static Command onQp(String name, int qp) {
        return new Command(name).with("qp", qp);
    }

    private String letters(long rights) {
        requireOwnAgent(rights >> Access.FLUSH_GLOBAL.ordinal() != 0, "grant FLUSH or relaxed ordering");
        StringBuilder letters = new StringBuilder();
        for (long left = rights; left != 0; left &= left - 1) {
            letters.append(LETTERS.charAt(Long.numberOfTrailingZeros(left)));
        }
        return letters.toString();
    }

    private void requireOwnAgent(boolean needed, String deed) {
        if (needed && !settings.isSelf()) {
            throw new Unavailable("verbs-shell cannot " + deed);
        }
    }
}
