package io.roce4j.analyzer.internal.decode;

import io.roce4j.analyzer.Cause;
import io.roce4j.codec.Icrc;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One way of getting an ICRC wrong, which can be tried on a packet. */
sealed interface IcrcMistake {
    /** The fault, if this mistake gives the value that the packet carries. */
    @Nullable
    IcrcFault explain(CoveredBytes bytes, int found);

    /** A sender that never computes it. */
    record Constant(int value) implements IcrcMistake {
        @Override
        public @Nullable IcrcFault explain(CoveredBytes bytes, int found) {
            return found != value
                    ? null
                    : new IcrcFault(
                            bytes.icrc(),
                            Cause.ICRC_NOT_COMPUTED,
                            () -> value == 0
                                    ? "The field holds zero."
                                    : "The field holds the same placeholder in packets that differ.");
        }
    }

    /**
     * A CRC over the wrong input, which may come with a missing inversion or the wrong byte order.
     *
     * @param unmasked a bit for each of {@link CoveredBytes#variantFields} that is left as it is
     */
    record Miscomputed(boolean noPrefix, boolean noPad, int unmasked) implements IcrcMistake {
        @Override
        public @Nullable IcrcFault explain(CoveredBytes bytes, int found) {
            int value = noPrefix || noPad || unmasked != 0 ? bytes.crc(noPrefix, noPad, unmasked) : bytes.icrc();
            boolean uninverted = ~value == found || Integer.reverseBytes(~value) == found;
            boolean swapped =
                    value != found && ~value != found && Integer.reverseBytes(uninverted ? ~value : value) == found;
            if (value != found && !uninverted && !swapped) {
                return null;
            }
            List<CoveredBytes.Field> fields = bytes.variantFields();
            return new IcrcFault(bytes.icrc(), cause(uninverted), () -> describe(fields, uninverted, swapped));
        }

        private Cause cause(boolean uninverted) {
            if (noPrefix || noPad) {
                return noPrefix ? Cause.ICRC_PREFIX_OMITTED : Cause.ICRC_PAD_OMITTED;
            }
            return unmasked != 0
                    ? Cause.ICRC_FIELD_UNMASKED
                    : uninverted ? Cause.ICRC_NOT_INVERTED : Cause.ICRC_BYTE_SWAPPED;
        }

        private String describe(List<CoveredBytes.Field> fields, boolean uninverted, boolean swapped) {
            List<String> mistakes = new ArrayList<>();
            if (noPrefix || noPad) {
                mistakes.add(noPrefix ? "the eight leading 0xFF bytes are left out" : "the pad is left out");
            }
            List<String> names = IntStream.range(0, fields.size())
                    .filter(index -> ((unmasked >> index) & 1) != 0)
                    .mapToObj(index -> fields.get(index).name())
                    .toList();
            if (!names.isEmpty()) {
                mistakes.add(String.join(", ", names) + (names.size() == 1 ? " is" : " are") + " not masked");
            }
            if (uninverted) {
                mistakes.add("the final inversion is left out");
            }
            if (swapped) {
                mistakes.add("the bytes are swapped");
            }
            return "The value found is what results if " + String.join(" and ", mistakes) + ".";
        }
    }

    /** Two covered bytes, at an offset from the IP header, that something on the way changed. */
    record Rewritten(String field, int offset) implements IcrcMistake {
        @Override
        public @Nullable IcrcFault explain(CoveredBytes bytes, int found) {
            if (offset >= bytes.headerLength()) {
                return null;
            }
            int change = Icrc.changeThatExplains(bytes.icrc(), found, bytes.length() - offset);
            int now = bytes.uint16(offset);
            return (change & 0xFFFF) != 0
                    ? null
                    : new IcrcFault(
                            bytes.icrc(),
                            Cause.ICRC_HEADER_REWRITTEN,
                            () -> "The value found is right if the %s was 0x%04x, not 0x%04x."
                                    .formatted(field, now ^ (change >>> 16), now));
        }
    }
}
