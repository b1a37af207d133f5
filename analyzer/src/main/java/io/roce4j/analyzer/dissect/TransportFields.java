package io.roce4j.analyzer.dissect;

import static io.roce4j.analyzer.dissect.Field.bytes;
import static io.roce4j.analyzer.dissect.Field.decimal;
import static io.roce4j.analyzer.dissect.Field.flag;
import static io.roce4j.analyzer.dissect.Field.hex;

import io.roce4j.codec.FrameView;
import io.roce4j.codec.FrameView.Content;
import io.roce4j.codec.Header;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** The packet from its BTH through its ICRC. */
final class TransportFields {
    static final Field OPCODE = decimal("infiniband.bth.opcode", "Opcode", 8)
            .explained(code -> Opcode.of((int) code).toString());
    static final Field SYNDROME =
            decimal("infiniband.aeth.syndrome", "Syndrome", 8).explained(code -> Syndrome.describe((int) code));
    static final Field PAYLOAD_LENGTH = decimal("roce.payload_len", "Length without pad", 32);
    static final Field MALFORMED = Field.text("roce.malformed", "Malformed");
    static final Field RESERVED = bytes("infiniband.reserved", "");

    private static final Field INFINIBAND = Field.protocol("infiniband", "");
    private static final Field VERSION = decimal("roce.version", "", 8);
    private static final Field PAYLOAD = bytes("data", "Payload");
    private static final Field DATA = bytes("data.data", "Data and pad");
    private static final Field DATA_LENGTH = decimal("data.len", "", 32);
    private static final Field HIDDEN_PAYLOAD_LENGTH = PAYLOAD_LENGTH.hidden();
    private static final Field DC_OPCODE = OPCODE.explained(code -> dcName(Opcode.of((int) code)));
    private static final Field DC = Field.protocol("roce.dc", "NVIDIA Dynamically Connected (DC)");
    private static final Field DC_HEADER = bytes("roce.dc.header", "Header, whose layout is not published");
    private static final Field ADDRESS = hex("infiniband.reth.va", "Virtual address", 64);
    private static final Field REMOTE_KEY = hex("infiniband.reth.r_key", "R_Key", 32);

    /** What DC has in place of RD's headers, in a WRITE Only and an Acknowledge. */
    private static final int DC_HEADER_BYTES = 20;

    /** The low five bits of a syndrome, by the two bits above them. */
    private static final List<Field> SYNDROME_VALUES = Stream.of(
                    "credit_count", "timer", "reserved_value", "error_code")
            .map(name -> decimal("infiniband.aeth.syndrome." + name, "", 8))
            .toList();

    private static final Layout BTH = bth(OPCODE);
    private static final Layout DC_BTH = bth(DC_OPCODE);
    private static final List<Layout> HEADERS =
            Arrays.stream(Header.values()).map(TransportFields::layoutOf).toList();

    private final CrcFields crcs = new CrcFields();
    private final PacketView packet = new PacketView();

    private static Layout bth(Field opcode) {
        return new Layout(bytes("infiniband.bth", "Base Transport Header"))
                .at(0, 0, 8, opcode)
                .at(1, 0, 1, flag("infiniband.bth.se", "Solicited event"))
                .at(1, 1, 1, flag("infiniband.bth.m", "MigReq"))
                .at(1, 2, 2, decimal("infiniband.bth.padcnt", "Pad count", 8))
                .at(1, 4, 4, decimal("infiniband.bth.tver", "Header version", 8))
                .at(
                        2,
                        0,
                        16,
                        decimal("infiniband.bth.p_key", "P_Key", 16).explained(key -> "0x" + Long.toHexString(key)))
                .at(4, 0, 8, RESERVED)
                .at(4, 0, 1, flag("infiniband.bth.fecn", "FECN"))
                .at(4, 1, 1, flag("infiniband.bth.becn", "BECN"))
                .at(4, 2, 6, decimal("infiniband.bth.reserved6", "Reserved (6 bits)", 8))
                .at(5, 0, 24, hex("infiniband.bth.destqp", "Destination QP", 24))
                .at(8, 0, 1, flag("infiniband.bth.a", "Acknowledge request"))
                .at(8, 1, 7, decimal("infiniband.bth.reserved7", "Reserved (7 bits)", 8))
                .at(9, 0, 24, decimal("infiniband.bth.psn", "PSN", 24));
    }

    private static String dcName(Opcode opcode) {
        return "DC " + (opcode.isDefined() ? opcode.operation().text() : opcode);
    }

    private static Layout layoutOf(Header header) {
        return switch (header) {
            case RDETH ->
                new Layout(bytes("infiniband.rdeth", "Reliable Datagram Header (RDETH)"))
                        .at(0, 0, 8, RESERVED)
                        .at(1, 0, 24, decimal("infiniband.rdeth.eecnxt", "EE context", 24));
            case DETH ->
                new Layout(bytes("infiniband.deth", "Datagram Header (DETH)"))
                        .at(0, 0, 32, hex("infiniband.deth.q_key", "Q_Key", 64))
                        .at(4, 0, 8, RESERVED)
                        .at(5, 0, 24, hex("infiniband.deth.srcqp", "Source QP", 32));
            case XRCETH ->
                new Layout(bytes("infiniband.xrceth", "XRC Header (XRCETH)"))
                        .at(1, 0, 24, hex("infiniband.xrceth.srq", "SRQ number", 24));
            case FETH ->
                new Layout(bytes("infiniband.feth", "Flush Header (FETH)"))
                        .at(3, 2, 2, decimal("infiniband.feth.selectivity", "Selectivity", 8))
                        .at(3, 4, 4, decimal("infiniband.feth.placement", "Placement", 8));
            case RETH ->
                new Layout(bytes("infiniband.reth", "RDMA Header (RETH)"))
                        .at(0, 0, 64, ADDRESS)
                        .at(8, 0, 32, REMOTE_KEY)
                        .at(12, 0, 32, decimal("infiniband.reth.dmalen", "DMA length", 32));
            case ATOMIC_ETH ->
                new Layout(bytes("infiniband.atomiceth", "Atomic Header (AtomicETH)"))
                        .at(0, 0, 64, ADDRESS)
                        .at(8, 0, 32, REMOTE_KEY)
                        .at(12, 0, 64, decimal("infiniband.atomiceth.swapdt", "Swap or add value", 64))
                        .at(20, 0, 64, decimal("infiniband.atomiceth.cmpdt", "Compare value", 64));
            case AETH ->
                new Layout(bytes("infiniband.aeth", "Acknowledge Header (AETH)"))
                        .at(0, 0, 8, SYNDROME)
                        .at(0, 0, 1, decimal("infiniband.aeth.syndrome.reserved", "", 8))
                        .at(0, 1, 2, decimal("infiniband.aeth.syndrome.opcode", "", 8))
                        .at(1, 0, 24, decimal("infiniband.aeth.msn", "MSN", 24));
            case ATOMIC_ACK_ETH ->
                new Layout(bytes("infiniband.atomicacketh", "Atomic Acknowledge Header (AtomicAckETH)"))
                        .at(0, 0, 64, decimal("infiniband.atomicacketh.origremdt", "Original value", 64));
            // tshark gives these two headers and their only fields one name, and so prints each value twice.
            case IMM_DT ->
                new Layout(bytes("infiniband.immdt", "Immediate Data (ImmDt)"))
                        .at(0, 0, 32, bytes("infiniband.immdt", "Immediate"));
            case IETH ->
                new Layout(bytes("infiniband.ieth", "Invalidate Header (IETH)"))
                        .at(0, 0, 32, bytes("infiniband.ieth", "R_Key"));
            case CNP -> new Layout(bytes("infiniband.cnp", "Congestion Notification"));
        };
    }

    static Stream<Field> fields() {
        Stream<Field> loose =
                Stream.of(INFINIBAND, VERSION, PAYLOAD, DATA, DATA_LENGTH, PAYLOAD_LENGTH, DC, DC_HEADER, MALFORMED);
        return Stream.of(BTH.fields(), HEADERS.stream().flatMap(Layout::fields), SYNDROME_VALUES.stream(), loose)
                .flatMap(fields -> fields);
    }

    void dissect(Dissection out, FrameView view, Content content) {
        int start = view.transportOffset();
        int captured = view.capturedTransportLength();
        int length = view.transportLength();
        if (content == Content.INFINIBAND) {
            out.range(INFINIBAND, 0, out.frame.length);
        } else {
            int first = content == Content.ROCE_V1 ? view.networkOffset() : start;
            out.range(INFINIBAND, first, start + captured - first);
            out.computed(VERSION, content == Content.ROCE_V1 ? 1 : 2);
        }
        if (length < PacketView.BTH_LENGTH + Icrc.LENGTH) {
            BTH.dissect(out, start, Math.min(captured, PacketView.BTH_LENGTH));
            out.text(MALFORMED, () -> length + " bytes are too few for a BTH and an ICRC");
            return;
        }
        packet.wrap(view.buffer(), start, length);
        int bodyEnd = start + Math.min(captured, length - Icrc.LENGTH);
        if (isDc(out, bodyEnd)) {
            dissectDc(out, bodyEnd);
        } else {
            dissectStandard(out, bodyEnd);
        }
        crcs.dissect(out, view, content == Content.INFINIBAND);
    }

    private void dissectStandard(Dissection out, int end) {
        Opcode opcode = packet.opcode();
        BTH.dissect(out, packet.offset(), PacketView.BTH_LENGTH);
        List<Header> headers = opcode.headers();
        for (int i = 0; i < headers.size(); i++) {
            dissectHeader(out, headers.get(i), packet.offset() + opcode.offsetOf(headers.get(i)), end);
        }
        int at = packet.payloadOffset();
        if (!packet.isComplete()) {
            int length = packet.length();
            out.text(MALFORMED, () -> length + " bytes are too few for the headers, pad and ICRC of " + opcode);
        } else if (CmFields.dissect(out, packet, end - at)) {
            out.computed(HIDDEN_PAYLOAD_LENGTH, packet.payloadLength());
        } else {
            dissectPayload(out, at, end - at, packet.payloadLength());
        }
    }

    /** DC has RD's opcodes, but uses the byte after the BTH, which RD reserves. */
    private boolean isDc(Dissection out, int end) {
        int at = packet.offset() + PacketView.BTH_LENGTH;
        return packet.opcode().transport() == Transport.RD && at < end && out.frame[at] != 0;
    }

    /** Decodes the two packets that captures have shown. Of the others, all after the BTH is shown as it is. */
    private void dissectDc(Dissection out, int end) {
        DC_BTH.dissect(out, packet.offset(), PacketView.BTH_LENGTH);
        int at = packet.offset() + PacketView.BTH_LENGTH;
        Operation operation = packet.opcode().operation();
        Header next = operation == Operation.ACKNOWLEDGE ? Header.AETH : Header.RETH;
        int payload = at + DC_HEADER_BYTES + next.length();
        int length = packet.offset() + packet.length() - Icrc.LENGTH - packet.padCount() - payload;
        boolean known = (operation == Operation.WRITE_ONLY || operation == Operation.ACKNOWLEDGE) && length >= 0;
        int shown = known ? Math.min(DC_HEADER_BYTES, end - at) : end - at;
        out.heading(DC, at, shown);
        out.range(DC_HEADER, at, shown);
        if (known) {
            dissectHeader(out, next, at + DC_HEADER_BYTES, end);
            dissectPayload(out, payload, end - payload, length);
        }
    }

    private static void dissectHeader(Dissection out, Header header, int at, int end) {
        if (at < end) {
            HEADERS.get(header.ordinal()).dissect(out, at, Math.min(header.length(), end - at));
            if (header == Header.AETH) {
                out.bits(SYNDROME_VALUES.get((out.frame[at] >> 5) & 3), at * Byte.SIZE + 3, 5);
            }
        }
    }

    private static void dissectPayload(Dissection out, int at, int captured, int length) {
        if (captured <= 0) {
            out.computed(HIDDEN_PAYLOAD_LENGTH, length);
            return;
        }
        out.heading(PAYLOAD, at, captured);
        out.computed(PAYLOAD_LENGTH, length, at, Math.min(captured, length));
        out.range(DATA, at, captured);
        out.computed(DATA_LENGTH, captured);
    }
}
