package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.CommandReport;
import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Counts;
import io.roce4j.analyzer.Fabric;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Watcher;
import io.roce4j.analyzer.internal.decode.Census;
import io.roce4j.analyzer.internal.fabric.Diagnosis;
import io.roce4j.analyzer.internal.fabric.Hosts;
import io.roce4j.analyzer.internal.fabric.Pauses;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Settings;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.rules.ClosedConnection;
import io.roce4j.analyzer.internal.rules.Reviewer;
import io.roce4j.analyzer.internal.rules.Surroundings;
import io.roce4j.analyzer.internal.rules.Tallies;
import io.roce4j.analyzer.internal.rules.VersionRules;
import io.roce4j.analyzer.internal.watch.HostCounters;
import io.roce4j.analyzer.internal.watch.Pace;
import io.roce4j.analyzer.internal.watch.Standing;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;
import org.agrona.collections.Int2ObjectHashMap;

/** Runs the rules that wait for a capture's end on its latest period, again and again, for those who watch it. */
final class Reviews {
    /** In a gap of the capture, time passes second by second until all that can clear has done so. */
    private static final int MOST_STEPS = 64;

    /** A frame may take this long from the wire to the analysis. */
    private static final long LONGEST_DELIVERY = Pace.INTERVAL / 2;

    private static final int COST_OF_ANY = 10;
    private static final int IDLE_FLOWS_FOR_A_UNIT = 64;

    private final Settings settings;
    private final Subjects subjects;
    private final Census census;
    private final Pauses pauses;
    private final Tallies tallies;
    private final Intake intake;
    private final LongSupplier dropped;
    private final Reviewer reviewer;
    private final Pace pace = new Pace();
    private final Standing standing;

    /** The counts of the findings without a connection, and of dropped frames, when the period began. */
    private final Map<Draft, Long> countsBefore = new HashMap<>();

    private long droppedBefore;
    private long dueAt = Long.MIN_VALUE;
    private long framesAtTick;
    private long quietSince;
    private boolean stopped;

    Reviews(
            Settings settings,
            Subjects subjects,
            Census census,
            Pauses pauses,
            Tallies tallies,
            Intake intake,
            LongSupplier dropped) {
        this.settings = settings;
        this.subjects = subjects;
        this.census = census;
        this.pauses = pauses;
        this.tallies = tallies;
        this.intake = intake;
        this.dropped = dropped;
        reviewer = tallies.reviewer();
        standing = new Standing(
                change -> settings.watchers.forEach(watcher -> watcher.onChange(change)), settings.complete);
        tallies.findingListeners().onNews(pace::noteNews);
        beginPeriod();
    }

    /** A frame with this time is next. Returns the time after which to say so again. */
    long before(long time) {
        if (dueAt == Long.MIN_VALUE) {
            pace.begin(time, 0);
            dueAt = time + Pace.INTERVAL;
        }
        for (int steps = 1;
                dueAt < time
                        && goesOn()
                        && pace.canAfford(census.frames(), intake.connections().size());
                steps++) {
            long at = steps > MOST_STEPS
                    ? time
                    : Math.max(dueAt, intake.connections().now());
            review(at, false);
            dueAt = at + Pace.INTERVAL;
        }
        return Math.max(dueAt, time + Pace.INTERVAL / 10);
    }

    /** Between two batches, or while none comes. Only with {@code wireIsQuiet} does the capture's time pass with that. */
    void tick(boolean wireIsQuiet) {
        if (framesAtTick != census.frames()) {
            framesAtTick = census.frames();
            quietSince = System.nanoTime();
        }
        if (pace.isDueByTheWall(census.frames(), intake.connections().size()) && census.frames() > 0 && goesOn()) {
            long quiet = wireIsQuiet ? Math.max(0, System.nanoTime() - quietSince - LONGEST_DELIVERY) : 0;
            review(intake.connections().now() + quiet, false);
        }
    }

    /** Returns whether anybody still watches. */
    boolean goesOn() {
        if (!stopped && settings.watchers.stream().noneMatch(Watcher::isWatching)) {
            stopped = true;
            reviewer.stop();
        }
        return !stopped;
    }

    /** When all connections have closed. */
    void finish() {
        review(intake.connections().now(), true);
    }

    /** Raises what only the whole capture shows. */
    void add(List<Finding> ofReport) {
        ofReport.stream()
                .filter(finding -> !standing.hasEverRaised(finding.rule()))
                .toList()
                .forEach(finding -> standing.found(finding, finding.frame(), firstHostOf(finding)));
    }

    private void review(long time, boolean last) {
        intake.catchUp(time);
        boolean endsPeriod = pace.begin(time, census.frames());
        HostCounters counters = reviewer.counters();
        counters.advanceTo(pace.age());
        standing.begin(time, pace.age(), last);
        long droppedNow = dropped.getAsLong();

        Subjects supposed = new Subjects(tallies.findingListeners());
        tallies.findingListeners().mute(true);
        Reviewer.Seen seen = reviewer.gather(last ? () -> {} : () -> intake.review(time, supposed), endsPeriod);
        Results results = new Results(settings, supposed);
        Narrowing narrowing = new Narrowing(settings.scope, settings.window);
        Hosts hosts = new Hosts();
        Int2ObjectHashMap<List<String>> ends = new Int2ObjectHashMap<>();
        for (ClosedConnection closed : seen.connections()) {
            Connection connection = closed.connection();
            if (narrowing.choose(closed)) {
                results.add(closed);
            }
            if (closed.a().packets() + closed.b().packets() > 0) {
                hosts.add(closed);
            }
            if (connection != null && !closed.findings().isEmpty()) {
                ends.put(
                        connection.id(),
                        List.of(connection.a().address(), connection.b().address()));
            }
        }
        VersionRules.check(intake.connections().routes(), supposed.capture());
        results.noteIfSparse(census.samplingRate());
        results.noteIfDropped(droppedNow > droppedBefore ? droppedNow : 0, census.frames());
        Fabric fabric = diagnose(hosts, seen.queues(), supposed, results);
        List<Finding> findings = results.findings();
        tallies.findingListeners().mute(false);

        tell(findings, narrowing, ends);
        counters.addPauses(fabric.pauseSenders(), endsPeriod);
        Counts counts = new Counts(census.frames(), droppedNow, counters.describe());
        settings.watchers.forEach(watcher -> watcher.onReviewed(counts));
        if (endsPeriod) {
            droppedBefore = droppedNow;
            beginPeriod();
        }
        pace.end((long) COST_OF_ANY
                + seen.connections().size()
                + findings.size()
                + intake.connections().size() / IDLE_FLOWS_FOR_A_UNIT);
    }

    private Fabric diagnose(Hosts hosts, List<CommandReport.Queue> queues, Subjects supposed, Results results) {
        Set<Draft> folded = new HashSet<>();
        Surroundings surroundings = tallies.surroundings();
        Fabric fabric = Diagnosis.of(
                hosts,
                pauses.recent(),
                surroundings,
                surroundings.trimmedInPeriod(),
                new CommandReport(0, queues, 0, List.of(), List.of()),
                supposed,
                folded);
        results.drop(folded);
        folded.forEach(symptom -> standing.stillHolds(symptom.rule(), symptom.frame()));
        return fabric;
    }

    /** A finding about the fabric has another frame in each period, so it is known by its hosts. */
    private void tell(List<Finding> findings, Narrowing narrowing, Map<Integer, List<String>> ends) {
        for (Finding finding : findings) {
            Integer connection = finding.connection();
            if (connection != null) {
                standing.found(finding, finding.frame(), ends.getOrDefault(connection, List.of()));
            } else if (narrowing.shows(finding)) {
                List<String> host = firstHostOf(finding);
                standing.found(finding, finding.culprits().isEmpty() ? host : finding.culprits(), host);
            }
        }
        for (Draft draft : subjects.all()) {
            if (draft.count() > countsBefore.getOrDefault(draft, 0L)) {
                Finding finding = draft.toFinding(settings.severityOf(draft.rule()), 0);
                if (narrowing.shows(finding)) {
                    standing.found(finding, finding.frame(), firstHostOf(finding));
                }
            }
        }
        standing.end();
    }

    private void beginPeriod() {
        pauses.beginPeriod();
        tallies.surroundings().beginPeriod();
        countsBefore.clear();
        subjects.all().forEach(draft -> countsBefore.put(draft, draft.count()));
    }

    private static List<String> firstHostOf(Finding finding) {
        return Words.hostsIn(finding.message()).limit(1).toList();
    }
}
