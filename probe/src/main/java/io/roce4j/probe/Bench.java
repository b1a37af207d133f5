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
import io.roce4j.probe.internal.Violation.Harm;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
import io.roce4j.transport.Access;
import io.roce4j.transport.QpType;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives each case its QP and memory, and makes the checks that follow its last step. */
final class Bench {
    private static final int UNLIMITED_RNR_RETRIES = 7;

    private final Session session;
    private final Host host;
    private final Survey survey;
    private final Set<String> notes = new LinkedHashSet<>();
    private @Nullable String lostIn;
    private int cases;

    Bench(Session session) {
        this.session = session;
        host = session.host;
        survey = new Survey(session, this);
    }

    /** What the case has shown the device to lack, and then its own result, unless the user has left it out. */
    List<CaseResult> judge(Plan plan) {
        CaseResult own = resultOf(plan);
        List<CaseResult> results =
                Stream.concat(survey.news.stream(), Stream.ofNullable(own)).toList();
        survey.news.clear();
        return results;
    }

    private @Nullable CaseResult resultOf(Plan plan) {
        Recording recording = new Recording();
        try {
            boolean runnable = unmet(plan)
                    .filter(need -> need != Need.TIMER_OR_COMPLETIONS)
                    .isEmpty();
            Optional<Need> lack =
                    runnable && lostIn == null && session.isFixed() ? survey.lackOf(plan) : Optional.empty();
            Optional<Need> unmet = unmet(plan);
            if (unmet.filter(need -> need.isWaivedBy(session.settings.without)).isPresent()) {
                return null;
            }
            String reason = lack.map(need -> "the device lacks " + need.id())
                    .or(() -> unmet.map(Need::reason))
                    .orElse(lostIn);
            if (reason == null) {
                run(plan, recording);
            }
            CaseResult result = new CaseResult(
                    plan.source,
                    reason == null ? Outcome.PASS : Outcome.SKIP,
                    Objects.requireNonNullElse(reason, ""),
                    recording);
            result.lack = lack.orElse(null);
            return result;
        } catch (Violation e) {
            CaseResult result = new CaseResult(plan.source, Outcome.FAIL, e.text(), recording);
            result.cause = e.cause();
            return result;
        } catch (Unavailable e) {
            return new CaseResult(plan.source, Outcome.SKIP, e.reason(), recording);
        } catch (TargetLost e) {
            lostIn = "the target was lost in " + plan.source.name();
            return new CaseResult(plan.source, Outcome.FAIL, "the target was lost: " + e.getMessage(), recording);
        } catch (IllegalArgumentException e) {
            throw plan.faulty(e);
        }
    }

    /** What the user should know of how cases were judged. */
    List<String> notes() {
        return List.copyOf(notes);
    }

    /** The first need that the target does not meet. A QP that cannot be reset still serves until it has ended. */
    Optional<Need> unmet(Plan plan) {
        Step setup = plan.setup();
        return plan.needs().stream()
                .filter(need -> switch (need) {
                    case RESET -> session.settings.without.contains(need);
                    case ACK_TIMEOUT -> !host.meets(need) || !setup.is(Field.ACK_TIMEOUT);
                    case RNR_RETRY -> !host.meets(need) || setup.get(Field.RNR_RETRY) == UNLIMITED_RNR_RETRIES;
                    default -> !host.meets(need);
                })
                .min(Comparator.comparing(need -> !need.isWaivedBy(session.settings.without)));
    }

    /** Runs a plan, or throws {@link Violation} or {@link Unavailable}. */
    void run(Plan plan, Recording recording) {
        session.recordTo(session.isFixed() ? recording : null);
        try {
            cases++;
            if (session.isFixed()) {
                runOnFixedQp(plan, recording, session.fixed());
            } else {
                runOnFreshQp(plan, recording);
            }
        } catch (Violation e) {
            recording.noteFailure(session);
            recording.trace.addAll(hints(plan, e));
            session.cleanUp();
            throw e;
        } catch (Unavailable e) {
            session.cleanUp();
            throw e;
        } catch (RuntimeException e) {
            throw session.isSelf() && !(e instanceof IllegalArgumentException)
                    ? new TargetLost("the device threw " + e)
                    : e;
        } finally {
            session.recordTo(null);
        }
    }

    private void runOnFreshQp(Plan plan, Recording recording) {
        Step setup = plan.setup();
        ExpectedMemory memory = host.fill(plan.memoryLength(), Plan.GUARD);
        int key = host.register(
                0,
                setup.integer(Field.REGION_IN_OTHER_PD),
                0,
                plan.regionLength(),
                setup.members(Field.REGION_ACCESS, Access.class));
        int receives = plan.receiveOffset(0);
        int receiveKey =
                host.register(1, 0, receives, plan.memoryLength() - Plan.GUARD - receives, Set.of(Access.LOCAL_WRITE));
        int probeQp = 0x100 + 2 * cases;
        if (setup.is(Field.BIND_THROUGH_OTHER_QP)) {
            host.createQp(CaseRun.OTHER_QP, Host.plainQp(plan.mtu()), probeQp + 1);
        }
        Connection connection = host.createQp(CaseRun.QP, setup, probeQp);
        connection.keys.putAll(Map.of(Key.REGION, key, Key.RECEIVE_REGION, receiveKey));
        session.recordTo(recording);
        new CaseRun(session, plan, connection, memory, recording.trace, 0).play();
        host.check(memory);
        checkFate(plan, plan.fate == Plan.Fate.SURVIVES && !host.hasEnded(CaseRun.QP));
        host.releaseAll();
    }

    private void runOnFixedQp(Plan plan, Recording recording, FixedDevice device) {
        Set<Need> needs = plan.needs();
        boolean responder = needs.contains(Need.RESPONDER);
        ExpectedMemory memory = new ExpectedMemory(plan.memoryLength(), Plan.GUARD);
        Connection connection = device.open(plan.chosen, memory, responder, needs.contains(Need.REGION_END));
        memory.forget(0, plan.posted > 0 && !device.showsMemory() ? device.regionLength : 0);
        CaseRun run = new CaseRun(session, plan, connection, memory, recording.trace, cases << 16);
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
            checkFate(plan, device.answers(mayEnd && device.meets(Need.RESET) ? Wait.QUIET : Wait.PATIENT));
        } else if (mayEnd || responder) {
            device.markEnded();
        }
        if (!responder && plan.fate == Plan.Fate.ENDS) {
            run.posted.checkEnded();
        }
        if (responder && !device.showsMemory() && !device.checkByReading(recording.trace)) {
            if (needs.contains(Need.MEMORY) || plan.type() != QpType.RC) {
                throw new Unavailable("cannot tell what was stored: needs a bench with 'memory'");
            }
            if (!survey.isUnderWay && (!device.meets(Need.MEMORY) || device.meets(Need.RESET))) {
                notes.add(
                        device.meets(Need.MEMORY)
                                ? "the region read back differently after a reset, so memory was not judged where the QP ended"
                                : "memory was not judged, since the device has no READ and no bench shows it");
            }
        }
        if (!plan.receiveLengths.isEmpty() || (plan.ignoresTheRest && device.meets(Need.COMPLETIONS))) {
            device.markEnded();
        }
    }

    private static void checkFate(Plan plan, boolean alive) {
        if (plan.fate == (alive ? Plan.Fate.ENDS : Plan.Fate.SURVIVES)) {
            throw new Violation(
                    Harm.WRONG_STATE,
                    alive
                            ? "the QP still answers, and should be in ERR"
                            : "the QP has ended, and should have stayed up");
        }
    }

    /** What the user may have forgotten to say. */
    private List<String> hints(Plan plan, Violation violation) {
        if (session.isFixed() && violation.cause().matches("(va|rkey) in a request")) {
            return List.of("hint: if the requester has these wired in, give them with --post-va and --post-rkey");
        }
        if (plan.isBuiltIn()) {
            return List.of();
        }
        if (violation.text().endsWith("should have stayed up")) {
            return List.of("hint: a fatal NAK ends the QP; if this case is meant to, add the line qp-ends");
        }
        return IntStream.range(0, plan.steps.size())
                .filter(i -> violation.harm() == Harm.MEMORY_CHANGED || violation.harm() == Harm.MEMORY_DISCLOSED)
                .filter(i -> i + 1 == plan.steps.size() || plan.steps.get(i + 1).verb != Verb.LANDING)
                .mapToObj(plan.steps::get)
                .filter(step -> step.verb == Verb.INJECT
                        && step.is(Field.BYTES)
                        && !step.has(Field.LANDS)
                        && !step.has(Field.MAY_LAND))
                .limit(1)
                .map(step -> "hint: the packet "
                        + (step.line == null ? "with psn " + step.get(Field.PSN) : "of line " + step.line.number())
                        + " does not say where its payload goes; if it is to be stored, add lands="
                        + (step.operation().position().starts() ? step.get(Field.AT) : "OFFSET"))
                .toList();
    }
}
