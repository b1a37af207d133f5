package io.roce4j.probe.internal.cases;

import static io.roce4j.probe.Packet.read;
import static io.roce4j.probe.Packet.send;
import static io.roce4j.probe.Packet.sendFirst;
import static io.roce4j.probe.Packet.sendLast;
import static io.roce4j.probe.Packet.sendMiddle;
import static io.roce4j.probe.Packet.write;
import static io.roce4j.probe.Packet.writeFirst;
import static io.roce4j.probe.Packet.writeLast;
import static io.roce4j.probe.Packet.writeMiddle;
import static io.roce4j.probe.Reply.accessError;
import static io.roce4j.probe.Reply.invalidRequest;
import static io.roce4j.probe.Reply.silence;

/** Payloads, pads and RETH lengths that disagree with the opcode, the MTU or each other. */
final class LengthCases {
    private LengthCases() {}

    static void addTo(CaseGroup cases) {
        payloadSizes(cases);
        messageLengths(cases);
    }

    private static void payloadSizes(CaseGroup cases) {
        cases.ground("IBA C9-92: the payload's size is checked against the opcode's position and the MTU.");
        cases.add(
                "write-first-short",
                "A First below the MTU is an invalid request.",
                s -> s.inject(0, writeFirst(s.mtu() - 4).length(2L * s.mtu())).expectFatal(invalidRequest(0)));
        cases.add(
                "write-first-long",
                "A First above the MTU is an invalid request.",
                s -> s.pathMtu(256).inject(0, writeFirst(260).length(768)).expectFatal(invalidRequest(0)));
        cases.add(
                "write-only-long",
                "An Only above the MTU is an invalid request.",
                s -> s.pathMtu(256).inject(0, write(257)).expectFatal(invalidRequest(0)));
        cases.add(
                "write-middle-short",
                "A Middle below the MTU is an invalid request.",
                s -> s.accept(0, writeFirst(s.mtu()).length(3L * s.mtu()))
                        .landsAt(0)
                        .inject(1, writeMiddle(s.mtu() - 4))
                        .expectFatal(invalidRequest(1)));
        cases.add(
                "write-last-long",
                "A Last above the MTU is an invalid request, though it ends the message.",
                s -> s.pathMtu(256)
                        .accept(0, writeFirst(256).length(516))
                        .landsAt(0)
                        .inject(1, writeLast(260))
                        .expectFatal(invalidRequest(1)));
        cases.add(
                "send-first-short",
                "A SEND First below the MTU is an invalid request.",
                s -> s.postReceive(2 * s.mtu())
                        .inject(0, sendFirst(s.mtu() - 4))
                        .expectFatal(invalidRequest(0))
                        .expectCompletion(OrderCases.refusedAsInvalid()));
        cases.add(
                "send-only-long",
                "A SEND Only above the MTU is an invalid request.",
                s -> s.pathMtu(256)
                        .postReceive(512)
                        .inject(0, send(260))
                        .expectFatal(invalidRequest(0))
                        .expectCompletion(OrderCases.refusedAsInvalid()));
        cases.add(
                "send-middle-short",
                "A SEND Middle below the MTU is an invalid request.",
                s -> s.postReceive(3 * s.mtu())
                        .accept(0, sendFirst(s.mtu()))
                        .mayLandInReceive(0, 0)
                        .inject(1, sendMiddle(8))
                        .expectFatal(invalidRequest(1))
                        .expectCompletion(OrderCases.refusedAsInvalid()));
        cases.add(
                "send-last-empty",
                "A Last without payload is an invalid request.",
                s -> s.postReceive(2 * s.mtu())
                        .accept(0, sendFirst(s.mtu()))
                        .mayLandInReceive(0, 0)
                        .inject(1, sendLast(0))
                        .expectFatal(invalidRequest(1))
                        .expectCompletion(OrderCases.refusedAsInvalid()));
        cases.add(
                "read-with-payload",
                "A READ request that carries a payload is refused or dropped.",
                s -> s.inject(0, read(8).payload(8))
                        .expect(invalidRequest(0).or(silence()))
                        .mayEndQp());
    }

    private static void messageLengths(CaseGroup cases) {
        cases.ground(
                "IBA C9-94: a RETH length may not exceed 2^31. Such a range also leaves the region, so either NAK is right.");
        cases.add(
                "read-above-2g",
                "A READ of 2^31 + 1 bytes is refused.",
                s -> s.inject(0, read(0).length((1L << 31) + 1))
                        .expectFatal(invalidRequest(0).or(accessError(0))));
        cases.add(
                "write-above-2g",
                "A WRITE of 2^32 - 1 bytes is refused.",
                s -> s.inject(0, writeFirst(s.mtu()).length(0xFFFFFFFFL))
                        .expectFatal(invalidRequest(0).or(accessError(0))));
        cases.add(
                "read-of-2g",
                "A READ of exactly 2^31 bytes is well formed, and fails on its range.",
                s -> s.regionLength(64).inject(0, read(0).length(1L << 31)).expectFatal(accessError(0)));

        cases.ground(
                "The payloads of a WRITE add up to its RETH length, and the pad rounds the last up to 4 (Linux rxe and qib).");
        cases.add(
                "only-above-reth",
                "An Only with more than the RETH says is refused, and the excess is not stored.",
                s -> s.inject(0, write(16).length(8)).mayChange(0, 8).expectFatal(invalidRequest(0)));
        cases.add(
                "only-below-reth",
                "An Only with less than the RETH says is an invalid request.",
                s -> s.inject(0, write(8).length(16)).mayLandAt(0).expectFatal(invalidRequest(0)));
        cases.add(
                "payload-with-empty-reth",
                "A RETH length of 0 lets no payload past the key check.",
                s -> s.inject(0, write(8).length(0).flipKey(1))
                        .expectFatal(invalidRequest(0).or(accessError(0))));
        cases.add(
                "first-above-reth",
                "A First longer than its whole message is an invalid request.",
                s -> s.inject(0, writeFirst(s.mtu()).length(8)).mayChange(0, 8).expectFatal(invalidRequest(0)));
        cases.add(
                "middle-above-reth",
                "A Middle that passes the message's end is an invalid request.",
                s -> s.accept(0, writeFirst(s.mtu()).length(s.mtu() + 8))
                        .landsAt(0)
                        .inject(1, writeMiddle(s.mtu()))
                        .mayChange(s.mtu(), 8)
                        .expectFatal(invalidRequest(1)));
        cases.add(
                "last-above-reth",
                "A Last that passes the message's end is an invalid request.",
                s -> s.accept(0, writeFirst(s.mtu()).length(s.mtu() + 8))
                        .landsAt(0)
                        .inject(1, writeLast(12))
                        .mayChange(s.mtu(), 8)
                        .expectFatal(invalidRequest(1)));
        cases.add(
                "last-below-reth",
                "A Last that leaves a few bytes owing is an invalid request.",
                s -> s.accept(0, writeFirst(s.mtu()).length(s.mtu() + 8))
                        .landsAt(0)
                        .inject(1, writeLast(4))
                        .mayLandAt(s.mtu())
                        .expectFatal(invalidRequest(1)));
        cases.add(
                "last-too-early",
                "A full Last that leaves a whole MTU owing is an invalid request.",
                s -> s.accept(0, writeFirst(s.mtu()).length(3L * s.mtu()))
                        .landsAt(0)
                        .inject(1, writeLast(s.mtu()))
                        .mayLandAt(s.mtu())
                        .expectFatal(invalidRequest(1)));
        cases.add(
                "pad-missing",
                "A 5-byte WRITE with no pad is refused or dropped.",
                s -> s.inject(0, write(5).pad(0))
                        .expect(invalidRequest(0).or(silence()))
                        .mayEndQp());
        cases.add(
                "pad-unneeded",
                "An 8-byte WRITE with a pad of 2 is refused or dropped.",
                s -> s.inject(0, write(8).pad(2))
                        .expect(invalidRequest(0).or(silence()))
                        .mayEndQp());
    }
}
