package io.roce4j.tools.agent;

import io.roce4j.transport.Access;
import io.roce4j.transport.Device;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.MemoryWindow;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.Sge;
import io.roce4j.transport.SharedReceiveQueue;
import io.roce4j.transport.WindowBinding;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** The agent's memory and numbered objects, and how a command's arguments name them. */
final class Resources {
    static final long BASE = 0x10000000;
    static final int SIZE = 16 << 20;

    final Device device;
    Memory memory;
    final Slots<QueuePair> queuePairs = new Slots<>("qp");
    final Slots<MemoryRegion> regions = new Slots<>("mr");
    final Slots<MemoryWindow> windows = new Slots<>("mw");
    final Slots<SharedReceiveQueue> sharedQueues = new Slots<>("srq");
    private final Slots<ProtectionDomain> domains = new Slots<>("pd");

    /** For each region's slot, the address that the memory's first byte would have in it. */
    private final Map<Integer, Long> origins = new HashMap<>();

    Resources(Device device, Memory memory) {
        this.memory = memory;
        this.device = device;
    }

    /** A domain comes to be when it is first named. */
    ProtectionDomain domain(Command command) {
        return domains.find(command).orElseGet(() -> domains.put(command, device::allocateDomain));
    }

    MemoryRegion register(Command command) {
        Memory range = range(command, (int) memory.length());
        long offset = command.number("off", 0);
        long address = command.number("va", BASE + offset);
        Set<Access> access = command.access("lwrab");
        long key = command.number("rkey", 0);
        if (key >>> Integer.SIZE != 0) {
            throw new IllegalArgumentException("rkey must fit in 32 bits");
        }
        MemoryRegion region = command.has("rkey")
                ? domain(command).register(range, address, access, (int) key)
                : domain(command).register(range, address, access);
        origins.put(command.slot("mr"), address - offset);
        return regions.put(command, () -> region);
    }

    /** Returns the address by which the command's region knows the byte at {@code off}. */
    long address(Command command) {
        return origins.getOrDefault(command.slot("mr"), BASE) + command.number("off", 0);
    }

    Memory range(Command command, int defaultLength) {
        int size = (int) memory.length();
        int offset = command.upTo(size, "off", 0);
        return memory.slice(offset, command.upTo(size - offset, "len", defaultLength));
    }

    Sge segment(Command command) {
        int regionKey = regions.find(command).map(MemoryRegion::lkey).orElse(0);
        return new Sge(address(command), command.number("len", 0), command.integer("lkey", regionKey));
    }

    WindowBinding binding(Command command) {
        return new WindowBinding(
                regions.find(command).orElse(null), address(command), command.number("len", 0), command.access("wr"));
    }
}
