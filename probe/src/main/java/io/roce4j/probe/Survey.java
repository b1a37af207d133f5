package io.roce4j.probe;

import io.roce4j.codec.PacketView;
import io.roce4j.probe.internal.ExpectedMemory;
import io.roce4j.probe.internal.PostedWork;
import io.roce4j.probe.internal.Recording;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Unavailable;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.Violation.Harm;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.Wire;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds out what a fixed device lacks, by the plain exchanges of survey.roce, before the first case that depends on it. */
final class Survey {
    /** What was found missing and has not been reported yet. */
    final List<CaseResult> news = new ArrayList<>();

    private final List<ProbeCase> exchanges = ScriptFile.builtIn("survey");
    private final Map<String, Boolean> known = new HashMap<>();
    private final Set<Need> reported = EnumSet.noneOf(Need.class);
    private final Session session;
    private final Bench bench;
    boolean isUnderWay;
    private boolean storesRight = true;

    Survey(Session session, Bench bench) {
        this.session = session;
        this.bench = bench;
    }

    /** The first need of a case that the device is found to lack. A user's case may be about a lack, and is just run. */
    Optional<Need> lackOf(Plan plan) {
        Set<Need> needs = plan.needs();
        for (Need side : Stream.of(Need.RESPONDER, Need.REQUESTER)
                .filter(needs::contains)
                .toList()) {
            if (!has(side, side, plan)) {
                // Where even a plain WRITE goes wrong, the cases say more than a survey could.
                return Optional.of(side).filter(reported::contains);
            }
            // These decide how the case is judged.
            Map.of(
                            Need.READ,
                            side == Need.RESPONDER && !session.fixed().showsMemory(),
                            Need.MSN,
                            plan.comparesMsn,
                            Need.RETRANSMISSION,
                            needs.contains(Need.TIMER_OR_COMPLETIONS)
                                    && !session.fixed().meets(Need.COMPLETIONS))
                    .entrySet()
                    .stream()
                    .filter(Map.Entry::getValue)
                    .map(Map.Entry::getKey)
                    .sorted()
                    .forEach(need -> has(side, need, plan));
            Optional<Need> lack = needs.stream()
                    .map(need -> need == Need.MEMORY && !session.fixed().showsMemory()
                            ? Need.READ
                            : need == Need.ACK_TIMEOUT ? Need.RETRANSMISSION : need)
                    .filter(need -> plan.isBuiltIn() && !has(side, need, plan))
                    .findFirst();
            if (lack.isPresent()) {
                return lack;
            }
        }
        return Optional.empty();
    }

    private boolean has(Need side, Need need, Plan occasion) {
        String name = side.id() + "/" + need.id();
        if (!known.containsKey(name)) {
            known.put(name, !session.fixed().meets(need) || examine(side, need, occasion));
        }
        return known.getOrDefault(name, true);
    }

    /** The device has a feature if one of the exchanges for it works, or if none can be tried. */
    private boolean examine(Need side, Need need, Plan occasion) {
        CaseResult failure = null;
        for (ProbeCase exchange : exchanges) {
            if (!exchange.name().matches(side.id() + "/" + need.id() + "(/.*)?")) {
                continue;
            }
            Plan plan = new Plan(exchange, session.settings);
            Recording recording = new Recording();
            try {
                if (bench.unmet(plan).isEmpty()
                        && (plan.fate != Plan.Fate.ENDS || session.fixed().meets(Need.RESET))) {
                    play(plan, need, recording);
                    return true;
                }
            } catch (Violation e) {
                boolean wrongIcrc = e.cause().equals(Wire.WRONG_ICRC);
                if (need == side && wrongIcrc) {
                    report(Need.ICRC, true, CaseResult.lack(Need.ICRC, exchange, occasion.source, e.text(), recording));
                    Stream.of("responder/icrc", "requester/icrc").forEach(name -> known.put(name, false));
                    return examine(side, need, occasion);
                }
                boolean wrongBytes = e.harm() == Harm.MEMORY_CHANGED || e.harm() == Harm.MEMORY_DISCLOSED;
                // Wrong bytes and a wrong ICRC are faults in a feature that is there, unless the bytes are the pad.
                if (wrongIcrc || (wrongBytes && (need != Need.PADDING || !storesRight))) {
                    storesRight &= !wrongBytes;
                    return true;
                }
                String advice = exchange.name().endsWith("/nak") && !session.host.meets(Need.ACK_TIMEOUT)
                        ? "; a slower timer needs --ack-timeout"
                        : "";
                failure = failure != null
                        ? failure
                        : CaseResult.lack(need, exchange, occasion.source, e.text() + advice, recording);
            } catch (Unavailable | UncheckedIOException e) {
                boolean deaf = e instanceof UncheckedIOException;
                if (deaf
                        ? !session.fixed().meets(Need.REQUESTER)
                        : Need.RESET.reason().equals(e.getMessage())) {
                    throw e;
                }
                failure = CaseResult.lack(
                        need,
                        exchange,
                        occasion.source,
                        String.valueOf((deaf ? e.getCause() : e)).replaceFirst("^\\S* ", ""),
                        recording);
                if (deaf) {
                    report(need, true, failure);
                }
            }
        }
        if (failure == null
                || (need == Need.RETRANSMISSION
                        && side == Need.REQUESTER
                        && session.fixed().timerNanos > 0
                        && !session.fixed().meets(Need.ACK_TIMEOUT))) {
            return true;
        }
        if (need != side) {
            report(need, side == Need.RESPONDER, failure);
            session.fixed().timerNanos =
                    need == Need.RETRANSMISSION && side == Need.REQUESTER ? 0 : session.fixed().timerNanos;
        }
        return false;
    }

    /** Memory is left alone until it is known whether READ shows it. */
    private void play(Plan plan, Need need, Recording recording) {
        boolean hidden = (need == Need.RESPONDER || need == Need.READ) && session.wire.lacks.add(Need.READ);
        isUnderWay = true;
        try {
            bench.run(plan, recording);
        } finally {
            isUnderWay = false;
            session.wire.lacks.removeIf(lack -> hidden && lack == Need.READ);
        }
        if (need == Need.READ && plan.posted == 0) {
            play(new Plan(exchanges.get(0), session.settings), Need.MEMORY, recording);
        } else if (need == Need.REQUESTER
                && !session.settings.retries.has(Field.ACK_TIMEOUT)
                && session.fixed().meets(Need.RETRANSMISSION)) {
            measureTimer();
        }
    }

    /** A timer that nobody has stated could pass for the answer to a NAK. */
    private void measureTimer() {
        ExpectedMemory memory = new ExpectedMemory(session.fixed().regionLength, 0);
        PostedWork posted = new PostedWork(
                session, session.fixed().open(new Step(Verb.SET), memory, false, false), session.settings.mtu, memory);
        posted.post(PostedWork.plainWrite());
        PacketView first = session.wire.receive(Wait.PATIENT);
        if (first != null) {
            long start = session.wire.nanoTime();
            posted.psnOf(first);
            boolean again = session.wire.receive(Wait.PATIENT) != null;
            session.fixed().timerNanos =
                    again ? Math.max(session.wire.nanoTime() - start, 2 * session.settings.nanos(Wait.QUIET)) : 0;
        }
        posted.abandon();
        session.cleanUp();
    }

    private void report(Need need, boolean changesJudgement, CaseResult failure) {
        if (changesJudgement && (need != Need.ICRC || failure.message().contains(Wire.WRONG_ICRC))) {
            session.wire.lacks.add(need);
        }
        if (reported.add(need)) {
            news.add(failure);
        }
    }
}
