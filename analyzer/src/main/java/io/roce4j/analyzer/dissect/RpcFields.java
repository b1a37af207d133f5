package io.roce4j.analyzer.dissect;

import io.roce4j.analyzer.internal.rpc.RpcCall;
import io.roce4j.analyzer.internal.rpc.RpcField;
import io.roce4j.analyzer.internal.rpc.RpcLayer;
import io.roce4j.analyzer.internal.rpc.RpcReply;
import io.roce4j.analyzer.internal.rpc.TransportHeader;
import io.roce4j.analyzer.internal.rpc.Xdr;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** RPC-over-RDMA, RPC and NFS, as the analyzer's own parsers read them. */
final class RpcFields {
    private static final List<Field> FIELDS =
            Arrays.stream(RpcField.values()).map(RpcFields::fieldOf).toList();
    private static final Set<String> REPEATED = Arrays.stream(RpcField.values())
            .filter(RpcField::repeats)
            .map(RpcField::filterName)
            .collect(Collectors.toSet());

    /** In tshark too, this is the call's frame. */
    private static final Field CALL_FRAME = Field.decimal("rpc.repframe", "Call in frame", 32);

    private static final Field TIME = Field.of("rpc.time", "Since the call", Format.SECONDS);

    private static final Layout PRIVATE_DATA = new Layout(FIELDS.get(RpcField.TRANSPORT.ordinal()))
            .at(4, 0, 8, Field.decimal("rpcordma.cm.version", "Version", 8))
            .at(5, 7, 1, Field.flag("rpcordma.cm.invalidate", "Accepts remote invalidation"))
            .at(6, 0, 8, size("rpcordma.cm.send_size", "Send size"))
            .at(7, 0, 8, size("rpcordma.cm.receive_size", "Receive size"));

    private RpcFields() {}

    static Stream<Field> fields() {
        return Stream.of(FIELDS.stream(), PRIVATE_DATA.fields(), Stream.of(CALL_FRAME, TIME))
                .flatMap(fields -> fields);
    }

    /** Whether one header can hold the field several times. */
    static boolean repeats(String name) {
        return REPEATED.contains(name);
    }

    static void dissect(Dissection out, LayerNote note, int at, int length) {
        if (note.isCm()) {
            if (length >= RpcLayer.PRIVATE_DATA_LENGTH && out.buffer().getInt(at) == RpcLayer.MAGIC) {
                PRIVATE_DATA.dissect(out, at, RpcLayer.PRIVATE_DATA_LENGTH);
            }
        } else if (note.startsMessage()) {
            dissectMessage(note, new Xdr(out.buffer().slice(at, length), (field, offset, bytes, value) -> {
                Field shown = FIELDS.get(field.ordinal());
                if (field.form() == RpcField.Form.HEADING) {
                    out.heading(shown, at + offset, bytes);
                } else {
                    out.computed(shown, value, at + offset, bytes);
                }
                if (field == RpcField.REPLY_STATE && note.commandFrame() != 0) {
                    out.computed(CALL_FRAME, note.commandFrame());
                    out.computed(TIME, note.nanosSinceCommand());
                }
            }));
        }
    }

    /** A call or reply that is too long for a SEND starts a chunk, without the transport's header. */
    private static void dissectMessage(LayerNote note, Xdr in) {
        TransportHeader header = note.isTransfer() ? null : TransportHeader.read(in);
        if (!note.isTransfer() && (header == null || !header.hasMessage())) {
            return;
        }
        boolean dataApart = header != null && header.hasDataApart();
        if (RpcCall.isNext(in)) {
            RpcCall.read(in, dataApart);
        } else if (RpcReply.isNext(in)) {
            RpcReply.read(in, note.details() instanceof RpcCall call ? call : null, dataApart);
        }
    }

    private static Field size(String name, String label) {
        return Field.decimal(name, label, 8).explained(code -> (code + 1) + " KiB");
    }

    private static Field fieldOf(RpcField field) {
        String name = field.filterName();
        Field plain = switch (field.form()) {
            case HEADING -> Field.protocol(name, field.label());
            case DECIMAL -> Field.decimal(name, field.label(), Integer.SIZE);
            case DECIMAL_64 -> Field.decimal(name, field.label(), Long.SIZE);
            case HEX_32 -> Field.hex(name, field.label(), Integer.SIZE);
            case HEX_64 -> Field.hex(name, field.label(), Long.SIZE);
        };
        return plain.explained(field::meaningOf);
    }
}
