package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.check.Checker;
import io.roce4j.run.internal.check.Keys;
import io.roce4j.run.internal.link.Command;
import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.run.internal.os.ProcessMemory;
import io.roce4j.run.internal.stack.Stack;
import io.roce4j.transport.Access;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.MemoryWindow;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.Resource;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.WindowType;
import org.jspecify.annotations.Nullable;

/** The memory regions and windows of one context. */
final class Registrations {
    private static final int CHANGE_TRANSLATION = 1;
    private static final int CHANGE_DOMAIN = 2;
    private static final int CHANGE_ACCESS = 4;
    private static final int PAGE_MASK = 4095;

    private final Handles<ProtectionDomain> domains;
    final Handles<Region> regions = new Handles<>("memory region", Limits.OBJECTS);
    final Handles<MemoryWindow> windows = new Handles<>("memory window", Limits.OBJECTS);

    private final Keys keys;
    private final Checker checker;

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

    final class Region implements Resource {
        final MemoryRegion region;
        final Keys.Key key;
        private Range range;
        int flags;
        private ProcessMemory.Range pages;

        private Region(ProtectionDomain domain, Range range, int flags, Command call) {
            this.range = range;
            this.flags = flags;
            pages = range.open(flags, call.serial());
            try {
                region = domain.register(Memory.of(pages), range.iova, AccessFlags.toRights(flags));
            } catch (Errno | VerbsException e) {
                pages.close();
                throw e;
            }
            key = keys.add(region, call.stack());
            key.register(pages, call.stack());
        }

        /** The region keeps its pages unless the range changes, or they must be pinned in another way. */
        private void change(ProtectionDomain domain, @Nullable Range moved, int newFlags, Command call) {
            Range newRange = moved != null ? moved : range;
            boolean same = moved == null
                    && ((flags ^ newFlags) & AccessFlags.ON_DEMAND) == 0
                    && (newFlags & ~flags & AccessFlags.LOCAL_WRITE) == 0;
            ProcessMemory.Range next = same ? pages : newRange.open(newFlags, call.serial());
            ProcessMemory.Range unused = next;
            try {
                region.reregister(domain, Memory.of(next), newRange.iova, AccessFlags.toRights(newFlags));
                checker.onReplacing(key);
                unused = pages;
            } finally {
                if (!same) {
                    unused.close();
                }
            }
            pages = next;
            key.register(pages, call.stack());
            range = newRange;
            flags = newFlags;
        }

        @Override
        public void close() {
            region.close();
            pages.close();
        }
    }

    Registrations(Handles<ProtectionDomain> domains, Keys keys, Checker checker) {
        this.keys = keys;
        this.checker = checker;
        this.domains = domains;
    }

    void register(Command in, Response out) {
        Range range = Range.read(in);
        ProtectionDomain domain = domains.get(in.u32());
        int flags = in.u32();
        int handle = regions.add(in, next -> new Region(domain, range, flags, in));
        MemoryRegion region = regions.get(handle).region;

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
                in);
        out.u32(old.region.lkey()).u32(old.region.rkey());
    }

    void deregister(Command in) {
        int handle = in.u32();
        checker.onDeregistering(regions.get(handle).key, in);
        keys.remove(regions.close(handle).region, in.stack());
    }

    void allocateWindow(Command in, Response out) {
        ProtectionDomain domain = domains.get(in.u32());
        int type = Limits.check("the window's type", in.u8(), 1, 2);
        int handle = windows.add(in, next -> domain.allocateWindow(type == 1 ? WindowType.TYPE_1 : WindowType.TYPE_2B));
        MemoryWindow window = windows.get(handle);
        keys.add(window, in.stack());
        out.u32(handle).u32(window.rkey());
    }

    void deallocateWindow(Command in) {
        keys.remove(windows.close(in.u32()), in.stack());
    }

    void close() {
        windows.all().forEach(window -> keys.remove(window, Stack.NONE));
        regions.all().forEach(left -> {
            checker.onReplacing(left.key);
            keys.remove(left.region, Stack.NONE);
        });
        windows.closeAll();
        regions.closeAll();
    }
}
