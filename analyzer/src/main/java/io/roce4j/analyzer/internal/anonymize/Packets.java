package io.roce4j.analyzer.internal.anonymize;

import io.roce4j.analyzer.internal.anonymize.Aliases.Use;
import io.roce4j.codec.Header;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import io.roce4j.codec.cm.AddressHeader;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.ServiceId;
import java.util.List;
import java.util.zip.CRC32;

/** Copies a packet from its BTH up to its ICRC, with none of what the application gave it. */
final class Packets {
    private final Copy copy;
    private final PacketView packet = new PacketView();
    private final CRC32 crc = new CRC32();

    Packets(Copy copy) {
        this.copy = copy;
    }

    /** {@code proven} says that its ICRC is right, so that it is RoCE whatever it looks like. */
    void write(int at, int length, boolean proven) {
        if (length < PacketView.BTH_LENGTH || !copy.has(at, PacketView.BTH_LENGTH)) {
            return;
        }
        packet.wrap(copy.from, at, length);
        Opcode opcode = packet.opcode();
        if (packet.version() != 0 && !proven) {
            copy.keep(at, 2); // It may be anything that went to this port.
            return;
        }
        copy.keep(at, PacketView.BTH_LENGTH);
        boolean plainAck = opcode.kind() == Kind.ACKNOWLEDGE && length == opcode.headerLength() + Icrc.LENGTH;
        if (opcode.transport() == Transport.RD && !(plainAck && copy.uint8(at + PacketView.BTH_LENGTH) == 0)) {
            // NVIDIA's DC has an access key in a header that is not published. This byte tells it from RD.
            copy.set(at + PacketView.BTH_LENGTH, Math.min(1, copy.uint8(at + PacketView.BTH_LENGTH)));
        } else if (opcode.isDefined() && opcode.headerLength() <= length) {
            for (Header header : opcode.headers()) {
                write(header, at + opcode.offsetOf(header));
            }
            if (packet.isComplete()) {
                writePayload();
            }
        }
    }

    private void write(Header header, int at) {
        switch (header) {
            case RDETH, DETH, XRCETH, FETH, RETH, AETH, IETH -> copy.keep(at, header.length());
            case ATOMIC_ETH -> {
                copy.keep(at, 12);
                copy.value64(Use.VALUE, at + 12);
                copy.value64(Use.VALUE, at + 20);
            }
            case ATOMIC_ACK_ETH -> copy.value64(Use.VALUE, at);
            case IMM_DT -> copy.value32(Use.VALUE, at);
            case CNP -> {}
        }
    }

    private void writePayload() {
        int at = packet.payloadOffset();
        int length = packet.payloadLength();
        for (int pad = at + length; pad < at + length + packet.padCount(); pad++) {
            copy.set(pad, copy.uint8(pad) == 0 ? 0 : 0xFF);
        }
        if (packet.destinationQp() == PacketView.MANAGEMENT_QP) {
            CmMessage.read(copy.from, at, Math.min(length, copy.end - at)).ifPresent(cm -> write(cm, at));
        } else if (length > 0 && copy.has(at, length + Icrc.LENGTH)) {
            // A resend with other data must still differ. The PSN keeps equal data in other packets from showing.
            crc.reset();
            crc.update(copy.from.array(), at, length);
            long mark = copy.aliases.hash(
                    Use.PAYLOAD, crc.getValue(), ((long) packet.destinationQp() << 24) | packet.psn());
            for (int i = Math.max(0, length - Integer.BYTES); i < length; i++, mark >>>= Byte.SIZE) {
                copy.set(at + i, (int) mark);
            }
        }
    }

    private void write(CmMessage cm, int start) {
        List<CmField> addressHeader = AddressHeader.from(cm).isPresent() ? CmField.addressHeader() : List.of();
        for (List<CmField> fields : List.of(CmField.madHeader(), cm.type().fields(), addressHeader)) {
            for (CmField field : fields) {
                write(cm, field, start);
            }
        }
    }

    private void write(CmMessage cm, CmField field, int start) {
        int bit = cm.bitOffset(field);
        int at = start + bit / Byte.SIZE;
        String name = field.name();
        if (field.width() == 2 * Long.SIZE) {
            copy.ipv6(at);
        } else if (name.endsWith("_LID")) {
            copy.lid(at);
        } else if (name.endsWith("_GUID")
                // SRP and others make theirs from a GUID.
                || (name.endsWith("_SERVICE_ID") && !new ServiceId(cm.get(field)).isRdmaCm())) {
            copy.value64(Use.GUID, at);
        } else if (field.isNumber()) {
            copy.keep(at, (bit % Byte.SIZE + field.width() + Byte.SIZE - 1) / Byte.SIZE);
        }
    }
}
