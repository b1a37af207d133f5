package io.roce4j.probe.internal.cases;

import static io.roce4j.probe.Packet.read;
import static io.roce4j.probe.Packet.send;
import static io.roce4j.probe.Packet.write;
import static io.roce4j.probe.Reply.ack;
import static io.roce4j.probe.Reply.invalidRequest;
import static io.roce4j.probe.Reply.silence;

import io.roce4j.codec.Operation;
import io.roce4j.probe.Packet;
import io.roce4j.transport.QpType;

/** Packets that are dropped before the QP sees them, and header bits that must not matter. */
final class HeaderCases {
    private HeaderCases() {}

    static void addTo(CaseGroup cases) {
        cases.ground(
                "A packet whose ICRC, version, P_Key or transport is wrong is dropped in silence (Linux rxe_recv.c).");
        dropped(cases, "bad-icrc", "a wrong ICRC", write(8).at(8).badIcrc());
        dropped(cases, "bad-icrc-read", "a wrong ICRC", read(8).badIcrc());
        dropped(cases, "version", "transport version 1", write(8).at(8).edit(p -> p.version(1)));
        dropped(cases, "pkey-other", "another partition's P_Key", write(8).at(8).partitionKey(0x8001));
        dropped(cases, "pkey-zero", "P_Key 0", write(8).at(8).partitionKey(0));
        dropped(cases, "pkey-invalid", "P_Key 0x8000", write(8).at(8).partitionKey(0x8000));
        dropped(cases, "uc-opcode", "a UC opcode", write(8).at(8).transport(QpType.UC));
        dropped(cases, "ud-opcode", "a UD opcode", send(8).transport(QpType.UD));
        dropped(cases, "xrc-opcode", "an XRC opcode", write(8).at(8).opcode(0xAA));
        cases.add(
                "bad-icrc-ahead",
                "A damaged packet draws no sequence NAK.",
                s -> s.inject(5, write(8).badIcrc()).expect(silence()).accept(0, write(0)));
        cases.add(
                "bad-icrc-duplicate",
                "A damaged duplicate draws no ACK.",
                s -> s.accept(0, write(0)).inject(0, write(0).badIcrc()).expect(silence()));

        cases.ground("A packet shorter than its opcode's headers is dropped in silence (Linux rxe_recv.c).");
        dropped(cases, "short-bth", "half a BTH", write(0).cutTo(6));
        dropped(cases, "short-reth", "half a RETH", write(0).cutTo(20));

        cases.ground("A response that answers no request is discarded (Linux rxe_comp.c).");
        dropped(cases, "stray-ack", "an ACK's opcode", Packet.of(Operation.ACKNOWLEDGE));
        dropped(
                cases,
                "stray-read-response",
                "a READ response's opcode",
                Packet.of(Operation.READ_RESPONSE_ONLY).payload(8));

        cases.ground("P_Keys match when their low 15 bits are equal and one is a full member's (Linux rxe_hdr.h).");
        cases.add(
                "pkey-limited-member",
                "0x7FFF is accepted by a full member of the default partition.",
                s -> s.accept(0, write(8).partitionKey(0x7FFF)).landsAt(0));

        cases.ground(
                "The ICRC leaves out FECN and BECN, and hardware sends MigReq 1 (Linux rxe_icrc.c, hardware captures).");
        cases.add(
                "congestion-bits",
                "A packet with FECN and BECN is executed.",
                s -> s.accept(0, write(8).edit(p -> p.fecn(true).becn(true))).landsAt(0));
        cases.add(
                "migration-bit",
                "A packet with MigReq is executed.",
                s -> s.accept(0, write(8).edit(p -> p.migrationRequest(true))).landsAt(0));

        cases.ground(
                "An undefined opcode is never executed: Linux qib calls it an invalid request, and rxe sends nothing.");
        for (int opcode : new int[] {0x15, 0x18, 0x1F}) {
            cases.add(
                    "undefined-opcode-" + Integer.toHexString(opcode),
                    "It is refused or dropped.",
                    s -> s.inject(0, write(8).opcode(opcode))
                            .expect(invalidRequest(0).or(silence()))
                            .mayEndQp());
        }
    }

    private static void dropped(CaseGroup cases, String name, String flaw, Packet packet) {
        cases.add(
                name,
                "A packet with " + flaw + " draws nothing and takes no PSN.",
                s -> s.inject(0, packet)
                        .expect(silence())
                        .inject(0, write(8))
                        .landsAt(0)
                        .expect(ack(0).msn(1)));
    }
}
