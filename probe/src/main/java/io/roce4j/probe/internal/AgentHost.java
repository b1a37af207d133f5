package io.roce4j.probe.internal;

import io.roce4j.transport.Access;
import io.roce4j.transport.QpState;
import io.roce4j.transport.WindowType;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Verbs through the text commands of verbs-shell. */
final class AgentHost implements Host {
    /** The id of binds and invalidations, which share a completion queue with the receives. */
    private static final long LOCAL_WORK = 1L << 40;

    private static final Map<Access, String> LETTERS = Map.of(
            Access.LOCAL_WRITE,
            "l",
            Access.REMOTE_WRITE,
            "w",
            Access.REMOTE_READ,
            "r",
            Access.REMOTE_ATOMIC,
            "a",
            Access.WINDOW_BIND,
            "b",
            Access.ZERO_BASED,
            "z");

    private final Dialogue agent;
    private final Remote remote;
    private final Map<Integer, Deque<WorkDone>> earlyCompletions = new TreeMap<>();
    private final Set<Integer> sharedQueues = new HashSet<>();
    private final Map<Integer, Integer> regionKeys = new TreeMap<>();
    private final Map<Integer, Window> windows = new TreeMap<>();

    private record Window(WindowType type, int key) {}

    AgentHost(Dialogue agent, Remote remote) {
        this.agent = agent;
        this.remote = remote;
    }

    /** A round trip proves that the peer's machine has run since the last packet, however loaded it is. */
    void roundTrip() {
        agent.call("dump len=1");
    }

    @Override
    public int createQp(int qp, QpSetup setup) {
        String shared = setup.sharedQueue() ? " srq=" + qp : "";
        if (setup.sharedQueue()) {
            agent.call("srq pd=" + setup.domain() + shared);
            sharedQueues.add(qp);
        }
        String type = setup.type().name().toLowerCase(Locale.ROOT);
        int number = number(
                "qp qp=" + qp + " type=" + type + " pd=" + setup.domain() + " cqe=" + setup.completions() + shared,
                "qpn");
        earlyCompletions.put(qp, new ArrayDeque<>());
        connect(qp, setup);
        return number;
    }

    @Override
    public void connect(int qp, QpSetup setup) {
        agent.call("connect qp=" + qp + " peer="
                + remote.local().getHostAddress().replaceFirst("%.*", "")
                + " dqpn=" + setup.probeQp() + " mtu=" + setup.mtu() + " rq_psn=" + setup.firstPsn()
                + " qkey=" + QpSetup.QUEUE_KEY + " access=" + letters(setup.access())
                + " dest_rd_atomic=" + setup.readDepth() + " rd_atomic=" + Math.max(1, setup.readDepth()) + " sq_psn="
                + setup.firstPsn() + " timeout=" + setup.retries().timeout() + " retry="
                + setup.retries().count() + " rnr_retry=" + setup.retries().rnrCount() + " rnr_timer="
                + setup.rnrTimer()
                + " rts=" + (setup.stayInRtr() ? 0 : 1) + (remote.gidIndex() < 0 ? "" : " gid=" + remote.gidIndex()));
    }

    @Override
    public void moveTo(int qp, QpState state) {
        agent.call("modify qp=" + qp + " state=" + state.code());
    }

    @Override
    public int state(int qp) {
        return number("query qp=" + qp, "state");
    }

    @Override
    public void destroyQp(int qp) {
        earlyCompletions.remove(qp);
        agent.call("destroy qp=" + qp);
        if (sharedQueues.remove(qp)) {
            agent.call("desrq srq=" + qp);
        }
    }

    @Override
    public int register(int region, int domain, int offset, int length, Set<Access> access) {
        int key = number("mr mr=" + region + " pd=" + domain + range(offset, length, access), "rkey");
        regionKeys.put(region, key);
        return key;
    }

    @Override
    public int reregister(int region, int domain, Set<Access> access) {
        String command = "rereg mr=" + region + " pd=" + domain + " access=" + letters(access);
        agent.valueOf(command, agent.call(command), "rkey", Integer::parseUnsignedInt)
                .ifPresent(key -> regionKeys.put(region, key));
        return Objects.requireNonNull(regionKeys.get(region));
    }

    @Override
    public void relocate(int region, int offset, int length) {
        throw new Unavailable("verbs-shell cannot re-register a range");
    }

    @Override
    public void deregister(int region) {
        agent.call("dereg mr=" + region);
        regionKeys.remove(region);
    }

    @Override
    public int allocateWindow(int window, int domain, WindowType type) {
        int key = number("mw mw=" + window + " pd=" + domain + " type=" + (type == WindowType.TYPE_1 ? 1 : 2), "rkey");
        windows.put(window, new Window(type, key));
        return key;
    }

    @Override
    public int bind(int qp, int window, int region, int offset, int length, Set<Access> access) {
        Window old = Objects.requireNonNull(windows.get(window));
        String arguments =
                " qp=" + qp + " id=" + LOCAL_WORK + " mw=" + window + " mr=" + region + range(offset, length, access);
        int key = (old.key() & ~0xFF) | ((old.key() + 1) & 0xFF);
        if (old.type() == WindowType.TYPE_1) {
            key = number("bind1" + arguments, "rkey");
        } else {
            agent.call("post op=bind rkey=" + Integer.toUnsignedString(key) + arguments);
        }
        awaitLocalWork(qp, "bind");
        windows.put(window, new Window(old.type(), key));
        return key;
    }

    @Override
    public void invalidate(int qp, int key) {
        agent.call("post op=local_inv qp=" + qp + " id=" + LOCAL_WORK + " inv=" + Integer.toUnsignedString(key));
        awaitLocalWork(qp, "local invalidate");
    }

    private void awaitLocalWork(int qp, String name) {
        WorkDone done = pollAgent(qp, Wait.PATIENT);
        for (; done != null && done.id() != LOCAL_WORK; done = pollAgent(qp, Wait.PATIENT)) {
            early(qp).add(done);
        }
        if (done == null || !done.succeeded()) {
            String outcome = done == null ? "never completed" : "completed with status " + done.status();
            throw new Violation(Violation.Harm.WRONG_COMPLETION, "a valid " + name + " " + outcome);
        }
    }

    @Override
    public void deallocateWindow(int window) {
        windows.remove(window);
        agent.call("demw mw=" + window);
    }

    @Override
    public void postReceive(int qp, long id, int offset, int length, int region, int staleKey) {
        String key = regionKeys.containsKey(region) ? " mr=" + region : " lkey=" + Integer.toUnsignedString(staleKey);
        agent.call("recv qp=" + qp + " id=" + id + " off=" + offset + " len=" + length + key);
    }

    @Override
    public void post(int qp, long id, int region, int origin, Work work) {
        agent.call("post qp=" + qp + " id=" + id + " mr=" + region + " " + work.text(origin));
    }

    @Override
    public @Nullable WorkDone poll(int qp, Wait wait) {
        return early(qp).isEmpty() ? pollAgent(qp, wait) : early(qp).poll();
    }

    private Deque<WorkDone> early(int qp) {
        return Objects.requireNonNull(earlyCompletions.get(qp));
    }

    private @Nullable WorkDone pollAgent(int qp, Wait wait) {
        long millis = wait == Wait.PATIENT ? remote.timeout().toMillis() : 1;
        return agent.call("poll qp=" + qp + " count=1 ms=" + millis, "wc", AgentHost::completion)
                .orElse(null);
    }

    private static Optional<WorkDone> completion(String text) {
        if (text.isEmpty()) {
            return Optional.empty();
        }
        long[] fields = Arrays.stream(text.split(":", -1))
                .mapToLong(Long::parseUnsignedLong)
                .toArray();
        return Optional.of(new WorkDone(fields[0], (int) fields[1], (int) fields[2], fields[3], (int) fields[4]));
    }

    @Override
    public List<Integer> events() {
        return agent.call(
                "events",
                "events",
                text -> Arrays.stream(text.split(","))
                        .filter(word -> !word.isEmpty())
                        .map(Integer::valueOf)
                        .toList());
    }

    @Override
    public void fill(int length) {
        agent.call("fill off=0 seed=0 len=" + length);
    }

    @Override
    public byte[] memory(int length) {
        return agent.call(
                "dump off=0 len=" + length, "hex", text -> HexFormat.of().parseHex(text, 0, 2 * length));
    }

    @Override
    public void releaseAll() {
        List.copyOf(windows.keySet()).forEach(this::deallocateWindow);
        events();
        List.copyOf(earlyCompletions.keySet()).forEach(this::destroyQp);
        List.copyOf(regionKeys.keySet()).forEach(this::deregister);
    }

    private int number(String command, String key) {
        return agent.call(command, key, Integer::parseUnsignedInt);
    }

    private static String range(int offset, int length, Set<Access> access) {
        return " off=" + offset + " len=" + length + " access=" + letters(access);
    }

    private static String letters(Set<Access> access) {
        StringBuilder letters = new StringBuilder();
        for (Access right : access) {
            if (!LETTERS.containsKey(right)) {
                throw new Unavailable("verbs-shell cannot grant " + right);
            }
            letters.append(LETTERS.get(right));
        }
        return letters.toString();
    }
}
