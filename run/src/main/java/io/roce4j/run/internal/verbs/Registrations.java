package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.link.Command;
import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.run.internal.os.ProcessMemory;
import io.roce4j.transport.Access;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.MemoryWindow;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.RemoteMemory;
import io.roce4j.transport.Resource;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.WindowType;
import io.roce4j.transport.internal.os.Libc;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The memory regions and windows of one context. */
final class Registrations {
    private static final int CHANGE_TRANSLATION = 1;
    private static final int CHANGE_DOMAIN = 2;
    private static final int CHANGE_ACCESS = 4;
    private static final int PAGE_MASK = 4095;
    private static final int TAG_BITS = 8;

    private final Handles<ProtectionDomain> domains;
    private final Handles<Region> regions = new Handles<>("memory region", Limits.OBJECTS);
    private final Handles<MemoryWindow> windows = new Handles<>("memory window", Limits.OBJECTS);

    /** A bind names both by key. A window's tag changes, so they are held by the rest. */
    private final Map<Integer, RemoteMemory> byIndex = new HashMap<>();

    /**
     * A range of a program's memory, as it asked for it.
     *
     * @param iova the address by which requests name its start
     */
    private record Range(ProcessMemory owner, long start, long length, long iova) {
        static Range read(Command in) {
            return new Range(in.program().memory(), in.u64(), in.u64(), in.u64());
        }

        ProcessMemory.Range open(int flags, long serial) {
            boolean onDemand = (flags & AccessFlags.ON_DEMAND) != 0;
            long size = onDemand && start == 0 && length == -1 ? Long.MAX_VALUE : length;
            Errno.require(start >= 0 && size >= 0 && start + size >= 0, "the range is not in the address space");
            Errno.require(((start ^ iova) & PAGE_MASK) == 0, "the address and the iova differ within a page");
            return onDemand
                    ? owner.onDemand(start, size)
                    : owner.pin(start, size, AccessFlags.toRights(flags).contains(Access.LOCAL_WRITE), serial);
        }
    }

    private static final class Region implements Resource {
        final MemoryRegion region;
        Range range;
        int flags;
        private ProcessMemory.Range pages;

        Region(ProtectionDomain domain, Range range, int flags, long serial) {
            this.range = range;
            this.flags = flags;
            pages = range.open(flags, serial);
            try {
                region = domain.register(Memory.of(pages), range.iova, AccessFlags.toRights(flags));
            } catch (Errno | VerbsException e) {
                pages.close();
                throw e;
            }
        }

        /** The region keeps its pages unless the range changes, or they must be pinned in another way. */
        void change(ProtectionDomain domain, @Nullable Range moved, int newFlags, long serial) {
            Range newRange = moved != null ? moved : range;
            boolean same = moved == null
                    && ((flags ^ newFlags) & AccessFlags.ON_DEMAND) == 0
                    && (newFlags & ~flags & AccessFlags.LOCAL_WRITE) == 0;
            ProcessMemory.Range next = same ? pages : newRange.open(newFlags, serial);
            ProcessMemory.Range unused = next;
            try {
                region.reregister(domain, Memory.of(next), newRange.iova, AccessFlags.toRights(newFlags));
                unused = pages;
            } finally {
                if (!same) {
                    unused.close();
                }
            }
            pages = next;
            range = newRange;
            flags = newFlags;
        }

        @Override
        public void close() {
            region.close();
            pages.close();
        }
    }

    Registrations(Handles<ProtectionDomain> domains) {
        this.domains = domains;
    }

    void register(Command in, Response out) {
        Range range = Range.read(in);
        ProtectionDomain domain = domains.get(in.u32());
        int flags = in.u32();
        int handle = regions.add(next -> new Region(domain, range, flags, in.serial()));
        MemoryRegion region = regions.get(handle).region;
        byIndex.put(region.rkey() >>> TAG_BITS, region);
        out.u32(handle).u32(region.lkey()).u32(region.rkey());
    }

    void reregister(Command in, Response out) {
        Region old = regions.get(in.u32());
        int changes = in.u32();
        Range range = Range.read(in);
        int domain = in.u32();
        int flags = in.u32();
        Errno.require(
                changes > 0 && changes <= (CHANGE_TRANSLATION | CHANGE_DOMAIN | CHANGE_ACCESS),
                "the flags name no known change");
        old.change(
                (changes & CHANGE_DOMAIN) != 0 ? domains.get(domain) : old.region.domain(),
                (changes & CHANGE_TRANSLATION) != 0 ? range : null,
                (changes & CHANGE_ACCESS) != 0 ? flags : old.flags,
                in.serial());
        out.u32(old.region.lkey()).u32(old.region.rkey());
    }

    void deregister(Command in) {
        byIndex.remove(regions.close(in.u32()).region.rkey() >>> TAG_BITS);
    }

    void allocateWindow(Command in, Response out) {
        ProtectionDomain domain = domains.get(in.u32());
        int type = Limits.check("the window's type", in.u8(), 1, 2);
        int handle = windows.add(next -> domain.allocateWindow(type == 1 ? WindowType.TYPE_1 : WindowType.TYPE_2B));
        MemoryWindow window = windows.get(handle);
        byIndex.put(window.rkey() >>> TAG_BITS, window);
        out.u32(handle).u32(window.rkey());
    }

    void deallocateWindow(Command in) {
        byIndex.remove(windows.close(in.u32()).rkey() >>> TAG_BITS);
    }

    /** Returns the region or window that {@code key} names. */
    <T extends RemoteMemory> T find(Class<T> kind, int key) {
        RemoteMemory found = byIndex.get(key >>> TAG_BITS);
        if (!kind.isInstance(found)) {
            throw new Errno(Libc.EINVAL, "the key 0x" + Integer.toHexString(key) + " names no " + kind.getSimpleName());
        }
        return kind.cast(found);
    }

    void close() {
        windows.closeAll();
        regions.closeAll();
    }
}
