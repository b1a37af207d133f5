package io.roce4j.analyzer.internal.decode;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.analyzer.Rule;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.codec.cm.CmMessage;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The decoded record of one packet, whatever its opcode. A field of a header that the opcode lacks is undefined. Records
 * are reused: one that must outlive its batch is {@linkplain #copy copied}.
 */
public final class Packet {
    public static final int ACK_REQUEST = 1;
    public static final int ECN_MARKED = 1 << 1;
    public static final int ICRC_GOOD = 1 << 2;
    public static final int ICRC_BAD = 1 << 3;
    /** Nothing suggests that the fields differ from what the sender wrote into one packet. */
    public static final int TRUSTED = 1 << 4;
    /** It breaks a rule about one packet. */
    public static final int MALFORMED = 1 << 5;

    public static final int SOLICITED = 1 << 6;
    public static final int MIGRATION_REQUEST = 1 << 7;
    public static final int RESERVED_BITS = 1 << 8;
    public static final int DIRTY_PAD = 1 << 9;
    public static final int IP_OPTIONS = 1 << 10;
    public static final int ROCE_V1 = 1 << 11;
    public static final int ROCE_V2 = 1 << 12;
    /** It has an IPv4 Identification. */
    public static final int IPV4 = 1 << 13;

    public static final int BAD_IP_CHECKSUM = 1 << 14;
    /** The headers after the BTH are there to be read. */
    public static final int EXTENDED = 1 << 15;

    public static final int UDP_LENGTH_DIFFERS = 1 << 16;
    public static final int FRAME_TOO_SHORT = 1 << 17;
    public static final int FROM_MERGED_FRAME = 1 << 18;
    public static final int MAY_BE_MERGED = 1 << 19;
    public static final int RXE_FLUSH_ICRC = 1 << 20;
    /** Its ICRC fits another value of one covered header field. */
    public static final int REWRITTEN = 1 << 21;
    /** A switch chose it from among many, as for sFlow. */
    public static final int SAMPLED = 1 << 22;
    /** The capture's clock has moved by now, so a difference of times means something. */
    public static final int CLOCKED = 1 << 23;
    /** Set on a request that may be a retry, if the capture holds packets from its destination to its source. */
    public static final int WAY_BACK_SEEN = 1 << 24;

    /** The user vouches that the capture missed nothing, and has everything once and in order. */
    public static final int COMPLETE = 1 << 25;

    /** A frame without a BTH, which has only a number, a time and its {@linkplain #show bytes}. */
    public static final int NO_BTH = 1 << 26;
    /** An ERSPAN III header says when the switch saw it. */
    public static final int MIRROR_CLOCK = 1 << 27;

    public static final int VCRC_BAD = 1 << 28;

    /** It has an opcode of RD, in a form that only NVIDIA's DC transport has. */
    public static final int DC = 1 << 29;

    /** A request whose PSN is not the highest of its flow. */
    public static final int GOES_BACK = 1 << 30;

    /** A switch with a full queue cut it down to its headers, and left the UDP length as it was. */
    public static final int TRIMMED = 1 << 31;

    private static final int ODD = ICRC_BAD
            | VCRC_BAD
            | MALFORMED
            | RESERVED_BITS
            | DIRTY_PAD
            | IP_OPTIONS
            | SOLICITED
            | FROM_MERGED_FRAME
            | MAY_BE_MERGED
            | BAD_IP_CHECKSUM
            | FRAME_TOO_SHORT;

    private static final FrameView.Content[] CONTENTS = FrameView.Content.values();
    private static final ThreadLocal<FrameView> VIEW = ThreadLocal.withInitial(FrameView::new);

    /** Enough for an upper layer's command. */
    private static final int KEPT_PAYLOAD = 384;

    /** What few packets have, or only a copy needs. */
    static final class Extra {
        int sourceQp;
        int sample;
        int tenantVlan;
        int offendingValue;
        long operand;
        long compare;

        @Nullable
        Rule broken;

        @Nullable
        IcrcFault icrcFault;

        @Nullable
        CmMessage cm;
    }

    /** What a copy keeps of its frame. */
    private record Kept(Address source, Address destination, LinkData link, ByteBuf payload) {}

    // These share a byte with the content of the frame.
    private static final byte RESENT = 1 << 5;
    private static final byte COPY = 1 << 6;

    private static final Extra NO_EXTRA = new Extra();

    private final @Nullable Batch batch;
    private @Nullable Kept kept;
    private Extra extra = NO_EXTRA;

    long frame;
    long time;
    long address;
    long directionHash;
    int flags;
    int psn;
    int destinationQp;
    int payloadLength;
    int word;
    int icrc;
    int remoteKey;
    int dmaLength;
    int transportOffset;
    char capturedLength;
    char place;
    char ipId;
    char sourcePort;
    byte code;
    byte trafficClass;
    byte padAndHeaders;
    byte frameContent;

    Packet(@Nullable Batch batch) {
        this.batch = batch;
    }

    /** Writes to each cache line of a record that another core has read. Many at once take it back far sooner than one by one. */
    void clear() {
        flags = 0;
        frameContent = 0;
    }

    /** To write to. */
    @SuppressWarnings("ReferenceEquality")
    Extra extra() {
        extra = extra == NO_EXTRA ? new Extra() : extra;
        return extra;
    }

    @SuppressWarnings("ReferenceEquality") // Storing a reference costs a GC barrier.
    void dropExtra() {
        if (extra != NO_EXTRA) {
            extra = NO_EXTRA;
        }
    }

    /** Counted from 1 over all frames. */
    public long frame() {
        return frame;
    }

    /** What its frame carries; under sFlow, what the first sample does. */
    public FrameView.Content frameContent() {
        return CONTENTS[frameContent & (RESENT - 1)];
    }

    /** Notes that the capture had shown this very packet, or else that it was sent before. */
    public void markRepeat(boolean copy) {
        frameContent |= copy ? COPY : RESENT;
    }

    public boolean isResent() {
        return (frameContent & RESENT) != 0;
    }

    public boolean isCopy() {
        return (frameContent & COPY) != 0;
    }

    /** In nanoseconds. */
    public long time() {
        return time;
    }

    public int flags() {
        return flags;
    }

    /** Whether any of the flags is set. */
    public boolean is(int flag) {
        return (flags & flag) != 0;
    }

    /** Adds a flag that only the frames before this one can show. */
    public void mark(int flag) {
        // Another core fills this record next, and finds it sooner if it is unchanged.
        if ((flags & flag) != flag) {
            flags |= flag;
        }
    }

    /** Whether it is faulty, is not RC, or has a flag or field that few senders set. */
    public boolean isOdd() {
        return is(ODD) || (opcode().transport() != Transport.RC && kind() != Kind.CNP) || kind() == Kind.ATOMIC;
    }

    public boolean isTrusted() {
        return is(TRUSTED);
    }

    /** Trusted, and breaking no rule by itself, so that a rule about several packets may rest on it. */
    public boolean isSound() {
        return (flags & (TRUSTED | MALFORMED)) == TRUSTED;
    }

    /** Its ICRC is wrong for no known reason, so even its PSN may be. */
    public boolean isDamaged() {
        return (flags & (TRUSTED | ICRC_BAD)) == ICRC_BAD;
    }

    /** False where the ICRC was cut off or could not be located, so that the frame may hold more than one packet. */
    public boolean isIcrcChecked() {
        return is(ICRC_GOOD | ICRC_BAD);
    }

    public Opcode opcode() {
        return Opcode.of(code);
    }

    public Kind kind() {
        return opcode().kind();
    }

    public int psn() {
        return psn;
    }

    /** -1 if the packet is too short to have one. */
    public int destinationQp() {
        return destinationQp;
    }

    /** From the DETH of a datagram; 0 otherwise. */
    public int sourceQp() {
        return extra.sourceQp;
    }

    /** BTH through ICRC. */
    public int length() {
        return payloadLength + padAndHeaders;
    }

    /** Negative if the packet is too short for its headers. */
    public int payloadLength() {
        return payloadLength;
    }

    /** The opcode's four-byte header, if any: ImmDt, IETH, AETH or FETH. */
    public int word() {
        return word;
    }

    public int syndrome() {
        return word >>> 24;
    }

    public int msn() {
        return word & Psn.MASK;
    }

    /** For a response: whether it is no NAK. */
    public boolean isPositive() {
        return Syndrome.isAck(syndrome()) || kind() != Kind.ACKNOWLEDGE;
    }

    public long address() {
        return address;
    }

    public int remoteKey() {
        return remoteKey;
    }

    /** The RETH length; for an atomic, 8; otherwise 0. */
    public long dmaLength() {
        return Integer.toUnsignedLong(dmaLength);
    }

    /** An atomic's swap or add value, or the original value in its acknowledgement. */
    public long operand() {
        return extra.operand;
    }

    public long compare() {
        return extra.compare;
    }

    /** As found in the packet; 0 if the capture cut it off. */
    public int icrc() {
        return icrc;
    }

    /** A hash of the interface, the link headers and the TTL: what differs between two places on a path. */
    public int place() {
        return place;
    }

    /** The IPv4 Identification, or -1. */
    public int ipId() {
        return is(IPV4) ? ipId : -1;
    }

    /** The UDP source port, or -1. */
    public int sourcePort() {
        return is(ROCE_V2) ? sourcePort : -1;
    }

    /** The DSCP in the upper six bits and ECN in the lower two. */
    public int trafficClass() {
        return trafficClass & 0xFF;
    }

    /** This and the next read the frame again, as {@link #link} does. */
    public Address source() {
        return kept != null ? kept.source() : Address.sourceOf(view()).inVlan(extra.tenantVlan);
    }

    public Address destination() {
        return kept != null ? kept.destination() : Address.destinationOf(view()).inVlan(extra.tenantVlan);
    }

    /** As {@link Address#hashOfDirection}. */
    public long directionHash() {
        return directionHash;
    }

    /** The most basic rule that it breaks by itself. */
    public @Nullable Rule broken() {
        return is(MALFORMED) ? extra.broken : null;
    }

    /** What a {@linkplain #isDamaged damaged} packet breaks, should its bytes turn out to be as they were sent. */
    public @Nullable Rule brokenIfIntact() {
        return isDamaged() && !is(MALFORMED) ? extra.broken : null;
    }

    /** The version, PadCnt or Q_Key, where that is what breaks the rule. */
    public int offendingValue() {
        return extra.offendingValue;
    }

    public @Nullable IcrcFault icrcFault() {
        return is(ICRC_BAD) ? extra.icrcFault : null;
    }

    /** The CM message of a packet to QP 1. */
    public @Nullable CmMessage cm() {
        return extra.cm;
    }

    /** Points a view at its bytes, and returns what they are. A copy has none, and returns null. */
    public FrameView.@Nullable Content show(FrameView view) {
        if (batch == null) {
            return null;
        }
        FrameView.Content content = batch.show(frame, view);
        for (int i = 0; i < extra.sample; i++) {
            content = view.nextSample();
        }
        return content;
    }

    /** This reads the frame again, so it is for a flow's first packet and not for each. */
    public LinkData link() {
        return kept != null ? kept.link() : batch == null ? LinkData.UNKNOWN : LinkData.of(view());
    }

    private FrameView view() {
        FrameView view = VIEW.get();
        Objects.requireNonNull(show(view), "a plain copy has no frame");
        return view;
    }

    /** As much of the payload as was captured, valid while the record is. A copy has at most its start. */
    public ByteBuf payload() {
        if (batch == null || !is(EXTENDED)) {
            return kept != null ? kept.payload() : Unpooled.EMPTY_BUFFER;
        }
        int headers = opcode().headerLength();
        return batch.frame(frame)
                .buffer()
                .slice(transportOffset + headers, Math.min(payloadLength, capturedLength - headers));
    }

    /** A copy that also keeps the hosts, the link data and the start of a message, for a packet yet to be delivered. */
    public Packet copyWithLink() {
        Packet copy = copy();
        copy.kept = kept;
        if (batch != null) {
            FrameView view = view();
            ByteBuf payload = payloadLength > 0 && opcode().position().starts() ? payload() : Unpooled.EMPTY_BUFFER;
            copy.kept = new Kept(
                    Address.sourceOf(view).inVlan(extra.tenantVlan),
                    Address.destinationOf(view).inVlan(extra.tenantVlan),
                    LinkData.of(view),
                    Unpooled.wrappedBuffer(
                            ByteBufUtil.getBytes(payload, 0, Math.min(payload.readableBytes(), KEPT_PAYLOAD))));
        }
        return copy;
    }

    public Packet copy() {
        Packet copy = new Packet(null);
        copy.extra = extra;
        copy.frame = frame;
        copy.time = time;
        copy.address = address;
        copy.directionHash = directionHash;
        copy.flags = flags;
        copy.psn = psn;
        copy.destinationQp = destinationQp;
        copy.payloadLength = payloadLength;
        copy.word = word;
        copy.icrc = icrc;
        copy.remoteKey = remoteKey;
        copy.dmaLength = dmaLength;
        copy.place = place;
        copy.ipId = ipId;
        copy.sourcePort = sourcePort;
        copy.code = code;
        copy.trafficClass = trafficClass;
        copy.padAndHeaders = padAndHeaders;

        return copy;
    }
}
