package io.roce4j.probe;

import io.roce4j.probe.internal.FixedDevice;
import io.roce4j.probe.internal.PostedWork;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Unavailable;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.Wire;
import io.roce4j.probe.internal.script.Field;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Finds out what a fixed device lacks, by the plain exchanges of survey.roce, before the first case that depends on it. */
final class Survey {
    private final List<ProbeCase> exchanges = ScriptFile.builtIn("survey");
    private final Map<String, Boolean> known = new HashMap<>();
    private final Set<Need> reported = EnumSet.noneOf(Need.class);
    private final Bench bench;
    private final Session session;
    private final FixedDevice device;
    private final Consumer<CaseResult> results;

    Survey(Bench bench, Session session, Consumer<CaseResult> results) {
        this.bench = bench;
        this.session = session;
        this.results = results;
        device = session.fixed();
    }

    /** The first need of a case that the device is found to lack. A user's case may be about a lack, and is just run. */
    Optional<Need> lackOf(Plan plan) {
        Set<Need> needs = plan.needs();
        Need side = needs.contains(Need.RESPONDER) ? Need.RESPONDER : Need.REQUESTER;
        if (!known.containsKey(side.id() + "/" + side.id())) {
            greet(side, plan);
        }
        if (!has(side, side, plan)) {
            // Where a plain WRITE is answered wrongly, the cases say more than a survey could.
            return Optional.of(side).filter(reported::contains);
        }
        if (plan.comparesMsn) {
            has(side, Need.MSN, plan);
        }
        if (needs.contains(Need.TIMER_OR_COMPLETIONS) && !device.meets(Need.COMPLETIONS)) {
            device.timerNanos = has(side, Need.RETRANSMISSION, plan) ? device.timerNanos : 0;
        }
        needs.removeIf(need -> !plan.isBuiltIn() || has(side, need, plan));
        return needs.stream().findFirst();
    }

    /** Learns what decides how every case is judged. Memory is not read back until READ is known to work. */
    private void greet(Need side, Plan occasion) {
        boolean unsure = side == Need.RESPONDER && !device.showsMemory() && session.wire.lacks.add(Need.READ);
        boolean works = has(side, side, occasion);
        if (unsure && (!works || has(side, Need.READ, occasion))) {
            session.wire.lacks.remove(Need.READ);
        }
        boolean timerUnstated = !session.settings.retries.has(Field.ACK_TIMEOUT) && device.meets(Need.RETRANSMISSION);
        if (works && side == Need.REQUESTER && timerUnstated && measureTimer()) {
            known.put("requester/retransmission", true);
        }
    }

    /** A timer that nobody has stated could pass for the answer to a NAK. */
    private boolean measureTimer() {
        PostedWork posted = PostedWork.onFixedQp(session);
        posted.post(PostedWork.plainWrite());
        Optional.ofNullable(session.wire.receive(Wait.PATIENT)).ifPresent(posted::psnOf);
        long start = session.wire.nanoTime();
        if (session.wire.receive(Wait.PATIENT) != null) {
            device.timerNanos = Math.max(session.wire.nanoTime() - start, 2 * session.settings.nanos(Wait.QUIET));
        }
        posted.abandon();
        session.cleanUp();
        return device.timerNanos > 0;
    }

    private boolean has(Need side, Need need, Plan occasion) {
        String name = side.id() + "/" + need.id();
        if (!known.containsKey(name)) {
            boolean denied = need == Need.ICRC && reported.contains(need);
            known.put(name, !denied && (!device.meets(need) || examine(name, need, occasion)));
        }
        return known.getOrDefault(name, true);
    }

    /** The device has a feature if one of the exchanges for it works, or if none can be tried. */
    private boolean examine(String name, Need need, Plan occasion) {
        boolean plainest = need == Need.RESPONDER || need == Need.REQUESTER;
        CaseResult failure = null;
        for (ProbeCase exchange : exchanges) {
            Plan plan = new Plan(exchange, session.settings);
            boolean fits = bench.unmet(plan).isEmpty() && (plan.fate != Plan.Fate.ENDS || device.meets(Need.RESET));
            if (fits && exchange.name().matches(name + "(/.*)?")) {
                CaseResult result = bench.play(plan);
                if (result.message().equals(Need.RESET.reason())) {
                    throw new Unavailable(result.message());
                }
                if (plainest && result.message().contains(Wire.WRONG_ICRC) && session.wire.lacks.add(Need.ICRC)) {
                    report(Need.ICRC, result, occasion);
                    return examine(name, need, occasion);
                }
                if (shows(need, result)) {
                    return true;
                }
                failure = failure == null ? result : failure;
            }
        }
        if (failure != null && (!plainest || failure.message().contains(FixedDevice.DEAF))) {
            report(need, failure, occasion);
            session.wire.lacks.addAll(need == Need.MSN ? Set.of(need) : Set.of());
        }
        return failure == null;
    }

    /** Wrong bytes and a wrong ICRC are faults in a feature that is there, unless only a pad is stored wrongly. */
    private boolean shows(Need need, CaseResult result) {
        if (result.violation == null || !result.violation.harm.isInMemory()) {
            return result.outcome() == CaseResult.Outcome.PASS
                    || result.message().contains(Wire.WRONG_ICRC);
        }
        return need != Need.PADDING || bench.play(new Plan(exchanges.get(0), session.settings)).violation != null;
    }

    private void report(Need need, CaseResult failure, Plan occasion) {
        if (reported.add(need)) {
            results.accept(failure.asLackOf(need, occasion.source));
        }
    }
}
