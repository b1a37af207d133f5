package io.roce4j.analyzer.fabric;

import io.roce4j.codec.Operation;

/** One end of a connection. */
final class QueuePair {
    final Fabric.Host host;
    final int number;
    final int firstPsn;
    final int sourcePort;
    QueuePair peer;
    Requester requester;
    Responder responder;

    /** When the last packet that it has queued leaves. */
    long busyUntil;

    QueuePair(Fabric.Host host, int firstPsn, int sourcePort) {
        this.host = host;
        this.number = host.nextQp++;
        this.firstPsn = firstPsn;
        this.sourcePort = sourcePort;
    }

    void receive(Packet packet) {
        if (packet.operation.kind().isRequest()) {
            responder.receive(packet);
        } else if (packet.operation != Operation.CNP) {
            requester.receive(packet);
        }
    }

    String label() {
        return host.address + " QP " + number;
    }
}
