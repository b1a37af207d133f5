package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.internal.decode.Headers;
import io.roce4j.analyzer.internal.decode.Sighting;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import org.jspecify.annotations.Nullable;

/** A request packet as first seen, with what has become of it. Instances are reused. */
final class SentPacket extends Headers {
    /** The PSN, counted on past its wrap. */
    long position;

    /** The PSN before this one is certain to belong to the packet before it in the window. */
    boolean followsDirectly;

    /** How many PSNs before this one the capture lacks. */
    int missingBefore;

    /** Of the message so far. Its address, key and length are carried along in the inherited fields. */
    long messageFrame;

    long messageTime;
    long messagePosition;
    long messageBytes;

    /** The message's first packet was seen. */
    boolean messageStartSeen;

    /** And every packet since. */
    boolean messageWhole;

    /** Its operation has been given a result. */
    boolean settled;

    boolean countedAsCompleted;

    /** Where a READ or atomic has its own response: the first position of that which the capture lacks. */
    long firstUnseenResponse;

    /** Where a READ was last asked for again, until that is answered; otherwise negative. */
    long resumedAt;

    /** How many requests that need their own response came up to and including this one. */
    int readOrdinal;

    long atomicResult;

    /** Negative until a sound response has given the result. */
    int atomicMsn;

    long responseFrame;

    int resends;
    int doubtfulCopies;

    /** Resends with no reply to anything since, counted from the reply in {@link #silentSinceFrame}. */
    int silentResends;

    long silentSinceFrame;

    private @Nullable Sighting lastResend;

    void start(Headers packet, long position) {
        copyHeaders(packet);
        startAt(position);
    }

    /** Forgets what became of the packet that this instance stood for before. */
    void startAt(long position) {
        this.position = position;
        followsDirectly = false;
        missingBefore = 0;
        settled = false;
        countedAsCompleted = false;
        firstUnseenResponse = position;
        resumedAt = Long.MIN_VALUE;
        responseFrame = 0;
        atomicMsn = -1;
        resends = 0;
        doubtfulCopies = 0;
        silentResends = 0;
    }

    /** Joins this packet to the message of the one before it in the window, if it continues that. */
    void joinMessage(@Nullable SentPacket before) {
        boolean starts = opcode().position().starts();
        if (starts || before == null || !continues(before)) {
            beginMessage(starts);
        } else {
            continueMessage(before);
        }
    }

    /** Makes this the first packet seen of its message, which it may or may not start. */
    void beginMessage(boolean starts) {
        messageFrame = frame;
        messageTime = time;
        messagePosition = position;
        messageBytes = Math.max(payloadLength, 0);
        messageStartSeen = starts && isTrusted();
        messageWhole = messageStartSeen && isSound();
    }

    void continueMessage(SentPacket before) {
        int bytes = Math.max(payloadLength, 0);
        messageFrame = before.messageFrame;
        messageTime = before.messageTime;
        messagePosition = before.messagePosition;
        messageBytes = before.messageBytes + (position - before.position - 1) * before.payloadLength + bytes;
        messageStartSeen = before.messageStartSeen;
        messageWhole = before.messageWhole && position == before.position + 1 && isSound();
        address = before.address;
        remoteKey = before.remoteKey;
        dmaLength = before.dmaLength;
    }

    /** Across a gap, only a WRITE's length can tell that two packets are of one message. */
    private boolean continues(SentPacket before) {
        if (before.kind() != kind() || before.opcode().position().ends()) {
            return false;
        }
        long skipped = position - before.position - 1;
        return skipped == 0
                || (kind() == Kind.WRITE
                        && before.messageStartSeen
                        && before.messageBytes + skipped * before.payloadLength < before.dmaLength);
    }

    void markMalformed() {
        flags |= MALFORMED;
        messageWhole = false;
    }

    void resent(Sighting packet) {
        if (lastResend == null) {
            lastResend = new Sighting();
        }
        lastResend.copySighting(packet);
        resends++;
    }

    Sighting latest() {
        return resends > 0 && lastResend != null ? lastResend : this;
    }

    /** Whether anything is left to say of it when it leaves the window. */
    boolean owesAFinding() {
        return !settled || missingBefore > 0;
    }

    boolean endsMessage() {
        return opcode().position().ends();
    }

    /** The size of its operation, as far as is known. */
    long size() {
        return kind() != Kind.SEND && messageStartSeen ? dmaLength : messageBytes;
    }

    /** Whether the R_Key, address and length are known and were put to the test; zero bytes need no valid key. */
    boolean usesKey() {
        return kind() != Kind.SEND && messageStartSeen && dmaLength > 0;
    }

    /** The PSNs that it takes if a READ's responses are cut at {@code mtu}. */
    int span(int mtu) {
        return kind() == Kind.READ && isSound() ? Mtu.packets(dmaLength, mtu) : 1;
    }

    /** Such as "the WRITE of 64 bytes in frame 9 (PSN 100)". */
    String describe() {
        boolean sized = kind() == Kind.SEND ? messageWhole && endsMessage() : messageStartSeen && kind() != Kind.ATOMIC;
        return "the " + OperationLog.nameOf(kind()) + (sized ? " of " + Words.count(size(), "byte") : "") + " in frame "
                + frame + " (PSN " + psn + ")";
    }
}
