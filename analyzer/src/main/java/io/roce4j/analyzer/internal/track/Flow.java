package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.analyzer.internal.decode.PlainPackets;
import io.roce4j.analyzer.internal.decode.Sighting;
import io.roce4j.analyzer.internal.findings.Findings.Sheet;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The packets from one host to one QP of another, within one life of that QP. They are the sending QP's own requests,
 * and its responses to the requests of the flow that runs the other way.
 */
final class Flow {
    final long sourceHigh;
    final long sourceLow;
    final long destinationHigh;
    final long destinationLow;
    final int destinationQp;

    /** Only datagrams name it; 0 otherwise. */
    final int sourceQp;

    final Route route;
    final Requests requests;
    final Responses responses;
    final RecentPackets recent = new RecentPackets();
    TrackedConnection connection;

    /** The opposite flow, once it is known. */
    @Nullable
    Flow peer;

    @Nullable
    Flow nextInBucket;

    /** For this flow's requests, and for its responses. */
    @Nullable
    Lane requestLane;

    @Nullable
    Lane responseLane;

    long packets;
    long ecnMarked;
    long cnps;
    long firstFrame = Long.MAX_VALUE;
    long firstTime;
    long lastFrame;
    long lastTime;

    /** Responses that wait until it is clear which of several flows they answer. */
    final List<Headers> undecidedResponses = new ArrayList<>();

    /** Where {@link Pairing} has filed this flow while it waits for its peer; -1 if nowhere. */
    int waitingZone = -1;

    int firstRequestPsn = -1;

    @SuppressWarnings("NullAway") // The connection needs its flow to exist first, and is set at once.
    Flow(Route route, int destinationQp, int sourceQp, Shared shared) {
        this.route = route;
        this.sourceHigh = route.source.high();
        this.sourceLow = route.source.low();
        this.destinationHigh = route.destination.high();
        this.destinationLow = route.destination.low();
        this.destinationQp = destinationQp;
        this.sourceQp = sourceQp;
        this.requests = new Requests(this, shared);
        this.responses = new Responses(this, shared);
    }

    Sheet sheet() {
        return connection.sheet;
    }

    void count(Sighting packet) {
        if (packet.frame < firstFrame) {
            firstFrame = packet.frame;
            firstTime = packet.time;
        }
        packets++;
        lastFrame = packet.frame;
        lastTime = packet.time;
    }

    boolean isBetweenHostsOf(PlainPackets plain, int at) {
        return plain.sourceLow(at) == sourceLow
                && plain.destinationLow(at) == destinationLow
                && plain.sourceHigh(at) == sourceHigh
                && plain.destinationHigh(at) == destinationHigh;
    }

    /** Counts packets that took a lane, given the last of them. */
    void countUpTo(Sighting last, long count) {
        packets += count;
        if (last.frame > lastFrame) {
            lastFrame = last.frame;
            lastTime = last.time;
        }
    }

    /** The lane for this flow's requests or for its responses, if it has a peer. */
    @Nullable
    Lane lane(boolean forRequests) {
        Lane lane = forRequests ? requestLane : responseLane;
        Flow other = peer;
        if (lane != null || other == null) {
            return lane;
        }
        Flow requester = forRequests ? this : other;
        Flow responder = forRequests ? other : this;
        lane = new Lane(requester.requests, responder);
        requester.requestLane = lane;
        responder.responseLane = lane;
        return lane;
    }

    /** Comes before anything else reads or changes the state of this flow or its peer. */
    void closeLanes() {
        if (requestLane != null) {
            requestLane.close();
        }
        if (responseLane != null) {
            responseLane.close();
        }
    }

    long lastUse() {
        return Math.max(Math.max(lastFrame, peer == null ? 0 : peer.lastFrame), connection.replyFrame);
    }

    /** The size into which this side cuts messages, or 0 if it has not shown. */
    int mtu() {
        int ofRequests = requests.segmentation.mtu();
        return ofRequests != 0 ? ofRequests : responses.segmentation.mtu();
    }
}
