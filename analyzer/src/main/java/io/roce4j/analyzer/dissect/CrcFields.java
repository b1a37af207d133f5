package io.roce4j.analyzer.dissect;

import static io.roce4j.analyzer.dissect.Field.hex;

import io.roce4j.codec.FrameView;
import io.roce4j.codec.Icrc;
import java.util.stream.Stream;

/** The ICRC that ends every packet, and the VCRC after it on native InfiniBand. */
final class CrcFields {
    static final Crc ICRC = Crc.of("roce.trailer", "Invariant CRC", "roce.icrc", "infiniband.invariant.crc", 32);
    static final Crc VCRC = Crc.of("roce.link_trailer", "Variant CRC", "roce.vcrc", "infiniband.variant.crc", 16);

    private final Icrc icrc = new Icrc();

    record Crc(Field heading, Field status, Field found, Field expected, Field hiddenExpected) {
        static Crc of(String heading, String label, String status, String found, int bits) {
            Field expected = hex(status + ".expected", "Expected, in wire order", bits);
            return new Crc(
                    Field.protocol(heading, label),
                    Field.text(status, "Status"),
                    hex(found, "Found, in wire order", bits),
                    expected,
                    expected.hidden());
        }

        /** Adds what needs no computing, and returns whether the right value is to be worked out. */
        boolean begin(Dissection out, int at, boolean captured) {
            if (!captured) {
                out.heading(heading, 0, 0);
                out.text(status, () -> "unchecked");
                return false;
            }
            out.heading(heading, at, found.bits() / Byte.SIZE);
            out.range(found, at, found.bits() / Byte.SIZE);
            return out.selection.has(status) || out.selection.has(expected);
        }

        void judge(Dissection out, int at, int right, int actual) {
            long inWireOrder = Integer.toUnsignedLong(Integer.reverseBytes(right)) >>> (Integer.SIZE - found.bits());
            out.computed(right == actual ? hiddenExpected : expected, inWireOrder, at, found.bits() / Byte.SIZE);
            out.text(status, () -> right == actual ? "good" : "bad");
        }
    }

    static Stream<Field> fields() {
        return Stream.of(ICRC, VCRC).flatMap(crc -> Stream.of(crc.heading, crc.status, crc.found, crc.expected));
    }

    void dissect(Dissection out, FrameView view, boolean hasVcrc) {
        int end = view.transportOffset() + view.transportLength();
        int at = end - Icrc.LENGTH;
        if (ICRC.begin(out, at, view.capturedTransportLength() == view.transportLength())) {
            ICRC.judge(out, at, view.expectedIcrc(icrc), view.buffer().getIntLE(at));
        }
        if (hasVcrc && VCRC.begin(out, end, end + Short.BYTES <= out.frame.length)) {
            VCRC.judge(out, end, view.expectedVcrc(), view.buffer().getUnsignedShortLE(end));
        }
    }
}
