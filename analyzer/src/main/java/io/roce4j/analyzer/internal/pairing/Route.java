package io.roce4j.analyzer.internal.pairing;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.Packet;

/** One direction between two hosts, with what its flows have in common. */
public final class Route {
    /** Of {@link Packet#flags}, those that a route remembers. */
    static final int REMEMBERED = Packet.ROCE_V1 | Packet.ROCE_V2 | Packet.ICRC_GOOD | Packet.REWRITTEN;

    private static final int VERSIONS = Packet.ROCE_V1 | Packet.ROCE_V2;

    private final Address source;
    private final Address destination;
    private final Route back;
    private final QpsOnRoute qps = new QpsOnRoute();
    private final QpsInCapture allQps;
    private int flags;
    private long firstFrame;
    private long strayReplyFrame;
    private boolean answered;
    private int flows;

    Route(Address source, Address destination, QpsInCapture allQps) {
        this.allQps = allQps;
        this.source = source;
        this.destination = destination;
        back = source.equals(destination) ? this : new Route(this);
    }

    private Route(Route there) {
        allQps = there.allQps;
        source = there.destination;
        destination = there.source;
        back = there;
    }

    public Address source() {
        return source;
    }

    public Address destination() {
        return destination;
    }

    public Route back() {
        return back;
    }

    /** Of its first packet with a BTH, or 0. */
    public long firstFrame() {
        return firstFrame;
    }

    /** Whether responses that came back were paired with its requests. */
    public boolean isAnswered() {
        return answered;
    }

    public String version() {
        return (flags & Packet.ROCE_V1) != 0 ? "RoCEv1" : "RoCEv2";
    }

    /** True if one host has sent only RoCEv1 and the other only RoCEv2. */
    public boolean mixesVersions() {
        return ((flags ^ back.flags) & VERSIONS) == VERSIONS && Integer.bitCount(flags & VERSIONS) == 1;
    }

    /** A header that was rewritten on the path would have stopped the traffic, so the mirror did it. */
    boolean isRewrittenByMirror() {
        return (flags & back.flags & Packet.REWRITTEN) != 0 && ((flags | back.flags) & Packet.ICRC_GOOD) == 0;
    }

    QpsOnRoute qps() {
        return qps;
    }

    QpsInCapture allQps() {
        return allQps;
    }

    /** The last response that no requests could be found for, or 0. */
    public long strayReplyFrame() {
        return strayReplyFrame;
    }

    void note(Packet packet) {
        flags |= packet.flags() & REMEMBERED;
        firstFrame = firstFrame == 0 ? packet.frame() : firstFrame;
    }

    void noteStrayReply(long frame) {
        strayReplyFrame = frame;
    }

    void noteAnswered() {
        answered = true;
    }

    void countFlow(int change) {
        flows += change;
    }

    boolean isUnused() {
        return flows == 0 && back.flows == 0;
    }
}
