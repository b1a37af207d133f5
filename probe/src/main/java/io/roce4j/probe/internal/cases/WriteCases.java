package io.roce4j.probe.internal.cases;

import static io.roce4j.probe.Completed.received;
import static io.roce4j.probe.Completed.written;
import static io.roce4j.probe.Packet.read;
import static io.roce4j.probe.Packet.send;
import static io.roce4j.probe.Packet.write;
import static io.roce4j.probe.Packet.writeFirst;
import static io.roce4j.probe.Packet.writeLast;
import static io.roce4j.probe.Packet.writeMiddle;
import static io.roce4j.probe.Reply.ack;
import static io.roce4j.probe.Reply.silence;

/** WRITEs that succeed, and their acknowledgements. */
final class WriteCases {
    private WriteCases() {}

    static void addTo(CaseGroup cases) {
        placement(cases);
        completionsAndAcks(cases);
    }

    private static void placement(CaseGroup cases) {
        cases.ground("A WRITE places its payload, and no pad, at the RETH's address (Linux rxe_resp.c).");
        cases.add(
                "only",
                "A one-packet WRITE is placed and acknowledged.",
                s -> s.accept(0, write(64).at(8)).landsAt(8));
        cases.add(
                "full-mtu",
                "An Only packet may carry a whole MTU.",
                s -> s.accept(0, write(s.mtu())).landsAt(0));
        cases.add(
                "three-packets",
                "First, Middle and Last are placed one after another.",
                s -> s.accept(0, writeFirst(s.mtu()).length(2L * s.mtu() + 5).at(3))
                        .landsAt(3)
                        .accept(1, writeMiddle(s.mtu()))
                        .landsAt(3 + s.mtu())
                        .accept(2, writeLast(5))
                        .landsAt(3 + 2 * s.mtu()));
        for (int pad = 1; pad <= 3; pad++) {
            int length = 8 - pad;
            cases.add(
                    "pad-" + pad,
                    "The pad of a " + length + "-byte WRITE is not stored.",
                    s -> s.accept(0, write(16))
                            .landsAt(0)
                            .accept(1, write(length).at(1))
                            .landsAt(1)
                            .inject(2, read(16))
                            .expectRead(2, 0, 16));
        }
        for (int mtu : new int[] {256, 512}) {
            cases.add(
                    "mtu-" + mtu,
                    "Packets of " + mtu + " bytes make a message on a path of that MTU.",
                    s -> s.pathMtu(mtu)
                            .accept(0, writeFirst(mtu).length(2L * mtu))
                            .landsAt(0)
                            .accept(1, writeLast(mtu))
                            .landsAt(mtu));
        }
    }

    private static void completionsAndAcks(CaseGroup cases) {
        cases.ground(
                "A WRITE with immediate takes a receive, whose byte count is the RETH's length (Linux rxe_resp.c).");
        cases.add(
                "immediate",
                "The receive completes and its buffer is untouched.",
                s -> s.postReceive(64)
                        .accept(0, write(24).immediate(9))
                        .landsAt(0)
                        .expectCompletion(written(24).immediate(9)));
        cases.add(
                "last-with-immediate",
                "The completion counts the whole message.",
                s -> s.postReceive(8)
                        .accept(0, writeFirst(s.mtu()).length(s.mtu() + 4))
                        .landsAt(0)
                        .accept(1, writeLast(4).immediate(9))
                        .landsAt(s.mtu())
                        .expectCompletion(written(s.mtu() + 4).immediate(9)));
        cases.add(
                "takes-no-receive",
                "A plain WRITE leaves a posted receive for the next SEND.",
                s -> s.postReceive(64)
                        .accept(0, write(8))
                        .landsAt(0)
                        .accept(1, send(8))
                        .landsInReceive(0, 0)
                        .expectCompletion(received(8)));

        cases.ground("IBA C9-88: a READ or WRITE of zero bytes needs no valid address or R_Key.");
        cases.add(
                "empty",
                "An empty WRITE with a wrong key and address succeeds.",
                s -> s.accept(0, write(0).flipKey(0x7700).address(0xDEAD0000L)));
        cases.add(
                "empty-with-immediate",
                "An empty WRITE with immediate and a wrong key takes a receive.",
                s -> s.postReceive(8)
                        .accept(0, write(0).flipKey(0x7700).immediate(3))
                        .expectCompletion(written(0).immediate(3)));

        cases.ground(
                "The MSN rises once for each message executed, and only AckReq obliges an ACK (Linux rxe and qib).");
        cases.add(
                "msn-counts-messages",
                "An ACK inside a message carries the old MSN.",
                s -> s.inject(0, write(8))
                        .landsAt(0)
                        .expect(ack(0).msn(1))
                        .inject(1, writeFirst(s.mtu()).length(s.mtu() + 8))
                        .landsAt(0)
                        .expect(ack(1).msn(1))
                        .inject(2, writeLast(8))
                        .landsAt(s.mtu())
                        .expect(ack(2).msn(2)));
        cases.add(
                "no-ack-request",
                "A WRITE without AckReq is executed, and the next ACK covers it.",
                s -> s.inject(0, write(8).noAckRequest())
                        .landsAt(0)
                        .expect(silence().or(ack(0)))
                        .inject(1, write(8).at(8))
                        .landsAt(8)
                        .expect(ack(1).msn(2)));
    }
}
