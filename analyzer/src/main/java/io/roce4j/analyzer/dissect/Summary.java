package io.roce4j.analyzer.dissect;

import io.roce4j.codec.Syndrome;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.RejectReason;
import io.roce4j.codec.cm.ServiceId;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The line for a frame, made from its fields. */
final class Summary {
    /** The fields that it is made from, besides those of {@link #READ_GROUPS}. */
    private static final Set<String> READ = Set.of(
            "eth.dst",
            "eth.src",
            "infiniband",
            "infiniband.aeth.msn",
            "infiniband.atomicacketh.origremdt",
            "infiniband.atomiceth.cmpdt",
            "infiniband.atomiceth.swapdt",
            "infiniband.bth.a",
            "infiniband.bth.destqp",
            "infiniband.bth.psn",
            "infiniband.bth.se",
            "infiniband.cm",
            "infiniband.deth.srcqp",
            "infiniband.grh.dgid",
            "infiniband.grh.sgid",
            "infiniband.ieth",
            "infiniband.immdt",
            "infiniband.lrh",
            "infiniband.lrh.dlid",
            "infiniband.lrh.slid",
            "infiniband.mad.attributeid",
            "infiniband.mad.method",
            "infiniband.mad.mgmtclass",
            "infiniband.reth.dmalen",
            "infiniband.reth.r_key",
            "infiniband.reth.va",
            "infiniband.xrceth.srq",
            "ip.checksum",
            "ip.dsfield.ecn",
            "ip.dst",
            "ip.src",
            "ipv6.dst",
            "ipv6.src",
            "ipv6.tclass.ecn",
            "sll.src.eth",
            Dissector.RELATIVE_TIME.name(),
            Dissector.CONTENT.name(),
            Dissector.LENGTH.name(),
            LayerFields.WORDS.name(),
            LinkFields.SAMPLE.name(),
            LinkFields.RIGHT_CHECKSUM.name(),
            TransportFields.OPCODE.name(),
            TransportFields.SYNDROME.name(),
            TransportFields.MALFORMED.name(),
            TransportFields.PAYLOAD_LENGTH.name());

    private static final List<String> READ_GROUPS = List.of("infiniband.cm.", "macc.");

    private final Map<String, Node> innermost = new HashMap<>(64);
    private final StringBuilder words = new StringBuilder(128);

    /** The summary of the next frame that an sFlow datagram holds. */
    private @Nullable Summary next;

    Summary(Dissection frame) {
        Summary current = this;
        for (Node node : frame.nodes) {
            if (node.field.id() == LinkFields.SAMPLE.id() && current.innermost.containsKey(node.name())) {
                current.next = new Summary();
                current = current.next;
            }
            current.innermost.put(node.name(), node);
        }
    }

    private Summary() {}

    static Stream<Field> fields() {
        return Stream.concat(
                Fields.all()
                        .filter(field -> READ.contains(field.name())
                                || READ_GROUPS.stream().anyMatch(field.name()::startsWith)),
                Stream.of(CrcFields.ICRC, CrcFields.VCRC)
                        .flatMap(crc -> Stream.of(crc.status(), crc.found(), crc.expected())));
    }

    /** Such as "192.0.2.1 -> 192.0.2.2". */
    String ends() {
        if (innermost.containsKey("infiniband.lrh")) {
            return "LID " + address("infiniband.lrh.slid") + " -> LID " + address("infiniband.lrh.dlid");
        }
        return address("infiniband.grh.sgid", "ip.src", "ipv6.src", "eth.src", "sll.src.eth") + " -> "
                + address("infiniband.grh.dgid", "ip.dst", "ipv6.dst", "eth.dst");
    }

    private String address(String... names) {
        Node last = null;
        for (String name : names) {
            Node node = innermost.get(name);
            last = node == null || (last != null && last.offset() > node.offset()) ? last : node;
        }
        return last == null ? "?" : last.value();
    }

    String value(Field field) {
        Node node = innermost.get(field.name());
        return node == null ? "" : node.value();
    }

    /** Returns whether the packet is a NAK, an RNR NAK or a REJ, or is damaged. */
    boolean isTrouble() {
        Node syndrome = innermost.get(TransportFields.SYNDROME.name());
        return (syndrome != null && !Syndrome.isAck((int) syndrome.number))
                || innermost.containsKey("infiniband.cm.rej.reason")
                || innermost.containsKey(TransportFields.MALFORMED.name())
                || value(CrcFields.ICRC.status()).equals("bad")
                || value(CrcFields.VCRC.status()).equals("bad")
                || wrongIpChecksum() != null
                || (next != null && next.isTrouble());
    }

    /** Only the packet's own counts: an outer header's is often left for the capturing host's NIC to fill in. */
    private @Nullable Node wrongIpChecksum() {
        Node right = innermost.get(LinkFields.RIGHT_CHECKSUM.name());
        Node found = innermost.get("ip.checksum");
        boolean own = right != null && found != null && right.offset() == found.offset();
        return own && innermost.containsKey("infiniband") ? right : null;
    }

    String describe() {
        if (!innermost.containsKey("infiniband")) {
            boolean isSample = innermost.containsKey(LinkFields.SAMPLE.name());
            say(
                    isSample
                            ? "a sample that is not RoCE"
                            : value(Dissector.CONTENT) + ", " + value(Dissector.LENGTH) + " bytes");
            describePause();
        } else if (innermost.containsKey("infiniband.cm")) {
            describeCm();
        } else {
            describeTransport();
        }
        describeIfBad("ICRC", CrcFields.ICRC);
        describeIfBad("VCRC", CrcFields.VCRC);
        if (value(CrcFields.ICRC.status()).equals("unchecked")) {
            say("[cut short, ICRC unchecked]");
        }
        Node rightChecksum = wrongIpChecksum();
        if (rightChecksum != null) {
            say("[bad IP checksum " + address("ip.checksum") + ", expected " + rightChecksum.value() + "]");
        }
        if (!value(TransportFields.MALFORMED).isEmpty()) {
            say("[malformed: " + value(TransportFields.MALFORMED) + "]");
        }
        if (!value(LayerFields.WORDS).isEmpty()) {
            say("| " + TextPrinter.printable(value(LayerFields.WORDS)));
        }
        if (next != null) {
            say("| " + next.ends() + "  " + next.describe());
        }
        return words.substring(Math.min(1, words.length()));
    }

    private void describeIfBad(String name, CrcFields.Crc crc) {
        if (value(crc.status()).equals("bad")) {
            say("[bad " + name + " " + value(crc.found()) + ", expected " + value(crc.expected()) + "]");
        }
    }

    private void describePause() {
        decimal("macc.pause_time", "quanta");
        for (int priority = 0; priority < Byte.SIZE; priority++) {
            Node named = innermost.get("macc.cbfc.enbv.c" + priority);
            if (named != null && named.number != 0) {
                decimal("macc.cbfc.pause_time.c" + priority, "priority" + priority);
            }
        }
    }

    private void describeTransport() {
        Node opcode = innermost.get(TransportFields.OPCODE.name());
        if (opcode != null) {
            say(opcode.field.meaning().apply(opcode.number));
        }
        decimal("infiniband.bth.destqp", "qp");
        decimal("infiniband.bth.psn", "psn");
        decimal("infiniband.deth.srcqp", "srcqp");
        add("infiniband.mad.mgmtclass", code -> "MAD class=0x" + Long.toHexString(code));
        add("infiniband.mad.method", code -> "method=0x" + Long.toHexString(code));
        add("infiniband.mad.attributeid", code -> "attribute=0x" + Long.toHexString(code));
        decimal("infiniband.xrceth.srq", "srq");
        add("infiniband.reth.va", address -> "va=0x" + Long.toHexString(address));
        add("infiniband.reth.r_key", key -> "rkey=0x" + HexFormat.of().toHexDigits((int) key));
        decimal("infiniband.reth.dmalen", "dmalen");
        decimal("infiniband.atomiceth.swapdt", "value");
        decimal("infiniband.atomiceth.cmpdt", "compare");
        decimal("infiniband.aeth.msn", "msn");
        decimal("infiniband.atomicacketh.origremdt", "original");
        bytes("infiniband.immdt", "imm");
        bytes("infiniband.ieth", "invalidate");
        add(TransportFields.PAYLOAD_LENGTH.name(), length -> length == 0 ? "" : "payload=" + length);
        add("infiniband.bth.a", set -> set == 0 ? "" : "ackreq");
        add("infiniband.bth.se", set -> set == 0 ? "" : "solicited");
        add("ip.dsfield.ecn", ecn -> ecn == 3 ? "ecn-marked" : "");
        add("ipv6.tclass.ecn", ecn -> ecn == 3 ? "ecn-marked" : "");
        add(
                TransportFields.SYNDROME.name(),
                code -> code == Syndrome.ACK ? "" : "(" + Syndrome.describe((int) code) + ")");
    }

    private void describeCm() {
        add("infiniband.mad.attributeid", id -> "CM " + CmType.of((int) id).orElseThrow());
        Stream.of("req", "sidr_req").forEach(type -> add("infiniband.cm." + type + ".serviceid", Summary::service));
        for (String type : new String[] {"req", "rep"}) {
            decimal("infiniband.cm." + type + ".localqpn", "qpn");
            decimal("infiniband.cm." + type + ".startpsn", "startpsn");
        }
        decimal("infiniband.cm.req.remoteqpneecn", "qpn");
        decimal("infiniband.cm.sidr_rep.qpn", "qpn");
        add("infiniband.cm.rej.reason", code -> "[" + RejectReason.describe((int) code) + "]");
    }

    private static String service(long id) {
        ServiceId service = new ServiceId(id);
        return service.isRdmaCm() ? "port=" + service.port() : "service=0x" + Long.toHexString(id);
    }

    private void decimal(String name, String key) {
        Node node = innermost.get(name);
        if (node != null) {
            say(key).append('=').append(Long.toUnsignedString(node.number));
        }
    }

    private StringBuilder say(String word) {
        return words.append(' ').append(word);
    }

    private void bytes(String name, String key) {
        Node node = innermost.get(name);
        if (node != null) {
            say(key + "=0x" + node.value());
        }
    }

    private void add(String name, LongFunction<String> wording) {
        Node node = innermost.get(name);
        String word = node == null ? "" : wording.apply(node.number);
        if (!word.isEmpty()) {
            say(word);
        }
    }
}
