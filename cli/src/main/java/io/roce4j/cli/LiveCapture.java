package io.roce4j.cli;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.capture.FrameSource;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Locale;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.pcap4j.core.BpfProgram.BpfCompileMode;
import org.pcap4j.core.NotOpenException;
import org.pcap4j.core.PcapHandle;
import org.pcap4j.core.PcapNativeException;
import org.pcap4j.core.PcapNetworkInterface.PromiscuousMode;
import org.pcap4j.core.RawPacketListener;

/** Frames from a network interface, through libpcap, until it is told to stop. */
final class LiveCapture implements FrameSource {
    private static final int SNAP_LENGTH = 262_144;
    private static final int KERNEL_BUFFER_BYTES = 64 << 20;
    private static final int BATCH = 1024;

    /** The kernel hands over a partly filled block after this long. */
    private static final int BLOCK_TIMEOUT_MILLIS = 50;

    private static final long IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
    private static final long DRAIN_NANOS = TimeUnit.MILLISECONDS.toNanos(4 * BLOCK_TIMEOUT_MILLIS);

    private final PcapHandle handle;
    private final LinkType linkType;
    private final Runnable whenQuiet;
    private final BooleanSupplier stop;
    private final Queue<StoredFrame> batch = new ArrayDeque<>();
    private StoredFrame current = StoredFrame.of(LinkType.ETHERNET, 0, Unpooled.EMPTY_BUFFER);
    private @Nullable Long stoppedAt;
    private @Nullable String failure;
    private long dropped;
    private long bytes;

    /** Starts to capture, or says what to install or grant. */
    LiveCapture(String device, @Nullable String filter, Runnable whenQuiet, BooleanSupplier stop) throws IOException {
        this.whenQuiet = whenQuiet;
        this.stop = stop;
        handle = open(device);
        linkType = LinkType.of(handle.getDlt().value());
        try {
            handle.setBlockingMode(PcapHandle.BlockingMode.NONBLOCKING);
            if (filter != null) {
                handle.setFilter(filter, BpfCompileMode.OPTIMIZE);
            }
        } catch (PcapNativeException | NotOpenException e) {
            handle.close();
            throw new IOException("cannot use the capture filter: " + e.getMessage(), e);
        }
    }

    private static PcapHandle open(String device) throws IOException {
        try {
            return new PcapHandle.Builder(device)
                    .snaplen(SNAP_LENGTH)
                    .promiscuousMode(
                            device.equals("any") ? PromiscuousMode.NONPROMISCUOUS : PromiscuousMode.PROMISCUOUS)
                    .bufferSize(KERNEL_BUFFER_BYTES)
                    .timeoutMillis(BLOCK_TIMEOUT_MILLIS)
                    .timestampPrecision(PcapHandle.TimestampPrecision.NANO)
                    .build();
        } catch (LinkageError e) {
            throw new IOException(
                    "live capture needs libpcap, which could not be loaded. Install it (apt install libpcap0.8, or dnf"
                            + " install libpcap), or pipe a capture in: tcpdump -i " + device
                            + " -U -w - | roce analyze -",
                    e);
        } catch (PcapNativeException e) {
            throw new IOException("cannot capture on " + device + ": " + explain(e, device), e);
        }
    }

    private static String explain(PcapNativeException failure, String device) throws IOException {
        String message = String.valueOf(failure.getMessage());
        String lower = message.toLowerCase(Locale.ROOT);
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
        while (batch.isEmpty()) {
            if (stoppedAt == null && stop.getAsBoolean()) {
                stoppedAt = System.nanoTime();
            }
            if (failure != null || (stoppedAt != null && System.nanoTime() - stoppedAt > DRAIN_NANOS)) {
                return false;
            }
            receive();
            if (batch.isEmpty()) {
                whenQuiet.run();
                LockSupport.parkNanos(IDLE_NANOS);
            }
        }
        current = batch.remove();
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
        batch.add(new StoredFrame(Unpooled.wrappedBuffer(frame), 0, frame.length, original, nanos, 0, linkType));
        bytes += frame.length;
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
        return dropped;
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
        handle.close();
    }
}
