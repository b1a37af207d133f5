package io.roce4j.analyzer.internal.ends;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.Batch;
import io.roce4j.analyzer.internal.decode.Decoder;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.codec.capture.DamagedCaptureException;
import io.roce4j.codec.capture.FrameSource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.agrona.collections.Long2ObjectHashMap;

/** Compares captures from the two ends of a path. The clocks need not agree. */
public final class TwoEnds {
    private static final int MOST_DIRECTIONS = 1 << 18;

    private final Spool here = new Spool();
    private final Spool there = new Spool();
    private final Delays delays = new Delays();
    private final List<Direction> directions = new ArrayList<>();
    private final Long2ObjectHashMap<Direction> byHash = new Long2ObjectHashMap<>();
    private final Findings findings;
    private final Losses losses;

    private TwoEnds(Findings findings) throws IOException {
        this.findings = findings;
        losses = new Losses(directions, here, there, findings);
    }

    public static TwoEnds readOtherEnd(FrameSource source, Subjects subjects, int[] rocePorts) throws IOException {
        TwoEnds ends = new TwoEnds(subjects.of(TwoEnds.class));
        ends.read(source, rocePorts);
        if (ends.there.packets() == 0) {
            throw new IOException("the capture from the other end has no RoCE packets");
        }
        return ends;
    }

    public void addFromThisEnd(Packet packet) {
        try {
            add(packet, true);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Report.BetweenEnds compare() {
        Map<Integer, Long> medians = delays.byDirection();
        if (medians.isEmpty()) {
            throw new IllegalArgumentException(
                    "the two captures have no RoCE packet in common, so they are not of the same traffic");
        }
        for (Direction direction : directions) {
            direction.orient(
                    byHash.get(Address.hashOfDirection(
                            /* source= */ direction.destination(), /* destination= */ direction.source())),
                    medians);
        }
        List<Long> sorted = medians.values().stream().sorted().toList();
        long below = sorted.get((sorted.size() - 1) / 2);
        try (here;
                there) {
            new Merge(below + (sorted.get(sorted.size() / 2) - below) / 2, losses::accept).run(here, there);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return losses.close();
    }

    /** Gives reordering as the cause where a NAK or a retry is for a packet that the other end shows was only late. */
    public void nameReordering(Draft finding) {
        boolean aboutLoss = finding.rule() == Rule.NAK_SEQUENCE || finding.rule() == Rule.RETRANSMISSION;
        if (aboutLoss
                && !finding.hasCause()
                && finding.detailOf("psn") instanceof Integer psn
                && losses.wasOvertaken(psn)) {
            finding.cause(Cause.REORDERING, "The two captures show that PSN " + psn + " was overtaken, not lost.");
        }
    }

    private void read(FrameSource source, int[] rocePorts) throws IOException {
        Decoder decoder = new Decoder(rocePorts);
        Batch batch = decoder.frames();
        try {
            for (long number = 1; source.next(); number++) {
                batch.hold(source, number);
                decoder.decode();
                for (int i = 0; i < decoder.size(); i++) {
                    add(decoder.packet(i), false);
                }
            }
        } catch (DamagedCaptureException e) {
            findings.raise(
                            Rule.CAPTURE_TRUNCATED,
                            1,
                            "%s. The other end's capture is used up to there.",
                            String.valueOf(e.getMessage()))
                    .detail("offset", e.offset());
        }
    }

    private void add(Packet packet, boolean atThisEnd) throws IOException {
        if (packet.is(Packet.NO_BTH) || packet.destinationQp() < 0) {
            return;
        }
        Direction direction = byHash.get(packet.directionHash());
        if (direction == null) {
            if (directions.size() == MOST_DIRECTIONS) {
                throw new IllegalArgumentException("two ends can be compared for up to " + MOST_DIRECTIONS / 2
                        + " pairs of hosts; filter both captures");
            }
            direction = new Direction(directions.size(), packet.source(), packet.destination());
            directions.add(direction);
            byHash.put(packet.directionHash(), direction);
        }
        direction.count(atThisEnd);
        long identity = Seen.identityOf(packet);
        delays.note(identity, direction.index(), packet.time(), atThisEnd);
        (atThisEnd ? here : there).add(packet, identity, direction.index());
    }
}
