package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CaptureFileTest {
    private final Wire wire = new Wire().warmUp();

    private static Report analyze(byte[]... files) throws IOException {
        Analyzer analyzer = new Analyzer(new AnalyzerOptions());
        for (byte[] file : files) {
            analyzer.read(Captures.reader(file));
        }
        return analyzer.finish();
    }

    @Test
    void aFlippedBitInACompressedFileIsBlamedOnTheFile() throws IOException {
        byte[] packed = pack(sends(), true);
        for (int at = 200; at < packed.length - 8; at += 37) {
            packed[at] ^= 4;
            Report report = read(packed);
            packed[at] ^= 4;
            assertThat(report.verdict()).as("byte %d", at).startsWith("WARNING").contains("damaged");
        }
    }

    @Test
    void aTailOfZerosIsBlamedOnTheFile() throws IOException {
        for (int zeros = 4; zeros < 300; zeros++) {
            byte[] file = pack(sends(), false);
            Arrays.fill(file, file.length - zeros, file.length, (byte) 0);
            // Zeros from the UDP port of the last frame on leave a frame that is not RoCE, and nothing to blame.
            assertThat(read(file).verdict())
                    .as("%d zeros", zeros)
                    .matches(zeros < 25 || zeros > 70 ? "WARNING.*damaged.*" : "(OK|WARNING).*");
        }
    }

    @Test
    void roceOnAnotherPortIsReadIfTheUserSaysSo() {
        Wire wire = sends();
        wire.steps.forEach(step -> step.damage =
                frame -> Unpooled.wrappedBuffer(frame).setShort(36, 5000).array());
        wire.steps.forEach(step -> step.snapLength = 58);
        wire.options.decodeAs("udp=5000,roce");
        assertThat(wire.analyze().connections().get(0).a().operations().get(0).completed())
                .isEqualTo(40);
    }

    private static Wire sends() {
        Wire wire = new Wire();
        for (int psn = 0; psn < 40; psn++) {
            wire.send(psn);
            wire.ack(psn, psn + 1);
        }
        return wire;
    }

    /** Stored and not deflated, so that only the checksum shows a change. */
    private static byte[] pack(Wire wire, boolean gzip) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        OutputStream out = !gzip
                ? bytes
                : new GZIPOutputStream(bytes) {
                    {
                        def.setLevel(0);
                    }
                };
        try (CaptureWriter writer = CaptureWriter.pcap(out, LinkType.ETHERNET)) {
            for (StoredFrame frame : wire.frames()) {
                writer.write(frame);
            }
        }
        return bytes.toByteArray();
    }

    private static Report read(byte[] file) throws IOException {
        Analyzer analyzer = new Analyzer(new AnalyzerOptions());
        try (CaptureReader reader = CaptureReader.open(new ByteArrayInputStream(file), "file")) {
            analyzer.read(reader);
        }
        return analyzer.finish();
    }

    @Test
    void aCutFileGivesTheResultsSoFarAndTheOffset() throws IOException {
        byte[] file = Captures.pcap(wire.frames());
        int secondRecord = 24 + 16 + wire.steps.get(0).bytes().length;
        for (int length = secondRecord + 1; length < file.length; length++) {
            Report report = analyze(Arrays.copyOf(file, length));
            assertThat(report.capture().rocePackets()).isEqualTo(1);
            assertThat(Captures.finding(report, Rule.CAPTURE_TRUNCATED).details())
                    .containsEntry("offset", (long) secondRecord);
        }
        assertThat(analyze(Arrays.copyOf(file, secondRecord)).findings()).isEmpty();
    }

    @Test
    void severalFilesAreOneCapture() throws IOException {
        List<StoredFrame> frames = wire.frames();
        assertThat(analyze(Captures.pcap(frames.subList(0, 1)), Captures.pcap(frames.subList(1, 2))))
                .isEqualTo(wire.analyze());
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 7})
    void dropsThatAPcapngStatesAreANote(int dropped) throws IOException {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        try (CaptureWriter writer = CaptureWriter.pcapng(file)) {
            writer.write(wire.frames().get(0));
        }
        boolean little = file.toByteArray()[8] == 0x4D;
        // An Interface Statistics Block with isb_ifdrop.
        file.write(ByteBuffer.allocate(40)
                .order(little ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN)
                .putInt(5)
                .putInt(40)
                .putInt(0)
                .putLong(0)
                .putShort((short) 5)
                .putShort((short) 8)
                .putLong(dropped)
                .putInt(0)
                .putInt(40)
                .array());
        Report report = analyze(file.toByteArray());
        assertThat(report.capture().droppedFrames()).isEqualTo(dropped);
        assertThat(Captures.rules(report).contains(Rule.CAPTURE_DROPPED)).isEqualTo(dropped > 0);
    }

    @Test
    void aCaptureWithoutRoceSaysWhatItHolds() {
        wire.steps.forEach(step -> step.damage = frame -> ViolationCases.flip(frame, 36, 1));
        assertThatThrownBy(() -> analyze(Captures.pcap(wire.frames())))
                .isInstanceOf(NoRoceException.class)
                .hasMessageContainingAll("2 UDP to other ports", "bypass", "its own host");
    }

    @Test
    void aPacketCutByTheSnapLengthIsAnalyzedButUnchecked() {
        wire.write(100, Wire.VA, Wire.KEY);
        wire.last().snapLength = 80;
        wire.reply(100, Syndrome.NAK_REMOTE_ACCESS, 1);
        assertThat(wire.analyze().icrc()).isEqualTo(new Report.IcrcCounts(3, 0, 1));
        assertThat(wire.finding(Rule.NAK_REMOTE_ACCESS).message()).contains("WRITE of 64 bytes", "0x00001234");
    }

    @Test
    void aMalformedPacketCostsThatPacketOnly() {
        wire.send(100).version(3);
        wire.send(101);
        wire.ack(101, 3);
        assertThat(Captures.rules(wire.analyze())).containsExactly(Rule.BTH_VERSION);
    }

    @Test
    void aPacketTooShortForABthShowsNothingOfTheOneBefore() {
        wire.send(100);
        wire.send(101);
        wire.last().damage = frame ->
                Unpooled.wrappedBuffer(frame).setShort(16, 32).setShort(38, 12).array();
        List<String> seen = new ArrayList<>();
        wire.options.listener(new AnalysisListener() {
            @Override
            public void onPacket(ObservedPacket packet, Frame frame) {
                seen.add(packet.opcode().isDefined() + " " + packet.psn() + " " + packet.payloadLength());
            }
        });
        assertThat(Captures.rules(wire.analyze())).containsExactly(Rule.PACKET_TOO_SHORT);
        assertThat(seen).endsWith("true 100 8", "false 0 0");
    }

    @Test
    void aReadErrorLateInALongCaptureReachesTheCaller() throws IOException {
        byte[] file = Captures.pcap(Collections.nCopies(500_000, wire.frames().get(0)));
        InputStream failing = new InputStream() {
            @Override
            public int read() throws IOException {
                throw new IOException("the disk is gone");
            }
        };
        CaptureReader reader =
                CaptureReader.open(new SequenceInputStream(new ByteArrayInputStream(file), failing), "test.pcap");
        assertThatThrownBy(() -> new Analyzer(new AnalyzerOptions()).read(reader))
                .hasMessage("the disk is gone");
        assertThat(analyze(Arrays.copyOf(file, file.length - 1)).capture().frames())
                .isEqualTo(499_999);
    }

    @Test
    void emptyMessagesTakeOnePsnEach() {
        wire.request(Operation.SEND_ONLY, 100, 0);
        wire.request(Operation.WRITE_ONLY, 101, 0);
        wire.read(102, 0);
        wire.send(103);
        wire.response(Operation.READ_RESPONSE_ONLY, 102, 0, 4);
        wire.ack(103, 5);
        wire.options.listOperations(true);
        assertThat(wire.analyze().findings()).isEmpty();
        assertThat(wire.analyze().operations())
                .extracting(operation -> operation.psn() + " " + operation.result())
                .containsExactly("99 ok", "100 ok", "101 ok", "102 ok", "103 ok");
    }

    @Test
    void aMergedFrameCountsAsItsPackets() {
        Report report = Captures.analyze(
                List.of(Captures.frame(NoteCases.merged(0), 0, Integer.MAX_VALUE)), new AnalyzerOptions());
        assertThat(List.of(
                        report.capture().frames(),
                        report.capture().rocePackets(),
                        report.icrc().good()))
                .containsExactly(1L, 2L, 2L);
    }
}
