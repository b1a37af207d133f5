package io.roce4j.analyzer.diagnosis;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/** A NIC, which gives its QPs turns on its link. Its open fields are where faults are planted. */
final class Host {
    static final long ROUTER_MAC = 0x0200_5E00_0001L;

    final int index;
    final String address;
    final long mac;

    /** From the capture point. */
    final long distanceNanos;

    int slowdown = 1;
    long lateNanos;
    LongSupplier extraDelay = () -> 0;
    double notReadyRate;
    boolean congested;
    long pausesUntil;
    final List<TrueTime.Span> pauses = new ArrayList<>();
    boolean dead;
    int nextQp;
    int identification;

    private final Network network;
    private final ArrayDeque<Qp> turns = new ArrayDeque<>();
    private boolean sending;

    Host(Network network, int index, String address) {
        this.network = network;
        this.index = index;
        this.address = address;
        mac = 0x0200_0A00_0000L + index;
        distanceNanos = network.layout.nextLong(300, isRemote() ? 5000 : 1500);
        nextQp = network.random.nextBoolean() ? 0x100 : network.random.nextInt(0x100, 0x20000);
        identification = network.random.nextInt(0x10000);
    }

    boolean isRemote() {
        return network.setup.routed() && index % 2 == 1;
    }

    long wireNanos(int payload) {
        return network.setup.wireNanos(payload) * slowdown;
    }

    void wake(Qp qp, boolean urgent) {
        if (urgent) {
            turns.remove(qp);
            turns.addFirst(qp);
        } else if (!turns.contains(qp)) {
            turns.add(qp);
        }
        if (!sending) {
            sendNext();
        }
    }

    private void sendNext() {
        sending = false;
        while (!dead && !turns.isEmpty()) {
            Qp qp = turns.remove();
            long blocked = Math.max(qp.peer.host.pausesUntil, qp.nextSendNanos) - network.now;
            if (blocked > 0) {
                qp.wakeAfter(blocked);
                continue;
            }
            Packet packet = qp.nextPacket();
            if (packet != null) {
                sending = true;
                turns.add(qp);
                packet.identification = identification++;
                network.after(wireNanos(packet.payload), () -> {
                    network.send(packet);
                    sendNext();
                });
                return;
            }
        }
    }

    @Override
    public String toString() {
        return address;
    }
}
