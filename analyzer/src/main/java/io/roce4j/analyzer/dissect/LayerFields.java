package io.roce4j.analyzer.dissect;

import io.roce4j.analyzer.internal.nvme.NvmeLayer;
import io.roce4j.analyzer.internal.rpc.RpcLayer;
import io.roce4j.analyzer.internal.upper.FrameRole;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.cm.AddressHeader;
import io.roce4j.codec.cm.CmMessage;
import java.util.Objects;
import java.util.stream.Stream;

/** The fields of a frame that belongs to an upper layer: those that all layers have, and then the layer's own. */
final class LayerFields {
    private static final Field HEADING = Field.protocol("roce.upper", "Upper Layer");
    private static final Field LAYER = Field.text("roce.layer", "Protocol");
    private static final Field KIND = Field.text("roce.command", "Command");
    private static final Field DETAILS = Field.text("roce.command.details", "Details");
    private static final Field FRAME = Field.decimal("roce.command.frame", "Its first frame", 32);
    private static final Field TIME = Field.of("roce.command.time", "Since then", Format.SECONDS);
    private static final Field OFFSET = Field.decimal("roce.command.offset", "Offset in its data", 32);
    private static final Field STATUS = Field.text("roce.command.status", "Status");

    /** The end of the frame's line. */
    static final Field WORDS = Field.text("roce.command.summary", "");

    private LayerFields() {}

    static Stream<Field> fields() {
        return Stream.of(
                        Stream.of(HEADING, LAYER, KIND, DETAILS, FRAME, TIME, OFFSET, STATUS, WORDS),
                        NvmeFields.fields(),
                        RpcFields.fields())
                .flatMap(fields -> fields);
    }

    /** Of a frame with several packets, only the first is shown. */
    static void dissect(Dissection out, FrameView view, LayerNote note) {
        if (view.capturedTransportLength() < PacketView.BTH_LENGTH) {
            return;
        }
        PacketView packet = new PacketView().wrap(view.buffer(), view.transportOffset(), view.transportLength());
        int at = packet.payloadOffset();
        int length = Math.min(packet.payloadLength(), view.transportOffset() + view.capturedTransportLength() - at);
        if (note.isCm()) {
            CmMessage.read(view.buffer(), at, length).ifPresent(message -> {
                boolean asks = note.part() == FrameRole.Part.CONNECT_REQUEST;
                int data = (asks ? AddressHeader.applicationData(message) : message.privateData()).length;
                dissect(out, note, at + CmMessage.LENGTH - data, data);
            });
        } else if (length >= 0 && packet.psn() == note.psn()) {
            dissect(out, note, at, length);
        }
    }

    private static void dissect(Dissection out, LayerNote note, int at, int length) {
        out.heading(HEADING, at, length);
        out.text(LAYER, note::layer);
        out.text(WORDS, () -> describe(note));
        if (note.commandFrame() != 0) {
            out.text(KIND, note::kind);
            if (out.selection.has(DETAILS) && !detailsOf(note).isEmpty()) {
                out.text(DETAILS, () -> detailsOf(note));
            }
            out.computed(FRAME, note.commandFrame());
            out.computed(TIME, note.nanosSinceCommand());
            if (note.isTransfer() && note.offset() >= 0) {
                out.computed(OFFSET, note.offset());
            }
            if (note.completes()) {
                out.text(STATUS, () -> statusOf(note));
            }
        }
        switch (note.layer()) {
            case NvmeLayer.NAME -> NvmeFields.dissect(out, note, at, length);
            case RpcLayer.NAME -> RpcFields.dissect(out, note, at, length);
            default -> {}
        }
    }

    private static String describe(LayerNote note) {
        String details = detailsOf(note);
        String command = note.kind() + " of frame " + note.commandFrame();
        if (note.commandFrame() == 0) {
            return note.layer() + (note.isCm() ? "" : ", of no known command");
        }
        return note.layer() + " "
                + switch (note.part()) {
                    case FROM_HOST -> note.kind() + (details.isEmpty() ? "" : " (" + details + ")");
                    case FROM_TARGET -> command + ": " + statusOf(note);
                    default -> command + ", offset " + note.offset();
                };
    }

    private static String detailsOf(LayerNote note) {
        return Objects.toString(note.details(), "");
    }

    private static String statusOf(LayerNote note) {
        return note.status().isEmpty() ? "success" : note.status();
    }
}
