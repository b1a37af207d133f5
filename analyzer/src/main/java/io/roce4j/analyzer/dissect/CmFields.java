package io.roce4j.analyzer.dissect;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import io.roce4j.codec.cm.AddressHeader;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.RejectReason;
import io.roce4j.codec.cm.ServiceId;
import io.roce4j.codec.cm.SidrStatus;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.stream.Stream;

/** Management datagrams: their common header, and CM messages by the codec's field table, with tshark's types. */
final class CmFields {
    private static final int ADDRESS_BITS = 128;
    private static final Field MAD = Field.bytes("infiniband.mad", "Management Datagram Header");
    private static final Field OTHER_DATA = Field.bytes("infiniband.mad.data", "Data");
    private static final Field MAD_DATA = OTHER_DATA.hidden();
    private static final Field BODY = Field.protocol("infiniband.cm", "Connection Management");
    private static final Field SERVICE_PREFIX = Field.bytes("infiniband.cm.req.serviceid.prefix", "");
    private static final Field SERVICE_PROTOCOL = Field.hex("infiniband.cm.req.serviceid.protocol", "", 8);
    private static final Field SERVICE_PORT = Field.hex("infiniband.cm.req.serviceid.dport", "", 16);
    private static final Field IP_HEADER = Field.bytes("infiniband.cm.req.ip_cm", "RDMA-CM Address Header");
    private static final Field IP_PRIVATE = Field.bytes("infiniband.cm.req.ip_cm.private", "Private data");
    private static final List<Field> FIELDS =
            Arrays.stream(CmField.values()).map(CmFields::fieldOf).toList();

    /** Every class of management datagram has the header that a CM message has. */
    private static final CmMessage ANY = CmMessage.of(CmType.RTU);

    /** Addresses that tshark names otherwise when they are IPv4. */
    private static final Map<CmField, Field> IPV4_FORMS = Map.of(
            CmField.REQ_PRIMARY_LOCAL_GID, ipv4("prim_localgid_ipv4", CmField.REQ_PRIMARY_LOCAL_GID),
            CmField.REQ_PRIMARY_REMOTE_GID, ipv4("prim_remotegid_ipv4", CmField.REQ_PRIMARY_REMOTE_GID),
            CmField.IP_SOURCE, ipv4("ip_cm.sip4", CmField.IP_SOURCE),
            CmField.IP_DESTINATION, ipv4("ip_cm.dip4", CmField.IP_DESTINATION));

    private CmFields() {}

    private static Field ipv4(String name, CmField field) {
        return Field.of("infiniband.cm.req." + name, field.label(), Format.IPV4);
    }

    private static Field fieldOf(CmField field) {
        String name = field.filterName();
        if (!field.isNumber()) {
            boolean address = field.width() == ADDRESS_BITS && !name.contains(".alt_");
            return Field.of(name, field.label(), address ? Format.IPV6 : Format.BYTES);
        }
        int bits = name.endsWith("flowlabel") || name.endsWith("pktrate") ? Integer.SIZE : (field.width() + 7) & ~7;
        return new Field(
                name, field.label(), name.endsWith("lid") ? Format.DECIMAL : Format.HEX, bits, meaningOf(field));
    }

    private static LongFunction<String> meaningOf(CmField field) {
        return switch (field) {
            case MAD_ATTRIBUTE_ID ->
                id -> CmType.of((int) id).map(CmType::title).orElse("");
            case REQ_SERVICE_ID, SIDR_REQ_SERVICE_ID, SIDR_REP_SERVICE_ID ->
                id -> new ServiceId(id).isRdmaCm() ? "port " + new ServiceId(id).port() : "";
            case REQ_MTU -> code -> Mtu.ofCode((int) code) == 0 ? "reserved" : Mtu.ofCode((int) code) + " bytes";
            case REQ_STARTING_PSN, REP_STARTING_PSN, IP_SOURCE_PORT -> Long::toString;
            case REJ_REASON -> code -> RejectReason.describe((int) code);
            case SIDR_REP_STATUS -> code -> SidrStatus.describe((int) code);
            default -> value -> "";
        };
    }

    static Stream<Field> fields() {
        Stream<Field> loose =
                Stream.of(MAD, OTHER_DATA, BODY, SERVICE_PREFIX, SERVICE_PROTOCOL, SERVICE_PORT, IP_HEADER, IP_PRIVATE);
        return Stream.of(FIELDS.stream(), IPV4_FORMS.values().stream(), loose).flatMap(fields -> fields);
    }

    /** Returns false, and adds nothing, if the payload is no management datagram. */
    static boolean dissect(Dissection out, PacketView packet, int captured) {
        if (packet.destinationQp() > CmMessage.QPN
                || packet.opcode().transport() != Transport.UD
                || packet.payloadLength() < CmMessage.LENGTH
                || captured < CmMessage.HEADER_LENGTH) {
            return false;
        }
        int at = packet.payloadOffset();
        Optional<CmMessage> message = CmMessage.read(packet.buffer(), at, captured);
        out.heading(MAD, at, CmMessage.LENGTH);
        for (CmField field : CmField.madHeader()) {
            Field shown = FIELDS.get(field.ordinal());
            boolean foreignAttribute =
                    field == CmField.MAD_ATTRIBUTE_ID && out.frame[at + 1] != CmMessage.MANAGEMENT_CLASS;
            out.bits(
                    foreignAttribute ? shown.explained(id -> "") : shown,
                    at * Byte.SIZE + ANY.bitOffset(field),
                    field.width());
        }
        out.range(TransportFields.RESERVED, at + 18, 2);
        out.range(
                message.isPresent() ? MAD_DATA : OTHER_DATA,
                at + CmMessage.HEADER_LENGTH,
                CmMessage.LENGTH - CmMessage.HEADER_LENGTH);
        message.ifPresent(found -> dissect(out, found, at));
        return true;
    }

    private static void dissect(Dissection out, CmMessage message, int at) {
        int body = at + CmMessage.HEADER_LENGTH;
        int bodyLength = CmMessage.LENGTH - CmMessage.HEADER_LENGTH;
        out.heading(BODY, body, bodyLength);
        CmField privateData = message.type().privateData();
        boolean addressed = AddressHeader.from(message).isPresent();
        for (CmField field : message.type().fields()) {
            if (field != privateData || !addressed) {
                add(out, message, field, at);
            }
        }
        if (message.type() == CmType.DREQ) {
            out.range(TransportFields.RESERVED, body + 11, 1);
        } else if (message.type() == CmType.REP) {
            for (int octet : new int[] {15, 19, 23}) {
                out.range(TransportFields.RESERVED, body + octet, 1);
            }
        } else if (message.type() == CmType.REQ) {
            out.range(TransportFields.RESERVED, body + 4, 4);
            out.range(TransportFields.RESERVED, body + 24, 4);
            if (message.serviceId().filter(ServiceId::isRdmaCm).isPresent()) {
                out.range(SERVICE_PREFIX, body + 8, 5);
                out.range(SERVICE_PROTOCOL, body + 13, 1);
                out.range(SERVICE_PORT, body + 14, 2);
            }
        }
        if (addressed) {
            int start = at + message.bitOffset(privateData) / Byte.SIZE;
            int length = privateData.width() / Byte.SIZE;
            out.heading(IP_HEADER, start, length);
            CmField.addressHeader().forEach(field -> add(out, message, field, at));
            out.range(IP_PRIVATE, start + AddressHeader.LENGTH, length - AddressHeader.LENGTH);
        }
    }

    private static void add(Dissection out, CmMessage message, CmField field, int at) {
        int bitOffset = at * Byte.SIZE + message.bitOffset(field);
        Field ipv4 = IPV4_FORMS.get(field);
        if (ipv4 != null && isIpv4(out, message, field, bitOffset / Byte.SIZE)) {
            out.bits(ipv4, bitOffset + ADDRESS_BITS - Integer.SIZE, Integer.SIZE);
        } else {
            out.bits(FIELDS.get(field.ordinal()), bitOffset, field.width());
        }
    }

    private static boolean isIpv4(Dissection out, CmMessage message, CmField field, int at) {
        return CmField.addressHeader().contains(field)
                ? message.get(CmField.IP_VERSION) == 4
                : Node.isMappedIpv4(out.frame, at);
    }
}
