package io.roce4j.codec.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchIOException;

import io.netty.buffer.ByteBufUtil;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Lays out capture files field by field from the formats' descriptions, without the writer under test. */
final class CaptureBytes {
    private final ByteArrayOutputStream file = new ByteArrayOutputStream();
    private ByteOrder order;

    record Seen(long nanos, int interfaceId, LinkType linkType, int originalLength, String hex) {
        static Seen of(Frame frame) {
            String hex = ByteBufUtil.hexDump(frame.buffer(), frame.offset(), frame.capturedLength());
            return new Seen(frame.timestampNanos(), frame.interfaceId(), frame.linkType(), frame.originalLength(), hex);
        }
    }

    /** Reads frame by frame, and checks that batches give the same frames and then the same fault. */
    static List<Seen> read(byte[] file) throws IOException {
        List<Seen> frames = new ArrayList<>();
        List<Seen> batched = new ArrayList<>();
        IOException fault = catchIOException(() -> read(new ByteArrayInputStream(file), frames));
        IOException batchedFault = catchIOException(
                () -> readBatches(CaptureReader.open(new ByteArrayInputStream(file), "test"), batched));
        assertThat(batched).isEqualTo(frames);
        assertThat(String.valueOf(batchedFault)).isEqualTo(String.valueOf(fault));
        if (fault != null) {
            throw fault;
        }
        return frames;
    }

    /** Looks at each batch only after the next was read, as a second thread might. */
    static void readBatches(CaptureReader reader, List<Seen> frames) throws IOException {
        List<FrameBatch> batches = Arrays.asList(new FrameBatch(), new FrameBatch());
        try (reader) {
            while (reader.read(batches.get(1))) {
                addFrames(batches.get(0), frames);
                Collections.reverse(batches);
            }
        } finally {
            batches.forEach(batch -> addFrames(batch, frames));
        }
    }

    private static void addFrames(FrameBatch batch, List<Seen> frames) {
        for (int i = 0; i < batch.size(); i++) {
            frames.add(Seen.of(batch.select(i)));
        }
    }

    static List<Seen> read(InputStream file, List<Seen> frames) throws IOException {
        try (CaptureReader reader = CaptureReader.open(file, "test")) {
            while (reader.next()) {
                frames.add(Seen.of(reader));
            }
        }
        return frames;
    }

    CaptureBytes pcap(ByteOrder byteOrder, int magic, int linkType) {
        order = byteOrder;
        return raw(magic, (short) 2, (short) 4, 0, 0, 65535, linkType);
    }

    CaptureBytes record(int seconds, int fraction, int originalLength, byte[] frame) {
        return raw(seconds, fraction, frame.length, originalLength, frame);
    }

    CaptureBytes section(ByteOrder byteOrder) {
        order = byteOrder;
        return block(0x0A0D0D0A, 0x1A2B3C4D, (short) 1, (short) 0, -1L);
    }

    CaptureBytes describeInterface(int linkType, int snapLength, Object... options) {
        return block(1, (short) linkType, (short) 0, snapLength, fields(options));
    }

    CaptureBytes packet(int id, long ticks, int originalLength, byte[] frame, Object... options) {
        byte[] pad = new byte[-frame.length & 3];
        return block(
                6, id, (int) (ticks >>> 32), (int) ticks, frame.length, originalLength, frame, pad, fields(options));
    }

    static Object[] resolution(int value) {
        return new Object[] {(short) 9, (short) 1, new byte[] {(byte) value, 0, 0, 0}};
    }

    CaptureBytes block(int type, Object... body) {
        byte[] bytes = fields(body);
        return raw(type, bytes.length + 12, bytes, bytes.length + 12);
    }

    CaptureBytes raw(Object... values) {
        file.writeBytes(fields(values));
        return this;
    }

    private byte[] fields(Object... values) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        for (Object value : values) {
            ByteBuffer number = ByteBuffer.allocate(8).order(order);
            if (value instanceof Short half) {
                number.putShort(half);
            } else if (value instanceof Integer word) {
                number.putInt(word);
            } else if (value instanceof Long wide) {
                number.putLong(wide);
            } else {
                out.writeBytes((byte[]) value);
            }
            out.write(number.array(), 0, number.position());
        }
        return out.toByteArray();
    }

    int size() {
        return file.size();
    }

    byte[] bytes() {
        return file.toByteArray();
    }
}
