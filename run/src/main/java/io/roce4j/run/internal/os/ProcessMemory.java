package io.roce4j.run.internal.os;

import io.roce4j.transport.internal.host.ScatterStore;
import io.roce4j.transport.internal.os.Libc;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A program's memory. An adapter pins registered pages and keeps them when the program lets them go. We cannot, so the
 * preloaded library reports what goes, and those pages of a registration are refused from then on, whatever is mapped there.
 */
public final class ProcessMemory {
    private static final long ON_DEMAND = -1;

    /** As {@code enum release} in the library. */
    public enum Release {
        UNMAPPED,
        /** {@code MADV_DONTNEED}, which takes the pages of private mappings only. */
        DISCARDED,
        /** Some mappings in the range may be gone. */
        UNKNOWN,
        /** Under {@code --check}: a block was freed, and the library keeps it from being used again if it is registered. */
        FREED,
        /** The library has let go of such a block. */
        REUSED
    }

    /** Sees each access of the device before it is made. */
    public interface Observer {
        /** If the pages are {@code released}, it will be refused. */
        void onAccess(Range range, long address, int count, boolean write, boolean released);
    }

    /** The kernel cannot be given a buffer on the heap, which may move. */
    private ByteBuffer scratch = Libc.struct(0);

    private final Copier copier;
    private final Mappings mappings;
    /** By the bit length of their size, and then by their start, so that those near an address are quickly found. */
    private final Map<Integer, NavigableMap<Long, Set<Range>>> pinned = new HashMap<>();

    private final Runnable onClose;
    private @Nullable Observer observer;
    private int users;
    private @Nullable ByteBuffer lastBuffer;
    private long lastBufferAddress;

    /** A range for the device to use. It keeps the memory open until it is closed. */
    public final class Range implements ScatterStore {
        private final long start;
        private final long length;
        /** The request that pinned it, or {@link #ON_DEMAND}. */
        private final long serial;

        private @Nullable Extents released;

        private Range(long start, long length, long serial) {
            this.start = start;
            this.length = length;
            this.serial = serial;
            users++;
        }

        @Override
        public long length() {
            return length;
        }

        @Override
        public void read(long offset, ByteBuffer target, int index, int count) throws IOException {
            if (target.isDirect()) {
                copy(addressOf(target) + index, start + offset, count, false);
            } else {
                copy(addressOf(scratch(count)), start + offset, count, false);
                target.put(index, scratch, 0, count);
            }
        }

        @Override
        public void write(long offset, ByteBuffer source, int index, int count) throws IOException {
            long ours = source.isDirect()
                    ? addressOf(source) + index
                    : addressOf(scratch(count).put(0, source, index, count));
            copy(ours, start + offset, count, true);
        }

        @Override
        public int writeEach(long[] offsets, int[] ends, int pieces, ByteBuffer source) {
            long ours = addressOf(source);
            for (int piece = 0, from = 0; piece < pieces; from = ends[piece++]) {
                if (observer != null || firstReleased(start + offsets[piece], ends[piece] - from) >= 0) {
                    break;
                }
                copier.add(ours + from, start + offsets[piece], ends[piece] - from, true);
            }
            int found = Arrays.binarySearch(ends, 0, pieces, (int) copier.copy(true));
            return found >= 0 ? found + 1 : -found - 1;
        }

        public void close() {
            if (serial != ON_DEMAND) {
                ofSize(length)
                        .computeIfPresent(
                                start, (at, ranges) -> ranges.remove(this) && ranges.isEmpty() ? null : ranges);
            }
            release();
        }

        /** Pinned pages keep the rights that they were registered with. On-demand ones have those of the moment. */
        private void copy(long ours, long theirs, int count, boolean write) throws IOException {
            long gone = firstReleased(theirs, count);
            if (observer != null) {
                observer.onAccess(this, gone >= 0 ? gone : theirs, count, write, gone >= 0);
            }
            if (gone >= 0) {
                throw new IOException(
                        "the program has unmapped or freed 0x" + Long.toHexString(gone) + " since it registered it");
            }
            copier.add(ours, theirs, count, write);
            if (copier.copy(write) == count) {
                return;
            }
            boolean allowed = serial != ON_DEMAND || (!copier.mayTrace() && firstLacking(theirs, count, write) < 0);
            if (!allowed || !copier.force(ours, theirs, count, write)) {
                throw new IOException("the program has no " + (write ? "writable" : "readable") + " memory at 0x"
                        + Long.toHexString(theirs));
            }
        }

        private long firstReleased(long address, int count) {
            return released == null ? -1 : released.firstIn(address, address + count);
        }

        private boolean lose(Release how, long from, long to) {
            if (how == Release.FREED || how == Release.REUSED) {
                return true;
            }
            Extents lost = how == Release.UNMAPPED
                    ? Extents.of(from, to)
                    : mappings.lacking(from, to, how == Release.DISCARDED ? Mappings.SHARED : 0);
            if (lost.firstIn(from, to) < 0) {
                return false;
            }
            released = released == null ? new Extents() : released;
            released.addAll(lost);
            return true;
        }

        /** Returns the address in the program of the first byte. */
        public long start() {
            return start;
        }
    }

    /**
     * Takes over {@code mem}, which is {@link Descriptors#NONE} if the program could not open its memory.
     *
     * @param onClose runs when the last user has gone
     */
    public ProcessMemory(int pid, int mem, long sentinel, Runnable onClose) {
        this.onClose = onClose;
        copier = new Copier(pid, mem, sentinel);
        mappings = new Mappings(pid);
    }

    /** Keeps the memory open until one more {@link #release()}. */
    public void retain() {
        users++;
    }

    public void release() {
        if (--users == 0) {
            copier.close();
            mappings.close();
            onClose.run();
        }
    }

    public boolean hasEnded() {
        return copier.hasEnded();
    }

    public void observe(Observer watcher) {
        observer = watcher;
    }

    /** Returns a range that follows whatever the program maps there. */
    public Range onDemand(long start, long length) {
        requireOpen();
        return new Range(start, length, ON_DEMAND);
    }

    /**
     * Returns a range of the pages that are there now. Like the kernel, it throws EFAULT unless the program may use them so.
     *
     * @param serial the number of the program's request
     */
    public Range pin(long start, long length, boolean writable, long serial) {
        requireOpen();
        long lacking = firstLacking(start, length, writable);
        if (lacking >= 0) {
            throw new Errno(
                    Libc.EFAULT,
                    "there is no " + (writable ? "writable" : "readable") + " memory at 0x"
                            + Long.toHexString(lacking));
        }
        Range range = new Range(start, length, serial);
        ofSize(length).computeIfAbsent(start, at -> new HashSet<>(2)).add(range);
        return range;
    }

    /**
     * Takes pages from the ranges that were pinned by requests up to {@code serial}, and tells whether there were any. Later ones
     * have the new pages.
     */
    public boolean onRelease(Release how, long from, long to, long serial) {
        Errno.require(from >= 0 && from <= to, "the range is not in the address space");
        boolean any = false;
        for (var size : pinned.entrySet()) {
            long longest = Long.MAX_VALUE >>> (Long.SIZE - 1 - size.getKey());
            for (Set<Range> ranges : size.getValue().subMap(from - longest, to).values()) {
                for (Range range : ranges) {
                    long end = range.start + range.length;
                    any |= range.serial <= serial
                            && end > from
                            && range.lose(how, Math.max(from, range.start), Math.min(to, end));
                }
            }
        }
        return any;
    }

    private NavigableMap<Long, Set<Range>> ofSize(long length) {
        return pinned.computeIfAbsent(Long.SIZE - Long.numberOfLeadingZeros(length), bits -> new TreeMap<>());
    }

    private long firstLacking(long start, long length, boolean writable) {
        int rights = Mappings.READABLE | (writable ? Mappings.WRITABLE : 0);
        return mappings.lacking(start, start + length, rights).firstIn(start, start + length);
    }

    private void requireOpen() {
        if (!copier.isOpen()) {
            throw new Errno(
                    Libc.EACCES,
                    "the program may not open its own /proc/self/mem, through which the device reads"
                            + " and writes: it must be dumpable (see PR_SET_DUMPABLE), keep its user, and have /proc mounted");
        }
    }

    private ByteBuffer scratch(int size) {
        if (scratch.capacity() < size) {
            scratch = Libc.struct(size);
        }
        return scratch;
    }

    @SuppressWarnings("ReferenceEquality")
    private long addressOf(ByteBuffer direct) {
        if (direct != lastBuffer) {
            lastBuffer = direct;
            lastBufferAddress = Libc.addressOf(direct);
        }
        return lastBufferAddress;
    }
}
