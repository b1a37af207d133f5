package io.roce4j.analyzer.internal.vantage;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Decoder;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.codec.capture.DamagedCaptureException;
import io.roce4j.codec.capture.FrameSource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/** The case of two points where only one is analyzed. Either may be a pipe, so both are spooled and compared last. */
public final class TwoEnds {
    static final String THIS = "this";
    static final String OTHER = "other";

    private final Spool here = new Spool();
    private final Spool there = new Spool();

    private TwoEnds() throws IOException {}

    public static TwoEnds readOtherEnd(FrameSource source, Subjects subjects, int[] rocePorts) throws IOException {
        TwoEnds ends = new TwoEnds();
        Decoder decoder = new Decoder(rocePorts);
        try {
            for (long number = 1; source.next(); number++) {
                decoder.frames().hold(source, number);
                decoder.decode();
                for (int i = 0; i < decoder.size(); i++) {
                    ends.there.add(decoder.packet(i));
                }
            }
        } catch (DamagedCaptureException e) {
            subjects.of(ends)
                    .raise(
                            Rule.CAPTURE_TRUNCATED,
                            1,
                            "%s. The other end's capture is used up to there.",
                            String.valueOf(e.getMessage()))
                    .detail("offset", e.offset());
        }
        if (ends.there.isEmpty()) {
            throw new IOException("the capture from the other end has no RoCE packets");
        }
        return ends;
    }

    public void addFromThisEnd(Packet packet) {
        try {
            here.add(packet);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Comparison compare() {
        try (here;
                there) {
            here.rewind();
            there.rewind();
            List<Clock> clocks = Clocks.ofEnds(here, there)
                    .orElseThrow(() -> new IllegalArgumentException(
                            "the two captures have no RoCE packet in common, so they are not of the same traffic"));
            here.rewind();
            there.rewind();
            Comparison comparison = new Comparison(false);
            comparison.add(THIS, here, clocks.get(0));
            comparison.add(OTHER, there, clocks.get(1));
            comparison.readAll();
            return comparison;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
