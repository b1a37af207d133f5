package io.roce4j.probe.internal.cases;

import static io.roce4j.probe.Packet.read;
import static io.roce4j.probe.Packet.write;
import static io.roce4j.probe.Reply.ack;
import static io.roce4j.probe.Reply.invalidRequest;

/** READs that succeed. */
final class ReadCases {
    private ReadCases() {}

    static void addTo(CaseGroup cases) {
        cases.ground(
                "A READ takes max(1, ceil(length / MTU)) PSNs, and its responses count up from its own (Linux rxe and qib).");
        cases.add(
                "only",
                "A short READ is answered by one Only packet.",
                s -> s.inject(0, read(64).at(8)).expectRead(0, 8, 64));
        cases.add(
                "padded",
                "A response of 5 bytes is padded by 3.",
                s -> s.inject(0, read(5).at(1)).expectRead(0, 1, 5));
        cases.add(
                "full-mtu",
                "A READ of one MTU takes one PSN.",
                s -> s.inject(0, read(s.mtu())).expectRead(0, 0, s.mtu()).accept(1, write(0)));
        cases.add(
                "mtu-plus-one",
                "A READ of one MTU and a byte takes two PSNs.",
                s -> s.inject(0, read(s.mtu() + 1))
                        .expectRead(0, 0, s.mtu() + 1)
                        .accept(2, write(0)));
        cases.add(
                "four-packets",
                "A long READ draws First, Middle, Middle and Last, and counts as one message.",
                s -> s.inject(0, read(4 * s.mtu()))
                        .expectRead(0, 0, 4 * s.mtu())
                        .inject(4, write(0))
                        .expect(ack(4).msn(2)));
        cases.add(
                "after-write",
                "A READ sees the WRITE before it.",
                s -> s.accept(0, write(32)).landsAt(0).inject(1, read(32)).expectRead(1, 0, 32));
        cases.add(
                "no-ack-request",
                "A READ is answered without AckReq.",
                s -> s.inject(0, read(8).noAckRequest()).expectRead(0, 0, 8));
        cases.add(
                "pipelined",
                "Four READs sent together are answered in order.",
                s -> s.readDepth(4)
                        .inject(0, read(8))
                        .inject(1, read(8).at(8))
                        .inject(2, read(8).at(16))
                        .inject(3, read(8).at(24))
                        .expectRead(0, 0, 8)
                        .expectRead(1, 8, 8)
                        .expectRead(2, 16, 8)
                        .expectRead(3, 24, 8));

        cases.ground("IBA C9-88: a READ or WRITE of zero bytes needs no valid address or R_Key.");
        cases.add(
                "empty",
                "An empty READ with a wrong key draws an empty response and takes one PSN.",
                s -> s.inject(0, read(0).flipKey(0x7700)).expectRead(0, 0, 0).accept(1, write(0)));

        cases.ground("READs and atomics need max_dest_rd_atomic above 0 (Linux rxe and qib).");
        cases.add(
                "depth-zero",
                "A READ on a QP with no responder resources is an invalid request.",
                s -> s.readDepth(0).inject(0, read(8)).expectFatal(invalidRequest(0)));
    }
}
