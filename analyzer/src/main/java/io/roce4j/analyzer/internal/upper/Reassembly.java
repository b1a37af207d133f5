package io.roce4j.analyzer.internal.upper;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.analyzer.internal.sequence.Allowance;
import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.upper.UpperLayer;
import io.roce4j.codec.Kind;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Joins one side's packets into messages, and remembers each while resends or READ responses may come for it. */
final class Reassembly {
    private static final int MOST_SPANS = 4096;
    private static final int FREE_SPANS = 8;
    private static final int SPAN_BYTES = 192;
    private static final int MOST_EARLY_RESPONSES = 16;

    /** Hears of the messages. */
    interface Listener {
        /** {@code whole} is false where the capture lacks some of what the layer would be shown. */
        void onSend(Span send, ByteBuf bytes, boolean whole);

        /** The start of a READ or WRITE. */
        void onTransfer(Span transfer);

        /** Any packet of a message, as often as it is sent. */
        void onFragment(Span span, Fragment packet);

        void onGap(boolean fromHost);
    }

    private final Listener listener;
    private final boolean fromHost;
    private final Allowance allowance;
    private final int spansToKeep;
    private final Spans spans = new Spans();
    private final ArrayDeque<Fragment> earlyResponses = new ArrayDeque<>(0);
    private @Nullable Span current;

    /** The start of a SEND of several packets. */
    private @Nullable ByteBuf head;

    private int spansDrawn;

    /** {@code spansToKeep} stay known after they are acknowledged. */
    Reassembly(Listener listener, boolean fromHost, Allowance allowance, int spansToKeep) {
        this.listener = listener;
        this.fromHost = fromHost;
        this.allowance = allowance;
        this.spansToKeep = spansToKeep;
    }

    /** The next packet by PSN. */
    void accept(Fragment packet, long acknowledged) {
        Span span = current;
        if (span == null || !span.isContinuedBy(packet)) {
            end();
            Kind kind = packet.opcode.kind();
            if (!packet.starts() || (kind != Kind.SEND && kind != Kind.WRITE && kind != Kind.READ)) {
                return;
            }
            span = new Span(packet, fromHost);
            remember(span, acknowledged);
            current = span;
            if (kind != Kind.SEND) {
                listener.onTransfer(span);
            }
        }
        long before = span.length;
        span.add(packet);
        listener.onFragment(span, packet);
        if (span.kind == Kind.SEND) {
            addToSend(span, packet, before);
        } else if (span.kind == Kind.READ) {
            for (int waiting = earlyResponses.size(); waiting > 0; waiting--) {
                Fragment response = earlyResponses.remove();
                if (response.position >= span.first) {
                    onReadResponse(response);
                }
            }
        }
    }

    /** A request whose PSN has had its turn. Only one that had not arrived holds up its command. */
    void again(Fragment packet, boolean acknowledged) {
        Span span = spanAt(packet.position);
        if (span == null
                || span.kind != packet.opcode.kind()
                || (span.kind != Kind.READ && packet.position > span.last)) {
            return;
        }
        boolean evidentlyArrived = span.fromHost && span.command != null && span.command.isServed();
        if (span.kind == Kind.READ ? span.awaitsResponses() : !acknowledged && !evidentlyArrived) {
            span.noteResend(packet.time);
        }
        listener.onFragment(span, packet);
    }

    void onReadResponse(Fragment response) {
        Span read = spanAt(response.position);
        if (read != null && read.kind == Kind.READ && isWithin(read, response)) {
            read.endTime = read.awaitsResponses() ? Math.max(read.endTime, response.time) : read.endTime;
            listener.onFragment(read, response);
        } else if (current == null || response.position > current.last) {
            response.keep();
            earlyResponses.add(response);
            if (earlyResponses.size() > MOST_EARLY_RESPONSES) {
                earlyResponses.remove();
            }
        }
    }

    /** The message that starts at or last before a position, if it is remembered. */
    @Nullable
    Span spanAt(long position) {
        if (current != null && position >= current.first) {
            return current;
        }
        return spans.floor(position);
    }

    void gap() {
        if (current != null && current.kind == Kind.SEND) {
            end();
        }
        listener.onGap(fromHost);
    }

    /** Passes on a SEND whose end will not come. */
    void end() {
        Span span = current;
        ByteBuf bytes = head;
        current = null;
        head = null;
        if (span != null && bytes != null) {
            listener.onSend(span, bytes, false);
        }
    }

    private static boolean isWithin(Span read, Fragment response) {
        long index = response.position - read.first;
        return response.ends()
                ? Message.endsRead(read.length, index, response.length)
                : (index + 1) * response.length < read.length;
    }

    private void addToSend(Span send, Fragment packet, long before) {
        ByteBuf bytes = head;
        if (packet.starts()) {
            ByteBuf payload = packet.payload();
            int shown = Math.min(payload.readableBytes(), UpperLayer.MOST_BYTES);
            bytes = packet.ends()
                    ? payload.slice(0, shown)
                    : Unpooled.buffer(shown).writeBytes(payload, 0, shown);
        } else if (bytes != null && bytes.readableBytes() == before && before < UpperLayer.MOST_BYTES) {
            ByteBuf payload = packet.payload();
            bytes.writeBytes(payload, 0, (int) Math.min(payload.readableBytes(), UpperLayer.MOST_BYTES - before));
        }
        head = packet.ends() ? null : bytes;
        if (packet.ends() && bytes != null) {
            listener.onSend(send, bytes, bytes.readableBytes() >= Math.min(send.length, UpperLayer.MOST_BYTES));
        }
    }

    /** Forgets the messages that can get no more resends or responses. */
    void trim(long acknowledged) {
        while (spans.size() > spansToKeep
                && spans.oldest().last <= acknowledged
                && !spans.oldest().awaitsResponses()) {
            spans.removeOldest();
        }
        for (; spansDrawn > Math.max(0, spans.size() - FREE_SPANS); spansDrawn--) {
            allowance.giveBack(SPAN_BYTES);
        }
    }

    private void remember(Span span, long acknowledged) {
        trim(acknowledged);
        if (spans.size() >= FREE_SPANS + spansDrawn) {
            if (spans.size() < MOST_SPANS && allowance.drawIfPlenty(SPAN_BYTES)) {
                spansDrawn++;
            } else {
                spans.removeOldest();
            }
        }
        spans.add(span);
    }
}
