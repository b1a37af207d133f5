package io.roce4j.probe;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Syndrome;
import io.roce4j.probe.internal.Connection;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.Limits;
import io.roce4j.probe.internal.Needs;
import io.roce4j.probe.internal.Settings;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.ScriptError;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
import io.roce4j.transport.Access;
import io.roce4j.transport.QpType;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The steps of a case for one target, with its set-up, what it needs, and where things lie in the target's memory. */
final class Plan {
    /** Bytes around the region and each receive that nothing may touch. */
    static final int GUARD = 64;

    private static final int MOST_STEPS = 200_000;
    private static final int MOST_RECEIVES = 1024;

    /** Half a second is longer than a loaded machine stalls the probe. */
    private static final int USUAL_TIMEOUT = 17;

    /** What becomes of the QP. Without a reset, cases run in this order. */
    enum Fate {
        SURVIVES,
        MAY_END,
        ENDS
    }

    /** The PSNs of one direction of requests. */
    private static final class Sequence {
        int newest;
        int next;

        /** The highest PSN that has had its turn, so that a packet at or below it is a repeat. */
        int done = Integer.MIN_VALUE;

        int take(Step step, boolean request) {
            int psn = (int) step.get(Field.PSN, request ? next : newest) + step.integer(Field.AHEAD);
            step.set(Field.PSN, psn).unset(Field.AHEAD);
            newest = request ? psn : newest;
            next = request ? psn + 1 : next;
            return psn;
        }
    }

    final ProbeCase source;
    final List<Step> steps = new ArrayList<>();
    final List<Integer> receiveLengths = new ArrayList<>();

    /** The fields of every {@code set} line. */
    final Step chosen = new Step(Verb.SET);

    private final Set<Need> needs = EnumSet.noneOf(Need.class);
    private final Settings settings;
    private final Sequence ours = new Sequence();
    private final Sequence theirs = new Sequence();
    private final TreeMap<Integer, Integer> postedEnds = new TreeMap<>(Map.of(Integer.MIN_VALUE, 0));
    private long receiveBytes;
    int posted;
    boolean ignoresTheRest;
    boolean comparesMsn;
    Fate fate = Fate.SURVIVES;

    /** How many steps there are up to the last one that expects a request. */
    int lastRequest;

    Plan(ProbeCase source, Settings settings) {
        this.source = source;
        this.settings = settings;
        try {
            source.script().accept(new Script(this));
        } catch (IllegalArgumentException | IllegalStateException e) {
            throw faulty(e);
        }
    }

    IllegalArgumentException faulty(RuntimeException cause) {
        return cause instanceof ScriptError located
                ? located
                : new IllegalArgumentException("case " + source.name() + ": " + cause.getMessage(), cause);
    }

    boolean isBuiltIn() {
        return source.script() instanceof ScriptFile.Body body && body.builtIn();
    }

    void add(Step step) {
        try {
            Limits.check("the number of steps", steps.size() + 1L, 1, MOST_STEPS);
            switch (step.verb) {
                case SET -> setUp(step);
                case NEEDS -> needs.addAll(step.members(Field.NEED, Need.class));
                case QP_MAY_END -> fate = Fate.MAY_END;
                case IGNORE_REST -> ignoresTheRest = true;
                default -> {
                    study(step);
                    steps.add(step);
                }
            }
        } catch (IllegalArgumentException e) {
            throw step.located(e);
        }
    }

    private void setUp(Step step) {
        Limits.require(steps.isEmpty(), "a script's set-up comes before its first step");
        chosen.setAll(step);
        Mtu.require(mtu());
        for (Field field : step.fields()) {
            boolean uc = field == Field.TRANSPORT && type() == QpType.UC;
            needs.add(uc ? Need.UC : field == Field.FIRST_PSN ? Need.START_PSN : Need.AGENT);
        }
    }

    private void study(Step step) {
        switch (step.verb) {
            case INJECT -> inject(step);
            case EXPECT -> expect(step);
            case POST -> post(step);
            case COMPLETION -> step.options().forEach(this::completion);
            case INJECT_READ_DATA -> {
                theirs.take(step, false);
                needs.add(Need.REQUESTER);
            }
            case EXPECT_READ_DATA ->
                ours.done = Math.max(ours.done, ours.take(step, false) + Mtu.packets(step.get(Field.BYTES), mtu()) - 1);
            case OUTSTANDING -> {
                Limits.require(posted > 0, "no request has been posted");
                theirs.take(step, false);
                needs.add(Need.TIMER_OR_COMPLETIONS);
            }
            case POST_RECEIVE -> {
                int length = step.set(Field.RECEIVE, receiveLengths.size()).integer(Field.BYTES);
                receiveLengths.add(length);
                receiveBytes += length;
                Limits.check("the number of receives", receiveLengths.size(), 1, MOST_RECEIVES);
                Limits.check("a receive's length", length, 0, Step.MOST_BYTES / 8);
                Limits.check("the size of all receives", receiveBytes, 0, 8L * Step.MOST_BYTES);
                needs.add(Need.RECEIVES);
            }
            case QP_ENDS -> fate = Fate.ENDS;
            case WAIT, MAY_CHANGE, WORD, LANDING -> {}
            default -> needs.add(Need.AGENT);
        }
        if (step.has(Field.RECEIVE)) {
            Limits.check("the number of a posted receive", step.get(Field.RECEIVE), 0, receiveLengths.size() - 1L);
        }
    }

    private void inject(Step step) {
        int psn = (step.isRequest() ? ours : theirs).take(step, step.isRequest());
        needs.addAll(Needs.of(step));
        if (step.isRequest()) {
            ours.next =
                    psn + (step.operation() == Operation.READ_REQUEST ? Mtu.packets(step.get(Field.LENGTH), mtu()) : 1);
            needs.add(Need.RESPONDER);
            need(Need.RETRANSMISSION, psn <= ours.done);
        }
        ByteBuf bytes = Unpooled.buffer();
        new Connection(type(), 0, 0, 0, Host.BASE).write(step, 0, new byte[step.integer(Field.BYTES)], bytes);
        Need hazard = Needs.hazardOf(Connection.view(bytes.writeZero(Icrc.LENGTH), new PacketView()));
        needs.addAll(hazard == null ? Set.of() : Set.of(hazard));
    }

    /** Names the first packet with a payload of which the case does not say where it goes. */
    @Nullable
    String missingLanding() {
        for (int i = 0; i < steps.size(); i++) {
            Step step = steps.get(i);
            boolean said = step.has(Field.LANDS)
                    || step.has(Field.MAY_LAND)
                    || (i + 1 < steps.size() && steps.get(i + 1).verb == Verb.LANDING);
            if (step.verb == Verb.INJECT && step.is(Field.BYTES) && !said) {
                String packet = step.line == null ? "with psn " + step.get(Field.PSN) : "of line " + step.line.number();
                String offset = step.operation().position().starts() ? step.word(Field.AT) : "OFFSET";
                return "the packet " + packet
                        + " does not say where its payload goes; if it is to be stored, add lands=" + offset;
            }
        }
        return null;
    }

    /** A NAK is needed unless silence is legal too, and a resend if every legal answer is one. */
    private void expect(Step step) {
        int next = theirs.next;
        int done = theirs.done;
        boolean resent = true;
        boolean nak = false;
        for (Step option : step.options()) {
            theirs.next = next;
            boolean request = option.isRequest();
            int psn = (request ? theirs : ours).take(option, request);
            nak |= !Syndrome.isAck(option.syndrome());
            resent &= request && psn <= done;
            comparesMsn |= option.has(Field.MSN);
            if (request) {
                boolean read = option.operation() == Operation.READ_REQUEST;
                theirs.next = read ? postedEnds.floorEntry(psn).getValue() : theirs.next;
                theirs.done = Math.max(theirs.done, theirs.next - 1);

                lastRequest = steps.size() + 1;
            } else if (step.alternative == null && option.has(Field.OPERATION) && !nak) {
                ours.done = Math.max(ours.done, psn);
            }
        }
        need(Need.RETRANSMISSION, resent);
        need(Need.NAKS, nak && !step.allowsSilence());
    }

    private void post(Step step) {
        Set<Need> used = Needs.of(step);
        Limits.require(type() != QpType.UD, "a script cannot post on a UD QP");
        Limits.require(!used.contains(Need.EXTENDED), "a script cannot post a FLUSH or an ATOMIC WRITE");
        long length = used.contains(Need.ATOMIC) ? Long.BYTES : step.get(Field.BYTES);
        Limits.check("the end of the buffer", step.get(Field.LOCAL) + length, 0, regionLength());
        int first = postedEnds.lastEntry().getValue();
        postedEnds.put(first, first + Mtu.packets(length, mtu()));
        needs.add(Need.REQUESTER);
        needs.addAll(used);
        posted++;
    }

    private void completion(Step step) {
        boolean succeeds = step.is(Field.RECEIVED) || step.is(Field.WRITTEN);
        long request = step.get(Field.REQUEST, -1);
        Limits.require(request < posted, "no request " + request + " has been posted; they count from 0");
        if (request < 0 && !step.is(Field.NONE)) {
            Limits.require(succeeds || step.is(Field.FAILED), "received, written, failed, none or request= is missing");
            Limits.require(!succeeds || step.has(Field.BYTES), "bytes= is missing");
            needs.add(Need.COMPLETIONS);
        }
        Limits.require(!step.has(Field.STATUS) || step.is(Field.FAILED), "status= goes with failed");
    }

    private void need(Need need, boolean applies) {
        if (applies) {
            needs.add(need);
        }
    }

    /** The value of a script's variable. One that names a setting of the requester makes the case need it. */
    @Nullable
    Long variable(String name) {
        Need need = Map.of("timeout", Need.ACK_TIMEOUT, "retries", Need.RETRY_COUNT, "rnr_retries", Need.RNR_RETRY)
                .get(name);
        if (need == null) {
            return name.equals("mtu") ? Long.valueOf(mtu()) : null;
        }
        needs.addAll(List.of(need, Need.RETRANSMISSION));
        long value = setup().get(Field.valueOf(need.name()));
        return need == Need.ACK_TIMEOUT ? Syndrome.timeoutNanos((int) Math.max(1, value)) : value;
    }

    Set<Need> needs() {
        Set<Need> all = EnumSet.copyOf(needs);
        if (!all.contains(Need.REQUESTER)) {
            all.add(Need.RESPONDER);
        }
        if (fate != Fate.SURVIVES && !all.contains(Need.AGENT)) {
            all.add(Need.RESET);
        }
        return all;
    }

    /** The whole set-up. The requester's timer is off unless the case is about it, so that a slow probe draws no resends. */
    Step setup() {
        Step setup = Host.plainQp(settings.mtu)
                .set(Field.FIRST_PSN, 0x123456)
                .set(Field.REGION_ACCESS, EnumSet.range(Access.LOCAL_WRITE, Access.WINDOW_BIND))
                .set(Field.ACK_TIMEOUT, USUAL_TIMEOUT)
                .setAll(settings.retries);
        return (needs.contains(Need.ACK_TIMEOUT) ? setup : setup.set(Field.ACK_TIMEOUT, 0)).setAll(chosen);
    }

    int mtu() {
        return (int) chosen.get(Field.MTU, settings.mtu);
    }

    QpType type() {
        return chosen.type(QpType.RC);
    }

    int regionLength() {
        return (int) chosen.get(Field.REGION_LENGTH, (long) Settings.REGION_MTUS * mtu());
    }

    /** From the region's start. After the last receive, this is the end of the memory. */
    int receiveOffset(int receive) {
        int offset = ((Math.max(regionLength(), Settings.REGION_MTUS * mtu()) + 7) & ~7) + GUARD;
        for (int length : receiveLengths.subList(0, receive)) {
            offset += length + GUARD;
        }
        return offset;
    }

    int memoryLength() {
        return GUARD + receiveOffset(receiveLengths.size()) + GUARD;
    }
}
