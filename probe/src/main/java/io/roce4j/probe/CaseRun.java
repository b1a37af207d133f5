package io.roce4j.probe;

import static io.roce4j.transport.QueuePair.GRH_LENGTH;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.probe.internal.Connection;
import io.roce4j.probe.internal.Expectation;
import io.roce4j.probe.internal.ExpectedMemory;
import io.roce4j.probe.internal.Harm;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.Limits;
import io.roce4j.probe.internal.PacketText;
import io.roce4j.probe.internal.PostedWork;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Unavailable;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.Wire;
import io.roce4j.probe.internal.WorkDone;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Syntax;
import io.roce4j.transport.Access;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.WindowType;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Plays the steps of one plan against one QP. The first that does not hold throws {@link Violation}. */
final class CaseRun {
    static final int QP = 0;
    static final int OTHER_QP = 1;

    /** States and events are set just after the reply is sent, so they are looked for this many times. */
    private static final int LOOKS = 5;

    private static final Set<Field> CRAFT_ONLY =
            EnumSet.of(Field.QPN, Field.ICRC, Field.TOS, Field.TTL, Field.IP_ID, Field.SPORT, Field.VLAN);

    final PostedWork posted;

    /** How many PSNs the replies have shown to be taken. */
    int psnsUsed;

    private final Session session;
    private final Host host;
    private final Wire wire;
    private final Plan plan;
    private final Connection connection;
    private final ExpectedMemory memory;
    private final List<String> trace;
    private final Set<String> events = new HashSet<>();

    /** Keeps payloads apart from those that earlier cases left in a fixed device. */
    private final int salt;

    private long lastAction;
    private byte[] lastPayload = {};
    private int taken;
    private int injected;
    private int received;
    private boolean windowBound;

    CaseRun(Session session, Plan plan, Connection connection, ExpectedMemory memory, List<String> trace, int salt) {
        this.salt = salt;
        this.session = session;
        this.plan = plan;
        this.connection = connection;
        this.memory = memory;
        this.trace = trace;
        host = session.host;
        wire = session.wire;
        posted = new PostedWork(session, connection, plan.mtu(), memory);
        lastAction = wire.nanoTime();
    }

    /** Takes every step, and sees that no packet or completion is left over. */
    void play() {
        for (Step step : plan.steps) {
            try {
                taken++;
                take(step);
            } catch (Violation e) {
                Optional.ofNullable(step.line).ifPresent(line -> trace.add("failed at " + line));
                throw e;
            } catch (IllegalArgumentException e) {
                throw step.located(e);
            }
        }
        if (plan.ignoresTheRest) {
            wire.discardPending(Wait.QUIET);
        } else {
            expect(Step.SILENCE);
            host.expectNoCompletion(QP);
        }
    }

    private void take(Step step) {
        int at = step.integer(Field.AT);
        switch (step.verb) {
            case INJECT -> inject(step);
            case INJECT_READ_DATA -> answerRead(step);
            case EXPECT -> expect(step);
            case EXPECT_READ_DATA ->
                Expectation.checkRead(step, connection, plan.mtu(), memory, i -> note(wire.receive(Wait.PATIENT)));
            case COMPLETION -> expectCompletion(step);
            case OUTSTANDING -> expectOutstanding(step);
            case LANDING -> land(step);
            case MAY_CHANGE -> memory.forget(at, step.integer(Field.BYTES));
            case WORD -> memory.expectWord(at, step.get(Field.VALUE));
            case QP_ENDS ->
                eventually("the QP stayed up, and should be in ERR", () -> session.isFixed() || host.hasEnded(QP));
            case EVENT ->
                eventually("the event " + step.word(Field.EVENT) + " was not raised", () -> {
                    events.addAll(host.events());
                    return events.contains(
                            Integer.toString(AsyncEvent.Type.values()[step.integer(Field.EVENT)].code()));
                });
            default -> {
                trace.add(Syntax.CASES.write(step));
                act(step);
            }
        }
    }

    private void act(Step step) {
        int binder = plan.chosen.is(Field.BIND_THROUGH_OTHER_QP) ? OTHER_QP : QP;
        int region = step.integer(Field.REGION);
        Key regionKey = Key.values()[region];
        Map<Key, Integer> keys = connection.keys;
        switch (step.verb) {
            case WAIT -> wire.pause(step.get(Field.TIME));
            case POST -> post(step);
            case POST_RECEIVE -> {
                int offset = plan.receiveOffset(step.integer(Field.RECEIVE));
                int length = step.integer(Field.BYTES);
                host.postReceive(
                        QP, step.get(Field.RECEIVE), offset, length, 1, keys.getOrDefault(Key.RECEIVE_REGION, 0));
                memory.forget(offset, plan.type() == QpType.UD ? Math.min(length, GRH_LENGTH) : 0);
            }
            case BIND -> {
                WindowType type = WindowType.values()[(int) step.get(Field.TYPE, WindowType.TYPE_2B.ordinal())];
                keys.put(
                        Key.PREVIOUS_WINDOW,
                        keys.computeIfAbsent(Key.WINDOW, first -> host.allocateWindow(0, 0, type)));
                keys.put(Key.WINDOW, host.bind(binder, step));
                windowBound = step.is(Field.BYTES);
            }
            case INVALIDATE -> {
                host.require(windowBound ? Need.AGENT : Need.DANGEROUS);
                host.invalidate(binder, connection.key(Key.WINDOW));
                windowBound = false;
            }
            case DEALLOCATE -> {
                connection.key(Key.WINDOW);
                host.deallocateWindow(0);
                windowBound = false;
            }
            case REREGISTER -> keys.put(regionKey, host.reregister(region, 0, step.rights(Field.ACCESS)));
            case MOVE_TO_OTHER_PD -> {
                Set<Access> rights =
                        region == 0 ? plan.setup().rights(Field.REGION_ACCESS) : Set.of(Access.LOCAL_WRITE);
                keys.put(regionKey, host.reregister(region, 1, rights));
            }
            case DEREGISTER -> host.deregister(region);
            default -> host.moveTo(QP, QpState.values()[step.integer(Field.STATE)]);
        }
    }

    /** A device whose QP has ended may refuse a request, where verbs would flush it. */
    private void post(Step step) {
        lastAction = wire.nanoTime();
        try {
            posted.post(step);
        } catch (Unavailable refused) {
            if (!session.isFixed() || plan.fate != Plan.Fate.ENDS || posted.count() == 0 || taken < plan.lastRequest) {
                throw refused;
            }
        }
    }

    private void inject(Step step) {
        boolean framed = CRAFT_ONLY.stream().anyMatch(step::has);
        Limits.require(!framed, "only roce craft can change the destination QP or the headers before the BTH");
        // A key that is given as a number may be the window's.
        Key key = step.has(Field.RKEY) ? Key.PREVIOUS_WINDOW : Key.values()[step.integer(Field.KEY)];
        if (step.opcode(QpType.RC).has(Header.IETH) && (key == Key.WINDOW || key == Key.PREVIOUS_WINDOW)) {
            host.require(windowBound ? Need.AGENT : Need.DANGEROUS);
            windowBound &= key != Key.WINDOW || step.is(Field.FLIP);
        }
        boolean response = step.operation().kind().isResponse();
        // A READ that is answered twice gets the same bytes.
        lastPayload = step.payload(salt + (response ? -step.integer(Field.PSN) : ++injected));
        lastAction = wire.nanoTime();
        PacketView sent = response ? posted.respond(step, lastPayload) : wire.send(connection, step, lastPayload);
        String text = PacketText.of(sent, (response ? posted.connection : connection).firstPsn);
        trace.add("> " + text + (step.is(Field.BAD_ICRC) ? ", wrong ICRC" : ""));
        land(step);
    }

    private void land(Step step) {
        int receive = (int) step.get(Field.RECEIVE, -1);
        int at = (int) step.get(Field.LANDS, step.get(Field.MAY_LAND));
        int offset = at + (receive < 0 ? 0 : plan.receiveOffset(receive));
        int length =
                Math.min(lastPayload.length, receive < 0 ? Step.MOST_BYTES : plan.receiveLengths.get(receive) - at);
        if (step.has(Field.LANDS)) {
            memory.store(offset, Arrays.copyOf(lastPayload, Math.max(0, length)));
        }
        memory.forget(offset - at + step.integer(Field.MAY_LAND), step.has(Field.MAY_LAND) ? length : 0);
    }

    /** Sends every response to the newest request for the READ that has this PSN. */
    private void answerRead(Step step) {
        PostedWork.Entry read = posted.at(step.integer(Field.PSN));
        if (read == null || read.kind() != Kind.READ) {
            throw new IllegalArgumentException("no READ that was posted has the PSN " + step.get(Field.PSN));
        }
        int from = posted.askedFrom(read);
        for (int psn = from; psn < read.endPsn(); psn++) {
            inject(posted.answer(read, psn, step.is(Field.CONTINUED) ? read.firstPsn() : from)
                    .set(Field.LANDS, posted.offsetAt(read, psn)));
        }
    }

    private void expect(Step written) {
        Step step = written.copy();
        int dueRequest = Integer.MAX_VALUE;
        for (Step option : step.options()) {
            option.unset(wire.lacks.contains(Need.MSN) ? Field.MSN : Field.NONE);
            dueRequest = option.isRequest() ? Math.min(dueRequest, option.integer(Field.PSN)) : dueRequest;
        }
        boolean request = dueRequest != Integer.MAX_VALUE;
        PacketView packet = receive(step, request);
        int earliest = request && step.is(Field.OR_EARLIER) ? Integer.MIN_VALUE : Integer.MAX_VALUE;
        while (packet != null
                && isRequest(packet)
                && posted.psnOf(packet) >= earliest
                && posted.psnOf(packet) < dueRequest) {
            earliest = posted.psnOf(packet) + 1;
            packet = receive(step, true);
        }
        Connection numbers = (packet == null ? request : isRequest(packet)) ? posted.connection : connection;
        Expectation.check(step, packet, numbers);
        long elapsed = wire.nanoTime() - lastAction;
        if (packet != null && elapsed < step.get(Field.AFTER, Long.MIN_VALUE)) {
            String times = " came after " + Field.TIME.text(elapsed) + ", sooner than " + step.word(Field.AFTER);
            throw Harm.ILLEGAL_REPLY.of(Expectation.describe(step, numbers) + times);
        }
    }

    private static boolean isRequest(PacketView packet) {
        return packet.opcode().kind().isRequest();
    }

    private @Nullable PacketView receive(Step step, boolean request) {
        long within = step.get(Field.WITHIN, step.get(Field.FOR, -1));
        if (step.allowsSilence()) {
            return note(within >= 0 ? wire.receiveWithin(within) : wire.receive(Wait.QUIET));
        }
        if (within >= 0 || step.is(Field.AFTER)) {
            long left = Math.max(0, within - (wire.nanoTime() - lastAction));
            return note(wire.receiveWithin(within >= 0 ? left : session.settings.latest(step.get(Field.AFTER))));
        }
        return note(request ? wire.receiveWithin(host.promptNanos()) : wire.receive(Wait.PATIENT));
    }

    private @Nullable PacketView note(@Nullable PacketView packet) {
        if (packet == null) {
            return null;
        }
        boolean request = isRequest(packet);
        int psn = request ? posted.psnOf(packet) : Psn.distance(connection.firstPsn, packet.psn());
        trace.add("< " + PacketText.of(packet, packet.psn() - psn));
        if (connection.probeQp != Connection.UNKNOWN_QP && packet.destinationQp() != connection.probeQp) {
            throw Harm.ILLEGAL_REPLY.of("a reply went to QP " + packet.destinationQp() + ", not " + connection.probeQp);
        }
        if (request) {
            posted.check(packet);
        } else if (!packet.opcode().has(Header.AETH) || Syndrome.isAck(packet.syndrome())) {
            psnsUsed = Math.max(psnsUsed, psn + 1);
        }
        return packet;
    }

    /** Completions show which requests count as acknowledged. Without them, what the timer sends again does. */
    private void expectOutstanding(Step step) {
        if (host.meets(Need.COMPLETIONS)) {
            host.expectNoCompletion(QP);
        } else if (step.is(Field.NONE)) {
            expect(Step.SILENCE.copy().set(Field.FOR, 2 * session.fixed().timerNanos));
        } else {
            trace.add("wait for the timer");
            long longest = session.settings.latest(session.fixed().timerNanos);
            for (int psn = step.integer(Field.PSN); psn >= 0 && psn < posted.endPsn(); psn = posted.after(psn)) {
                expect(posted.expected(psn).set(Field.WITHIN, longest));
            }
        }
    }

    /** Where completions cannot be seen, the packets alone are judged. */
    private void expectCompletion(Step step) {
        if (step.is(Field.NONE)) {
            host.expectNoCompletion(QP);
        } else if (host.meets(Need.COMPLETIONS) && step.get(Field.REQUEST, -1) < posted.count()) {
            long id = step.has(Field.REQUEST) ? WorkDone.FIRST_REQUEST + step.get(Field.REQUEST) : received++;
            WorkDone done = host.poll(QP, Wait.PATIENT);
            trace.addAll(done == null ? List.of() : List.of(done.toString()));
            if (done == null || done.id() != id || step.options().stream().noneMatch(option -> fits(option, done))) {
                List<String> options =
                        step.options().stream().map(Syntax.CASES::write).toList();
                throw WorkDone.unexpected("[" + String.join("] or [", options) + "]", done);
            }
        }
    }

    private boolean fits(Step expected, WorkDone done) {
        Set<CompletionStatus> statuses = expected.members(Field.STATUS, CompletionStatus.class);
        int extra = expected.has(Field.INVALIDATED)
                ? connection.key(Key.values()[expected.integer(Field.INVALIDATED)])
                : done.extra();
        boolean kindFits = done.opcode() == WorkDone.receiveOpcode(expected.is(Field.WRITTEN));
        return done.succeeded() != expected.is(Field.FAILED)
                && (statuses.isEmpty() || statuses.stream().anyMatch(status -> status.code() == done.status()))
                && (!expected.has(Field.BYTES) || (kindFits && done.length() == expected.get(Field.BYTES)))
                && done.extra() == (int) expected.get(Field.IMM, extra);
    }

    private void eventually(String complaint, BooleanSupplier condition) {
        for (int look = 0; !condition.getAsBoolean(); look++) {
            Harm.WRONG_STATE.raiseIf(look == LOOKS, complaint);
            PacketView stray = note(wire.receive(Wait.QUIET));
            Expectation.check(Step.SILENCE, plan.ignoresTheRest ? null : stray, connection);
        }
    }
}
