package io.roce4j.transport;

import java.util.List;
import java.util.Set;

/** A set of queue pairs and memory that may be used together. It cannot be closed while it holds anything. */
public interface ProtectionDomain extends Resource {
    /** Returns the device. */
    Device device();

    /** Registers {@code memory} so that requests name its first byte by the unsigned {@code address}, or by 0 if zero-based. */
    MemoryRegion register(Memory memory, long address, Set<Access> access);

    /**
     * Like {@link #register(Memory, long, Set)}, under a chosen key, for a peer that has one wired in. No other region or
     * window of the device may have the same upper 24 bits.
     */
    MemoryRegion register(Memory memory, long address, Set<Access> access, int key);

    /** Registers {@code memory} at an address of the device's choice. */
    MemoryRegion register(Memory memory, Set<Access> access);

    /** Registers {@code memory} at an address of the device's choice. */
    default MemoryRegion register(Memory memory, Access... access) {
        return register(memory, Set.copyOf(List.of(access)));
    }

    /** Allocates a window that grants nothing until it is bound. */
    MemoryWindow allocateWindow(WindowType type);

    /** Creates a queue pair in RESET. */
    QueuePair createQueuePair(QpConfig config);

    /** Creates a queue for {@code depth} receives of up to {@code maxSge} entries, which queue pairs can share. */
    SharedReceiveQueue createSharedReceiveQueue(int depth, int maxSge);

    /** Creates a destination for UD sends. */
    AddressHandle createAddressHandle(AddressVector path);
}
