package io.roce4j.cli;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.capture.FrameSource;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.pcap4j.core.BpfProgram.BpfCompileMode;
import org.pcap4j.core.NotOpenException;
import org.pcap4j.core.PcapHandle;
import org.pcap4j.core.PcapHandle.TimestampPrecision;
import org.pcap4j.core.PcapNativeException;
import org.pcap4j.core.PcapNetworkInterface.PromiscuousMode;
import org.pcap4j.core.RawPacketListener;

/** Frames from a network interface or an RDMA NIC's sniffer, through libpcap, until it is told to stop. */
final class LiveCapture implements FrameSource {
    private static final int SNAP_LENGTH = 262_144;
    private static final int KERNEL_BUFFER_BYTES = 64 << 20;
    private static final int BATCH = 1024;
    private static final int MOST_WAITING_FRAMES = 1 << 14;

    /** The kernel hands over a partly filled block after this long. */
    private static final int BLOCK_TIMEOUT_MILLIS = 50;

    private static final long IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long DRAIN_NANOS = TimeUnit.MILLISECONDS.toNanos(4 * BLOCK_TIMEOUT_MILLIS);

    private final PcapHandle handle;
    private final LinkType linkType;
    private final Runnable whenQuiet;
    private final BooleanSupplier stop;
    private final boolean isSniffer;
    private final Queue<StoredFrame> batch = new ArrayBlockingQueue<>(MOST_WAITING_FRAMES);
    private final AtomicLong overflowed = new AtomicLong();
    private StoredFrame current = StoredFrame.of(LinkType.ETHERNET, 0, Unpooled.EMPTY_BUFFER);
    private @Nullable Long stoppedAt;
    private volatile @Nullable String failure;
    private volatile boolean closed;
    private volatile long dropped;
    private long bytes;

    /** Starts to capture, or says what to install or grant. */
    LiveCapture(String device, @Nullable String filter, Runnable whenQuiet, BooleanSupplier stop) throws IOException {
        this(device, NetworkInterfaces.SYSTEM.isRdmaHardware(device), filter, whenQuiet, stop);
    }

    LiveCapture(String device, boolean isSniffer, @Nullable String filter, Runnable whenQuiet, BooleanSupplier stop)
            throws IOException {
        this.isSniffer = isSniffer;
        this.whenQuiet = whenQuiet;
        this.stop = stop;
        handle = open(device, isSniffer);
        linkType = LinkType.of(handle.getDlt().value());
        try {
            if (!isSniffer) {
                handle.setBlockingMode(PcapHandle.BlockingMode.NONBLOCKING);
            }
            if (filter != null) {
                handle.setFilter(filter, BpfCompileMode.OPTIMIZE);
            }
        } catch (PcapNativeException | NotOpenException e) {
            handle.close();
            throw new IOException("cannot use the capture filter: " + e.getMessage(), e);
        }
        if (isSniffer) {
            // libpcap's RDMA sniffer can only block, and has room for no more than 128 frames.
            Thread reader = new Thread(this::receiveUntilClosed, "sniffer");
            reader.setDaemon(true);
            reader.start();
        }
    }

    private void receiveUntilClosed() {
        while (!closed && failure == null) {
            receive();
        }
        handle.close();
    }

    private static PcapHandle open(String device, boolean isSniffer) throws IOException {
        try {
            return new PcapHandle.Builder(device)
                    .snaplen(SNAP_LENGTH)
                    .promiscuousMode(
                            device.equals("any") ? PromiscuousMode.NONPROMISCUOUS : PromiscuousMode.PROMISCUOUS)
                    .bufferSize(KERNEL_BUFFER_BYTES)
                    .timeoutMillis(BLOCK_TIMEOUT_MILLIS)
                    .timestampPrecision(isSniffer ? TimestampPrecision.MICRO : TimestampPrecision.NANO)
                    .build();
        } catch (LinkageError e) {
            throw new IOException(
                    "live capture needs libpcap, which could not be loaded. Install it (apt install libpcap0.8, or dnf"
                            + " install libpcap), or pipe a capture in: tcpdump -i " + device
                            + " -U -w - | roce analyze -",
                    e);
        } catch (PcapNativeException e) {
            throw new IOException("cannot capture on " + device + ": " + explain(e, device, isSniffer), e);
        }
    }

    private static String explain(PcapNativeException failure, String device, boolean isSniffer) throws IOException {
        String message = String.valueOf(failure.getMessage());
        String lower = message.toLowerCase(Locale.ROOT);
        if (isSniffer) {
            // Without the sniffer, libpcap takes the name for a network interface's, which it may not open or find.
            return lower.contains("failed to")
                    ? message
                            + ". The RDMA sniffer needs root, and a NIC whose driver supports it; otherwise use a switch's mirror port"
                    : "libpcap does not know this RDMA device: it was built without its RDMA sniffer, as Debian's is, or"
                            + " libibverbs lacks the NIC's provider. Use a libpcap built with --enable-rdma, the vendor's"
                            + " ibdump, or a switch's mirror port. The NIC's network interface shows no RoCE";
        }
        if (lower.contains("permi")) {
            return "this needs root or the capability CAP_NET_RAW. Run it with sudo, or give the right to tcpdump alone:"
                    + " sudo tcpdump -i " + device + " -U -w - | roce analyze -";
        }
        return lower.contains("no such device")
                ? "there is no such interface or RDMA device. There are: " + NetworkInterfaces.SYSTEM.describeAll()
                : message;
    }

    @Override
    public boolean next() {
        // A busy sniffer would never let the queue run empty.
        if (isSniffer && stop.getAsBoolean()) {
            closed = true;
        }
        while (batch.isEmpty()) {
            if (stoppedAt == null && stop.getAsBoolean()) {
                stoppedAt = System.nanoTime();
            }
            if (failure != null || (stoppedAt != null && System.nanoTime() - stoppedAt > DRAIN_NANOS)) {
                return false;
            }
            if (!isSniffer) {
                receive();
            }
            if (batch.isEmpty()) {
                whenQuiet.run();
                LockSupport.parkNanos(IDLE_NANOS);
            }
        }
        current = batch.remove();
        bytes += current.capturedLength();
        return true;
    }

    private void receive() {
        try {
            handle.dispatch(BATCH, (RawPacketListener) this::keep);
            dropped = handle.getStats().getNumPacketsDropped();
        } catch (PcapNativeException | NotOpenException | InterruptedException e) {
            failure = String.valueOf(e.getMessage());
        }
    }

    private void keep(byte[] frame) {
        long nanos =
                ChronoUnit.NANOS.between(Instant.EPOCH, handle.getTimestamp().toInstant());
        int original = Math.max(frame.length, handle.getOriginalLength());
        if (!batch.offer(
                new StoredFrame(Unpooled.wrappedBuffer(frame), 0, frame.length, original, nanos, 0, linkType))) {
            overflowed.incrementAndGet();
        }
    }

    /** Why the capture ended by itself, as when its interface went away. What came before is still reported. */
    @Nullable
    String failure() {
        return failure;
    }

    /** Each frame has a buffer of its own, which a consumer's batch may not expect. */
    @Override
    public boolean hasBufferedFrame() {
        return false;
    }

    @Override
    public long droppedFrames() {
        return dropped + overflowed.get();
    }

    @Override
    public long bytesRead() {
        return bytes;
    }

    @Override
    public ByteBuf buffer() {
        return current.buffer();
    }

    @Override
    public int offset() {
        return 0;
    }

    @Override
    public int capturedLength() {
        return current.capturedLength();
    }

    @Override
    public int originalLength() {
        return current.originalLength();
    }

    @Override
    public long timestampNanos() {
        return current.timestampNanos();
    }

    @Override
    public int interfaceId() {
        return 0;
    }

    @Override
    public LinkType linkType() {
        return linkType;
    }

    @Override
    public void close() {
        closed = true;
        if (!isSniffer) {
            handle.close();
        }
    }
}
