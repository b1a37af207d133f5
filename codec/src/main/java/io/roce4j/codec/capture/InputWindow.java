package io.roce4j.codec.capture;

import io.airlift.compress.zstd.ZstdInputStream;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.Closeable;
import java.io.EOFException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/** A sliding window over the decompressed input, in which records are parsed where they lie. */
final class InputWindow implements Closeable {
    /** The largest record. Wireshark's own limit for a frame is 256 KiB. */
    static final int MAX_RECORD_BYTES = 16 << 20;

    private static final int INITIAL_BYTES = 1 << 17;
    private static final int COMPRESSED_READ_BYTES = 1 << 16;
    private static final byte[] GZIP_MAGIC = {0x1f, (byte) 0x8b, 8};
    private static final byte[] ZSTD_MAGIC = {0x28, (byte) 0xb5, 0x2f};
    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

    private final String name;
    private final CountingStream source;
    private final InputStream stream;
    private final boolean compressed;
    private ByteBuf buffer = allocate(INITIAL_BYTES);
    private byte[] bytes = buffer.array();
    private int position;
    private int limit;
    private long discarded;
    private boolean bigEndian;

    InputWindow(InputStream input, String name) throws IOException {
        this.name = name;
        source = new CountingStream(input);
        byte[] magic = source.readNBytes(GZIP_MAGIC.length);
        PushbackInputStream whole = new PushbackInputStream(source, GZIP_MAGIC.length);
        whole.unread(magic);
        boolean gzip = Arrays.equals(magic, GZIP_MAGIC);
        compressed = gzip || Arrays.equals(magic, ZSTD_MAGIC);
        try {
            stream = gzip ? new GZIPInputStream(whole, COMPRESSED_READ_BYTES) : compressed ? zstd(whole) : whole;
        } catch (EOFException | ZipException e) {
            throw damage("the gzip header is cut short or damaged");
        }
    }

    /** Netty reads a buffer that it allocated a word at a time, and a wrapped array byte by byte. */
    private static ByteBuf allocate(int capacity) {
        return Unpooled.buffer(capacity, capacity).writerIndex(capacity);
    }

    private static InputStream zstd(InputStream input) {
        return new ZstdInputStream(input);
    }

    ByteBuf buffer() {
        return buffer;
    }

    /** Returns the index in the buffer of the next record. */
    int position() {
        return position;
    }

    int buffered() {
        return limit - position;
    }

    long bytesRead() {
        return source.count;
    }

    void skip(int count) {
        position += count;
    }

    void setBigEndian(boolean bigEndian) {
        this.bigEndian = bigEndian;
    }

    /** Reads at a distance from the start of the next record, in the file's byte order, as do the methods below. */
    int int32(int distance) {
        int value = (int) INT.get(bytes, position + distance);
        return bigEndian ? Integer.reverseBytes(value) : value;
    }

    long uint32(int distance) {
        return Integer.toUnsignedLong(int32(distance));
    }

    int uint16(int distance) {
        return bigEndian
                ? buffer.getUnsignedShort(position + distance)
                : buffer.getUnsignedShortLE(position + distance);
    }

    int uint8(int distance) {
        return bytes[position + distance] & 0xFF;
    }

    long int64(int distance) {
        return bigEndian ? buffer.getLong(position + distance) : buffer.getLongLE(position + distance);
    }

    /** Makes the header of the next record available; false if the input ends cleanly before it. */
    boolean startRecord(int headerBytes, String what) throws IOException {
        if (buffered() < headerBytes && !fill(1)) {
            return false;
        }
        require(headerBytes, what);
        return true;
    }

    void require(int count, String what) throws IOException {
        if (buffered() < count && !fill(count)) {
            throw damage("the file ends inside " + what + " (" + buffered() + " of " + count + " bytes are there)");
        }
    }

    /** Reads until {@code count} bytes are buffered, and waits for no more than that; false if the input ends first. */
    boolean fill(int count) throws IOException {
        if (buffered() >= count) {
            return true;
        }
        if (count > bytes.length) {
            buffer = allocate(Integer.highestOneBit(count - 1) << 1);
        }
        System.arraycopy(bytes, position, buffer.array(), 0, buffered());
        bytes = buffer.array();
        discarded += position;
        limit -= position;
        position = 0;
        while (limit < count) {
            int read = compressed ? decompress() : stream.read(bytes, limit, bytes.length - limit);
            if (read < 0) {
                return false;
            }
            limit += read;
        }
        return true;
    }

    private int decompress() throws DamagedCaptureException {
        try {
            // A read that fails delivers nothing, so short reads save the most from a damaged file.
            return stream.read(bytes, limit, Math.min(bytes.length - limit, COMPRESSED_READ_BYTES));
        } catch (IOException | RuntimeException e) {
            String detail = e.getMessage() == null ? "" : " (" + e.getMessage() + ")";
            throw damage("the compressed data is cut short or cannot be unpacked" + detail);
        }
    }

    DamagedCaptureException damage(String reason) {
        return new DamagedCaptureException(name, discarded + position, reason);
    }

    NotACaptureException notACapture() throws IOException {
        fill(ForeignFiles.SAMPLE_BYTES);
        String description = ForeignFiles.describe(bytes, Math.min(limit, ForeignFiles.SAMPLE_BYTES));
        return new NotACaptureException(name, compressed ? "once decompressed, " + description : description);
    }

    @Override
    public void close() throws IOException {
        stream.close();
    }

    private static final class CountingStream extends FilterInputStream {
        /** Volatile so that another thread can show progress. */
        private volatile long count;

        CountingStream(InputStream input) {
            super(input);
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return readNBytes(one, 0, 1) == 1 ? one[0] & 0xFF : -1;
        }

        @Override
        public int read(byte[] target, int offset, int length) throws IOException {
            int read = in.read(target, offset, length);
            long total = count + Math.max(read, 0);
            count = total;
            return read;
        }

        /** GZIPInputStream takes 0 to mean that no further member follows, which is wrong on a pipe. */
        @Override
        public int available() {
            return 1;
        }
    }
}
