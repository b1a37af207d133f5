package io.roce4j.transport.cm;

import io.roce4j.transport.Access;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.Device;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.SimulatedNetwork;
import java.net.InetSocketAddress;

/** A simulated device with its connection manager. */
final class Side {
    static final int PORT = 7000;

    final Device device;
    final ConnectionManager manager;
    final ProtectionDomain domain;
    final CompletionQueue cq;
    final MemoryRegion inbox;

    Side(SimulatedNetwork network) {
        device = network.openDevice();
        manager = ConnectionManager.open(device);
        domain = device.allocateDomain();
        cq = device.createCompletionQueue(256);
        inbox = domain.register(Memory.allocate(256), Access.LOCAL_WRITE);
    }

    InetSocketAddress service() {
        return new InetSocketAddress(device.address(), PORT);
    }

    QueuePair queuePair() {
        return queuePair(QpType.RC);
    }

    /** Returns a queue pair with one receive posted. */
    QueuePair queuePair(QpType type) {
        QueuePair qp = manager.createQueuePair(domain, QpConfig.of(type, cq));
        qp.postReceive(1, inbox.all());
        return qp;
    }

    Connection call(Side server) {
        return manager.startConnect(queuePair(), server.service(), new ConnectOptions());
    }
}
