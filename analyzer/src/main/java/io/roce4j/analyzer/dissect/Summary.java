package io.roce4j.analyzer.dissect;

import io.roce4j.codec.Syndrome;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.RejectReason;
import io.roce4j.codec.cm.ServiceId;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The line for a frame, made from its fields. */
final class Summary {
    /** The fields that it is made from. The numbers below are places in this list. */
    private static final List<Field> READ = new ArrayList<>();

    /** What a field adds to the line, if the frame has it. */
    private record Word(int place, BiConsumer<Node, StringBuilder> writer) {}

    private record Crc(String name, int status, int found, int expected) {
        Crc(String name, CrcFields.Crc crc) {
            this(name, read(crc.status()), read(crc.found()), read(crc.expected()));
        }
    }

    private static final int TIME = read(Dissector.RELATIVE_TIME);
    private static final int CONTENT = read(Dissector.CONTENT);
    private static final int LENGTH = read(Dissector.LENGTH);
    private static final int SAMPLE = read(LinkFields.SAMPLE);
    private static final int RIGHT_CHECKSUM = read(LinkFields.RIGHT_CHECKSUM);
    private static final int CHECKSUM = read("ip.checksum");
    private static final int INFINIBAND = read("infiniband");
    private static final int LRH = read("infiniband.lrh");
    private static final int CM = read("infiniband.cm");
    private static final int REJECT_REASON = read("infiniband.cm.rej.reason");
    private static final int SYNDROME = read(TransportFields.SYNDROME);
    private static final int MALFORMED = read(TransportFields.MALFORMED);
    private static final int UPPER_LAYER = read(LayerFields.WORDS);
    private static final int[] SOURCE_LID = readAll("infiniband.lrh.slid");
    private static final int[] DESTINATION_LID = readAll("infiniband.lrh.dlid");
    private static final int[] SOURCES = readAll("infiniband.grh.sgid", "ip.src", "ipv6.src", "eth.src", "sll.src.eth");
    private static final int[] DESTINATIONS = readAll("infiniband.grh.dgid", "ip.dst", "ipv6.dst", "eth.dst");
    private static final int[] PRIORITY_NAMED =
            IntStream.range(0, Byte.SIZE).map(i -> read("macc.cbfc.enbv.c" + i)).toArray();
    private static final Crc ICRC = new Crc("ICRC", CrcFields.ICRC);
    private static final Crc VCRC = new Crc("VCRC", CrcFields.VCRC);

    private static final Word QUANTA = decimal("macc.pause_time", "quanta");
    private static final List<Word> PRIORITY_QUANTA = IntStream.range(0, Byte.SIZE)
            .mapToObj(i -> decimal("macc.cbfc.pause_time.c" + i, "priority" + i))
            .toList();

    private static final Word[] TRANSPORT_WORDS = {
        new Word(
                read(TransportFields.OPCODE),
                (node, line) -> line.append(' ').append(node.field.meaning().apply(node.number))),
        decimal("infiniband.bth.destqp", "qp"),
        decimal("infiniband.bth.psn", "psn"),
        decimal("infiniband.deth.srcqp", "srcqp"),
        word("infiniband.mad.mgmtclass", code -> "MAD class=0x" + Long.toHexString(code)),
        word("infiniband.mad.method", code -> "method=0x" + Long.toHexString(code)),
        word("infiniband.mad.attributeid", code -> "attribute=0x" + Long.toHexString(code)),
        decimal("infiniband.xrceth.srq", "srq"),
        word("infiniband.reth.va", address -> "va=0x" + Long.toHexString(address)),
        value("infiniband.reth.r_key", " rkey="),
        decimal("infiniband.reth.dmalen", "dmalen"),
        decimal("infiniband.atomiceth.swapdt", "value"),
        decimal("infiniband.atomiceth.cmpdt", "compare"),
        decimal("infiniband.aeth.msn", "msn"),
        decimal("infiniband.atomicacketh.origremdt", "original"),
        value("infiniband.immdt", " imm=0x"),
        value("infiniband.ieth", " invalidate=0x"),
        word(TransportFields.PAYLOAD_LENGTH.name(), length -> length == 0 ? "" : "payload=" + length),
        word("infiniband.bth.a", set -> set == 0 ? "" : "ackreq"),
        word("infiniband.bth.se", set -> set == 0 ? "" : "solicited"),
        word("ip.dsfield.ecn", ecn -> ecn == 3 ? "ecn-marked" : ""),
        word("ipv6.tclass.ecn", ecn -> ecn == 3 ? "ecn-marked" : ""),
        word(
                TransportFields.SYNDROME.name(),
                code -> code == Syndrome.ACK ? "" : "(" + Syndrome.describe((int) code) + ")")
    };

    private static final Word[] CM_WORDS = {
        word("infiniband.mad.attributeid", id -> "CM " + CmType.of((int) id).orElseThrow()),
        word("infiniband.cm.req.serviceid", Summary::service),
        word("infiniband.cm.sidr_req.serviceid", Summary::service),
        decimal("infiniband.cm.req.localqpn", "qpn"),
        decimal("infiniband.cm.req.startpsn", "startpsn"),
        decimal("infiniband.cm.rep.localqpn", "qpn"),
        decimal("infiniband.cm.rep.startpsn", "startpsn"),
        decimal("infiniband.cm.req.remoteqpneecn", "qpn"),
        decimal("infiniband.cm.sidr_rep.qpn", "qpn"),
        word("infiniband.cm.rej.reason", code -> "[" + RejectReason.describe((int) code) + "]")
    };

    /** By {@link Field#id}; -1 for a field that is not read. */
    private static final int[] PLACES = IntStream.rangeClosed(
                    0, READ.stream().mapToInt(Field::id).max().orElseThrow())
            .map(READ.stream().map(Field::id).toList()::indexOf)
            .toArray();

    private final @Nullable Node[] innermost = new Node[READ.size()];
    /** The summary of the next frame that an sFlow datagram holds. */
    private @Nullable Summary next;

    Summary(Dissection frame) {
        Summary current = this;
        for (Node node : frame.nodes) {
            int place = node.field.id() < PLACES.length ? PLACES[node.field.id()] : -1;
            if (place == SAMPLE && current.has(SAMPLE)) {
                current.next = new Summary();
                current = current.next;
            }
            if (place >= 0) {
                current.innermost[place] = node;
            }
        }
    }

    private Summary() {}

    static Stream<Field> fields() {
        return READ.stream();
    }

    long nanosSinceStart() {
        return Objects.requireNonNull(innermost[TIME]).number;
    }

    /** Such as "192.0.2.1 -> 192.0.2.2". */
    StringBuilder appendEnds(StringBuilder line) {
        if (has(LRH)) {
            return appendAddress(
                    DESTINATION_LID,
                    appendAddress(SOURCE_LID, line.append("LID ")).append(" -> LID "));
        }
        return appendAddress(DESTINATIONS, appendAddress(SOURCES, line).append(" -> "));
    }

    private StringBuilder appendAddress(int[] places, StringBuilder line) {
        Node last = null;
        for (int place : places) {
            Node node = innermost[place];
            last = node == null || (last != null && last.offset() > node.offset()) ? last : node;
        }
        return last == null ? line.append('?') : last.appendValue(line);
    }

    /** Returns whether the packet is a NAK, an RNR NAK or a REJ, or is damaged. */
    boolean isTrouble() {
        Node syndrome = innermost[SYNDROME];
        return (syndrome != null && !Syndrome.isAck((int) syndrome.number))
                || has(REJECT_REASON)
                || has(MALFORMED)
                || text(ICRC.status).equals("bad")
                || text(VCRC.status).equals("bad")
                || hasWrongIpChecksum()
                || (next != null && next.isTrouble());
    }

    boolean hasGoodIcrc() {
        return text(ICRC.status).equals("good");
    }

    /** Only the packet's own counts: an outer header's is often left for the capturing host's NIC to fill in. */
    private boolean hasWrongIpChecksum() {
        Node right = innermost[RIGHT_CHECKSUM];
        Node found = innermost[CHECKSUM];
        return right != null && found != null && right.offset() == found.offset() && has(INFINIBAND);
    }

    /** Puts a space before each word, the first too. */
    StringBuilder appendWords(StringBuilder line) {
        if (has(INFINIBAND)) {
            for (Word word : has(CM) ? CM_WORDS : TRANSPORT_WORDS) {
                append(word, line);
            }
        } else {
            line.append(
                    has(SAMPLE) ? " a sample that is not RoCE" : " " + text(CONTENT) + ", " + text(LENGTH) + " bytes");
            appendPause(line);
        }
        appendIfBad(ICRC, line);
        appendIfBad(VCRC, line);
        if (text(ICRC.status).equals("unchecked")) {
            line.append(" [cut short, ICRC unchecked]");
        }
        if (hasWrongIpChecksum()) {
            line.append(" [bad IP checksum " + text(CHECKSUM) + ", expected " + text(RIGHT_CHECKSUM) + "]");
        }
        if (has(MALFORMED)) {
            line.append(" [malformed: ").append(text(MALFORMED)).append(']');
        }
        if (has(UPPER_LAYER)) {
            line.append(" | ").append(TextPrinter.printable(text(UPPER_LAYER)));
        }
        return next == null
                ? line
                : next.appendWords(next.appendEnds(line.append(" | ")).append(' '));
    }

    private void appendIfBad(Crc crc, StringBuilder line) {
        if (text(crc.status).equals("bad")) {
            line.append(" [bad " + crc.name + " " + text(crc.found) + ", expected " + text(crc.expected) + "]");
        }
    }

    private void appendPause(StringBuilder line) {
        append(QUANTA, line);
        for (int priority = 0; priority < Byte.SIZE; priority++) {
            Node named = innermost[PRIORITY_NAMED[priority]];
            if (named != null && named.number != 0) {
                append(PRIORITY_QUANTA.get(priority), line);
            }
        }
    }

    private void append(Word word, StringBuilder line) {
        Node node = innermost[word.place];
        if (node != null) {
            word.writer.accept(node, line);
        }
    }

    private boolean has(int place) {
        return innermost[place] != null;
    }

    private String text(int place) {
        Node node = innermost[place];
        return node == null ? "" : node.value();
    }

    private static String service(long id) {
        ServiceId service = new ServiceId(id);
        return service.isRdmaCm() ? "port=" + service.port() : "service=0x" + Long.toHexString(id);
    }

    private static Word decimal(String name, String key) {
        String before = " " + key + "=";
        return new Word(read(name), (node, line) -> node.appendDecimal(line.append(before)));
    }

    private static Word value(String name, String before) {
        return new Word(read(name), (node, line) -> node.appendValue(line.append(before)));
    }

    private static Word word(String name, LongFunction<String> wording) {
        return new Word(read(name), (node, line) -> {
            String word = wording.apply(node.number);
            if (!word.isEmpty()) {
                line.append(' ').append(word);
            }
        });
    }

    private static int[] readAll(String... names) {
        return Stream.of(names).mapToInt(Summary::read).toArray();
    }

    private static int read(Field field) {
        return read(field.name());
    }

    private static int read(String name) {
        Field field = Objects.requireNonNull(Fields.find(name), name);
        if (!READ.contains(field)) {
            READ.add(field);
        }
        return READ.indexOf(field);
    }
}
