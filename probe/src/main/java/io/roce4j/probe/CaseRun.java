package io.roce4j.probe;

import static io.roce4j.transport.QueuePair.GRH_LENGTH;

import io.roce4j.codec.Header;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.probe.internal.Hazard;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.PacketText;
import io.roce4j.probe.internal.QpSetup;
import io.roce4j.probe.internal.ReadResponses;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.Violation.Harm;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.WorkDone;
import io.roce4j.transport.Access;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.WindowType;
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

    private final Session session;
    private final Plan plan;
    private final Connection connection;
    private final ExpectedMemory memory;
    private final List<String> trace;
    private final Set<Integer> events = new HashSet<>();
    private byte[] lastPayload = {};
    private int injected;
    private int completed;
    private int psnsUsed;
    private boolean windowBound;

    CaseRun(Session session, Plan plan, Connection connection, List<String> trace) {
        this.session = session;
        this.plan = plan;
        this.connection = connection;
        this.trace = trace;
        memory = new ExpectedMemory(plan.memoryLength());
        if (!session.hasHost()) {
            memory.forget(0, plan.memoryLength());
        }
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
        plan.steps.forEach(step -> step.accept(this));
        if (plan.ignoreTheRest) {
            session.wire().discardPending(Wait.QUIET);
        } else {
            expect(Reply.silence());
        }
        if (!session.hasHost()) {
            return;
        }
        WorkDone extra = plan.ignoreTheRest ? null : session.host().poll(QP, Wait.NONE);
        if (extra != null) {
            throw new Violation(Harm.EXTRA_COMPLETION, "expected no completion, got: " + extra);
        }
        memory.checkAll(session.host().memory(plan.memoryLength()));
        if (plan.fate == Plan.Fate.SURVIVES && qpHasEnded()) {
            throw new Violation(Harm.WRONG_STATE, "the QP is in ERR, and should have stayed up");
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
        session.host().reregister(slotOf(region), domain, rights);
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
        lastPayload = packet.payloadFor(++injected);
        byte[] sent = packet.sendOver(session.wire(), connection, psn, lastPayload);
        trace.add(
                sent.length < PacketView.BTH_LENGTH
                        ? "> the first " + sent.length + " bytes of a BTH"
                        : "> "
                                + PacketText.of(
                                        PacketView.of(Arrays.copyOf(sent, sent.length + Icrc.LENGTH)),
                                        connection.firstPsn()));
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
        PacketView packet = receive(reply.allowsSilence() ? Wait.QUIET : Wait.PATIENT);
        if (packet == null ? !reply.allowsSilence() : !reply.matches(packet, connection)) {
            throw unexpected(reply.describe(connection), packet);
        }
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
            memory.checkRead(Plan.REGION_OFFSET + offset + i * plan.mtu, packet.payload());
        }
    }

    private @Nullable PacketView receive(Wait wait) {
        PacketView packet = session.wire().receive(wait);
        if (packet == null) {
            return null;
        }
        trace.add("< " + PacketText.of(packet, connection.firstPsn()));
        if (connection.probeQp() != Connection.UNKNOWN_QP && packet.destinationQp() != connection.probeQp()) {
            throw new Violation(
                    Harm.ILLEGAL_REPLY,
                    "a reply went to QP " + packet.destinationQp() + ", not " + connection.probeQp());
        }
        if (!packet.opcode().has(Header.AETH) || Syndrome.isAck(packet.syndrome())) {
            psnsUsed = Math.max(psnsUsed, Psn.distance(connection.firstPsn(), packet.psn()) + 1);
        }
        return packet;
    }

    private Violation unexpected(String expected, @Nullable PacketView packet) {
        return packet == null
                ? new Violation(Harm.MISSING_REPLY, "expected " + expected + ", got silence")
                : new Violation(
                        Harm.ILLEGAL_REPLY,
                        "expected " + expected + ", got [" + PacketText.of(packet, connection.firstPsn()) + "]");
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
