package io.roce4j.codec.capture;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.capture.DamagedCaptureException.Doubt;
import java.io.Closeable;
import java.io.EOFException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PushbackInputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ReadableByteChannel;
import java.util.Arrays;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/** A sliding window over the decompressed input, in which records are parsed where they lie. */
final class InputWindow implements Closeable {
    /** The largest record. Wireshark's own limit for a frame is 256 KiB. */
    static final int MAX_RECORD_BYTES = 16 << 20;

    /** Read at a time. Less would make the cores of an analysis wait for each other more. */
    private static final int READ_BYTES = 1 << 19;

    private static final int COMPRESSED_READ_BYTES = 1 << 16;
    private static final byte[] GZIP_MAGIC = {0x1f, (byte) 0x8b, 8};
    private static final byte[] ZSTD_MAGIC = {0x28, (byte) 0xb5, 0x2f};

    /** pzstd starts with a frame to be skipped. */
    private static final byte[] ZSTD_SKIPPABLE_MAGIC = {0x50, 0x2a, 0x4d};

    /** The largest that zstd writes, with --long=31. */
    private static final int ZSTD_WINDOW_LOG = 31;

    private final String name;
    private final CountingStream source;
    private final InputStream stream;
    private final boolean compressed;

    /** The same input as the stream, where it is a plain file or pipe. It fills a direct buffer with one copy less. */
    private final @Nullable ReadableByteChannel file;

    private ByteBuf buffer = allocate(READ_BYTES, false);
    private ByteBuffer bytes = viewOf(buffer);
    private int position;
    private int limit;
    private long discarded;
    private boolean bigEndian;

    InputWindow(InputStream input, @Nullable ReadableByteChannel channel, String name) throws IOException {
        this.name = name;
        source = new CountingStream(input);
        byte[] magic = source.readNBytes(GZIP_MAGIC.length);
        PushbackInputStream whole = new PushbackInputStream(source, GZIP_MAGIC.length);
        whole.unread(magic);
        boolean gzip = Arrays.equals(magic, GZIP_MAGIC);
        compressed = gzip || Arrays.equals(magic, ZSTD_MAGIC) || Arrays.equals(magic, ZSTD_SKIPPABLE_MAGIC);
        file = compressed ? null : channel;
        try {
            stream = gzip ? new GZIPInputStream(whole, COMPRESSED_READ_BYTES) : compressed ? zstd(whole) : whole;
        } catch (EOFException | ZipException e) {
            throw damage("the gzip header is cut short or damaged", Doubt.NONE);
        }
    }

    /** Netty reads an array that it allocated a word at a time, and a wrapped one byte by byte. */
    private static ByteBuf allocate(int atLeast, boolean direct) {
        int capacity = Integer.highestOneBit(atLeast - 1) << 1;
        return direct
                ? Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(capacity))
                : Unpooled.buffer(capacity, capacity).writerIndex(capacity);
    }

    private static ByteBuffer viewOf(ByteBuf buffer) {
        return buffer.nioBuffer().order(ByteOrder.LITTLE_ENDIAN);
    }

    private static InputStream zstd(InputStream input) throws IOException {
        return new ZstdInputStreamNoFinalizer(input).setLongMax(ZSTD_WINDOW_LOG);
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
        int value = bytes.getInt(position + distance);
        return bigEndian ? Integer.reverseBytes(value) : value;
    }

    /** Two words at once, the first in the lower half. */
    long twoInt32(int distance) {
        long value = bytes.getLong(position + distance);
        return bigEndian ? Long.rotateLeft(Long.reverseBytes(value), Integer.SIZE) : value;
    }

    long uint32(int distance) {
        return Integer.toUnsignedLong(int32(distance));
    }

    int uint16(int distance) {
        char value = bytes.getChar(position + distance);
        return bigEndian ? Character.reverseBytes(value) : value;
    }

    int uint8(int distance) {
        return bytes.get(position + distance) & 0xFF;
    }

    long int64(int distance) {
        long value = bytes.getLong(position + distance);
        return bigEndian ? Long.reverseBytes(value) : value;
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
            throw damage(
                    "the file ends inside " + what + " (" + buffered() + " of " + count + " bytes are there)",
                    Doubt.NONE);
        }
    }

    /** Reads until {@code count} bytes are buffered, and waits for no more than that; false if the input ends first. */
    boolean fill(int count) throws IOException {
        if (buffered() >= count) {
            return true;
        }
        moveTo(count <= buffer.capacity() ? buffer : allocate(count, buffer.isDirect()));
        while (limit < count) {
            int read = compressed ? decompress() : read(Math.max(count, READ_BYTES) - limit);
            if (read < 0) {
                return false;
            }
            limit += read;
        }
        return true;
    }

    /** Goes on in a batch's buffer, or in a new one if that will not do. */
    void moveToBatch(ByteBuf batchBuffer) {
        int needed = Math.max(READ_BYTES, buffered());
        boolean direct = file != null;
        moveTo(
                batchBuffer.capacity() >= needed && batchBuffer.isDirect() == direct
                        ? batchBuffer
                        : allocate(needed, direct));
    }

    @SuppressWarnings("ReferenceEquality")
    private void moveTo(ByteBuf target) {
        bytes = (target == buffer ? bytes : viewOf(target)).put(0, bytes, position, buffered());
        buffer = target;
        discarded += position;
        limit -= position;
        position = 0;
    }

    private int read(int most) throws IOException {
        if (file != null && buffer.isDirect()) {
            return source.counted(file.read(bytes.slice(limit, most)));
        }
        return stream.read(buffer.array(), limit, most);
    }

    private int decompress() throws DamagedCaptureException {
        try {
            // A read that fails delivers nothing, so short reads save the most from a damaged file.
            return stream.read(buffer.array(), limit, Math.min(buffer.capacity() - limit, COMPRESSED_READ_BYTES));
        } catch (IOException | RuntimeException e) {
            String detail = e.getMessage() == null ? "" : " (" + e.getMessage() + ")";
            throw source.ended && !(e instanceof ZipException)
                    ? damage("the compressed data is cut short", Doubt.NONE)
                    : damage("the compressed data is corrupt" + detail, Doubt.ALL_FRAMES);
        }
    }

    /** For a record that makes no sense. If the input is compressed, its checksum says whether it was so when packed. */
    DamagedCaptureException damage(String reason) {
        if (compressed) {
            try {
                stream.transferTo(OutputStream.nullOutputStream());
            } catch (IOException e) {
                return damage("the compressed data is corrupt: " + reason, Doubt.ALL_FRAMES);
            }
        }
        return damage(reason, Doubt.LAST_FRAME);
    }

    private DamagedCaptureException damage(String reason, Doubt doubt) {
        return new DamagedCaptureException(name, discarded + position, reason, doubt);
    }

    NotACaptureException notACapture() throws IOException {
        fill(ForeignFiles.SAMPLE_BYTES);
        String description = ForeignFiles.describe(buffer.array(), Math.min(limit, ForeignFiles.SAMPLE_BYTES));
        return new NotACaptureException(name, compressed ? "once decompressed, " + description : description);
    }

    @Override
    public void close() throws IOException {
        stream.close();
    }

    private static final class CountingStream extends FilterInputStream {
        /** Volatile so that another thread can show progress. */
        private volatile long count;

        private boolean ended;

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
            return counted(read);
        }

        int counted(int read) {
            long total = count + Math.max(read, 0);
            count = total;
            ended |= read < 0;
            return read;
        }

        /** GZIPInputStream takes 0 to mean that no further member follows, which is wrong on a pipe. */
        @Override
        public int available() {
            return 1;
        }
    }
}
