package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.CommandReport;
import io.roce4j.analyzer.Fabric;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.OperationRecord;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Census;
import io.roce4j.analyzer.internal.decode.Decoder;
import io.roce4j.analyzer.internal.fabric.Diagnosis;
import io.roce4j.analyzer.internal.fabric.Hosts;
import io.roce4j.analyzer.internal.fabric.Pauses;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.FindingListeners;
import io.roce4j.analyzer.internal.findings.Settings;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.pairing.Route;
import io.roce4j.analyzer.internal.rules.ClosedConnection;
import io.roce4j.analyzer.internal.rules.Keys;
import io.roce4j.analyzer.internal.rules.Surroundings;
import io.roce4j.analyzer.internal.rules.Tallies;
import io.roce4j.analyzer.internal.rules.VersionRules;
import io.roce4j.analyzer.internal.scope.Window;
import io.roce4j.analyzer.internal.upper.FrameRole;
import io.roce4j.analyzer.internal.upper.Layers;
import io.roce4j.analyzer.internal.vantage.Comparison;
import io.roce4j.analyzer.internal.vantage.MergedFiles;
import io.roce4j.analyzer.internal.vantage.TwoEnds;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.BatchSource;
import io.roce4j.codec.capture.DamagedCaptureException;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.FrameBatch;
import io.roce4j.codec.capture.FrameSource;
import java.io.IOException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ForkJoinTask;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One analysis from first frame to report: it wires the stages together, and assembles what they found. */
public final class Analysis {
    private static final int SCHEMA = 1;

    /** A sender that never computes the ICRC leaves it zero too, but not after this many. */
    private static final int GOOD_BEFORE_ZEROS = 4;

    private final Settings settings;
    private final FindingListeners findingListeners;
    private final Subjects subjects;
    private final Census census = new Census();
    private final Narrowing narrowing;
    private final Results results;
    private final Hosts hosts = new Hosts();
    private final Tallies tallies;
    private final Pauses pauses;
    private final Decoder single;
    private final Intake intake;
    private final @Nullable Reviews reviews;
    private @Nullable FrameSource reading;
    private @Nullable TwoEnds twoEnds;
    private @Nullable Comparison comparison;
    private @Nullable String damage;
    private long dropped;

    public Analysis(Settings options) {
        this(options, null);
    }

    /** With {@code roles}, it tells what each frame is to an upper layer and applies no rule to connections.  */
    public Analysis(Settings options, @Nullable Consumer<FrameRole> roles) {
        settings = options.copy();
        single = new Decoder(settings.layers.rocePorts());
        findingListeners = new FindingListeners(settings);
        subjects = new Subjects(findingListeners);
        narrowing = new Narrowing(settings.scope, settings.window);
        results = new Results(settings, subjects);
        Surroundings surroundings = new Surroundings();
        tallies = new Tallies(settings, findingListeners, census, surroundings, new Layers(settings, roles), this::add);
        pauses = new Pauses(subjects, census, tallies.time().pauses());
        intake = new Intake(settings, findingListeners, subjects, census, surroundings, pauses, tallies);
        reviews = tallies.isWatched()
                ? new Reviews(settings, subjects, census, pauses, tallies, intake, this::droppedSoFar)
                : null;
        if (reviews != null) {
            intake.showTimeTo(reviews);
        }
    }

    private long droppedSoFar() {
        return dropped + (reading == null ? 0 : reading.droppedFrames());
    }

    public void noteQuiet() {
        if (reviews != null) {
            reviews.tick(true);
        }
    }

    private void add(ClosedConnection closed) {
        if (narrowing.isInTime(closed)) {
            if (narrowing.choose(closed)) {
                results.add(closed);
                tallies.time().add(closed.connection());
            }
            hosts.add(closed);
        }
    }

    public void readOtherEnd(FrameSource source) throws IOException {
        if (census.frames() > 0 || twoEnds != null) {
            throw new IllegalStateException("the other end's capture is read once, before the first frame");
        }
        twoEnds = TwoEnds.readOtherEnd(source, subjects, settings.layers.rocePorts());
        intake.tap(twoEnds::addFromThisEnd);
    }

    public void read(FrameSource source) throws IOException {
        long first = census.frames() + 1;
        reading = source;
        if (source instanceof MergedFiles merged && first == 1) {
            comparison = merged.comparison();
        }
        try {
            if (source instanceof BatchSource reader) {
                intake.acceptAll(reader, settings.layers.rocePorts());
            } else {
                while (source.next()) {
                    accept(source);
                }
            }
            if (intake.zeroIcrcFrame() == census.frames()
                    && census.icrcs().bad() <= 1
                    && census.icrcs().good() >= GOOD_BEFORE_ZEROS) {
                settings.distrust(census.frames(), census.frames());
                subjects.of(source)
                        .raise(
                                Rule.CAPTURE_TRUNCATED,
                                census.frames(),
                                "The last frame ends in zeros, where all others have a right ICRC. A crash leaves a file so.")
                        .detail("corrupt", true);
            }
        } catch (DamagedCaptureException e) {
            reportDamage(e, first);
        } finally {
            dropped += source.droppedFrames();
            reading = null;
        }
    }

    private void reportDamage(DamagedCaptureException e, long firstFrame) {
        damage = String.valueOf(e.getMessage());
        Draft finding = subjects.of(damage)
                .raise(
                        Rule.CAPTURE_TRUNCATED,
                        census.frames() + 1,
                        "%s. The %s before that are analyzed.",
                        damage,
                        Words.count(census.frames(), "frame"))
                .detail("offset", e.offset());
        switch (e.doubt()) {
            case ALL_FRAMES -> {
                settings.distrust(firstFrame, census.frames());
                finding.append("Any of them may differ from what was captured, so no violation is drawn from them.");
            }
            case LAST_FRAME -> settings.distrust(Math.max(firstFrame, census.frames()), census.frames());
            case NONE -> {}
        }
        if (e.doubt() != DamagedCaptureException.Doubt.NONE) {
            finding.detail("corrupt", true);
        }
        findingListeners.tell();
    }

    public void accept(Frame frame) {
        single.frames().hold(frame, census.frames() + 1);
        single.decode();
        intake.accept(single);
    }

    public void acceptAll(FrameBatch frames) {
        single.frames().holdAll(frames, census.frames() + 1);
        single.decode();
        intake.accept(single);
    }

    public long frames() {
        return census.frames();
    }

    public boolean hasRdmaOrPauses() {
        return census.packets() + census.framesOf(FrameView.Content.PFC) + census.framesOf(FrameView.Content.PAUSE) > 0;
    }

    public String whyNoRoce() {
        return NoRoce.explain(census, tallies.surroundings(), damage);
    }

    public Report report() {
        comparison = twoEnds == null ? comparison : twoEnds.compare();
        Report.BetweenEnds betweenEnds = comparison == null ? null : comparison.report(subjects);
        Reviews watching = reviews != null && reviews.goesOn() ? reviews : null;
        long unheardExchanges = intake.close();
        if (watching != null) {
            watching.finish();
        }
        ForkJoinTask<Keys.Listing> allKeys =
                ForkJoinTask.adapt(tallies.keys()::list).fork();
        Collection<Route> routes = intake.connections().routes();
        VersionRules.check(routes, subjects.capture());
        results.noteIfSparse(census.samplingRate());
        Report.Congestion congestion = pauses.close(tallies.timeline());
        Set<Draft> folded = new HashSet<>();
        CommandReport commands = tallies.layers().report(census.startTime());
        hosts.listOnly(narrowing::showsHost, narrowing::showsPair);
        Fabric fabric = Diagnosis.of(
                hosts, pauses, tallies.surroundings(), tallies.surroundings().trimmed(), commands, subjects, folded);
        results.drop(folded);
        results.noteIfDropped(dropped, census.frames());
        findingListeners.tell();
        if (comparison != null) {
            results.amendEach(comparison::nameReordering);
        }
        List<Finding> findings =
                results.findings().stream().filter(narrowing::shows).toList();
        if (narrowing.matchesNothing(findings)) {
            throw new IllegalArgumentException("the capture has no RDMA traffic for " + narrowing + "; it runs from "
                    + Window.format(census.startTime()) + " to "
                    + Window.format(census.startTime() + census.duration()));
        }
        if (watching != null) {
            watching.add(findings);
        }
        Keys.Listing keys = allKeys.join().only(narrowing::showsHost);
        List<OperationRecord> operations = tallies.operations();
        boolean sawReplies = routes.isEmpty()
                || routes.stream().anyMatch(route -> route.isAnswered() || route.strayReplyFrame() != 0);
        return new Report(
                SCHEMA,
                Verdict.of(findings, results.counts(unheardExchanges), sawReplies)
                        + (narrowing.isSet() ? " This covers only " + narrowing + "." : ""),
                new Report.Capture(census.frames(), census.packets(), census.startTime(), census.duration(), dropped),
                census.icrcs(),
                results.connections(),
                findings,
                keys.keys(),
                congestion,
                commands,
                settings.listOperations ? operations : null,
                betweenEnds,
                new Report.Omitted(
                        results.omittedConnections(),
                        keys.seen() - keys.keys().size(),
                        tallies.operationsSeen() - operations.size()),
                fabric,
                tallies.time().report(findings));
    }
}
