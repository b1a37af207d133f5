package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.analyzer.internal.decode.PlainPackets;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Transport;
import org.jspecify.annotations.Nullable;

/**
 * The short cut for one flow's requests and their responses while nothing is amiss, like header prediction in TCP. It
 * takes a plain packet only if that is the expected one and no rule could speak of it, and raises nothing itself.
 *
 * <p>While it is open it holds, close together, the counters that every packet changes. {@link #close} hands them back,
 * so that all is as if {@link Requests} and {@link Responses} had taken each packet.
 */
final class Lane {
    private static final int NO_MESSAGE = -1;

    private final Requests requests;
    private final Flow responder;
    private final OperationLog operations;
    private final long[] latestResponses = new long[RecentPackets.KEPT * PlainPackets.SAVED];
    private final Headers scratch = new Headers();
    private final long requestHosts;
    private final int requestTarget;
    private final int responseTarget;
    private boolean open;

    // What may come.
    private int requestId;
    private int requestIdMask;
    private int responseId;
    private int responseIdMask;
    private int fullRequest;
    private int largestRequest;
    private int fullResponse;
    private int largestResponse;
    private int provenMtu;
    private int readDepth;
    private int answeredKept;
    private boolean surelyPaired;

    // The window, by indexes that count on without wrapping.
    private SentPacket[] ring = {};
    private long oldest;
    private long firstOpen;
    private long end;

    /** Packets from here on leave the window with nothing owed, as the lane passed them itself. */
    private long ownPassesFrom;

    private long next;
    private boolean nextIsCertain;
    private int kindInProgress;
    private long requestCount;
    private long messagesSent;
    private int readsSent;

    private long highest;
    private long responseCount;
    private long messagesPassed;
    private int largestAccepted;
    private int kindsAccepted;
    private int msn;
    private long msnFrame;
    private long passedAtMsn;
    private long ackFrame;
    private int ackPsn;
    private int ackWord;

    // Where completions are counted.
    private @Nullable OperationTotals sends;
    private @Nullable OperationTotals writes;
    private @Nullable OperationTotals reads;
    private int key;
    private KeyHistory.@Nullable Use writeUse;
    private KeyHistory.@Nullable Use readUse;

    Lane(Requests requests, Flow responder) {
        this.requests = requests;
        this.responder = responder;
        operations = requests.operations;
        boolean ipv4 = responder.route.source.isIpv4() && responder.route.destination.isIpv4();
        requestHosts = PlainPackets.ipv4Hosts(requests.flow.sourceLow, requests.flow.destinationLow);
        responseTarget = responder.destinationQp | (ipv4 ? 0 : PlainPackets.IPV6);
        requestTarget = requests.flow.destinationQp | (ipv4 ? 0 : PlainPackets.IPV6);
    }

    boolean isOpenFor(PlainPackets plain, int at, boolean request) {
        if (!open || plain.target(at) != (request ? requestTarget : responseTarget)) {
            return false;
        }
        if (plain.isIpv6(at)) {
            return (request ? requests.flow : responder).isBetweenHostsOf(plain, at);
        }
        return plain.hosts(at) == (request ? requestHosts : Long.rotateLeft(requestHosts, Integer.SIZE));
    }

    /** Opens the lane unless something is under way that only the long way can follow, and returns whether it is open. */
    boolean open() {
        if (!open && isCalm()) {
            readLimits();
            readCounters();
            findTotals();
            open = true;
        }
        return open;
    }

    private boolean isCalm() {
        Replies replies = requests.replies;
        Responses responses = responder.responses;
        int highestPsn = (int) replies.highest & Psn.MASK;
        return !requests.isEmpty()
                && requests.window.newest().opcode().transport() == Transport.RC
                && !responder.connection.failed
                && responder.route.firstV2Frame != 0
                && responder.route.back.firstV2Frame != 0
                && requests.retries.isCalm()
                && replies.expectedFrame == 0
                && replies.highest >= Math.max(requests.firstPosition, requests.lastGapPosition)
                && responses.naks.isCalm()
                && responses.msn.isCalm()
                && responses.highestPsn == highestPsn
                && responses.lastPsn == highestPsn
                && responder.recent.highestPsn == highestPsn;
    }

    private void readLimits() {
        requestId = requests.flow.recent.lastId;
        requestIdMask = requests.flow.recent.idsVary ? 0 : -1;
        responseId = responder.recent.lastId;
        responseIdMask = responder.recent.idsVary ? 0 : -1;
        fullRequest = requests.segmentation.settledMtu();
        largestRequest = requests.segmentation.settledPayload();
        fullResponse = responder.responses.segmentation.settledMtu();
        largestResponse = responder.responses.segmentation.settledPayload();
        provenMtu = requests.ownProvenMtu();
        readDepth = requests.agreedDepth < 0 ? Integer.MAX_VALUE : requests.agreedDepth;
        answeredKept = requests.window.answeredKept(requests.retries.any());
        surelyPaired = responder.connection.isPairedBeyondDoubt();
    }

    private void readCounters() {
        SentWindow window = requests.window;
        ring = window.ring;
        oldest = window.head;
        firstOpen = oldest + window.firstOpen;
        ownPassesFrom = firstOpen;
        end = oldest + window.size();
        next = requests.next;
        nextIsCertain = requests.nextIsCertain;
        kindInProgress = window.newest().endsMessage()
                ? NO_MESSAGE
                : window.newest().kind().ordinal();
        requestCount = 0;
        messagesSent = requests.messagesSent;
        readsSent = requests.readsSent;
        highest = requests.replies.highest;
        responseCount = 0;
        messagesPassed = requests.replies.messagesPassed;
        largestAccepted = requests.replies.largestAccepted;
        kindsAccepted = requests.replies.kindsAccepted;
        msn = responder.responses.msn.last;
        passedAtMsn = responder.responses.msn.passedAtLast;
        msnFrame = responder.responses.msn.lastFrame;
        ackFrame = 0;
    }

    void close() {
        if (!open) {
            return;
        }
        open = false;
        requests.window.moveTo((int) oldest, (int) (firstOpen - oldest), (int) (end - oldest));
        if (requestCount > 0) {
            requests.next = next;
            requests.nextIsCertain = nextIsCertain;
            requests.messagesSent = messagesSent;
            requests.readsSent = readsSent;
            requests.flow.countUpTo(requests.window.newest(), requestCount);
        }
        if (responseCount > 0) {
            long forgotten = Math.max(0, responseCount - RecentPackets.KEPT);
            responder.recent.skip(forgotten);
            for (long i = forgotten; i < responseCount; i++) {
                PlainPackets.restore(latestResponses, placeOfResponse(i), scratch);
                responder.recent.remember(scratch);
            }
            handBackResponses(scratch);
        }
    }

    private void handBackResponses(Headers last) {
        Replies replies = requests.replies;
        replies.highest = highest;
        replies.lastFrame = last.frame;
        replies.lastTime = last.time;
        replies.matched += responseCount;
        replies.messagesPassed = messagesPassed;
        replies.largestAccepted = largestAccepted;
        replies.kindsAccepted = kindsAccepted;
        Responses responses = responder.responses;
        responses.lastPsn = last.psn;
        responses.noteHighest(last);
        responses.msn.note(msn, msnFrame, passedAtMsn);
        if (ackFrame != 0) {
            responses.naks.noteAck(ackPsn, ackWord, ackFrame);
        }
        responder.countUpTo(last, responseCount);
    }

    /** Takes a request as {@link Requests#accept} would, or returns false and changes nothing. */
    boolean takeRequest(PlainPackets plain, int at) {
        int traits = Traits.of(plain.code(at));
        long position = positionOf(plain.psn(at));
        boolean expected = nextIsCertain ? position == next : followsRead(plain, at, position);
        if (!expected
                || ((plain.ipId(at) ^ requestId) & requestIdMask) != 0
                || !fitsMtu(plain, at, traits, fullRequest, largestRequest)) {
            return false;
        }
        SentPacket before = null;
        if (!Traits.starts(traits) || kindInProgress != NO_MESSAGE) {
            before = slot(end - 1);
            if (!continues(before, traits, plain.payloadLength(at))) {
                return false;
            }
        }
        SentPacket sent = slot(end);
        if (end - oldest == ring.length) {
            if (firstOpen - oldest < answeredKept || (oldest < ownPassesFrom && sent.owesAFinding())) {
                return false;
            }
            oldest++;
        }
        end++;
        plain.unpack(at, sent);
        sent.startAt(position);
        sent.followsDirectly = nextIsCertain;
        if (before == null) {
            sent.beginMessage(true);
        } else {
            sent.continueMessage(before);
        }
        requestCount++;
        messagesSent += Traits.ends(traits) ? 1 : 0;
        kindInProgress = Traits.ends(traits) ? NO_MESSAGE : Traits.kind(traits);
        // 1 for a READ, by arithmetic, since a branch on the kind could not be predicted.
        int isRead = Traits.kind(traits) / Traits.READ;
        long readLength = sent.dmaLength * isRead;
        readsSent += isRead;
        sent.readOrdinal = readsSent;
        next = position + Mtu.packets(readLength, provenMtu != 0 ? provenMtu : Mtu.MAX);
        nextIsCertain = readLength <= Mtu.MIN || provenMtu != 0;
        return true;
    }

    /** After a READ of unproven span, the expected request is the one that the likely MTU leads to. */
    private boolean followsRead(PlainPackets plain, int at, long position) {
        SentPacket read = slot(end - 1);
        int likely = ReadSpans.likelyMtu(requests.flow);
        plain.unpack(at, scratch);
        return read.isSound()
                && position - read.position == read.span(likely != 0 ? likely : Mtu.MAX)
                && !ReadSpans.resumes(read, scratch, position, requests.flow);
    }

    private boolean continues(SentPacket before, int traits, int payload) {
        long missing = before.dmaLength - before.messageBytes - payload;
        return !Traits.starts(traits)
                && Traits.kind(traits) == kindInProgress
                && (kindInProgress != Traits.WRITE || (Traits.ends(traits) ? missing == 0 : missing > 0));
    }

    private static boolean fitsMtu(PlainPackets plain, int at, int traits, int full, int largest) {
        int payload = plain.payloadLength(at);
        return Traits.ends(traits) ? payload <= largest || !plain.is(at, Headers.ICRC_GOOD) : payload == full;
    }

    /** Takes a response as {@link Responses#accept} would, or returns false and changes nothing. */
    boolean takeResponse(PlainPackets plain, int at) {
        long position = positionOf(plain.psn(at));
        int traits = Traits.of(plain.code(at));
        int rise = Psn.distance(msn, plain.word(at));
        if (position <= highest
                || position - highest > Shared.FAR
                || firstOpen == end
                || ((plain.ipId(at) ^ responseId) & responseIdMask) != 0
                || (rise < 0 && !Traits.isMiddle(traits))) {
            return false;
        }
        long index = firstOpen;
        SentPacket request = slot(index);
        int traitsPassed = Traits.of(request.code);
        while (request.position < position && index + 1 < end && slot(index + 1).position <= position) {
            if (request.missingBefore > 0 || Traits.kind(Traits.of(request.code)) >= Traits.READ) {
                return false;
            }
            request = slot(++index);
            traitsPassed |= Traits.of(request.code);
        }
        if (request.missingBefore > 0) {
            return false;
        }
        if (Traits.kind(traits) == Traits.ACKNOWLEDGE) {
            int asked = Traits.of(request.code);
            boolean msnFits = !Traits.ends(traitsPassed) || (rise > 0 && rise <= messagesSent - passedAtMsn);
            if (request.position != position || Traits.kind(asked) >= Traits.READ || !msnFits) {
                return false;
            }
            if (Traits.ends(asked)) {
                ackFrame = plain.frame(at);
                ackPsn = plain.psn(at);
                ackWord = plain.word(at);
            }
        } else if (answersRead(index, plain, at, position)) {
            request.firstUnseenResponse = position + 1;
            request.responseFrame = plain.frame(at);
        } else {
            return false;
        }
        passUpTo(Traits.ends(traits) ? index + 1 : index, plain.time(at));
        if (!Traits.isMiddle(traits)) {
            msn = plain.word(at) & Psn.MASK;
            msnFrame = plain.frame(at);
            passedAtMsn = messagesPassed;
        }
        highest = position;
        plain.save(at, latestResponses, placeOfResponse(responseCount++));
        return true;
    }

    private boolean answersRead(long index, PlainPackets plain, int at, long position) {
        SentPacket read = slot(index);
        int traits = Traits.of(plain.code(at));
        int payload = plain.payloadLength(at);
        long responsesBefore = position - read.position;
        long bytesLeft = read.dmaLength - responsesBefore * fullResponse - payload;
        if (Traits.kind(Traits.of(read.code)) != Traits.READ
                || !read.isSound()
                || read.settled
                || read.resends != 0
                || position != read.firstUnseenResponse
                || (position != highest + 1 && !surelyPaired)
                || (Traits.starts(traits) ? responsesBefore != 0 : responsesBefore == 0 || payload > fullResponse)
                || !fitsMtu(plain, at, traits, fullResponse, largestResponse)) {
            return false;
        }
        if (Traits.ends(traits)) {
            return bytesLeft == 0 && readsSent - read.readOrdinal < readDepth;
        }
        return bytesLeft > 0
                && (responsesBefore > 0
                        || index + 1 == end
                        || slot(index + 1).position - read.position >= read.span(payload));
    }

    /** As {@link Replies#pass} for each. A READ among them has had its last response. */
    private void passUpTo(long index, long time) {
        while (firstOpen != index) {
            SentPacket sent = slot(firstOpen++);
            int traits = Traits.of(sent.code);
            largestAccepted = Math.max(largestAccepted, sent.payloadLength);
            kindsAccepted |= 1 << Traits.kind(traits);
            if (Traits.ends(traits)) {
                messagesPassed++;
                if (!sent.settled) {
                    complete(sent, traits, time - sent.messageTime);
                }
            }
            sent.settled = true;
        }
    }

    /** As {@link OperationLog#completed}, which it leaves all but the usual case to. */
    private void complete(SentPacket sent, int traits, long latency) {
        int kind = Traits.kind(traits);
        if (kind == Traits.SEND) {
            if (sends != null && !Traits.invalidates(traits)) {
                sends.completed(sent, sent.messageBytes, latency);
                return;
            }
        } else {
            OperationTotals totals = kind == Traits.READ ? reads : writes;
            KeyHistory.Use use = kind == Traits.READ ? readUse : writeUse;
            if (totals != null && use != null && sent.remoteKey == key && sent.messageStartSeen && sent.dmaLength > 0) {
                totals.completed(sent, sent.dmaLength, latency);
                use.worked(sent);
                return;
            }
        }
        operations.completed(sent, latency);
        findTotals();
    }

    private void findTotals() {
        sends = operations.totalsSoFar(Kind.SEND);
        writes = operations.totalsSoFar(Kind.WRITE);
        reads = operations.totalsSoFar(Kind.READ);
        KeyHistory lastKey = operations.lastKey;
        key = lastKey == null ? 0 : lastKey.key;
        writeUse = lastKey == null ? null : lastKey.useSoFar(Kind.WRITE);
        readUse = lastKey == null ? null : lastKey.useSoFar(Kind.READ);
    }

    private long positionOf(int psn) {
        return next + Psn.distance((int) next, psn);
    }

    private SentPacket slot(long index) {
        return ring[(int) index & (ring.length - 1)];
    }

    private static int placeOfResponse(long ordinal) {
        return PlainPackets.SAVED * ((int) ordinal & (RecentPackets.KEPT - 1));
    }
}
