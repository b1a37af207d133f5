package io.roce4j.probe.internal.cases;

import static io.roce4j.probe.Completed.received;
import static io.roce4j.probe.Completed.written;
import static io.roce4j.probe.Key.RECEIVE_REGION;
import static io.roce4j.probe.Key.WINDOW;
import static io.roce4j.probe.Packet.read;
import static io.roce4j.probe.Packet.send;
import static io.roce4j.probe.Packet.sendFirst;
import static io.roce4j.probe.Packet.sendLast;
import static io.roce4j.probe.Packet.write;
import static io.roce4j.probe.Packet.writeFirst;
import static io.roce4j.probe.Packet.writeLast;
import static io.roce4j.probe.Packet.writeMiddle;
import static io.roce4j.probe.Reply.silence;
import static io.roce4j.transport.Access.REMOTE_WRITE;

import io.roce4j.probe.Script;
import io.roce4j.transport.QpType;
import java.util.function.Consumer;

/** Unreliable connections. Any reply fails a case, as does a QP that ends without the case saying so. */
final class UcCases {
    private UcCases() {}

    static void addTo(CaseGroup cases) {
        delivery(cases);
        faults(cases);
    }

    private static void delivery(CaseGroup cases) {
        cases.ground("UC delivers SENDs and WRITEs and never replies (Linux rxe_resp.c).");
        add(
                cases,
                "send",
                "A SEND with AckReq is delivered in silence.",
                s -> s.postReceive(64)
                        .inject(0, send(64).immediate(4))
                        .landsInReceive(0, 0)
                        .expectCompletion(received(64).immediate(4)));
        add(
                cases,
                "long-write",
                "First, Middle and Last are placed.",
                s -> s.postReceive(8)
                        .inject(0, writeFirst(s.mtu()).length(2L * s.mtu() + 8))
                        .landsAt(0)
                        .inject(1, writeMiddle(s.mtu()))
                        .landsAt(s.mtu())
                        .inject(2, writeLast(8).immediate(4))
                        .landsAt(2 * s.mtu())
                        .expectCompletion(written(2 * s.mtu() + 8).immediate(4)));
        add(
                cases,
                "window",
                "A window bound on a UC QP takes a WRITE.",
                s -> s.bindWindow(0, 64, REMOTE_WRITE)
                        .inject(0, write(8).key(WINDOW))
                        .landsAt(0));

        cases.ground(
                "On UC a gap discards the rest of the message, and the next First or Only restarts at any PSN (Linux rxe and qib).");
        add(
                cases,
                "restart-ahead",
                "An Only after a gap is delivered.",
                s -> s.postReceive(8).inject(100, send(8)).landsInReceive(0, 0).expectCompletion(received(8)));
        add(
                cases,
                "restart-behind",
                "An Only with an old PSN is delivered: UC knows no duplicates.",
                s -> s.postReceive(8)
                        .postReceive(8)
                        .inject(0, send(8))
                        .landsInReceive(0, 0)
                        .inject(0, send(4))
                        .landsInReceive(1, 0)
                        .expectCompletion(received(8))
                        .expectCompletion(received(4)));
        add(
                cases,
                "gap-inside-send",
                "The broken SEND's receive is used again.",
                s -> s.postReceive(3 * s.mtu())
                        .inject(0, sendFirst(s.mtu()))
                        .mayLandInReceive(0, 0)
                        .inject(2, sendLast(8))
                        .inject(3, send(16))
                        .landsInReceive(0, 0)
                        .expectCompletion(received(16)));
        add(
                cases,
                "gap-inside-write",
                "The rest of the WRITE is discarded, and the next is placed.",
                s -> s.inject(0, writeFirst(s.mtu()).length(2L * s.mtu() + 8))
                        .landsAt(0)
                        .inject(2, writeLast(8))
                        .inject(3, write(8).at(3L * s.mtu()))
                        .landsAt(3 * s.mtu()));
        add(
                cases,
                "send-after-lost-last",
                "A message whose predecessor lost its Last is delivered.",
                s -> s.postReceive(2 * s.mtu())
                        .inject(0, sendFirst(s.mtu()))
                        .mayLandInReceive(0, 0)
                        .inject(2, send(16))
                        .landsInReceive(0, 0)
                        .expectCompletion(received(16)));
        add(
                cases,
                "writes-after-lost-last",
                "Both WRITEs after one that lost its Last are placed.",
                s -> s.inject(0, writeFirst(s.mtu()).length(2L * s.mtu()))
                        .landsAt(0)
                        .inject(2, write(8).at(2L * s.mtu()))
                        .landsAt(2 * s.mtu())
                        .inject(3, write(8).at(3L * s.mtu()))
                        .landsAt(3 * s.mtu()));
    }

    private static void faults(CaseGroup cases) {
        cases.ground(
                "On UC a missing receive or a fault of order, key or length drops the message and leaves the QP up (Linux rxe_resp.c, classes D and E).");
        dropped(cases, "no-receive", s -> s.inject(0, send(8)));
        dropped(cases, "last-alone", s -> s.inject(0, writeLast(8)));
        dropped(cases, "wrong-key", s -> s.inject(0, write(8).flipKey(1)));
        dropped(cases, "past-end", s -> s.regionLength(64).inject(0, write(8).at(57)));
        dropped(cases, "qp-forbids-write", s -> s.qpAccess().inject(0, write(8)));
        dropped(cases, "wrong-length", s -> s.inject(0, write(16).length(8)).mayChange(0, 8));
        dropped(cases, "bad-icrc", s -> s.inject(0, write(8).badIcrc()));
        dropped(cases, "rc-read", s -> s.inject(0, read(8).transport(QpType.RC)));

        cases.ground("An unusable receive ends a QP of any transport (Linux rxe_resp.c, class A).");
        add(
                cases,
                "receive-region-closed",
                "The receive fails, in silence.",
                s -> s.postReceive(8)
                        .deregister(RECEIVE_REGION)
                        .inject(0, send(8))
                        .expectCompletion(ReceiveCases.unusable())
                        .expectQpError());
    }

    private static void dropped(CaseGroup cases, String name, Consumer<Script> fault) {
        add(
                cases,
                name,
                "The message is dropped, and the next is delivered.",
                fault.andThen(s -> s.expect(silence())
                        .postReceive(8)
                        .inject(1, send(4))
                        .landsInReceive(0, 0)
                        .expectCompletion(received(4))));
    }

    private static void add(CaseGroup cases, String name, String expectation, Consumer<Script> script) {
        cases.add(name, expectation, s -> script.accept(s.transport(QpType.UC)));
    }
}
