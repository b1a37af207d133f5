package io.roce4j.probe;

import io.roce4j.codec.Psn;
import io.roce4j.probe.CaseResult.Outcome;
import io.roce4j.probe.internal.Connection;
import io.roce4j.probe.internal.ExpectedMemory;
import io.roce4j.probe.internal.FixedDevice;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.Recording;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.TargetLost;
import io.roce4j.probe.internal.Unavailable;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.transport.Access;
import io.roce4j.transport.QpType;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gives each case its QP and memory, and makes the checks that follow its last step. */
final class Bench {
    private static final int UNLIMITED_RNR_RETRIES = 7;

    private final Session session;
    private final Host host;
    private final Consumer<CaseResult> results;
    private final @Nullable Survey survey;
    private @Nullable String lostIn;
    private int cases;

    Bench(Session session, Consumer<CaseResult> results) {
        this.session = session;
        this.results = results;
        host = session.host;
        survey = session.isFixed() ? new Survey(this, session, results) : null;
    }

    /** Passes on what the case shows the device to lack, and then its own result, unless the user has left it out. */
    void judge(Plan plan) {
        try {
            boolean runnable = unmet(plan).orElse(Need.TIMER_OR_COMPLETIONS) == Need.TIMER_OR_COMPLETIONS;
            Need lack = runnable && lostIn == null && survey != null
                    ? survey.lackOf(plan).orElse(null)
                    : null;
            Need unmet = unmet(plan).orElse(null);
            String reason = lack != null ? "the device lacks " + lack.id() : unmet != null ? unmet.reason() : lostIn;
            if (unmet == null || !unmet.isWaivedBy(session.settings.without)) {
                CaseResult result = reason == null ? play(plan) : new CaseResult(plan.source, Outcome.SKIP, reason);
                result.lack = lack;
                results.accept(result);
            }
        } catch (Unavailable e) {
            results.accept(new CaseResult(plan.source, Outcome.SKIP, e.reason()));
        } catch (TargetLost e) {
            lostIn = "the target was lost in " + plan.source.name();
            results.accept(new CaseResult(plan.source, Outcome.FAIL, "the target was lost: " + e.getMessage()));
        } catch (IllegalArgumentException e) {
            throw plan.faulty(e);
        }
    }

    /** The first need that the target does not meet. A QP that cannot be reset still serves until it has ended. */
    Optional<Need> unmet(Plan plan) {
        return plan.needs().stream()
                .filter(need -> switch (need) {
                    case RESET -> session.settings.without.contains(need);
                    case ACK_TIMEOUT -> !host.meets(need) || !plan.setup().is(Field.ACK_TIMEOUT);
                    case RNR_RETRY -> !host.meets(need) || plan.setup().get(Field.RNR_RETRY) == UNLIMITED_RNR_RETRIES;
                    default -> !host.meets(need);
                })
                .min(Comparator.comparing(need -> !need.isWaivedBy(session.settings.without)));
    }

    CaseResult play(Plan plan) {
        Recording recording = new Recording();
        session.recordTo(recording);
        try {
            cases++;
            if (host instanceof FixedDevice device) {
                runOnFixedQp(plan, recording.trace, device);
            } else {
                runOnFreshQp(plan, recording.trace);
            }
            return new CaseResult(plan.source, Outcome.PASS, "", recording, null);
        } catch (Violation e) {
            recording.noteFailure(session);
            hint(plan, e).ifPresent(hint -> recording.trace.add("hint: " + hint));
            session.cleanUp();
            return new CaseResult(plan.source, Outcome.FAIL, e.text, recording, e);
        } catch (Unavailable e) {
            session.cleanUp();
            return new CaseResult(plan.source, Outcome.SKIP, e.reason(), recording, null);
        } catch (RuntimeException e) {
            boolean ours = session.isSelf() && !(e instanceof IllegalArgumentException);
            throw ours ? new TargetLost("the device threw " + e) : e;
        } finally {
            session.recordTo(null);
        }
    }

    private void runOnFreshQp(Plan plan, List<String> trace) {
        Step setup = plan.setup();
        ExpectedMemory memory = host.fill(plan.memoryLength(), Plan.GUARD);
        int domain = setup.integer(Field.REGION_IN_OTHER_PD);
        int key = host.register(0, domain, 0, plan.regionLength(), setup.rights(Field.REGION_ACCESS));
        int start = plan.receiveOffset(0);
        int receiveKey = host.register(1, 0, start, memory.length() - Plan.GUARD - start, Set.of(Access.LOCAL_WRITE));
        int probeQp = 0x100 + 2 * cases;
        if (setup.is(Field.BIND_THROUGH_OTHER_QP)) {
            host.createQp(CaseRun.OTHER_QP, Host.plainQp(plan.mtu()), probeQp + 1);
        }
        Connection connection = host.createQp(CaseRun.QP, setup, probeQp);
        connection.keys.putAll(Map.of(Key.REGION, key, Key.RECEIVE_REGION, receiveKey));
        new CaseRun(session, plan, connection, memory, trace, 0).play();
        host.check(memory);
        Violation.checkState(plan.fate != Plan.Fate.SURVIVES || !host.hasEnded(CaseRun.QP), true);
        host.releaseAll();
    }

    private void runOnFixedQp(Plan plan, List<String> trace, FixedDevice device) {
        Set<Need> needs = plan.needs();
        boolean responder = needs.contains(Need.RESPONDER);
        ExpectedMemory memory = new ExpectedMemory(plan.memoryLength(), Plan.GUARD);
        Connection connection = device.open(plan.chosen, memory, responder, needs.contains(Need.REGION_END));
        memory.forget(0, plan.posted > 0 && !device.showsMemory() ? device.regionLength : 0);
        CaseRun run = new CaseRun(session, plan, connection, memory, trace, cases << 16);
        try {
            run.play();
        } catch (Violation | Unavailable e) {
            run.posted.abandon();
            throw e;
        } finally {
            device.expects(Psn.add(connection.firstPsn, run.psnsUsed));
        }
        device.checkShown(0, device.regionLength);
        for (int receive = 0; receive < plan.receiveLengths.size(); receive++) {
            device.checkShown(plan.receiveOffset(receive), plan.receiveLengths.get(receive));
        }
        boolean mayEnd = plan.fate != Plan.Fate.SURVIVES;
        if (responder && plan.type() == QpType.RC) {
            boolean up = device.answers(mayEnd && device.meets(Need.RESET) ? Wait.QUIET : Wait.PATIENT);
            Violation.checkState(up, plan.fate == Plan.Fate.MAY_END ? up : !mayEnd);
        } else if (mayEnd || responder) {
            device.markEnded();
        }
        if (!responder && plan.fate == Plan.Fate.ENDS) {
            run.posted.checkEnded();
        }
        boolean unseen = responder && !device.showsMemory() && !device.checkByReading(trace);
        if (unseen && (needs.contains(Need.MEMORY) || needs.contains(Need.UC))) {
            throw new Unavailable("cannot tell what was stored: needs a bench with 'memory'");
        }
        if (!plan.receiveLengths.isEmpty() || (plan.ignoresTheRest && device.meets(Need.COMPLETIONS))) {
            device.markEnded();
        }
    }

    /** What the user may have forgotten to say. */
    private Optional<String> hint(Plan plan, Violation violation) {
        if (session.isFixed() && violation.signature.matches(".*(va|rkey) in a request")) {
            return Optional.of("if the requester has these wired in, give them with --post-va and --post-rkey");
        }
        String qpEnds = "a fatal NAK ends the QP; if this case is meant to, add the line qp-ends";
        String hint = violation.text.endsWith("should have stayed up") ? qpEnds : null;
        return Optional.ofNullable(violation.harm.isInMemory() ? plan.missingLanding() : hint)
                .filter(text -> !plan.isBuiltIn());
    }
}
