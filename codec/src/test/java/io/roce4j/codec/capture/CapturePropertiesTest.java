package io.roce4j.codec.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.capture.CaptureBytes.Seen;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each failure names the seed that replays it. */
class CapturePropertiesTest {
    private static final List<LinkType> LINKS = List.of(LinkType.ETHERNET, LinkType.LINUX_SLL2, LinkType.of(147));

    private static List<Seen> writeRandom(Random random, OutputStream out, int count, int longest) throws IOException {
        boolean classic = random.nextBoolean();
        List<Seen> written = new ArrayList<>();
        try (CaptureWriter writer = classic ? CaptureWriter.pcap(out, LINKS.get(0)) : CaptureWriter.pcapng(out)) {
            for (int i = 0; i < count; i++) {
                byte[] bytes = new byte[1 + random.nextInt(classic ? Math.min(longest, 262144) : longest)];
                random.nextBytes(bytes);
                int id = classic ? 0 : i % LINKS.size();
                StoredFrame frame = new StoredFrame(
                        Unpooled.wrappedBuffer(bytes),
                        0,
                        bytes.length,
                        bytes.length + random.nextInt(2),
                        random.nextLong(4_000_000_000_000_000_000L),
                        id,
                        LINKS.get(id));
                writer.write(frame, classic ? List.of() : List.of("\u00e9".repeat(random.nextInt(5))));
                written.add(Seen.of(frame));
            }
        }
        return written;
    }

    @Test
    void whatIsWrittenIsReadBackInAnyPiecesAndABatchStaysInPlace() throws IOException {
        for (int seed = 0; seed < 40; seed++) {
            Random random = new Random(seed);
            ByteArrayOutputStream file = new ByteArrayOutputStream();
            List<Seen> written = seed < 4 ? writeRandom(random, file, 4, 3 << 20) : writeRandom(random, file, 200, 900);
            ByteArrayInputStream pieces = new ByteArrayInputStream(file.toByteArray()) {
                @Override
                public synchronized int read(byte[] target, int offset, int length) {
                    return super.read(target, offset, Math.min(length, 1 + random.nextInt(5000)));
                }
            };
            List<Seen> read = new ArrayList<>();
            List<StoredFrame> batch = new ArrayList<>();
            try (CaptureReader in = CaptureReader.open(pieces, "test")) {
                while (in.next()) {
                    batch.add(new StoredFrame(
                            in.buffer(),
                            in.offset(),
                            in.capturedLength(),
                            in.originalLength(),
                            in.timestampNanos(),
                            in.interfaceId(),
                            in.linkType()));
                    if (!in.hasBufferedFrame()) {
                        batch.forEach(frame -> read.add(Seen.of(frame)));
                        batch.clear();
                    }
                }
                assertThat(in.bytesRead()).as("seed %d", seed).isEqualTo(file.size());
            }
            assertThat(read.equals(written)).as("seed %d", seed).isTrue();
        }
    }

    @Test
    void batchesFromAFileHoldWhatWasWritten(@TempDir Path directory) throws IOException {
        for (int seed = 0; seed < 24; seed++) {
            Random random = new Random(seed * 7919L);
            Path file = directory.resolve("capture");
            OutputStream out =
                    seed % 4 == 3 ? new GZIPOutputStream(Files.newOutputStream(file)) : Files.newOutputStream(file);
            List<Seen> written = seed < 8 ? writeRandom(random, out, 6, 1 << 20) : writeRandom(random, out, 3000, 600);
            List<Seen> read = new ArrayList<>();
            CaptureReader reader = CaptureReader.open(file);
            CaptureBytes.readBatches(reader, read);
            assertThat(read.equals(written)).as("seed %d", seed).isTrue();
            assertThat(reader.bytesRead()).as("seed %d", seed).isEqualTo(Files.size(file));
        }
    }

    @Test
    void changedBytesGiveFramesOrOneOfTheTwoExceptions() throws IOException {
        for (int seed = 0; seed < 1500; seed++) {
            Random random = new Random(seed);
            ByteArrayOutputStream file = new ByteArrayOutputStream();
            writeRandom(random, seed % 5 == 0 ? new GZIPOutputStream(file) : file, 5, 20);
            byte[] bytes = file.toByteArray();
            for (int changes = 1 + random.nextInt(4); changes > 0; changes--) {
                bytes[random.nextInt(bytes.length)] =
                        (byte) (random.nextBoolean() ? random.nextInt() : random.nextInt(3) - 1);
            }
            Throwable thrown = catchThrowable(() -> CaptureBytes.read(bytes));
            if (thrown != null) {
                assertThat(thrown)
                        .as("seed %d", seed)
                        .isInstanceOfAny(DamagedCaptureException.class, NotACaptureException.class);
            }
        }
    }

    @Test
    void pcapRefusesWhatItCannotHold() {
        CaptureWriter writer = CaptureWriter.pcap(OutputStream.nullOutputStream(), LinkType.RAW);
        StoredFrame raw = StoredFrame.of(LinkType.RAW, 0, Unpooled.copyInt(1));
        assertThatThrownBy(() -> writer.write(0, Unpooled.copyInt(1)))
                .hasMessageContaining("cannot hold a frame of Ethernet");
        assertThatThrownBy(() -> writer.write(raw, List.of("note"))).hasMessageContaining("cannot hold comments");
    }
}
