package io.roce4j.analyzer.internal.decode;

import io.roce4j.analyzer.Cause;
import io.roce4j.codec.Kind;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the mistake behind each wrong ICRC, given the packets in order. A sender repeats its mistake, so the latest ones
 * are tried first. Trying all takes forty CRCs, and is rationed.
 */
public final class IcrcDiagnosis {
    private static final int MISTAKES_KEPT = 4;
    private static final int FIRST_SEARCHES = 20_000;
    private static final int PACKETS_FOR_A_SEARCH = 256;

    private final CoveredBytes bytes = new CoveredBytes();
    private final List<IcrcMistake> latest = new ArrayList<>();
    private long unexplained;
    private int lastExpected;
    private int lastFound;

    /** Gives a packet with a wrong ICRC its fault, and distrusts it unless that shows its bytes to be as sent. */
    public void explain(Packet packet) {
        bytes.wrap(packet);

        if (packet.kind() == Kind.FLUSH && bytes.crcOfRxeFlush() == packet.icrc) {
            packet.flags |= Packet.RXE_FLUSH_ICRC;
            return;
        }
        // The mistakes are those of RoCE, whose ICRC covers other headers than native InfiniBand's.
        IcrcFault fault = packet.is(Packet.ROCE_V1 | Packet.ROCE_V2) ? findFault(packet.icrc) : null;
        if (fault == null) {
            fault = new IcrcFault(bytes.icrc(), null, () -> "", packet.broken());
            packet.flags &= ~(Packet.TRUSTED | (packet.is(Packet.EXTENDED) ? Packet.MALFORMED : 0));
        } else if (fault.cause() == Cause.ICRC_HEADER_REWRITTEN) {
            packet.flags |= Packet.REWRITTEN;
        }
        packet.extra().icrcFault = fault;
        lastExpected = bytes.icrc();
        lastFound = packet.icrc;
    }

    private @Nullable IcrcFault findFault(int found) {
        for (int i = 0; i < latest.size(); i++) {
            IcrcFault fault = latest.get(i).explain(bytes, found);
            if (fault != null) {
                return fault;
            }
        }
        if (++unexplained > FIRST_SEARCHES && unexplained % PACKETS_FOR_A_SEARCH != 0) {
            return null;
        }
        for (IcrcMistake mistake : allMistakes(found)) {
            IcrcFault fault = mistake.explain(bytes, found);
            if (fault != null) {
                latest.add(0, mistake);
                latest.subList(Math.min(latest.size(), MISTAKES_KEPT), latest.size())
                        .clear();
                return fault;
            }
        }
        return null;
    }

    private List<IcrcMistake> allMistakes(int found) {
        List<IcrcMistake> mistakes = new ArrayList<>();
        if (found == 0 || (found == lastFound && bytes.icrc() != lastExpected)) {
            mistakes.add(new IcrcMistake.Constant(found));
        }
        mistakes.add(new IcrcMistake.Miscomputed(false, false, 0));
        mistakes.add(new IcrcMistake.Miscomputed(true, false, 0));
        mistakes.add(new IcrcMistake.Miscomputed(false, true, 0));
        for (int unmasked = 1; unmasked < 1 << bytes.variantFields().size(); unmasked++) {
            mistakes.add(new IcrcMistake.Miscomputed(false, false, unmasked));
        }
        bytes.rewritableFields().forEach((name, offset) -> mistakes.add(new IcrcMistake.Rewritten(name, offset)));
        return mistakes;
    }
}
