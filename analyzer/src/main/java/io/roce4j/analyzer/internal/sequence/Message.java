package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Psn;
import java.util.BitSet;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One work request, as a range of consecutive PSNs that the capture showed. Where packets are missing, its parts are
 * separate ranges until they leave the window. A position is a PSN counted on past its wrap. Instances are reused.
 */
public final class Message {
    /** Out-of-order responses to a READ are remembered this far into it. */
    private static final int FARTHEST_RESPONSE = 1 << 16;

    public enum Outcome {
        OPEN,
        COMPLETED,
        /** On UC and UD, which get no replies. */
        SENT,
        REFUSED,
        /** It came after one that was refused. */
        FLUSHED
    }

    private static final int UNSEEN = Integer.MAX_VALUE;
    private static final Outcome[] OUTCOMES = Outcome.values();

    /** What only an atomic needs, or a READ that was resumed or answered out of order. */
    private static final class Rare {
        long resumedAt;
        long operand;
        long compare;
        long atomicResult;
        int atomicMsn = -1;

        @Nullable
        BitSet responsesAhead;
    }

    private long first;
    private long last;
    private long frame;
    private long time;
    private long lastFrame;
    private long lastTime;
    private long replyTime;
    private long bytes;

    private long address;
    private long latency;
    private int dmaLength;
    private int remoteKey;
    private int word;
    private int largestPayload;
    private byte code;
    private byte outcome;
    private byte refusal;

    private boolean starts;
    private boolean ends;
    private boolean trusted;
    private boolean whole;
    private boolean mayBeSeveral;
    private boolean followsDirectly;
    private boolean asksForReply;
    private boolean lastAsksForReply;
    private boolean passed;
    private boolean executed;
    private boolean resent;
    private boolean awaitsReplyAgain;

    // For a request that has its own responses, which are counted from its first position.
    private int nextResponse;
    private int lastResponse;
    private long responseFrame;
    private @Nullable Rare rare;

    Message() {}

    /** Of the last packet seen. */
    public Opcode opcode() {
        return Opcode.of(code);
    }

    public Kind kind() {
        return opcode().kind();
    }

    /** The position of the first packet seen. */
    public long first() {
        return first;
    }

    /** The position of the last request packet seen. */
    public long last() {
        return last;
    }

    public int psn() {
        return (int) first & Psn.MASK;
    }

    /** Of the first packet seen. */
    public long frame() {
        return frame;
    }

    public long time() {
        return time;
    }

    public long lastFrame() {
        return lastFrame;
    }

    /** Of the last request packet seen, or of the latest of its own responses. */
    public long lastTime() {
        return lastTime;
    }

    /** Of the response that its own request drew: a READ's first, or the ACK that its last packet asked for. Else 0. */
    public long replyTime() {
        return replyTime;
    }

    /** Its first packet was seen and read, so the address, key and length are known. */
    public boolean isStartKnown() {
        return starts && trusted;
    }

    /** Its last packet was seen. */
    public boolean ends() {
        return ends;
    }

    /** Every packet from its start on was seen, and none breaks a rule by itself. */
    public boolean isWhole() {
        return whole;
    }

    /** The PSN before its first is certain to belong to the message before it. */
    public boolean followsDirectly() {
        return followsDirectly;
    }

    public boolean asksForReply() {
        return asksForReply;
    }

    public boolean wasResent() {
        return resent;
    }

    /** The payload of its request packets so far, those missing between them included. */
    public long bytes() {
        return bytes;
    }

    public int largestPayload() {
        return largestPayload;
    }

    public long dmaLength() {
        return Integer.toUnsignedLong(dmaLength);
    }

    /** As far as is known. */
    public long size() {
        return kind() != Kind.SEND && isStartKnown() ? dmaLength() : bytes;
    }

    /** Whether its size is that of one entire request, and not just of the packets seen. */
    public boolean isSizeKnown() {
        return kind() == Kind.SEND ? starts && ends && !mayBeSeveral : isStartKnown();
    }

    public long address() {
        return address;
    }

    public int remoteKey() {
        return remoteKey;
    }

    /** Whether the R_Key, address and length are known and were put to the test; zero bytes need no valid key. */
    public boolean usesKey() {
        return dmaLength != 0 && isStartKnown();
    }

    /** The ImmDt or IETH of its last packet. */
    public int word() {
        return word;
    }

    public Outcome outcome() {
        return OUTCOMES[outcome];
    }

    /** The syndrome of the NAK, if it was refused. */
    public int refusal() {
        return refusal;
    }

    /** From its first packet to its last reply, or negative if the capture does not show that. */
    public long latency() {
        return latency;
    }

    /** Its latest own response, or 0. */
    public long responseFrame() {
        return kind().needsOwnResponse() ? responseFrame : 0;
    }

    /** The PSN with which it last began, since a READ may be resumed part-way. */
    int latestPsn() {
        return (int) resumedAt() & Psn.MASK;
    }

    private long resumedAt() {
        return rare == null ? first : rare.resumedAt;
    }

    /** Whether a READ was last asked for again from a position after its first. */
    public boolean isResumedAt(long position) {
        return position == resumedAt() && position > first;
    }

    /** What the first response to an atomic returned, if its {@link #atomicMsn} is not negative. */
    public long atomicResult() {
        return rare == null ? 0 : rare.atomicResult;
    }

    public int atomicMsn() {
        return rare == null ? -1 : rare.atomicMsn;
    }

    /** The PSNs that it takes from its last request packet on, if a READ's responses are cut at {@code mtu}. */
    public int span(int mtu) {
        return whole && kind() == Kind.READ ? Mtu.packets(dmaLength(), mtu) : 1;
    }

    /** Whether a Last or Only response ends the request, and not just a part of it that was asked for again. */
    public boolean isEndedBy(Packet response, long position) {
        return !whole || kind() != Kind.READ || endsRead(dmaLength(), position - first, response.payloadLength());
    }

    /** Whether a kind of response is the one that completes a kind of request. */
    public static boolean isAnswer(Kind response, Kind request) {
        if (!request.needsOwnResponse()) {
            return response == Kind.ACKNOWLEDGE;
        }
        return response == (request == Kind.ATOMIC ? Kind.ATOMIC_ACKNOWLEDGE : Kind.READ_RESPONSE);
    }

    /** Whether the response with an index and a payload returns the last byte of a READ, at some MTU. */
    public static boolean endsRead(long length, long index, int payload) {
        long before = length - payload;
        if (index == 0) {
            return before == 0;
        }
        long mtu = before / index;
        return mtu * index == before && mtu <= Mtu.MAX && Mtu.isValid((int) mtu);
    }

    /** Brings it into the cache. */
    long load() {
        return dmaLength + address + (rare == null ? 0 : 1);
    }

    void start(Packet packet, long position, boolean followsDirectly) {
        first = position;
        frame = packet.frame();
        time = packet.time();
        starts = packet.opcode().position().starts();
        trusted = packet.isTrusted();
        whole = starts;
        mayBeSeveral = false;
        this.followsDirectly = followsDirectly;
        address = packet.address();
        remoteKey = packet.remoteKey();
        dmaLength = (int) packet.dmaLength();
        bytes = 0;
        largestPayload = 0;
        latency = -1;
        replyTime = 0;
        outcome = 0;
        asksForReply = false;
        passed = false;
        executed = false;
        resent = false;
        awaitsReplyAgain = false;
        rare = null;
        extend(packet, position);
        asksForReply |= packet.kind().needsOwnResponse();
        forgetOwnResponses();
        if (packet.kind() == Kind.ATOMIC) {
            rare().operand = packet.operand();
            rare().compare = packet.compare();
        }
    }

    private Rare rare() {
        if (rare == null) {
            rare = new Rare();
            rare.resumedAt = first;
        }
        return rare;
    }

    void extend(Packet packet, long position) {
        last = position;
        lastFrame = packet.frame();
        lastTime = packet.time();
        lastAsksForReply = packet.is(Packet.ACK_REQUEST);
        largestPayload = Math.max(packet.payloadLength(), largestPayload);
        bytes += Math.max(packet.payloadLength(), 0);
        code = (byte) packet.opcode().code();
        word = packet.word();
        ends = packet.opcode().position().ends();
        whole &= packet.isSound();
        asksForReply |= packet.is(Packet.ACK_REQUEST);
    }

    /** Whether its last packet may directly follow one with an opcode, and keeps a WRITE within its length. */
    boolean goesOnFrom(Opcode previous) {
        boolean fits = first == last
                ? starts && previous.position().ends()
                : kind() != Kind.WRITE || !whole || (ends ? bytes == dmaLength() : bytes < dmaLength());
        return fits && previous.transport() == opcode().transport();
    }

    boolean isContinuedBy(Opcode next) {
        return !ends && !next.position().starts() && next.kind() == kind();
    }

    /** Whether a later range is more of this message. Across a gap, only a WRITE's length can tell that it is not. */
    boolean isContinuedBy(Message later) {
        long skipped = later.first - last - 1;
        return !ends
                && !later.starts
                && later.kind() == kind()
                && (skipped == 0 || !usesKey() || bytes + skipped * largestPayload < dmaLength());
    }

    /** Takes over the range before this one, which it continues. */
    void absorbEarlier(Message earlier) {
        long skipped = first - earlier.last - 1;
        // It takes two packets to end one message and start another.
        boolean surelyOne = skipped < 2 || earlier.usesKey();
        mayBeSeveral |= earlier.mayBeSeveral || !surelyOne;
        long start = earlier.starts ? earlier.time : Math.min(time, earlier.time);
        latency = latency >= 0 && surelyOne ? latency + Math.max(0, time - start) : -1;
        bytes += earlier.bytes + (surelyOne ? skipped * earlier.largestPayload : 0);
        whole = earlier.whole && skipped == 0;
        largestPayload = Math.max(largestPayload, earlier.largestPayload);
        first = earlier.first;
        frame = earlier.frame;
        lastFrame = Math.max(lastFrame, earlier.lastFrame);
        time = Math.min(time, start);
        starts = earlier.starts;
        trusted = earlier.trusted;
        followsDirectly = earlier.followsDirectly;
        address = earlier.address;
        remoteKey = earlier.remoteKey;
        dmaLength = earlier.dmaLength;
        asksForReply |= earlier.asksForReply;
        resent |= earlier.resent;
        if (earlier.outcome() == Outcome.REFUSED) {
            refuse(earlier.refusal);
        }
    }

    Original original(Sighting packet) {
        return new Original(
                packet,
                address,
                remoteKey,
                dmaLength(),
                rare == null ? 0 : rare.operand,
                rare == null ? 0 : rare.compare,
                word);
    }

    /** Notes that a response has come past it, and returns whether that is new. */
    boolean pass() {
        boolean first = !passed;
        passed = true;
        return first;
    }

    /** Returns whether no peer, right or wrong, had answered it before. */
    boolean execute() {
        boolean first = !executed;
        executed = true;
        return first;
    }

    boolean isPassed() {
        return passed;
    }

    void end(Outcome result) {
        outcome = (byte) result.ordinal();
    }

    void refuse(int syndrome) {
        end(Outcome.REFUSED);
        refusal = (byte) syndrome;
    }

    /** Takes the reply that completes it, which is timed unless it was recorded before the request. */
    void complete(Packet reply, boolean timed) {
        if (outcome == 0 || awaitsReplyAgain) {
            awaitsReplyAgain = false;
            if (lastAsksForReply && reply.psn() == (last & Psn.MASK) && !kind().needsOwnResponse()) {
                replyTime = reply.time();
            }
            latency = timed && reply.is(Packet.CLOCKED) && reply.frame() > lastFrame ? reply.time() - time : -1;
            end(outcome == 0 ? Outcome.COMPLETED : outcome());
        }
    }

    /** {@code replyLost} says that the requester never got the reply that the capture showed. */
    void noteResend(long position, boolean replyLost) {
        resent = true;
        awaitsReplyAgain |= replyLost;
        if (kind() == Kind.READ) {
            rare().resumedAt = position;
        }
    }

    void forgetReplies() {
        passed = false;
        end(Outcome.OPEN);
        latency = -1;
        replyTime = 0;
        forgetOwnResponses();
    }

    private void forgetOwnResponses() {
        nextResponse = 0;
        lastResponse = UNSEEN;
        responseFrame = 0;
        if (rare != null) {
            rare.atomicMsn = -1;
            rare.responsesAhead = null;
        }
    }

    boolean hasResponseAt(long position) {
        return position - first < nextResponse || hasResponseAhead(position - first);
    }

    private boolean hasResponseAhead(long index) {
        return rare != null
                && rare.responsesAhead != null
                && index < FARTHEST_RESPONSE
                && rare.responsesAhead.get((int) index);
    }

    /** Whether it is a READ whose last response lies before a position. */
    boolean isAnsweredBefore(long position) {
        return kind() == Kind.READ && hasLastResponse() && lastResponse < position - first;
    }

    public boolean hasLastResponse() {
        return lastResponse != UNSEEN;
    }

    /** Takes a last response that was recorded before the request, if it is its own. */
    void noteEarlyEnd(Packet response, long position) {
        if (isAnswer(response.kind(), kind())
                && position >= first
                && position - first < span(Mtu.MIN)
                && isEndedBy(response, position)) {
            lastResponse = (int) (position - first);
        }
    }

    /** Takes one of its own responses, in whatever order they come. */
    void noteResponse(Packet response, long position) {
        replyTime = responseFrame == 0 && position == first ? response.time() : replyTime;
        responseFrame = response.frame();
        lastTime = response.time();
        boolean isLast = response.opcode().position().ends() && isEndedBy(response, position);
        int index = (int) (position - first);
        lastResponse = isLast ? index : lastResponse;
        boolean wasComplete = nextResponse > lastResponse;
        if (index == nextResponse || position == resumedAt()) {
            // A requester resumes after what it has, whatever the capture missed.
            nextResponse = Math.max(nextResponse, index + 1);
            while (hasResponseAhead(nextResponse)) {
                nextResponse++;
            }
        } else if (index > nextResponse && index < FARTHEST_RESPONSE) {
            BitSet ahead = Objects.requireNonNullElseGet(rare().responsesAhead, BitSet::new);
            ahead.set(index);
            rare().responsesAhead = ahead;
        }
        if (nextResponse > lastResponse && (isLast || !wasComplete)) {
            complete(response, true);
        }
        if (response.kind() == Kind.ATOMIC_ACKNOWLEDGE && atomicMsn() < 0 && response.isSound()) {
            rare().atomicResult = response.operand();
            rare().atomicMsn = response.msn();
        }
    }
}
