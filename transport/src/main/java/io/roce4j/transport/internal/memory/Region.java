package io.roce4j.transport.internal.memory;

import io.roce4j.transport.Access;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.Sge;
import io.roce4j.transport.internal.Checks;
import io.roce4j.transport.internal.engine.DeviceObject;
import io.roce4j.transport.internal.engine.Engine;
import java.util.EnumSet;
import java.util.Set;

/** A memory region. */
final class Region extends KeyedMemory implements MemoryRegion {
    Region(Engine engine, KeyTable keys, Grant grant) {
        super(engine, "memory region", keys, grant);
    }

    /** Checks a registration and returns its grant. */
    static Grant grant(ProtectionDomain domain, int key, Memory memory, long address, Set<Access> access) {
        Set<Access> rights = EnumSet.noneOf(Access.class);
        rights.addAll(access);
        boolean writable = rights.contains(Access.LOCAL_WRITE);
        long first = rights.contains(Access.ZERO_BASED) ? 0 : address;
        Checks.argument(writable || !changesMemory(rights), "REMOTE_WRITE and REMOTE_ATOMIC need LOCAL_WRITE");
        Checks.argument(!writable || !memory.isReadOnly(), "read-only memory cannot have LOCAL_WRITE");
        Checks.argument(
                memory.isPersistent() || !rights.contains(Access.FLUSH_PERSISTENT),
                "FLUSH_PERSISTENT needs a file that is mapped for writing");
        Checks.argument(
                memory.length() == 0 || Long.compareUnsigned(first + memory.length() - 1, first) >= 0,
                "the region would pass the end of the 64-bit address space");
        return new Grant(domain, key, memory, first, rights);
    }

    static boolean changesMemory(Set<Access> rights) {
        return rights.contains(Access.REMOTE_WRITE) || rights.contains(Access.REMOTE_ATOMIC);
    }

    @Override
    public int lkey() {
        return rkey();
    }

    @Override
    public Memory memory() {
        return grant.memory();
    }

    @Override
    public Sge slice(long offset, long length) {
        Grant now = grant;
        if (length < 0 || !now.covers(now.address() + offset, length)) {
            throw Checks.invalid(length + " bytes from offset " + offset + " do not lie in " + this);
        }
        return new Sge(now.address() + offset, length, now.key());
    }

    @Override
    public void reregister(ProtectionDomain domain, Memory memory, long address, Set<Access> access) {
        run(() -> {
            DeviceObject owner = of(engine, DeviceObject.class, domain);
            requireUnused("re-registered");
            Grant changed = grant(domain, grant.key(), memory, address, access);
            stopUsing((DeviceObject) grant.domain());
            use(owner);
            grant = changed;
        });
    }

    @Override
    boolean isReachableThrough(QueuePair qp) {
        return true;
    }

    @Override
    String label() {
        return "MemoryRegion";
    }
}
