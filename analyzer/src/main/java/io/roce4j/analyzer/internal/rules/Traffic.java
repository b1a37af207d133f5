package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.TimeSplit;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.LinkData;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Loss;
import io.roce4j.analyzer.internal.sequence.Retry;
import io.roce4j.analyzer.internal.sequence.Vantage;
import io.roce4j.analyzer.internal.timing.LatencySplit;
import io.roce4j.analyzer.internal.watch.HostCounters;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Transport;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Counts a flow's packets, and notes how and at what pace they travel. */
final class Traffic {
    private static final int MOST_PORTS = 8;

    /** DCQCN cuts the rate at once, and takes some milliseconds to regain it. */
    private static final long REACTION = Vantage.MILLISECOND;

    /** Fewer gaps between packets give no pace. */
    private static final int PACE_GAPS = 8;

    private long packets;
    private long bytes;
    private long lastFrame;
    private long lastTime;
    private long silenceFrom;
    private long silence;
    private int port = Integer.MIN_VALUE;
    private long cnpTime = Long.MIN_VALUE;
    private long gapsBeforeCnp;
    private long nanosBeforeCnp;
    private long gapsAfterCnp;
    private long nanosAfterCnp;
    private long marks;
    private long lastMarkTime;
    private long cnps;
    private long firstMarkFrame = Long.MAX_VALUE;
    private long firstMarkTime;
    private LinkData link = LinkData.UNKNOWN;
    private long firstFrame = Long.MAX_VALUE;
    private long firstTime;
    private long resent;
    private long lost;
    private long retries;
    private long bouts;
    private long boutEnd;
    private Losses losses = Losses.NONE;
    private int trafficClass;
    private List<Integer> ports = List.of();
    private Transport transport = Transport.CNP;

    /** The same for this period alone, once a watched flow has outlived its first. */
    private @Nullable Traffic recent;

    void beginPeriod() {
        recent = new Traffic();
        recent.link = link;
        recent.transport = transport;
        recent.trafficClass = trafficClass;
    }

    Traffic recent() {
        return recent == null ? this : recent;
    }

    HostCounters.Sent soFar() {
        return new HostCounters.Sent(packets, bytes, lost, marks, cnps);
    }

    void count(Packet packet) {
        if (recent != null) {
            recent.count(packet);
        }
        if (packets++ == 0 || packet.frame() < firstFrame) {
            firstFrame = packet.frame();
            firstTime = packet.time();
            lastTime = Math.max(lastTime, firstTime);
        }
        long gap = packet.time() - lastTime;
        if (gap > silence) {
            silenceFrom = lastTime;
            silence = gap;
        }
        lastFrame = Math.max(lastFrame, packet.frame());
        lastTime = Math.max(lastTime, packet.time());

        if (packet.kind() == Kind.CNP) {
            cnps++;
            return;
        }
        if (packet.sourcePort() != port || (bytes == 0 && packet.payloadLength() > 0)) {
            noteClass(packet);
        }
        bytes += Math.max(0, packet.payloadLength());
        if (!packet.opcode().position().starts()) {
            notePace(packet.time(), gap);
        }
    }

    void countMark(Packet packet) {
        if (recent != null) {
            recent.countMark(packet);
        }
        if (marks++ == 0) {
            firstMarkFrame = packet.frame();
            firstMarkTime = packet.time();
        }
        lastMarkTime = packet.time();
    }

    void noteAskedToSlowDown(Packet cnp) {
        if (recent != null) {
            recent.noteAskedToSlowDown(cnp);
        }
        cnpTime = cnp.time();
    }

    /** {@code next} is the position after all requests so far. */
    void countRetry(Retry retry, long next) {
        Loss loss = retry.loss();
        for (Traffic each = this; each != null; each = each.recent) {
            if (loss != Loss.NOTHING) {
                each.retries++;
                if (each.bouts == 0 || retry.position() >= each.boutEnd) {
                    each.bouts++;
                    each.boutEnd = next;
                }
            }
            each.losses = each.losses.add(loss);
        }
        if (retry.isFoundLate()) {
            countResend(retry);
        }
    }

    void countResend(Retry retry) {
        if (recent != null) {
            recent.countResend(retry);
        }
        resent++;
        lost += retry.trigger() == Retry.Trigger.RNR ? 0 : 1;
    }

    /** CNPs and ACKs may have classes of their own, so a flow is described by its first data. */
    private void noteClass(Packet packet) {
        if (transport == Transport.CNP || (bytes == 0 && packet.payloadLength() > 0)) {
            transport = transport == Transport.CNP ? packet.opcode().transport() : transport;
            trafficClass = packet.trafficClass();
            link = packet.link();
        }
        port = packet.sourcePort();
        if (port >= 0 && ports.size() < MOST_PORTS && !ports.contains(port)) {
            ports = ports.isEmpty()
                    ? List.of(port)
                    : Stream.concat(ports.stream(), Stream.of(port)).toList();
        }
    }

    /** Within a message the NIC sets the pace, and between messages the program does. */
    private void notePace(long time, long gap) {
        if (gap <= 0 || gap > REACTION) {
            return;
        }
        if (cnpTime == Long.MIN_VALUE) {
            gapsBeforeCnp++;
            nanosBeforeCnp += gap;
        } else if (time - gap > cnpTime && time - cnpTime < REACTION) {
            gapsAfterCnp++;
            nanosAfterCnp += gap;
        }
    }

    @Nullable
    Double paceAfterCnps() {
        return Math.min(gapsBeforeCnp, gapsAfterCnp) < PACE_GAPS
                ? null
                : Math.round(100.0 * nanosBeforeCnp / gapsBeforeCnp * gapsAfterCnp / nanosAfterCnp) / 100.0;
    }

    /** Brings it into the cache. */
    long load() {
        return port + gapsBeforeCnp + firstFrame + (recent == null ? 0 : 1);
    }

    boolean isEmpty() {
        return packets == 0;
    }

    Transport transport() {
        return transport;
    }

    long firstFrame() {
        return firstFrame;
    }

    long firstTime() {
        return firstTime;
    }

    long lastTime() {
        return lastTime;
    }

    long lastFrame() {
        return lastFrame;
    }

    long packets() {
        return packets;
    }

    LinkData link() {
        return link;
    }

    int dscp() {
        return trafficClass >>> 2;
    }

    long marks() {
        return marks;
    }

    long cnps() {
        return cnps;
    }

    Sent sentBy(Address host, LatencySplit split) {
        return new Sent(
                host,
                link,
                packets,
                bytes,
                retries,
                bouts,
                lost,
                marks,
                cnps,
                new Sent.Span(firstFrame, firstTime, lastTime),
                new Sent.Span(firstMarkFrame, firstMarkTime, lastMarkTime),
                new Sent.Span(0, silenceFrom, silenceFrom + silence),
                losses,
                split);
    }

    Connection.Side describe(
            Address host,
            @Nullable Integer qp,
            List<Connection.Operations> operations,
            boolean surelyPaired,
            @Nullable TimeSplit time) {

        Connection.TrafficClass travels = transport == Transport.CNP || host.isLid()
                ? null
                : new Connection.TrafficClass(
                        dscp(),
                        (trafficClass & 3) != 0,
                        link.vlan() < 0 ? null : link.vlan(),
                        link.vlan() < 0 ? null : link.priority(),
                        host.vni(),
                        ports);
        return new Connection.Side(
                host.toString(),
                qp,
                packets,
                resent,
                marks,
                cnps,
                operations,
                travels,
                surelyPaired ? paceAfterCnps() : null,
                time);
    }
}
