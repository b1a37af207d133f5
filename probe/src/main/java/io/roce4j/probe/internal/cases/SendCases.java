package io.roce4j.probe.internal.cases;

import static io.roce4j.probe.Completed.received;
import static io.roce4j.probe.Packet.send;
import static io.roce4j.probe.Packet.sendFirst;
import static io.roce4j.probe.Packet.sendLast;
import static io.roce4j.probe.Packet.sendMiddle;
import static io.roce4j.probe.Reply.ack;

/** SENDs that succeed. */
final class SendCases {
    private SendCases() {}

    static void addTo(CaseGroup cases) {
        cases.ground("A SEND fills the oldest receive, which completes with the message's length (Linux rxe_resp.c).");
        cases.add(
                "only",
                "A one-packet SEND is placed, completed and acknowledged with MSN 1.",
                s -> s.postReceive(64)
                        .inject(0, send(64))
                        .landsInReceive(0, 0)
                        .expect(ack(0).msn(1))
                        .expectCompletion(received(64)));
        cases.add(
                "empty",
                "An empty SEND takes a receive.",
                s -> s.postReceive(64).accept(0, send(0)).expectCompletion(received(0)));
        cases.add(
                "three-packets",
                "First, Middle and Last make one message.",
                s -> s.postReceive(3 * s.mtu())
                        .accept(0, sendFirst(s.mtu()))
                        .landsInReceive(0, 0)
                        .accept(1, sendMiddle(s.mtu()))
                        .landsInReceive(0, s.mtu())
                        .accept(2, sendLast(1))
                        .landsInReceive(0, 2 * s.mtu())
                        .expectCompletion(received(2 * s.mtu() + 1)));
        cases.add(
                "immediate",
                "The immediate reaches the completion.",
                s -> s.postReceive(64)
                        .accept(0, send(8).immediate(0xCAFE0001))
                        .landsInReceive(0, 0)
                        .expectCompletion(received(8).immediate(0xCAFE0001)));
        cases.add(
                "last-with-immediate",
                "The immediate of a Last packet reaches the completion.",
                s -> s.postReceive(2 * s.mtu())
                        .accept(0, sendFirst(s.mtu()))
                        .landsInReceive(0, 0)
                        .accept(1, sendLast(s.mtu()).immediate(7))
                        .landsInReceive(0, s.mtu())
                        .expectCompletion(received(2 * s.mtu()).immediate(7)));
        cases.add(
                "in-order",
                "Two SENDs take two receives in the order posted.",
                s -> s.postReceive(64)
                        .postReceive(64)
                        .accept(0, send(10))
                        .landsInReceive(0, 0)
                        .accept(1, send(20))
                        .landsInReceive(1, 0)
                        .expectCompletion(received(10))
                        .expectCompletion(received(20)));
        cases.add(
                "shared-queue",
                "A SEND takes a receive from the shared queue.",
                s -> s.sharedReceiveQueue()
                        .postReceive(64)
                        .accept(0, send(16))
                        .landsInReceive(0, 0)
                        .expectCompletion(received(16)));
        cases.add(
                "no-rights-needed",
                "A SEND needs none of the QP's remote rights.",
                s -> s.qpAccess()
                        .postReceive(64)
                        .accept(0, send(16).edit(p -> p.solicited(true)))
                        .landsInReceive(0, 0)
                        .expectCompletion(received(16)));
    }
}
