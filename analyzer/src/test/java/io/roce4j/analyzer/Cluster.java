package io.roce4j.analyzer;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import java.util.HashMap;
import java.util.Map;

/** Writes the traffic of numbered hosts. Each sends WRITEs of one size, and has one QP for each host that it talks to. */
final class Cluster {
    private final Wire wire;
    private final boolean ipv6;
    private final int size;
    private final Map<Integer, Integer> dscps = new HashMap<>();
    private final Map<Integer, Integer> delays = new HashMap<>();
    private final Map<Integer, Integer> losses = new HashMap<>();
    private final Map<Integer, Integer> messages = new HashMap<>();

    Cluster(Wire wire, boolean ipv6, int size) {
        this.wire = wire;
        this.ipv6 = ipv6;
        this.size = size;
    }

    String address(int host) {
        return (ipv6 ? "2001:db8::" : "198.51.100.") + (host + 1);
    }

    static long mac(int host) {
        return 0x0200_0000_0100L + host;
    }

    Cluster dscp(int host, int value) {
        dscps.put(host, value);
        return this;
    }

    /** A host takes so much longer to answer. */
    Cluster delay(int host, int micros) {
        delays.put(host, micros);
        return this;
    }

    /** So many of the next WRITEs to a host are lost. */
    Cluster lose(int host, int writes) {
        losses.put(host, writes);
        return this;
    }

    Cluster ring(int hosts, int rounds) {
        for (int i = 0; i < hosts * rounds; i++) {
            write(i % hosts, (i + 1) % hosts, false);
        }
        return this;
    }

    /** Hosts from 1 on send marked WRITEs to host 0. */
    Cluster congest(int senders, int rounds, boolean cnps) {
        for (int i = 0; i < senders * rounds; i++) {
            write(1 + i % senders, 0, true);
            if (cnps) {
                add(0, 1 + i % senders, PacketBuilder.of(Operation.CNP.on(Transport.CNP)), false);
            }
        }
        return this;
    }

    /** A host's port renews a pause every 500 us. */
    Cluster hold(int host, int priority, int millis) {
        for (int i = 0; i <= 2 * millis; i++) {
            pause(host, priority, 0xFFFF);
            wire.waitMillis(0.49);
        }
        return this;
    }

    void pause(int host, int priority, int quanta) {
        wire.send(0);
        wire.last().damage = unused -> Unpooled.wrappedBuffer(TroubleCases.pause(priority, quanta))
                .setShort(6, (int) (mac(host) >>> 32))
                .setInt(8, (int) mac(host))
                .array();
    }

    void write(int from, int to, boolean marked) {
        int done = messages.merge(256 * from + to, 1, Integer::sum);
        int psn = 100_000 * (from + 1) + done;
        int lost = losses.merge(to, -1, Integer::sum) >= 0 ? 1 : 0;
        for (int sending = 0; sending <= lost; sending++) {
            wire.waitMillis(5 * sending);
            add(
                    from,
                    to,
                    PacketBuilder.of(Operation.WRITE_ONLY.on(Transport.RC))
                            .psn(psn)
                            .ackRequest(true)
                            .reth(Wire.VA, Wire.KEY, size)
                            .payload(new byte[size]),
                    marked);
        }
        wire.waitMillis(delays.getOrDefault(to, 0) / 1000.0);
        add(
                to,
                from,
                PacketBuilder.of(Operation.ACKNOWLEDGE.on(Transport.RC))
                        .psn(psn)
                        .aeth(Syndrome.ACK, done),
                false);
    }

    private void add(int from, int to, PacketBuilder packet, boolean marked) {
        wire.add(address(from), address(to), packet.destinationQp(100 + from));
        wire.last().frame.macs(mac(from), mac(to)).trafficClass((dscps.getOrDefault(from, 26) << 2) | (marked ? 3 : 2));
    }
}
