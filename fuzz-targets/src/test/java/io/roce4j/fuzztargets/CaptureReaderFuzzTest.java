package io.roce4j.fuzztargets;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.netty.buffer.ByteBufUtil;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.DamagedCaptureException;
import io.roce4j.codec.capture.NotACaptureException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Any bytes either read as frames or draw one of the reader's two exceptions, however they are cut into reads. */
class CaptureReaderFuzzTest {
    private static final int MOST_FRAMES = 2000;

    private record Seen(int linkType, long nanos, int originalLength, ByteBuffer bytes) {}

    @FuzzTest
    void read(byte[] file) throws IOException {
        ByteArrayOutputStream copy = new ByteArrayOutputStream();
        List<Seen> frames = frames(new ByteArrayInputStream(file), copy);

        assertThat(frames(new ByteArrayInputStream(copy.toByteArray()), OutputStream.nullOutputStream()))
                .as("written and read again")
                .isEqualTo(frames);
        if (file.length > 0 && file[0] != 0x1F && file[0] != 0x28) {
            // How much a decompressor delivers before it meets damage may depend on the reads.
            assertThat(frames(trickle(file), OutputStream.nullOutputStream()))
                    .as("from a slow pipe")
                    .isEqualTo(frames);
        }
    }

    private static List<Seen> frames(InputStream input, OutputStream copy) throws IOException {
        List<Seen> frames = new ArrayList<>();
        try (CaptureWriter writer = CaptureWriter.pcapng(copy);
                CaptureReader reader = CaptureReader.open(input, "input")) {
            while (frames.size() < MOST_FRAMES && reader.next()) {
                assertThat(reader.capturedLength()).isBetween(0, reader.originalLength());
                byte[] bytes = ByteBufUtil.getBytes(reader.buffer(), reader.offset(), reader.capturedLength());
                frames.add(new Seen(
                        reader.linkType().code(),
                        reader.timestampNanos(),
                        reader.originalLength(),
                        ByteBuffer.wrap(bytes)));
                writer.write(reader);
            }
        } catch (NotACaptureException | DamagedCaptureException expected) {
            assertThat(expected.getMessage()).startsWith("input").doesNotContain("null");
        }
        return frames;
    }

    private static InputStream trickle(byte[] file) {
        return new ByteArrayInputStream(file) {
            @Override
            public synchronized int read(byte[] into, int offset, int length) {
                return super.read(into, offset, Math.min(length, 13));
            }
        };
    }
}
