package io.roce4j.probe.internal.cases;

import static io.roce4j.probe.Completed.received;
import static io.roce4j.probe.Key.RECEIVE_REGION;
import static io.roce4j.probe.Packet.send;
import static io.roce4j.probe.Packet.write;
import static io.roce4j.probe.Reply.silence;

import io.roce4j.probe.Packet;
import io.roce4j.probe.Script;
import io.roce4j.transport.QpType;
import java.util.function.Consumer;

/** Unreliable datagrams. A receive starts with 40 bytes of network header. */
final class UdCases {
    private static final int GRH = 40;

    private UdCases() {}

    static void addTo(CaseGroup cases) {
        cases.ground(
                "UD ignores PSNs, never replies, and places the payload after 40 bytes of network header (Linux rxe_resp.c).");
        add(
                cases,
                "send",
                "A datagram that just fits is delivered.",
                s -> s.postReceive(GRH + 64)
                        .inject(0, send(64))
                        .landsInReceive(0, GRH)
                        .expectCompletion(received(GRH + 64)));
        add(
                cases,
                "immediate",
                "The immediate reaches the completion.",
                s -> s.postReceive(GRH + 8)
                        .inject(0, send(5).immediate(6))
                        .landsInReceive(0, GRH)
                        .expectCompletion(received(GRH + 5).immediate(6)));
        add(
                cases,
                "empty",
                "An empty datagram completes with 40 bytes.",
                s -> s.postReceive(GRH).inject(0, send(0)).expectCompletion(received(GRH)));
        add(
                cases,
                "any-psn",
                "PSNs that jump back are delivered.",
                s -> s.postReceive(GRH + 8)
                        .postReceive(GRH + 8)
                        .inject(1000, send(8))
                        .landsInReceive(0, GRH)
                        .inject(-1000, send(4))
                        .landsInReceive(1, GRH)
                        .expectCompletion(received(GRH + 8))
                        .expectCompletion(received(GRH + 4)));
        add(
                cases,
                "shared-queue",
                "A datagram takes a shared receive.",
                s -> s.sharedReceiveQueue()
                        .postReceive(GRH + 8)
                        .inject(0, send(8))
                        .landsInReceive(0, GRH)
                        .expectCompletion(received(GRH + 8)));

        cases.ground(
                "A datagram with a wrong Q_Key, P_Key, ICRC or transport, or with no receive, is dropped (Linux rxe_recv.c).");
        dropped(cases, "wrong-qkey", send(8).flipQueueKey(1));
        dropped(cases, "qkey-top-bit", send(8).flipQueueKey(0x80000000));
        dropped(cases, "wrong-pkey", send(8).partitionKey(0x8001));
        dropped(cases, "bad-icrc", send(8).badIcrc());
        dropped(cases, "rc-write", write(8).transport(QpType.RC));
        add(
                cases,
                "no-receive",
                "The datagram is not kept for a later receive.",
                s -> s.inject(0, send(8))
                        .expect(silence())
                        .postReceive(GRH + 8)
                        .inject(1, send(4))
                        .landsInReceive(0, GRH)
                        .expectCompletion(received(GRH + 4)));

        cases.ground(
                "One sender's long datagram does not end a QP that serves many (Linux 6.12 rxe_resp.c). The receive may fail or be kept.");
        add(
                cases,
                "too-long",
                "Nothing passes the buffer's end, and the QP stays up.",
                s -> s.postReceive(GRH + 8)
                        .inject(0, send(9))
                        .mayLandInReceive(0, GRH)
                        .expect(silence())
                        .ignoreTheRest());

        cases.ground("An unusable receive ends a QP of any transport (Linux rxe_resp.c, class A).");
        add(
                cases,
                "receive-region-closed",
                "The receive fails, in silence.",
                s -> s.postReceive(GRH + 8)
                        .deregister(RECEIVE_REGION)
                        .inject(0, send(8))
                        .expectCompletion(ReceiveCases.unusable())
                        .expectQpError());
    }

    private static void dropped(CaseGroup cases, String name, Packet packet) {
        add(
                cases,
                name,
                "The datagram is dropped, and the next takes the receive.",
                s -> s.postReceive(GRH + 8)
                        .inject(0, packet)
                        .inject(1, send(4))
                        .landsInReceive(0, GRH)
                        .expectCompletion(received(GRH + 4)));
    }

    private static void add(CaseGroup cases, String name, String expectation, Consumer<Script> script) {
        cases.add(name, expectation, s -> script.accept(s.transport(QpType.UD)));
    }
}
