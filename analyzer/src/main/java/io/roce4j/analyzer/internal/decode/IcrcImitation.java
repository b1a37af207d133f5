package io.roce4j.analyzer.internal.decode;

import io.roce4j.codec.Kind;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.IntUnaryOperator;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Gets the ICRC of a changed packet wrong in the way that the original's was, so that the cause can still be named. */
public final class IcrcImitation {
    private static final List<IntUnaryOperator> SLIPS =
            List.of(crc -> crc, crc -> ~crc, Integer::reverseBytes, crc -> Integer.reverseBytes(~crc));

    private final CoveredBytes before = new CoveredBytes();
    private final CoveredBytes after = new CoveredBytes();
    private ToIntFunction<CoveredBytes> latest = CoveredBytes::icrc;

    /** Returns nothing if no known mistake gives the original's. */
    public OptionalInt of(Packet original, Packet changed) {
        if (!original.is(Packet.ROCE_V1 | Packet.ROCE_V2)) {
            return OptionalInt.empty();
        }
        before.wrap(original);
        after.wrap(changed);
        for (ToIntFunction<CoveredBytes> way : ways(original)) {
            int crc = way.applyAsInt(before);
            for (IntUnaryOperator slip : SLIPS) {
                if (slip.applyAsInt(crc) == original.icrc) {
                    latest = way;
                    return OptionalInt.of(slip.applyAsInt(way.applyAsInt(after)));
                }
            }
        }
        // The CRC is linear, so the same change to a header makes the same difference.
        boolean rewritten = before.rewritableFields().entrySet().stream()
                .anyMatch(field ->
                        new IcrcMistake.Rewritten(field.getKey(), field.getValue()).explain(before, original.icrc)
                                != null);
        return rewritten ? OptionalInt.of(after.icrc() ^ before.icrc() ^ original.icrc) : OptionalInt.empty();
    }

    private List<ToIntFunction<CoveredBytes>> ways(Packet original) {
        return Stream.concat(
                        Stream.<ToIntFunction<CoveredBytes>>of(
                                latest,
                                original.kind() == Kind.FLUSH ? CoveredBytes::crcOfRxeFlush : latest,
                                bytes -> bytes.crc(true, false, 0),
                                bytes -> bytes.crc(false, true, 0)),
                        IntStream.range(0, 1 << before.variantFields().size())
                                .<ToIntFunction<CoveredBytes>>mapToObj(
                                        unmasked -> bytes -> bytes.crc(false, false, unmasked)))
                .toList();
    }
}
