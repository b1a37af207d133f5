package io.roce4j.analyzer.dissect;

import io.roce4j.codec.Opcode;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.RejectReason;
import io.roce4j.codec.cm.ServiceId;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.LongFunction;
import java.util.stream.Stream;

/** The line for a frame, made from its fields. */
final class Summary {
    private final Dissection frame;
    private final Map<String, Node> innermost = new HashMap<>(256);
    private final StringJoiner words = new StringJoiner(" ");

    Summary(Dissection frame) {
        this.frame = frame;
        frame.nodes.forEach(node -> innermost.put(node.name(), node));
    }

    String source() {
        return address("infiniband.grh.sgid", "ip.src", "ipv6.src", "eth.src", "sll.src.eth");
    }

    String destination() {
        return address("infiniband.grh.dgid", "ip.dst", "ipv6.dst", "eth.dst");
    }

    private String address(String... names) {
        return Stream.of(names)
                .flatMap(name -> Stream.ofNullable(innermost.get(name)))
                .reduce((one, other) -> one.offset() > other.offset() ? one : other)
                .map(Node::value)
                .orElse("?");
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
                || frame.hasBadIcrc();
    }

    String describe() {
        if (!frame.isRoce()) {
            words.add(value(Dissector.CONTENT) + ",").add(value(Dissector.LENGTH) + " bytes");
            describePause();
        } else if (innermost.containsKey("infiniband.cm")) {
            describeCm();
        } else {
            describeTransport();
        }
        switch (value(TransportFields.ICRC_STATUS)) {
            case "bad" ->
                words.add("[bad ICRC " + value(TransportFields.ICRC_FOUND) + ", expected "
                        + value(TransportFields.ICRC_EXPECTED) + "]");
            case "unchecked" -> words.add("[cut short, ICRC unchecked]");
            default -> {}
        }
        if (!value(TransportFields.MALFORMED).isEmpty()) {
            words.add("[malformed: " + value(TransportFields.MALFORMED) + "]");
        }
        return words.toString();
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
        add(TransportFields.OPCODE.name(), code -> Opcode.of((int) code).toString());
        decimal("infiniband.bth.destqp", "qp");
        decimal("infiniband.bth.psn", "psn");
        decimal("infiniband.deth.srcqp", "srcqp");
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
        Stream.of("ip.dsfield.ecn", "ipv6.tclass.ecn").forEach(name -> add(name, ecn -> ecn == 3 ? "ecn-marked" : ""));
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
        add(name, value -> key + "=" + Long.toUnsignedString(value));
    }

    private void bytes(String name, String key) {
        Node node = innermost.get(name);
        if (node != null) {
            words.add(key + "=0x" + node.value());
        }
    }

    private void add(String name, LongFunction<String> wording) {
        Node node = innermost.get(name);
        String word = node == null ? "" : wording.apply(node.number);
        if (!word.isEmpty()) {
            words.add(word);
        }
    }
}
