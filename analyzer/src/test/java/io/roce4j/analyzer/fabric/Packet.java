package io.roce4j.analyzer.fabric;

import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;

/** A packet on its way. Its fields are open, so that a test can plant a fault in them. */
final class Packet {
    private static final int DSCP_26 = 26 << 2;
    private static final int DSCP_48 = 48 << 2;

    final QueuePair from;
    Operation operation;

    /** Counted from the requester's first PSN. */
    int psn;

    boolean ackRequest;
    int payload;
    long address;
    int key;
    int dmaLength;
    int syndrome = Syndrome.ACK;
    int msn;
    int identification;
    boolean marked;
    boolean badIcrc;

    /** When it passed the capture point. */
    long seenNanos;

    Packet(QueuePair from, Operation operation, int psn) {
        this.from = from;
        this.operation = operation;
        this.psn = psn;
    }

    /** The frame, after so many routers more than at the capture point. */
    byte[] frame(Scenario scenario, int hops) {
        boolean cnp = operation == Operation.CNP;
        QueuePair requester = operation.kind().isRequest() ? from : from.peer;
        PacketBuilder packet = PacketBuilder.of(operation.on(cnp ? Transport.CNP : Transport.RC))
                .migrationRequest(!cnp)
                .destinationQp(from.peer.number)
                .psn(cnp ? 0 : requester.firstPsn + psn)
                .ackRequest(ackRequest)
                .reth(address, key, dmaLength)
                .aeth(syndrome, msn)
                .immediate(psn)
                .atomicAckEth(psn)
                .payload(new byte[payload]);
        if (operation.kind() == Kind.ATOMIC) {
            packet.atomicEth(address, key, 1, 0);
        }
        FrameBuilder path = FrameBuilder.between(from.host.address, from.peer.host.address)
                .sourcePort(cnp ? 0 : from.sourcePort)
                .identification(identification)
                .trafficClass((cnp ? DSCP_48 : DSCP_26) | (marked ? 3 : 2))
                .hopLimit(64 - hops)
                .icrc(right -> badIcrc ? right ^ 0x5A5A_1234 : right);
        if (hops > 0) {
            path.macs(0x0200_5E00_0001L, 0x0200_5E00_0100L + from.peer.host.index);
        }
        return (scenario.vlan() ? path.vlan(100, cnp ? 6 : 3) : path).build(packet);
    }
}
