package io.roce4j.probe;

import static io.roce4j.transport.QueuePair.GRH_LENGTH;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.probe.internal.Connection;
import io.roce4j.probe.internal.Expectation;
import io.roce4j.probe.internal.ExpectedMemory;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.PacketText;
import io.roce4j.probe.internal.PostedWork;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Unavailable;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.Violation.Harm;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.Wire;
import io.roce4j.probe.internal.WorkDone;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Syntax;
import io.roce4j.probe.internal.script.Verb;
import io.roce4j.transport.Access;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.CompletionOpcode;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.WindowType;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plays the steps of one plan against one QP. The first that does not hold throws {@link Violation}. */
final class CaseRun {
    static final int QP = 0;
    static final int OTHER_QP = 1;

    /** States and events are set just after the reply is sent, so they are looked for this many times. */
    private static final int LOOKS = 5;

    private static final Step SILENCE = new Step(Verb.EXPECT);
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
    private final Set<Integer> events = new HashSet<>();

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
                Optional.ofNullable(step.line)
                        .ifPresent(line -> trace.add("failed at " + line.file() + ":" + line.number() + ": "
                                + line.text().strip()));
                throw e;
            } catch (IllegalArgumentException e) {
                throw step.located(e);
            }
        }
        if (plan.ignoresTheRest) {
            wire.discardPending(Wait.QUIET);
        } else {
            expect(SILENCE);
            host.expectNoCompletion(QP);
        }
    }

    private void take(Step step) {
        int at = step.integer(Field.AT);
        switch (step.verb) {
            case INJECT -> inject(step);
            case INJECT_READ_DATA -> answerRead(step);
            case EXPECT -> expect(step);
            case EXPECT_READ_DATA -> expectRead(step);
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
                    return events.contains(AsyncEvent.Type.values()[step.integer(Field.EVENT)].code());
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
        switch (step.verb) {
            case WAIT -> wire.pause(step.get(Field.TIME));
            case POST -> post(step);
            case POST_RECEIVE -> {
                int offset = plan.receiveOffset(step.integer(Field.RECEIVE));
                int length = step.integer(Field.BYTES);
                host.postReceive(
                        QP,
                        step.get(Field.RECEIVE),
                        offset,
                        length,
                        1,
                        connection.keys.getOrDefault(Key.RECEIVE_REGION, 0));
                memory.forget(offset, plan.type() == QpType.UD ? Math.min(length, GRH_LENGTH) : 0);
            }
            case BIND -> {
                WindowType type = WindowType.values()[(int) step.get(Field.TYPE, WindowType.TYPE_2B.ordinal())];
                connection.keys.put(
                        Key.PREVIOUS_WINDOW,
                        connection.keys.computeIfAbsent(Key.WINDOW, first -> host.allocateWindow(0, 0, type)));
                connection.keys.put(Key.WINDOW, host.bind(binder, step));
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
            case REREGISTER ->
                connection.keys.put(regionKey, host.reregister(region, 0, step.members(Field.ACCESS, Access.class)));
            case MOVE_TO_OTHER_PD ->
                connection.keys.put(
                        regionKey,
                        host.reregister(
                                region,
                                1,
                                region == 0
                                        ? plan.setup().members(Field.REGION_ACCESS, Access.class)
                                        : Set.of(Access.LOCAL_WRITE)));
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
        if (CRAFT_ONLY.stream().anyMatch(step::has)) {
            throw new IllegalArgumentException(
                    "only roce craft can change the destination QP or the headers before the BTH");
        }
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
        trace.add(
                step.get(Field.CUT, Integer.MAX_VALUE) < PacketView.BTH_LENGTH
                        ? "> the first " + step.get(Field.CUT) + " bytes of a BTH"
                        : "> " + PacketText.of(sent, (response ? posted.connection : connection).firstPsn)
                                + (step.is(Field.BAD_ICRC) ? ", wrong ICRC" : ""));
        land(step);
    }

    private void land(Step step) {
        int receive = (int) step.get(Field.RECEIVE, -1);
        for (Field field :
                Stream.of(Field.LANDS, Field.MAY_LAND).filter(step::has).toList()) {
            int offset = step.integer(field) + (receive < 0 ? 0 : plan.receiveOffset(receive));
            int length = Math.min(
                    lastPayload.length,
                    receive < 0 ? Integer.MAX_VALUE : plan.receiveLengths.get(receive) - step.integer(field));
            memory.forget(offset, length);
            if (field == Field.LANDS) {
                memory.store(offset, Arrays.copyOf(lastPayload, length));
            }
        }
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
        step.options().forEach(option -> option.unset(wire.lacks.contains(Need.MSN) ? Field.MSN : Field.NONE));
        int requestPsn = step.options().stream()
                .filter(option -> option.operation().kind().isRequest())
                .mapToInt(option -> option.integer(Field.PSN))
                .min()
                .orElse(Integer.MAX_VALUE);
        boolean request = requestPsn != Integer.MAX_VALUE;
        PacketView packet = receive(step, request);
        for (int earliest = Integer.MIN_VALUE;
                request
                        && step.is(Field.OR_EARLIER)
                        && packet != null
                        && packet.opcode().kind().isRequest();
                packet = receive(step, true)) {
            int psn = posted.psnOf(packet);
            if (psn >= requestPsn || psn < earliest) {
                break;
            }
            earliest = psn + 1;
        }
        Connection numbers =
                (packet == null ? request : packet.opcode().kind().isRequest()) ? posted.connection : connection;
        Expectation.check(step, packet, numbers);
        long elapsed = wire.nanoTime() - lastAction;
        if (packet != null && elapsed < step.get(Field.AFTER, Long.MIN_VALUE)) {
            throw new Violation(
                    Harm.ILLEGAL_REPLY,
                    Expectation.describe(step, numbers) + " came after " + Field.TIME.text(elapsed) + ", sooner than "
                            + step.word(Field.AFTER));
        }
    }

    private @Nullable PacketView receive(Step step, boolean request) {
        boolean maySayNothing = step.allowsSilence();
        long within = step.get(Field.WITHIN, step.get(Field.FOR, -1));
        if (within >= 0) {
            return note(wire.receiveWithin(Math.max(0, within - (maySayNothing ? 0 : wire.nanoTime() - lastAction))));
        }
        if (!maySayNothing && step.is(Field.AFTER)) {
            return note(wire.receiveWithin(session.settings.latest(step.get(Field.AFTER))));
        }
        return note(
                request && !maySayNothing
                        ? wire.receiveWithin(host.promptNanos())
                        : wire.receive(maySayNothing ? Wait.QUIET : Wait.PATIENT));
    }

    private void expectRead(Step step) {
        int length = step.integer(Field.BYTES);
        int count = Mtu.packets(length, plan.mtu());
        for (int i = 0; i < count; i++) {
            PacketView packet = note(wire.receive(Wait.PATIENT));
            int size = Math.min(plan.mtu(), length - i * plan.mtu());
            Expectation.check(
                    Expectation.readResponse(
                            step.integer(Field.PSN) + i,
                            Position.of(i == 0, i == count - 1),
                            size,
                            step.is(Field.RESUMED)),
                    packet,
                    connection);
            memory.checkSent(
                    step.integer(Field.AT) + i * plan.mtu(),
                    Objects.requireNonNull(packet).payload(),
                    "a READ response");
        }
    }

    private @Nullable PacketView note(@Nullable PacketView packet) {
        if (packet == null) {
            return null;
        }
        boolean request = packet.opcode().kind().isRequest();
        int psn = request ? posted.psnOf(packet) : Psn.distance(connection.firstPsn, packet.psn());
        trace.add("< " + PacketText.of(packet, packet.psn() - psn));
        if (connection.probeQp != Connection.UNKNOWN_QP && packet.destinationQp() != connection.probeQp) {
            throw new Violation(
                    Harm.ILLEGAL_REPLY, "a reply went to QP " + packet.destinationQp() + ", not " + connection.probeQp);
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
        PostedWork.Entry entry = posted.at(step.integer(Field.PSN));
        if (host.meets(Need.COMPLETIONS)) {
            host.expectNoCompletion(QP);
        } else if (step.is(Field.NONE)) {
            expect(SILENCE.copy().set(Field.FOR, 2 * session.fixed().timerNanos));
        } else if (entry != null) {
            trace.add("wait for the timer");
            for (PostedWork.Entry open : posted.from(entry.number())) {
                for (int psn = open.firstPsn();
                        psn < open.endPsn();
                        psn = open.kind() == Kind.READ ? open.endPsn() : psn + 1) {
                    expect(posted.expected(open, psn)
                            .set(Field.WITHIN, session.settings.latest(session.fixed().timerNanos)));
                }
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
                throw WorkDone.unexpected(
                        step.options().stream()
                                .map(Syntax.CASES::write)
                                .collect(Collectors.joining("] or [", "[", "]")),
                        done);
            }
        }
    }

    private boolean fits(Step expected, WorkDone done) {
        Set<CompletionStatus> statuses = expected.members(Field.STATUS, CompletionStatus.class);
        CompletionOpcode opcode =
                expected.is(Field.WRITTEN) ? CompletionOpcode.RECEIVE_WRITE_IMMEDIATE : CompletionOpcode.RECEIVE;
        return done.succeeded() != expected.is(Field.FAILED)
                && (statuses.isEmpty() || statuses.stream().anyMatch(status -> status.code() == done.status()))
                && (!expected.has(Field.BYTES)
                        || (done.opcode() == opcode.code() && done.length() == expected.get(Field.BYTES)))
                && (!expected.has(Field.IMM) || done.extra() == expected.integer(Field.IMM))
                && (!expected.has(Field.INVALIDATED)
                        || done.extra() == connection.key(Key.values()[expected.integer(Field.INVALIDATED)]));
    }

    private void eventually(String complaint, BooleanSupplier condition) {
        for (int look = 0; !condition.getAsBoolean(); look++) {
            if (look == LOOKS) {
                throw new Violation(Harm.WRONG_STATE, complaint);
            }
            PacketView stray = note(wire.receive(Wait.QUIET));
            Expectation.check(SILENCE, plan.ignoresTheRest ? null : stray, connection);
        }
    }
}
