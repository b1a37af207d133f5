package io.roce4j.lab.simulation;

import io.roce4j.transport.Access;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.Device;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import java.util.List;
import java.util.Set;

/** A queue pair with its own completion queues. */
record Station(ProtectionDomain domain, QueuePair qp, CompletionQueue sendCq, CompletionQueue receiveCq) {
    static Station on(Device device, QpType type) {
        ProtectionDomain domain = device.allocateDomain();
        CompletionQueue sendCq = device.createCompletionQueue(256);
        CompletionQueue receiveCq = device.createCompletionQueue(256);
        return new Station(domain, domain.createQueuePair(QpConfig.of(type, sendCq, receiveCq)), sendCq, receiveCq);
    }

    MemoryRegion register(byte[] bytes) {
        Set<Access> access = Access.readWrite();
        access.addAll(List.of(Access.WINDOW_BIND, Access.FLUSH_GLOBAL));
        return domain.register(Memory.wrap(bytes), access);
    }
}
