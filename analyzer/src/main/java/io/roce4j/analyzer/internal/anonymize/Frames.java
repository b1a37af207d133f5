package io.roce4j.analyzer.internal.anonymize;

import io.roce4j.codec.FrameView;
import io.roce4j.codec.FrameView.Content;
import io.roce4j.codec.FrameView.Layer;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** Makes the anonymous copy of a frame: its headers from the outside in, and then its checksums from the inside out. */
public final class Frames {
    private static final int ICMP_HEADER = 8;
    private static final int FCS_BYTES = 4;

    private enum Icmp {
        ECHO,
        ERROR,
        NEIGHBOUR,
        UNKNOWN
    }

    private final Copy copy;
    private final Headers headers;
    private final Crcs crcs;
    private final int[] rocePorts;
    private final FrameView view = new FrameView();
    private final FrameView copied = new FrameView();
    private final CRC32 fcs = new CRC32();
    /** For the packet in an ICMP error. It has none itself, as no error is about an error. */
    private final @Nullable Frames quoted;

    public Frames(Aliases aliases, int[] rocePorts) {
        this(new Copy(aliases), rocePorts, true);
    }

    private Frames(Copy copy, int[] rocePorts, boolean outermost) {
        this.copy = copy;
        this.rocePorts = rocePorts;
        headers = new Headers(copy);
        crcs = new Crcs(copy, rocePorts);
        quoted = outermost ? new Frames(copy, rocePorts, false) : null;
    }

    /** Whether a frame, which the view has just wrapped, gets a copy. */
    public static boolean understands(Content content, FrameView view) {
        return isKnown(content, view) || sflowLayer(view) >= 0;
    }

    private static boolean isKnown(Content content, FrameView view) {
        int at = view.transportOffset();
        return switch (content) {
            case ROCE_V1, ROCE_V2, INFINIBAND, PFC, PAUSE, TCP, OTHER_UDP -> true;
            // Ethernet and IPv4, with their address lengths.
            case ARP -> view.capturedTransportLength() >= 8 && view.buffer().getLong(at) >>> 16 == 0x0001_0800_0604L;
            case ICMP -> kindOfIcmp(view) != Icmp.UNKNOWN;
            default -> false;
        };
    }

    private static int sflowLayer(FrameView view) {
        for (int i = 0; i < view.layerCount(); i++) {
            if (view.layer(i) == Layer.SFLOW) {
                return i;
            }
        }
        return -1;
    }

    private static Icmp kindOfIcmp(FrameView view) {
        if (view.capturedTransportLength() < ICMP_HEADER) {
            return Icmp.UNKNOWN;
        }
        int type = view.buffer().getUnsignedByte(view.transportOffset());
        return view.isIpv6()
                ? switch (type) {
                    case 128, 129 -> Icmp.ECHO;
                    case 1, 2, 3, 4 -> Icmp.ERROR;
                    case 135, 136 -> Icmp.NEIGHBOUR;
                    default -> Icmp.UNKNOWN;
                }
                : switch (type) {
                    case 0, 8 -> Icmp.ECHO;
                    case 3, 11, 12 -> Icmp.ERROR;
                    default -> Icmp.UNKNOWN;
                };
    }

    /** Returns the copy, which is valid until the next call. Of a frame that is not understood, it has no byte. */
    public Frame copyOf(Frame source) {
        Frame frame = copy.start(source);
        Content content = view.alsoRoceOn(rocePorts).wrap(frame);
        if (understands(content, view) && write(frame, content)) {
            writeFcs(frame, content);
            return copy.copyOf(frame);
        }
        return withoutBytes(frame);
    }

    /** It still has a number and a time. */
    public static Frame withoutBytes(Frame frame) {
        return new StoredFrame(
                frame.buffer(),
                0,
                0,
                frame.originalLength(),
                frame.timestampNanos(),
                frame.interfaceId(),
                frame.linkType());
    }

    /** Returns false if the copy would not be read as the original is. */
    private boolean write(Frame frame, Content first) {
        Frame result = copy.copyOf(frame);
        int carriers = sflowLayer(view) + 1;
        for (int i = 0; i < carriers; i++) {
            headers.write(view, i);
        }
        Content content = first;
        for (int sample = 0; ; sample++) {
            boolean known = isKnown(content, view) || isQuotedStart(content);
            for (int i = carriers; known && i < view.layerCount(); i++) {
                headers.write(view, i);
            }
            Content again = sample == 0
                    ? copied.alsoRoceOn(rocePorts).wrap(result)
                    : copied.hasNextSample() ? copied.nextSample() : Content.MALFORMED;
            if (known) {
                if (again != content || copied.layerCount() != view.layerCount()) {
                    return false;
                }
                writeContent(frame, sample, content);
                seal(view.layerCount(), carriers);
            }
            if (!view.hasNextSample()) {
                seal(carriers, 0);
                return true;
            }
            content = view.nextSample();
        }
    }

    /** An ICMP error may quote no more than the IP header and eight bytes. */
    private boolean isQuotedStart(Content content) {
        return quoted == null
                && content != Content.MALFORMED
                && view.layerCount() > 0
                && (view.layerCount() == 1 || view.layer(view.layerCount() - 1) == Layer.UDP);
    }

    private void seal(int innerEnd, int outermost) {
        for (int i = innerEnd - 1; i >= outermost; i--) {
            headers.seal(view, i);
        }
    }

    private void writeContent(Frame frame, int sample, Content content) {
        if (!isKnown(content, view) || content == Content.PFC || content == Content.PAUSE) {
            return;
        }
        int at = view.transportOffset();
        int frameEnd = copy.end;
        int last = view.layerCount() - 1;
        copy.end = at + Math.max(0, view.capturedTransportLength());
        switch (content) {
            case ARP -> {
                copy.keep(at, 8);
                copy.mac(at + 8);
                copy.ipv4(at + 14);
                copy.mac(at + 18);
                copy.ipv4(at + 24);
            }
            case TCP -> {
                copy.keep(at, 16);
                headers.sealPayload(view, last, at, at + 16, 6);
            }
            case ICMP -> {
                writeIcmp(frame, at);
                headers.sealPayload(view, last, at, at + 2, view.isIpv6() ? 58 : 1);
            }
            case OTHER_UDP -> writeIfStray(frame, sample);
            default -> crcs.write(frame, sample, view, copied);
        }
        copy.end = frameEnd;
        crcs.writeVcrc(content, view, copied);
    }

    /** A reply that went to the wrong port explains a silence. Other UDP keeps nothing but its header. */
    private void writeIfStray(Frame frame, int sample) {
        if (sflowLayer(view) >= 0) {
            return;
        }
        int[] port = {view.destinationPort()};
        view.alsoRoceOn(port).wrap(frame);
        // Without its ICRC, a BTH is known by its version and the default partition.
        boolean likeBth = (copy.int32(view.transportOffset()) & 0x0F_7FFF) == 0x7FFF
                && Opcode.of(copy.uint8(view.transportOffset())).isDefined();
        if (view.sourcePort() == PacketView.UDP_PORT || likeBth || crcs.isRight(view)) {
            copied.alsoRoceOn(port).wrap(copy.copyOf(frame));
            crcs.write(frame, sample, view, copied);
        }
    }

    private void writeIcmp(Frame frame, int at) {
        copy.keep(at, 2);
        copy.keep(at + 4, 4);
        int body = at + ICMP_HEADER;
        Icmp kind = kindOfIcmp(view);
        if (kind == Icmp.ERROR && quoted != null) {
            Frame packet = new StoredFrame(
                    copy.from,
                    body,
                    copy.end - body,
                    Integer.MAX_VALUE - body,
                    frame.timestampNanos(),
                    0,
                    LinkType.RAW);
            quoted.write(packet, quoted.view.alsoRoceOn(rocePorts).wrap(packet));
        } else if (kind == Icmp.NEIGHBOUR) {
            copy.ipv6(body);
            for (int option = body + 16; copy.uint8(option + 1) > 0; option += 8 * copy.uint8(option + 1)) {
                copy.keep(option, 2);
                if (copy.uint8(option) <= 2) {
                    copy.mac(option + 2);
                }
            }
        }
    }

    /** Like all else after the packet, a wrong one becomes zeros. */
    private void writeFcs(Frame frame, Content content) {
        int at = frame.capturedLength() - FCS_BYTES;
        if (frame.linkType().equals(LinkType.ETHERNET)
                && (!content.hasBth() || at >= view.transportOffset() + view.transportLength())
                && fcsOf(copy.from.array(), at) == copy.from.getIntLE(at)) {
            copy.to.setIntLE(at, fcsOf(copy.to.array(), at));
        }
    }

    private int fcsOf(byte[] frame, int length) {
        fcs.reset();
        fcs.update(frame, 0, length);
        return (int) fcs.getValue();
    }
}
