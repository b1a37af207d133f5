package io.roce4j.probe.internal.cases;

import static io.roce4j.probe.Completed.failed;
import static io.roce4j.probe.Packet.fetchAdd;
import static io.roce4j.probe.Packet.read;
import static io.roce4j.probe.Packet.sendFirst;
import static io.roce4j.probe.Packet.sendLast;
import static io.roce4j.probe.Packet.sendMiddle;
import static io.roce4j.probe.Packet.write;
import static io.roce4j.probe.Packet.writeFirst;
import static io.roce4j.probe.Packet.writeLast;
import static io.roce4j.probe.Packet.writeMiddle;
import static io.roce4j.probe.Reply.invalidRequest;

import io.roce4j.probe.Completed;
import io.roce4j.probe.Packet;
import io.roce4j.probe.Script;
import io.roce4j.transport.CompletionStatus;
import java.util.function.Function;

/** Packets that do not fit the message under way. */
final class OrderCases {
    private OrderCases() {}

    static void addTo(CaseGroup cases) {
        cases.ground("A Middle or Last packet continues a First of the same operation (Linux rxe and qib).");
        cases.add(
                "write-middle-alone",
                "WRITE Middle without First is an invalid request.",
                s -> s.inject(0, writeMiddle(s.mtu())).expectFatal(invalidRequest(0)));
        cases.add(
                "write-last-alone",
                "WRITE Last without First is an invalid request.",
                s -> s.inject(0, writeLast(8)).expectFatal(invalidRequest(0)));
        cases.add(
                "send-middle-alone",
                "SEND Middle without First is an invalid request, not an RNR.",
                s -> s.inject(0, sendMiddle(s.mtu())).expectFatal(invalidRequest(0)));
        cases.add(
                "send-last-alone",
                "SEND Last without First is an invalid request.",
                s -> s.postReceive(64)
                        .inject(0, sendLast(8))
                        .expectFatal(invalidRequest(0))
                        .expectCompletion(refusedAsInvalid()));
        cases.add(
                "last-after-only",
                "An Only packet opens no message.",
                s -> s.accept(0, write(8)).landsAt(0).inject(1, writeLast(8)).expectFatal(invalidRequest(1)));
        cases.add(
                "last-after-last",
                "A Last packet closes its message.",
                s -> s.accept(0, writeFirst(s.mtu()).length(s.mtu() + 8))
                        .landsAt(0)
                        .accept(1, writeLast(8))
                        .landsAt(s.mtu())
                        .inject(2, writeLast(8))
                        .expectFatal(invalidRequest(2)));

        cases.ground("Only Middle and Last of the same operation may follow a First (Linux rxe and qib).");
        insideWrite(
                cases, "first", s -> writeFirst(s.mtu()).length(2L * s.mtu()).at(s.mtu()));
        insideWrite(cases, "only", s -> write(8).at(s.mtu()));
        insideWrite(cases, "read", s -> read(8));
        insideWrite(cases, "atomic", s -> fetchAdd(1));
        insideWrite(cases, "send-last", s -> sendLast(8));
        insideSend(cases, "first", s -> sendFirst(s.mtu()));
        insideSend(cases, "write-last", s -> writeLast(8));
        insideSend(cases, "read", s -> read(8));
    }

    /** An implementation may blame the receive in use, or flush it with the rest. */
    static Completed refusedAsInvalid() {
        return failed(CompletionStatus.REMOTE_INVALID_REQUEST, CompletionStatus.FLUSHED);
    }

    private static void insideWrite(CaseGroup cases, String name, Function<Script, Packet> intruder) {
        cases.add(
                name + "-inside-write",
                "It is an invalid request, and is not executed.",
                s -> s.accept(0, writeFirst(s.mtu()).length(s.mtu() + 8))
                        .landsAt(0)
                        .inject(1, intruder.apply(s))
                        .expectFatal(invalidRequest(1)));
    }

    private static void insideSend(CaseGroup cases, String name, Function<Script, Packet> intruder) {
        cases.add(
                name + "-inside-send",
                "It is an invalid request, and the receive in use fails.",
                s -> s.postReceive(3 * s.mtu())
                        .accept(0, sendFirst(s.mtu()))
                        .mayLandInReceive(0, 0)
                        .inject(1, intruder.apply(s))
                        .expectFatal(invalidRequest(1))
                        .expectCompletion(refusedAsInvalid()));
    }
}
