package io.roce4j.probe.internal.cases;

import static io.roce4j.probe.Packet.compareSwap;
import static io.roce4j.probe.Packet.fetchAdd;
import static io.roce4j.probe.Packet.write;
import static io.roce4j.probe.Reply.accessError;
import static io.roce4j.probe.Reply.atomicAck;
import static io.roce4j.probe.Reply.invalidRequest;

/** Compare-and-swap and fetch-and-add. Operands read the same in both byte orders wherever a WRITE sets them up. */
final class AtomicCases {
    private static final long ONES = 0x1111111111111111L;

    private AtomicCases() {}

    static void addTo(CaseGroup cases) {
        cases.ground(
                "An atomic acts on an aligned 8-byte integer and returns the value before it (Linux rxe and qib).");
        cases.add(
                "fetch-add",
                "Each FetchAdd returns the sum so far.",
                s -> s.accept(0, write(8).filledWith(0))
                        .inject(1, fetchAdd(5))
                        .expect(atomicAck(1, 0).msn(2))
                        .inject(2, fetchAdd(7))
                        .expect(atomicAck(2, 5).msn(3))
                        .wordBecomes(0, 12));
        cases.add(
                "fetch-add-wraps",
                "The sum wraps at 2^64 and carries into no neighbour.",
                s -> s.accept(0, write(8).at(8).filledWith(0xFF))
                        .inject(1, fetchAdd(2).at(8))
                        .expect(atomicAck(1, -1))
                        .inject(2, fetchAdd(0).at(8))
                        .expect(atomicAck(2, 1))
                        .wordBecomes(8, 1));
        cases.add(
                "swap-equal",
                "CmpSwap stores when the value matches.",
                s -> s.accept(0, write(8).filledWith(0x11))
                        .inject(1, compareSwap(ONES, 42))
                        .expect(atomicAck(1, ONES))
                        .inject(2, fetchAdd(0))
                        .expect(atomicAck(2, 42))
                        .wordBecomes(0, 42));
        cases.add(
                "swap-unequal",
                "CmpSwap stores nothing when only the top bit differs.",
                s -> s.accept(0, write(8).filledWith(0x11))
                        .landsAt(0)
                        .inject(1, compareSwap(ONES ^ Long.MIN_VALUE, 42))
                        .expect(atomicAck(1, ONES))
                        .inject(2, fetchAdd(0))
                        .expect(atomicAck(2, ONES)));
        cases.add(
                "no-ack-request",
                "An atomic is answered without AckReq.",
                s -> s.accept(0, write(8).filledWith(0))
                        .landsAt(0)
                        .inject(1, fetchAdd(0).noAckRequest())
                        .expect(atomicAck(1, 0)));
        cases.add(
                "last-word",
                "The region's last word can be used.",
                s -> s.regionLength(64)
                        .accept(0, write(8).at(56).filledWith(0))
                        .inject(1, fetchAdd(1).at(56))
                        .expect(atomicAck(1, 0))
                        .wordBecomes(56, 1));

        cases.ground("An atomic's address is a multiple of 8 (Linux rxe and qib).");
        cases.add(
                "misaligned-by-4",
                "A FetchAdd at offset 4 is an invalid request.",
                s -> s.inject(0, fetchAdd(1).at(4)).expectFatal(invalidRequest(0)));
        cases.add(
                "misaligned-by-1",
                "A CmpSwap at offset 1 is an invalid request.",
                s -> s.inject(0, compareSwap(0, 1).at(1)).expectFatal(invalidRequest(0)));
        cases.add(
                "misaligned-and-wrong-key",
                "Either fault may be named: rxe tests the key first, qib the address.",
                s -> s.inject(0, fetchAdd(1).at(4).flipKey(1))
                        .expectFatal(invalidRequest(0).or(accessError(0))));

        cases.ground("READs and atomics need max_dest_rd_atomic above 0 (Linux rxe and qib).");
        cases.add(
                "depth-zero",
                "An atomic on a QP with no responder resources is an invalid request.",
                s -> s.readDepth(0).inject(0, fetchAdd(1)).expectFatal(invalidRequest(0)));
    }
}
