package io.roce4j.tools.agent;

import io.roce4j.transport.Device;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.MemoryWindow;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.Sge;
import io.roce4j.transport.SharedReceiveQueue;
import io.roce4j.transport.WindowBinding;

/** The agent's memory and numbered objects, and how a command's arguments name them. */
final class Resources {
    static final long BASE = 0x10000000;
    static final int SIZE = 16 << 20;

    final Device device;
    final Memory memory = Memory.allocate(SIZE);
    final Slots<QueuePair> queuePairs = new Slots<>("qp");
    final Slots<MemoryRegion> regions = new Slots<>("mr");
    final Slots<MemoryWindow> windows = new Slots<>("mw");
    final Slots<SharedReceiveQueue> sharedQueues = new Slots<>("srq");
    private final Slots<ProtectionDomain> domains = new Slots<>("pd");

    Resources(Device device) {
        this.device = device;
    }

    /** A domain comes to be when it is first named. */
    ProtectionDomain domain(Command command) {
        return domains.find(command).orElseGet(() -> domains.put(command, device::allocateDomain));
    }

    static long address(Command command) {
        return BASE + command.number("off", 0);
    }

    Memory range(Command command, int defaultLength) {
        int offset = command.upTo(SIZE, "off", 0);
        return memory.slice(offset, command.upTo(SIZE - offset, "len", defaultLength));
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
