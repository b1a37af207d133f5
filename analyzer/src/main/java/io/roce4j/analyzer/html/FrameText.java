package io.roce4j.analyzer.html;

import io.roce4j.analyzer.dissect.Dissection;
import io.roce4j.analyzer.dissect.Dissector;
import io.roce4j.analyzer.dissect.FrameNotes;
import io.roce4j.analyzer.dissect.Node;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.capture.StoredFrame;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A frame as the ladder and the inspector show it.
 *
 * @param tree offset, length, label and value of each field; a heading has no value
 * @param bytes in base64
 * @param bytesLeftOut how many more the capture has
 */
record FrameText(
        long number,
        long nanos,
        String source,
        String destination,
        KeptPacket.@Nullable Place place,
        @Nullable String mark,
        String summary,
        List<List<Object>> tree,
        String bytes,
        int bytesLeftOut) {

    /** These count from other frames, which a dissector of one frame has not seen. */
    private static final Set<String> RELATIVE_TIMES = Set.of("frame.time_relative", "frame.time_delta");

    private static final String PAYLOAD_LENGTH = "roce.payload_len";
    private static final int ARP_BYTES = 28;
    private static final int ICMP_HEADER_BYTES = 8;

    static FrameText of(Dissector dissector, KeptPacket packet, int mostBytes, boolean withPayload) {
        FrameView view = new FrameView();
        boolean stated = view.wrap(packet.frame()) == FrameView.Content.OTHER_UDP && packet.bth() != null;
        int[] ports = stated ? new int[] {view.destinationPort()} : new int[0];
        Dissection dissection = dissector.alsoRoceOn(ports).dissect(packet.number(), packet.frame(), FrameNotes.NONE);
        byte[] bytes = dissection.bytes();
        int allowed = withPayload ? Integer.MAX_VALUE : endOfHeaders(packet.frame(), view.alsoRoceOn(ports));
        byte[] shown = Arrays.copyOf(bytes, Math.min(bytes.length, Math.min(allowed, mostBytes)));
        return new FrameText(
                packet.number(),
                packet.nanos(),
                packet.source(),
                packet.destination(),
                packet.place(),
                packet.bth() == null ? null : packet.bth().mark(),
                packet.label() == null ? dissection.summary() : packet.label(),
                dissection.tree().stream()
                        .filter(node -> !RELATIVE_TIMES.contains(node.name()))
                        .takeWhile(node -> tellsNothingPast(allowed, node))
                        .map(FrameText::row)
                        .toList(),
                Base64.getEncoder().encodeToString(shown),
                bytes.length - shown.length);
    }

    private static boolean tellsNothingPast(int end, Node node) {
        boolean showsBytes = !node.isHeading() && !node.name().equals(PAYLOAD_LENGTH);
        return node.offset() + (showsBytes ? node.length() : 0) <= end;
    }

    /** All that follows is withheld, even the ICRC: a short payload can be worked out from it. */
    private static int endOfHeaders(StoredFrame frame, FrameView view) {
        FrameView.Content content = view.wrap(frame);
        return switch (content) {
            case ROCE_V2, ROCE_V1, INFINIBAND -> endOfTransportHeaders(view);
            case PFC, PAUSE -> frame.capturedLength();
            case ARP -> view.transportOffset() + ARP_BYTES;
            case ICMP -> view.transportOffset() + ICMP_HEADER_BYTES;
            case TCP, OTHER_UDP -> view.transportOffset();
            default -> 0;
        };
    }

    private static int endOfTransportHeaders(FrameView view) {
        if (view.capturedTransportLength() < PacketView.BTH_LENGTH) {
            return view.transportOffset();
        }
        PacketView packet =
                new PacketView().wrap(view.buffer(), view.transportOffset(), view.capturedTransportLength());
        return packet.payloadOffset()
                + Handshakes.messageIn(packet)
                        .map(message -> message.bitOffset(message.type().privateData()) / Byte.SIZE)
                        .orElse(0);
    }

    private static List<Object> row(Node node) {
        return node.isHeading()
                ? List.of(node.offset(), node.length(), node.label())
                : List.of(node.offset(), node.length(), node.label(), node.display());
    }
}
