package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Agreement;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.analyzer.internal.sequence.Gap;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Original;
import io.roce4j.analyzer.internal.sequence.Reply;
import io.roce4j.analyzer.internal.sequence.Retry;
import io.roce4j.analyzer.internal.sequence.Segmentation;
import io.roce4j.analyzer.internal.sequence.Sighting;
import io.roce4j.codec.Opcode;
import org.jspecify.annotations.Nullable;

/**
 * A set of rules, shared by all flows. It hears each event of {@link FlowListener} that it overrides, for the side on
 * which that occurred. What it must remember of a flow is a {@link FlowState}.
 */
abstract class Subscriber {
    void onCopy(Side side, Packet copy, Sighting earlier, boolean certain) {}

    void onMisfit(Side side, Packet request, Message message, Opcode previous, long previousFrame) {}

    void onOtherStart(Side side, Packet request, Agreement agreement) {}

    void onOverlap(Side side, Packet request, Message read, int span) {}

    void onReadSpan(Side side, Message read, int impliedMtu, int seenMtu) {}

    void onSegmentSize(Side side, Packet packet, Segmentation before) {}

    void onOvertaken(Side side, Sighting late, int laterPsn, long laterFrame, boolean certain) {}

    void onGap(Side side, Gap gap) {}

    void onRetry(Side side, Retry retry) {}

    void onResend(Side side, Packet request, Retry retry, @Nullable Original original) {}

    void onRestart(Side side, Packet request) {}

    void onResponse(Side side, Packet response, Reply reply) {}

    void onNak(Side side, Packet nak, Reply reply) {}

    void onAskedToSlowDown(Side side, Packet cnp) {}

    void onExecuted(Side side, Message message) {}

    void onRetired(Side side, Message message) {}

    /** In a watched capture this comes again and again; see {@link Side#isSupposed}. */
    void onEnding(Side side, Ending ending) {}

    /** A packet that is faulty, is not RC, or has a flag or field that few senders set. */
    void onOddPacket(Side side, Packet packet) {}

    /** All is said on both flows of the connection, which is about to be summed up. */
    void onClosing(Side side) {}
}
