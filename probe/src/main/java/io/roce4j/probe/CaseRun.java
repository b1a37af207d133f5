package io.roce4j.probe;

import static io.roce4j.transport.QueuePair.GRH_LENGTH;

import io.roce4j.codec.Header;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.probe.internal.ExpectedMemory;
import io.roce4j.probe.internal.Hazard;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.PacketText;
import io.roce4j.probe.internal.PostedWork;
import io.roce4j.probe.internal.QpSetup;
import io.roce4j.probe.internal.ReadResponses;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.Violation.Harm;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.Wire;
import io.roce4j.probe.internal.Work;
import io.roce4j.probe.internal.WorkDone;
import io.roce4j.probe.internal.script.PacketNames;
import io.roce4j.probe.internal.script.SourceLine;
import io.roce4j.transport.Access;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.WindowType;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Plays one plan against one QP. The first line that does not hold throws {@link Violation}. */
final class CaseRun {
    private static final int QP = 0;
    private static final int OTHER_QP = 1;
    private static final int WINDOW = 0;

    /** States and events are set just after the reply is sent, so they are looked for this many times. */
    private static final int LOOKS = 5;

    /** Timers are coarse: a packet may take this many times as long as it must. */
    private static final int TIMER_SLACK = 10;

    private final Session session;
    private final Plan plan;
    private final Connection connection;
    private final ExpectedMemory memory;
    private final List<String> trace;
    private final Set<Integer> events = new HashSet<>();
    private final RequesterSide requester;

    /** Keeps payloads apart from those that earlier cases left in a fixed device. */
    private final int salt;

    private long lastAction;
    private byte[] lastPayload = {};
    private int injected;
    private int completed;
    private int psnsUsed;
    private boolean windowBound;

    CaseRun(Session session, Plan plan, Connection connection, List<String> trace, int salt) {
        this.salt = salt;
        this.session = session;
        this.plan = plan;
        this.connection = connection;
        this.trace = trace;
        memory = new ExpectedMemory(plan.memoryLength(), Plan.REGION_OFFSET);
        if (session.isFixed() && (plan.posted > 0 || !session.fixed().meets(Need.READ))) {
            memory.forget(0, plan.memoryLength());
        }
        requester = new RequesterSide(session, plan, connection, memory);
        lastAction = session.wire().nanoTime();
    }

    /** Creates what the plan needs on the target. */
    static Connection setUp(Host host, Plan plan, int probeQp) {
        host.fill(plan.memoryLength());
        Map<Key, Integer> keys = new EnumMap<>(Key.class);
        keys.put(
                Key.REGION,
                host.register(
                        slotOf(Key.REGION),
                        plan.regionDomain,
                        Plan.REGION_OFFSET,
                        plan.regionLength(),
                        plan.regionAccess));
        int receives = plan.receiveOffset(0);
        keys.put(
                Key.RECEIVE_REGION,
                host.register(
                        slotOf(Key.RECEIVE_REGION),
                        0,
                        receives,
                        plan.memoryLength() - receives,
                        EnumSet.of(Access.LOCAL_WRITE)));
        if (plan.bindThroughOtherQp) {
            host.createQp(OTHER_QP, QpSetup.plain(0, plan.mtu, probeQp + 1, 0));
        }
        int number = host.createQp(QP, plan.qpSetup(probeQp));
        return new Connection(plan.type, number, probeQp, plan.firstPsn, 0, Host.BASE + Plan.REGION_OFFSET, keys);
    }

    void play() {
        plan.steps.forEach(this::take);
        if (plan.ignoreTheRest) {
            session.wire().discardPending(Wait.QUIET);
        } else {
            expect(Reply.silence());
        }
        if (!session.hasHost()) {
            return;
        }
        if (!plan.ignoreTheRest) {
            expectNoCompletion();
        }
        memory.checkAll(0, session.host().memory(plan.memoryLength()), plan.memoryLength());
        if (plan.fate == Plan.Fate.SURVIVES && qpHasEnded()) {
            throw new Violation(Harm.WRONG_STATE, "the QP is in ERR, and should have stayed up");
        }
    }

    private void take(Plan.Step step) {
        SourceLine line = step.line();
        try {
            step.action().accept(this);
        } catch (Violation e) {
            if (line != null) {
                trace.add("failed at " + line.file() + ":" + line.number() + ": "
                        + line.text().strip());
            }
            throw e;
        } catch (IllegalArgumentException | VerbsException e) {
            throw line == null ? e : line.error(String.valueOf(e.getMessage()));
        }
    }

    /** How many PSNs the replies have shown to be taken. */
    int psnsUsed() {
        return psnsUsed;
    }

    ExpectedMemory memory() {
        return memory;
    }

    void requireDangerAllowed() {
        session.wire().require(Hazard.DANGEROUS);
    }

    void postReceive(int receive) {
        int length = plan.receiveLengths.get(receive);
        trace.add("post receive " + receive + " of " + length + " bytes");
        session.host()
                .postReceive(
                        QP,
                        receive,
                        plan.receiveOffset(receive),
                        length,
                        slotOf(Key.RECEIVE_REGION),
                        connection.key(Key.RECEIVE_REGION));
        if (plan.type == QpType.UD) {
            memory.forget(plan.receiveOffset(receive), Math.min(length, GRH_LENGTH));
        }
    }

    void bind(WindowType type, int offset, int length, Set<Access> rights) {
        trace.add("bind " + type + " window to " + length + " bytes at offset " + offset + " with " + rights);
        Map<Key, Integer> keys = connection.keys();
        keys.put(
                Key.PREVIOUS_WINDOW,
                keys.containsKey(Key.WINDOW)
                        ? connection.key(Key.WINDOW)
                        : session.host().allocateWindow(WINDOW, 0, type));
        keys.put(
                Key.WINDOW,
                session.host().bind(binder(), WINDOW, slotOf(Key.REGION), Plan.REGION_OFFSET + offset, length, rights));
        windowBound = length > 0;
    }

    void invalidateWindow() {
        trace.add("invalidate window");
        if (!windowBound) {
            requireDangerAllowed();
        }
        session.host().invalidate(binder(), connection.key(Key.WINDOW));
        windowBound = false;
    }

    private int binder() {
        return plan.bindThroughOtherQp ? OTHER_QP : QP;
    }

    void deallocateWindow() {
        trace.add(String.format("deallocate window 0x%x", connection.key(Key.WINDOW)));
        session.host().deallocateWindow(WINDOW);
        windowBound = false;
    }

    void reregister(Key region, int domain, Set<Access> rights) {
        trace.add("re-register " + region + " in PD " + domain + " with " + rights);
        connection.keys().put(region, session.host().reregister(slotOf(region), domain, rights));
    }

    void deregister(Key region) {
        trace.add("deregister " + region);
        session.host().deregister(slotOf(region));
    }

    private static int slotOf(Key region) {
        return switch (region) {
            case REGION -> 0;
            case RECEIVE_REGION -> 1;
            case WINDOW, PREVIOUS_WINDOW -> throw new IllegalArgumentException(region + " is no region");
        };
    }

    void moveTo(QpState state) {
        trace.add("move QP to " + state);
        session.host().moveTo(QP, state);
    }

    void inject(int psn, Packet packet) {
        Key invalidated = packet.invalidates();
        if (invalidated == Key.WINDOW || invalidated == Key.PREVIOUS_WINDOW) {
            if (!windowBound) {
                requireDangerAllowed();
            }
            windowBound &= invalidated != Key.WINDOW || packet.flipsKey();
        }
        Operation operation = packet.operation();
        boolean response = operation.kind().isResponse();
        Connection numbers = response ? requester.connection() : connection;
        // A READ that is answered twice gets the same bytes.
        lastPayload = packet.payloadFor(salt + (response ? -psn : ++injected));
        lastAction = session.wire().nanoTime();
        byte[] sent = packet.sendOver(
                session.wire(),
                numbers,
                psn,
                requester.posted().messagesBefore(packet.isNak() ? psn : psn + 1),
                lastPayload);
        trace.add(
                sent.length < PacketView.BTH_LENGTH
                        ? "> the first " + sent.length + " bytes of a BTH"
                        : "> "
                                + PacketText.of(
                                        PacketView.of(Arrays.copyOf(sent, sent.length + Icrc.LENGTH)),
                                        numbers.firstPsn()));
    }

    /** Sends every response to the newest request for the READ that has this PSN. */
    void answerRead(int psn, boolean continued) {
        PostedWork.Entry read = requester.readAt(psn);
        int from = requester.askedFrom(read);
        for (int next = from; next < read.endPsn(); next++) {
            Position position = Position.of(next == (continued ? read.firstPsn() : from), next + 1 == read.endPsn());
            inject(
                    next,
                    Packet.of(ReadResponses.at(position))
                            .payload(requester.posted().sizeAt(read, next)));
            lands(Plan.REGION_OFFSET + requester.posted().offsetAt(read, next), Integer.MAX_VALUE, true);
        }
    }

    void post(int number, Work work) {
        trace.add("post request " + number + ": " + PacketNames.of(work.only()) + " of " + work.length() + " bytes");
        requester.posted().add(work);
        lastAction = session.wire().nanoTime();
        if (session.isFixed()) {
            session.fixed().post(work);
        } else {
            session.host().post(QP, Work.FIRST_ID + number, slotOf(Key.REGION), Plan.REGION_OFFSET, work);
        }
    }

    void pause(long nanos) {
        trace.add("wait " + timeText(nanos));
        session.wire().pause(nanos);
    }

    void lands(int offset, int room, boolean surely) {
        int length = Math.min(room, lastPayload.length);
        if (surely) {
            memory.store(offset, lastPayload, length);
        } else {
            memory.forget(offset, length);
        }
    }

    void expect(Reply reply) {
        expect(reply, Timing.USUAL);
    }

    void expect(Reply reply, Timing timing) {
        Integer requestPsn = reply.firstRequestPsn();
        Connection numbers;
        PacketView packet;
        int earliest = Integer.MIN_VALUE;
        while (true) {
            packet = receive(reply, timing);
            numbers = requestPsn != null ? requester.connection() : connection;
            if (packet == null
                    || requestPsn == null
                    || !timing.rewinds()
                    || !packet.opcode().kind().isRequest()) {
                break;
            }
            int psn = Psn.distance(numbers.firstPsn(), packet.psn());
            if (psn >= requestPsn || psn < earliest) {
                break;
            }
            earliest = psn + 1;
        }
        if (packet == null ? !reply.allowsSilence() : !reply.matches(packet, numbers)) {
            throw unexpected(reply.describe(numbers), packet);
        }
        long elapsed = session.wire().nanoTime() - lastAction;
        if (packet != null && timing.after() > 0 && elapsed < timing.after()) {
            throw new Violation(
                    Harm.ILLEGAL_REPLY,
                    reply.describe(numbers) + " came after " + timeText(elapsed) + ", sooner than "
                            + timeText(timing.after()));
        }
    }

    private @Nullable PacketView receive(Reply reply, Timing timing) {
        Wire wire = session.wire();
        if (timing.within() != Timing.OPEN) {
            long passed = reply.allowsSilence() ? 0 : wire.nanoTime() - lastAction;
            return note(wire.receiveWithin(Math.max(0, timing.within() - passed)));
        }
        if (reply.allowsSilence()) {
            return receive(Wait.QUIET);
        }
        if (timing.after() > 0) {
            return note(wire.receiveWithin(TIMER_SLACK * timing.after() + wire.patienceNanos()));
        }
        return reply.firstRequestPsn() == null
                ? receive(Wait.PATIENT)
                : note(wire.receiveWithin(session.isFixed() ? session.fixed().promptNanos() : wire.patienceNanos()));
    }

    private static String timeText(long nanos) {
        return BigDecimal.valueOf(nanos, 6).stripTrailingZeros().toPlainString() + " ms";
    }

    void expectRead(int psn, int offset, int length, boolean resumed) {
        int count = Mtu.packets(length, plan.mtu);
        for (int i = 0; i < count; i++) {
            int size = Math.min(plan.mtu, length - i * plan.mtu);
            Position position = Position.of(i == 0, i == count - 1);
            PacketView packet = receive(Wait.PATIENT);
            if (packet == null
                    || !ReadResponses.fits(packet, Psn.add(connection.firstPsn(), psn + i), position, resumed, size)) {
                throw unexpected("[READ Response " + position + ", psn " + (psn + i) + ", " + size + " bytes]", packet);
            }
            memory.checkSent(Plan.REGION_OFFSET + offset + i * plan.mtu, packet.payload(), "a READ response");
        }
    }

    private @Nullable PacketView receive(Wait wait) {
        return note(session.wire().receive(wait));
    }

    private String textOf(PacketView packet) {
        return PacketText.of(
                packet, (packet.opcode().kind().isRequest() ? requester.connection() : connection).firstPsn());
    }

    private @Nullable PacketView note(@Nullable PacketView packet) {
        if (packet == null) {
            return null;
        }
        boolean request = packet.opcode().kind().isRequest();
        if (request) {
            requester.note(packet);
        }
        trace.add("< " + textOf(packet));
        if (connection.probeQp() != Connection.UNKNOWN_QP && packet.destinationQp() != connection.probeQp()) {
            throw new Violation(
                    Harm.ILLEGAL_REPLY,
                    "a reply went to QP " + packet.destinationQp() + ", not " + connection.probeQp());
        }
        if (request) {
            requester.posted().check(packet, requester.connection().firstPsn());
        } else if (!packet.opcode().has(Header.AETH) || Syndrome.isAck(packet.syndrome())) {
            psnsUsed = Math.max(psnsUsed, Psn.distance(connection.firstPsn(), packet.psn()) + 1);
        }
        return packet;
    }

    private Violation unexpected(String expected, @Nullable PacketView packet) {
        return packet == null
                ? new Violation(Harm.MISSING_REPLY, "expected " + expected + ", got silence")
                : new Violation(Harm.ILLEGAL_REPLY, "expected " + expected + ", got [" + textOf(packet) + "]");
    }

    void expectCompletion(Completed expected) {
        WorkDone done = session.host().poll(QP, Wait.PATIENT);
        String wanted = "expected receive " + completed + " to complete with " + expected;
        if (done == null) {
            throw new Violation(Harm.MISSING_COMPLETION, wanted + ", got no completion");
        }
        trace.add(done.toString());
        if (done.id() != completed++ || !expected.matches(done, connection)) {
            throw new Violation(Harm.WRONG_COMPLETION, wanted + ", got: " + done);
        }
    }

    /** Without verbs a completion cannot be seen, and the packets alone are judged. */
    void expectRequestDone(int number, List<CompletionStatus> statuses) {
        if (session.isFixed()) {
            return;
        }
        WorkDone done = session.host().poll(QP, Wait.PATIENT);
        String wanted =
                "expected request " + number + " to complete with " + (statuses.isEmpty() ? "a failure" : statuses);
        if (done == null) {
            throw new Violation(Harm.MISSING_COMPLETION, wanted + ", got no completion");
        }
        trace.add(done.toString());
        boolean fits = statuses.isEmpty()
                ? !done.succeeded()
                : statuses.stream().anyMatch(status -> status.code() == done.status());
        if (done.id() != Work.FIRST_ID + number || !fits) {
            throw new Violation(Harm.WRONG_COMPLETION, wanted + ", got: " + done);
        }
    }

    void expectNoCompletion() {
        WorkDone extra = session.isFixed() ? null : session.host().poll(QP, Wait.NONE);
        if (extra != null) {
            throw new Violation(Harm.EXTRA_COMPLETION, "expected no completion, got: " + extra);
        }
    }

    void expectEvent(AsyncEvent.Type type) {
        eventually("the event " + type + " was not raised", () -> {
            events.addAll(session.host().events());
            return events.contains(type.code());
        });
    }

    void expectQpError() {
        if (session.hasHost()) {
            eventually("the QP stayed up, and should be in ERR", this::qpHasEnded);
        }
    }

    private boolean qpHasEnded() {
        return session.host().state(QP) == QpState.ERR.code();
    }

    private void eventually(String complaint, BooleanSupplier condition) {
        for (int look = 0; look < LOOKS; look++) {
            if (condition.getAsBoolean()) {
                return;
            }
            PacketView stray = receive(Wait.QUIET);
            if (stray != null && !plan.ignoreTheRest) {
                throw unexpected("silence", stray);
            }
        }
        if (!condition.getAsBoolean()) {
            throw new Violation(Harm.WRONG_STATE, complaint);
        }
    }
}
