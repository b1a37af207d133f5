package io.roce4j.analyzer.internal.anonymize;

import io.netty.buffer.ByteBufUtil;
import io.roce4j.analyzer.internal.decode.Decoder;
import io.roce4j.analyzer.internal.decode.IcrcImitation;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.DatagramIcrc;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.FrameView.Content;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.capture.Frame;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.OptionalInt;

/** Has the RoCE packets of a frame copied, and gives them CRCs that are as right or as wrong as they were. */
final class Crcs {
    private final Copy copy;
    private final Packets packets;
    private final Icrc icrc = new Icrc();
    private final IcrcImitation imitation = new IcrcImitation();
    private final Decoder originals;
    private final Decoder copies;

    Crcs(Copy copy, int[] rocePorts) {
        this.copy = copy;
        packets = new Packets(copy);
        originals = new Decoder(rocePorts);
        copies = new Decoder(rocePorts);
    }

    private static boolean isCheckable(FrameView view) {
        return view.capturedTransportLength() == view.transportLength()
                && view.transportLength() >= PacketView.BTH_LENGTH + Icrc.LENGTH
                && view.udpLengthAgrees();
    }

    private static int icrcOffset(FrameView view) {
        return view.transportOffset() + view.transportLength() - Icrc.LENGTH;
    }

    boolean isRight(FrameView view) {
        return isCheckable(view) && view.expectedIcrc(icrc) == view.buffer().getIntLE(icrcOffset(view));
    }

    /** Takes a frame whose headers are copied, and views of it and of its copy that have come to a sample. */
    void write(Frame frame, int sample, FrameView view, FrameView copied) {
        int start = view.transportOffset();
        int length = view.transportLength();
        boolean right = isRight(view);
        Packet wrong = right || !isCheckable(view) ? null : decode(originals, frame, sample);
        if (wrong != null && wrong.is(Packet.FROM_MERGED_FRAME) && !view.hasNextSample() && sample == 0) {
            writeMerged(copied);
            return;
        }
        packets.write(start, length, right);
        if (right) {
            copy.to.setIntLE(icrcOffset(view), copied.expectedIcrc(icrc));
            return;
        }
        OptionalInt alike = wrong == null || !wrong.is(Packet.ICRC_BAD)
                ? OptionalInt.empty()
                : imitation.of(wrong, decode(copies, copy.copyOf(frame), sample));
        if (alike.isPresent()) {
            copy.to.setIntLE(icrcOffset(view), alike.getAsInt());
        } else if (length >= PacketView.BTH_LENGTH + Icrc.LENGTH) {
            // It may be the right one of the undamaged packet, from which addresses or a short payload can be guessed.
            copy.value32(Aliases.Use.ICRC, icrcOffset(view));
        }
    }

    private static Packet decode(Decoder decoder, Frame frame, int sample) {
        decoder.frames().hold(frame, 1);
        decoder.decode();
        return decoder.packet(Math.min(sample, decoder.size() - 1));
    }

    /** Offloading put several packets behind one UDP header. */
    private void writeMerged(FrameView copied) {
        int bytes = copied.isIpv6() ? 16 : 4;
        int source = copied.networkOffset() + (copied.isIpv6() ? 8 : 12);
        DatagramIcrc each = new DatagramIcrc(
                endAt(source, bytes, copied.sourcePort()), endAt(source + bytes, bytes, PacketView.UDP_PORT));
        int at = copied.transportOffset();
        for (int i = 0; i < originals.size(); i++) {
            Packet packet = originals.packet(i);
            packets.write(at, packet.length(), true);
            copy.to.setIntLE(
                    at + packet.length() - Icrc.LENGTH, each.compute(copy.to, at, packet.length(), packet.ipId()));
            at += packet.length();
        }
    }

    private InetSocketAddress endAt(int at, int bytes, int port) {
        try {
            return new InetSocketAddress(InetAddress.getByAddress(ByteBufUtil.getBytes(copy.to, at, bytes)), port);
        } catch (UnknownHostException impossible) {
            throw new IllegalStateException("four or sixteen bytes are always an address", impossible);
        }
    }

    /** Comes after {@link #write}, and after the whole frame may be read again. */
    void writeVcrc(Content content, FrameView view, FrameView copied) {
        int at = view.transportOffset() + view.transportLength();
        if (content == Content.INFINIBAND && copy.has(at, Short.BYTES)) {
            boolean right = view.expectedVcrc() == copy.from.getUnsignedShortLE(at);
            copy.to.setShortLE(at, copied.expectedVcrc() ^ (right ? 0 : 1));
        }
    }
}
