package io.roce4j.probe.internal.fuzz;

import io.roce4j.probe.internal.Harm;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/** Finds what our own device keeps from one episode to the next. It sees the whole JVM. */
final class MemoryWatch {
    private static final long MOST_GROWTH = 16L << 20;

    /** Scratch objects may point at the newest buffers until they are used again. */
    private static final int BUFFERS_TOLERATED = 8;

    private final List<WeakReference<byte[]>> released = new ArrayList<>();
    private long baseline = -1;

    /** Notes memory whose every region has been closed. */
    void released(byte[] memory) {
        released.add(new WeakReference<>(memory));
    }

    void check() {
        WeakReference<Object> canary = new WeakReference<>(new Object());
        System.gc();
        if (canary.get() != null) {
            // This JVM ignores the request, so nothing can be told.
            released.clear();
            return;
        }
        released.removeIf(memory -> memory.get() == null);
        if (released.size() > BUFFERS_TOLERATED) {
            throw Harm.LEAK.of("the device still holds " + released.size() + " buffers whose regions were closed");
        }
        long used = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
        for (BufferPoolMXBean pool : ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class)) {
            used += pool.getMemoryUsed();
        }
        baseline = baseline < 0 ? used : baseline;
        if (used - baseline > MOST_GROWTH) {
            throw Harm.UNBOUNDED_MEMORY.of("live memory grew by " + ((used - baseline) >> 20) + " MiB");
        }
    }
}
