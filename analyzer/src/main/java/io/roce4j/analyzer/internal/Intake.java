package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.AnalysisListener;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.Census;
import io.roce4j.analyzer.internal.decode.Decoder;
import io.roce4j.analyzer.internal.decode.IcrcDiagnosis;
import io.roce4j.analyzer.internal.decode.MirrorClock;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.decode.VlanTenants;
import io.roce4j.analyzer.internal.fabric.Pauses;
import io.roce4j.analyzer.internal.findings.FindingListeners;
import io.roce4j.analyzer.internal.findings.FrameTimes;
import io.roce4j.analyzer.internal.findings.Settings;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.notes.BatchNotes;
import io.roce4j.analyzer.internal.pairing.CmExchanges;
import io.roce4j.analyzer.internal.pairing.Connections;
import io.roce4j.analyzer.internal.rules.CmRules;
import io.roce4j.analyzer.internal.rules.Reviewer;
import io.roce4j.analyzer.internal.rules.Subscribers;
import io.roce4j.analyzer.internal.rules.Surroundings;
import io.roce4j.analyzer.internal.rules.Tallies;
import io.roce4j.analyzer.internal.scope.Window;
import io.roce4j.analyzer.internal.sequence.Budget;
import io.roce4j.analyzer.internal.sequence.Deliveries;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.capture.BatchSource;
import io.roce4j.codec.cm.CmMessage;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The stage that sees every record in the capture's order, and takes it to pairing or to what watches the whole link.
 * Whatever raises a finding or feeds a rule goes through {@link Deliveries}, so one thread owns all of that.
 */
final class Intake {

    private final List<AnalysisListener> listeners;
    private final FindingListeners findingListeners;
    private final FrameTimes frameTimes;
    private final Window window;
    private final Subjects subjects;
    private final Census census;
    private final Surroundings surroundings;
    private final Pauses pauses;

    private final BatchNotes notes = new BatchNotes();
    private final Deliveries deliveries;
    private final Connections connections;
    private final CmRules cmRules;
    private final CmExchanges exchanges;
    private final IcrcDiagnosis diagnosis = new IcrcDiagnosis();
    private final MirrorClock mirrorClock = new MirrorClock();
    private final VlanTenants vlanTenants = new VlanTenants();
    private final FrameView view = new FrameView();
    private final FrameView followersView = new FrameView();

    private @Nullable Consumer<Packet> tap;
    private final Tallies tallies;
    private final Settings settings;
    private @Nullable Reviews reviews;
    private long reviewAfter = Long.MAX_VALUE;

    /** What is known of every packet from here on. */
    private int commonFlags;

    private long zeroIcrcFrame = -1;

    Intake(
            Settings settings,
            FindingListeners findingListeners,
            Subjects subjects,
            Census census,
            Surroundings surroundings,
            Pauses pauses,
            Tallies tallies) {
        this.findingListeners = findingListeners;
        frameTimes = findingListeners.frameTimes();
        window = settings.window;
        this.subjects = subjects;
        this.census = census;
        this.surroundings = surroundings;
        this.pauses = pauses;
        this.tallies = tallies;
        this.settings = settings;
        listeners = List.copyOf(settings.listeners);
        commonFlags = settings.complete ? Packet.COMPLETE : 0;
        deliveries = new Deliveries(findingListeners::moveTo);
        connections = new Connections(
                settings,
                deliveries,
                new Subscribers(tallies)::sequencerFor,
                (route, response) -> surroundings.noteStray(route.source(), route.destination(), response),
                this::onLimit);
        cmRules = new CmRules(settings, subjects, surroundings, tallies.layers());
        exchanges = new CmExchanges(connections, deliveries, cmRules);
    }

    /** The latest that ended a batch with an ICRC that is wrong and zero, or -1. */
    long zeroIcrcFrame() {
        return zeroIcrcFrame;
    }

    Connections connections() {
        return connections;
    }

    /** Also shows every packet to something that keeps none. */
    void tap(Consumer<Packet> consumer) {
        tap = consumer;
    }

    void showTimeTo(Reviews watch) {
        reviews = watch;
        reviewAfter = Long.MIN_VALUE;
    }

    /** Returns when all that is due by a time is followed. */
    void catchUp(long time) {
        connections.releaseOverdue(time);
        deliveries.flush();
    }

    /** Has connections and exchanges summed up as if the capture ended at a time. */
    void review(long time, Subjects supposed) {
        connections.review(time);
        exchanges.review(
                time - Reviewer.LONGEST_SILENCE, new CmRules(settings, supposed, surroundings, tallies.layers()));
        deliveries.flush();
    }

    private void tick() {
        if (reviews != null) {
            reviews.tick(false);
        }
    }

    /** Takes a batch through all stages on this thread. */
    void accept(Decoder batch) {
        pair(batch);
        deliveries.flush();
        show(batch);
        tick();
    }

    /** Takes all of a reader's batches. Past the first megabytes, their packets are followed on another thread. */
    void acceptAll(BatchSource reader, int[] rocePorts) throws IOException {
        Pipeline pipeline = new Pipeline(reader, census.frames(), rocePorts);
        pipeline.run(
                (batch, release) -> {
                    pair(batch);
                    deliveries.handOver(pipeline.follower(), () -> {
                        show(batch);
                        release.run();
                    });
                    tick();
                },
                () -> {
                    deliveries.awaitHanded(0);
                    tick();
                });
    }

    private void pair(Decoder batch) {
        census.add(batch.census());
        for (int from = 0; from < batch.size(); from += Connections.FOUND_AT_ONCE) {
            int to = Math.min(batch.size(), from + Connections.FOUND_AT_ONCE);
            connections.findFlows(batch, from, to);
            pair(batch, from, to);
        }
        Packet last = batch.size() == 0 ? null : batch.packet(batch.size() - 1);
        if (last != null && last.is(Packet.ICRC_BAD | Packet.UDP_LENGTH_DIFFERS) && last.icrc() == 0) {
            zeroIcrcFrame = last.frame();
        }
        batch.preset(commonFlags);
    }

    private void pair(Decoder batch, int from, int to) {
        for (int i = from; i < to; i++) {
            Packet packet = batch.packet(i);
            if (packet.time() > reviewAfter) {
                reviewAfter = Objects.requireNonNull(reviews).before(packet.time());
            }
            frameTimes.note(packet.frame(), packet.time());
            if (window.isSet()) {
                window.note(packet.frame(), packet.time());
            }

            deliveries.moveTo(packet.frame());
            if (packet.frame() % Budget.FRAMES_BETWEEN_TRIMS == 0) {
                deliveries.later(tallies::trimIfShort);
            }
            batch.noteConnection(i, accept(packet));
        }
    }

    private void show(Decoder batch) {
        if (findingListeners.areThere() && batch.size() > 0) {
            findingListeners.gather();
            LongConsumer findings = findingListeners::tellUpTo;
            for (int first = 0; first < batch.size() && !listeners.isEmpty(); ) {
                first = notes.showFrame(batch, first, listeners, findings);
            }
            findings.accept(batch.packet(batch.size() - 1).frame());
        }
    }

    /** Ends every exchange and connection, and returns how many exchanges are left waiting. */
    long close() {
        connections.closeAll();
        exchanges.close();
        deliveries.flush();
        tallies.budget().losses().forEach(this::onLoss);
        return cmRules.unheard();
    }

    private int accept(Packet packet) {
        if (packet.is(Packet.NO_BTH | Packet.ICRC_BAD | Packet.MIRROR_CLOCK | Packet.TRIMMED)
                || packet.destinationQp() <= PacketView.MANAGEMENT_QP
                || (commonFlags & Packet.CLOCKED) == 0) {
            return acceptUnusual(packet);
        }
        return pair(packet);
    }

    private int acceptUnusual(Packet packet) {
        if (packet.is(Packet.MIRROR_CLOCK)) {
            mirrorClock.correct(packet);
            frameTimes.note(packet.frame(), packet.time());
        }
        commonFlags |= packet.time() != census.startTime() ? Packet.CLOCKED : 0;
        if (packet.is(Packet.NO_BTH)) {
            acceptOtherFrame(packet);
            return 0;
        }
        if (packet.destinationQp() < 0) {
            deliveries.later(() -> subjects.capture()
                    .raise(
                            Rule.PACKET_TOO_SHORT,
                            packet.frame(),
                            "The packet has %s after UDP, too few for a BTH.",
                            Words.count(packet.length(), "byte")));
            return 0;
        }
        if (packet.is(Packet.TRIMMED)) {
            // Its receiver takes it for lost, and so does the sequencer.
            deliveries.later(() -> surroundings.noteTrimmed(packet));
            return 0;
        }
        if (packet.is(Packet.ICRC_BAD)) {

            diagnosis.explain(packet);
        }
        int connection = pair(packet);
        CmMessage message = packet.cm();
        if (message != null && packet.isSound()) {
            exchanges.accept(packet, message);
        }
        return connection;
    }

    private int pair(Packet packet) {
        packet.mark(commonFlags);
        if (tap != null) {
            tap.accept(packet);
        }
        if (census.hasVlans()) {
            vlanTenants.assign(packet);
        }
        return connections.accept(packet);
    }

    private void acceptOtherFrame(Packet record) {
        connections.advanceTo(record.time());
        switch (Objects.requireNonNull(record.show(view))) {
            case TCP, ICMP, OTHER_UDP ->
                connections.noteOtherTraffic(
                        Address.hashOfDirection(Address.sourceOf(view), Address.destinationOf(view)));
            default -> {}
        }
        deliveries.later(() -> followOtherFrame(record));
    }

    private void followOtherFrame(Packet record) {
        FrameView.Content content = Objects.requireNonNull(record.show(followersView));
        if ((content == FrameView.Content.PFC || content == FrameView.Content.PAUSE) && window.has(record.frame())) {
            pauses.accept(record.frame(), record.time(), followersView, content == FrameView.Content.PAUSE);
        }
        surroundings.accept(record.frame(), record.time(), content, followersView);
    }

    private void onLimit(long frame) {
        subjects.capture()
                .raise(
                        Rule.CAPTURE_LIMIT,
                        frame,
                        "More than %d directions of connections were live, so the longest idle were closed.",
                        Connections.MOST_FLOWS);
    }

    private void onLoss(Budget.Loss loss, long since) {
        String cost = switch (loss) {
            case RESULTS -> "Too much work was open at once, so the oldest counts as unfinished, whatever its result.";
            case HISTORY -> "Memory ran short, so some packets were not held against earlier ones.";
            case PRECISION -> "Memory ran short, so some latency percentiles are more than 1% high.";
        };
        subjects.of(loss)
                .raise(Rule.CAPTURE_LIMIT, since, cost)
                .detail("lost", loss.name().toLowerCase(Locale.ROOT));
    }
}
