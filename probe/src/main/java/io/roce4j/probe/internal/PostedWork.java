package io.roce4j.probe.internal;

import io.roce4j.codec.Header;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Transport;
import io.roce4j.probe.internal.Violation.Harm;
import io.roce4j.probe.internal.script.PacketNames;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a requester was asked to send, against which each of its packets is checked. PSNs count from its first. */
public final class PostedWork {
    /** A request and the PSNs that it takes. */
    public record Entry(Work work, int firstPsn, int endPsn) {}

    private final TreeMap<Integer, Entry> entries = new TreeMap<>();
    private final int mtu;
    private final ExpectedMemory memory;

    public PostedWork(int mtu, ExpectedMemory memory) {
        this.mtu = mtu;
        this.memory = memory;
    }

    public void add(Work work) {
        entries.put(endPsn(), new Entry(work, endPsn(), endPsn() + work.psnCount(mtu)));
    }

    public int endPsn() {
        return entries.isEmpty() ? 0 : entries.lastEntry().getValue().endPsn();
    }

    public @Nullable Entry at(int psn) {
        Map.Entry<Integer, Entry> floor = entries.floorEntry(psn);
        return floor == null || psn >= endPsn() ? null : floor.getValue();
    }

    /** How many messages end before this PSN. */
    public int messagesBefore(int psn) {
        Entry open = at(psn);
        return entries.headMap(open == null ? psn : open.firstPsn()).size();
    }

    /** The bytes that the packet with this PSN carries, or that its READ response does. */
    public int sizeAt(Entry entry, int psn) {
        return Math.min(mtu, entry.work().length() - (psn - entry.firstPsn()) * mtu);
    }

    /** Where those bytes lie in the requester's region. */
    public int offsetAt(Entry entry, int psn) {
        return entry.work().offset() + (psn - entry.firstPsn()) * mtu;
    }

    /** Throws {@link Violation} unless the packet is what the request with its PSN calls for. */
    public void check(PacketView packet, int basePsn) {
        int psn = Psn.distance(basePsn, packet.psn());
        Entry entry = at(psn);
        String fault = entry == null ? "no request has this PSN" : faultOf(packet, entry, psn);
        if (fault != null) {
            throw new Violation(Harm.ILLEGAL_REPLY, "got [" + PacketText.of(packet, basePsn) + "], but " + fault);
        }
        if (entry != null && packet.payloadLength() > 0) {
            memory.checkSent(memory.origin() + offsetAt(entry, psn), packet.payload(), "a request's payload");
        }
    }

    private @Nullable String faultOf(PacketView packet, Entry entry, int psn) {
        Work work = entry.work();
        Opcode opcode = packet.opcode();
        boolean segmented = !work.only().kind().needsOwnResponse();
        boolean ends = psn + 1 == entry.endPsn();
        Position position = Position.of(psn == entry.firstPsn(), ends);
        boolean rightOpcode = segmented
                ? opcode.kind() == work.only().kind()
                        && opcode.position() == position
                        && Stream.of(Header.IMM_DT, Header.IETH)
                                .allMatch(header -> opcode.has(header)
                                        == (ends && work.only().on(Transport.RC).has(header)))
                : opcode.operation() == work.only();
        long skipped = (long) (psn - entry.firstPsn()) * mtu;
        int size = segmented ? sizeAt(entry, psn) : 0;
        if (!rightOpcode) {
            return "this PSN belongs to " + (segmented ? "the " + position + " packet of " : "") + "a "
                    + PacketNames.of(work.only());
        }
        if (packet.payloadLength() != size) {
            return "it should carry " + size + " bytes";
        }
        if (opcode.has(Header.RETH) && packet.dmaLength() != work.length() - skipped) {
            return "its length should be " + (work.length() - skipped);
        }
        if ((opcode.has(Header.RETH) || opcode.has(Header.ATOMIC_ETH))
                && work.length() > 0
                && (packet.virtualAddress() != work.address() + skipped || packet.remoteKey() != Work.REMOTE_KEY)) {
            return String.format("it should name va 0x%x and rkey 0x%x", work.address() + skipped, Work.REMOTE_KEY);
        }
        if (opcode.has(Header.ATOMIC_ETH)
                && (packet.swapOrAdd() != work.operand()
                        || (work.only() == Operation.COMPARE_SWAP && packet.compare() != work.compare()))) {
            return String.format(
                    "its operands are 0x%x and 0x%x, not those posted", packet.swapOrAdd(), packet.compare());
        }
        if ((opcode.has(Header.IMM_DT) && packet.immediate() != work.extra())
                || (opcode.has(Header.IETH) && packet.invalidateKey() != work.extra())) {
            return String.format("it should carry 0x%x as its immediate or key", work.extra());
        }
        return null;
    }
}
