package io.roce4j.probe.internal.cases;

import static io.roce4j.probe.Completed.received;
import static io.roce4j.probe.Completed.written;
import static io.roce4j.probe.Key.PREVIOUS_WINDOW;
import static io.roce4j.probe.Key.REGION;
import static io.roce4j.probe.Key.WINDOW;
import static io.roce4j.probe.Packet.compareSwap;
import static io.roce4j.probe.Packet.fetchAdd;
import static io.roce4j.probe.Packet.read;
import static io.roce4j.probe.Packet.send;
import static io.roce4j.probe.Packet.write;
import static io.roce4j.probe.Packet.writeFirst;
import static io.roce4j.probe.Packet.writeLast;
import static io.roce4j.probe.Reply.accessError;
import static io.roce4j.probe.Reply.ack;
import static io.roce4j.probe.Reply.atomicAck;
import static io.roce4j.probe.Reply.invalidRequest;
import static io.roce4j.probe.Reply.silence;
import static io.roce4j.transport.Access.REMOTE_WRITE;

/** Repeated requests. A repeat carries other bytes than the original, so running it twice shows. */
final class DuplicateCases {
    private DuplicateCases() {}

    static void addTo(CaseGroup cases) {
        sendsAndWrites(cases);
        reads(cases);
        atomics(cases);
    }

    private static void sendsAndWrites(CaseGroup cases) {
        cases.ground(
                "IBA C9-105: a duplicate SEND is acknowledged again, not executed. Linux rxe and qib treat a WRITE alike.");
        cases.add(
                "write",
                "A repeated WRITE changes neither memory nor the MSN.",
                s -> s.accept(0, write(8))
                        .landsAt(0)
                        .inject(0, write(8))
                        .expect(ack(0).msn(1))
                        .inject(1, read(8))
                        .expectRead(1, 0, 8));
        cases.add(
                "older-write",
                "The ACK names the newest packet executed.",
                s -> s.accept(0, write(8))
                        .landsAt(0)
                        .accept(1, write(0))
                        .accept(2, write(0))
                        .inject(0, write(8))
                        .expect(ack(2).msn(3)));
        cases.add(
                "write-after-read",
                "The ACK may count the READ or leave it out.",
                s -> s.accept(0, write(8))
                        .landsAt(0)
                        .inject(1, read(8))
                        .expectRead(1, 0, 8)
                        .inject(0, write(8))
                        .expect(ack(0).or(ack(1))));
        cases.add(
                "no-ack-request",
                "A repeat without AckReq is not executed, and may be acknowledged.",
                s -> s.accept(0, write(8))
                        .landsAt(0)
                        .inject(0, write(8).noAckRequest())
                        .expect(silence().or(ack(0)))
                        .inject(1, read(8))
                        .expectRead(1, 0, 8));
        cases.add(
                "first-inside-message",
                "A repeated First does not disturb the message under way.",
                s -> s.accept(0, writeFirst(s.mtu()).length(s.mtu() + 8))
                        .landsAt(0)
                        .accept(0, writeFirst(s.mtu()).length(s.mtu() + 8))
                        .accept(1, writeLast(8))
                        .landsAt(s.mtu()));
        cases.add(
                "last",
                "A repeated Last is no opcode sequence error.",
                s -> s.accept(0, writeFirst(s.mtu()).length(s.mtu() + 8))
                        .landsAt(0)
                        .accept(1, writeLast(8))
                        .landsAt(s.mtu())
                        .accept(1, writeLast(8)));
        cases.add(
                "send",
                "A repeated SEND takes no second receive.",
                s -> s.postReceive(64)
                        .postReceive(64)
                        .accept(0, send(8))
                        .landsInReceive(0, 0)
                        .accept(0, send(8))
                        .expectCompletion(received(8)));
        cases.add(
                "send-without-receive",
                "A repeated SEND draws no RNR NAK.",
                s -> s.postReceive(64)
                        .accept(0, send(8))
                        .landsInReceive(0, 0)
                        .accept(0, send(8))
                        .expectCompletion(received(8)));
        cases.add(
                "write-with-immediate",
                "A repeated WRITE with immediate completes once.",
                s -> s.postReceive(8)
                        .postReceive(8)
                        .accept(0, write(8).immediate(1))
                        .landsAt(0)
                        .accept(0, write(8).immediate(1))
                        .expectCompletion(written(8).immediate(1)));
        cases.add(
                "write-after-deregistration",
                "A repeated WRITE needs no valid key.",
                s -> s.accept(0, write(8)).landsAt(0).deregister(REGION).accept(0, write(8)));
        cases.add(
                "send-with-invalidate",
                "A repeated invalidation leaves the rebound window alone.",
                s -> s.postReceive(8)
                        .bindWindow(0, 64, REMOTE_WRITE)
                        .accept(0, send(0).invalidate(WINDOW))
                        .expectCompletion(received(0))
                        .bindWindow(0, 64, REMOTE_WRITE)
                        .accept(0, send(0).invalidate(PREVIOUS_WINDOW))
                        .accept(1, write(8).key(WINDOW))
                        .landsAt(0));
    }

    private static void reads(CaseGroup cases) {
        cases.ground(
                "A duplicate of a remembered READ is read again from memory, with its key checked afresh (Linux rxe and qib).");
        cases.add(
                "read",
                "A repeated READ is answered again and takes no new PSN.",
                s -> s.inject(0, read(64))
                        .expectRead(0, 0, 64)
                        .inject(0, read(64))
                        .expectRead(0, 0, 64)
                        .inject(1, write(0))
                        .expect(ack(1).msn(2)));
        cases.add(
                "empty-read",
                "A repeated empty READ is answered again, or one lost response would end the connection.",
                s -> s.inject(0, read(0)).expectRead(0, 0, 0).inject(0, read(0)).expectRead(0, 0, 0));
        cases.add(
                "long-read",
                "A long READ is repeated whole.",
                s -> s.inject(0, read(3 * s.mtu()))
                        .expectRead(0, 0, 3 * s.mtu())
                        .inject(0, read(3 * s.mtu()))
                        .expectRead(0, 0, 3 * s.mtu()));
        cases.add(
                "read-resumed",
                "A READ resumes at its second packet, with Middle or First.",
                s -> s.inject(0, read(3 * s.mtu()))
                        .expectRead(0, 0, 3 * s.mtu())
                        .inject(1, read(2 * s.mtu()).at(s.mtu()))
                        .expectResumedRead(1, s.mtu(), 2 * s.mtu()));
        cases.add(
                "read-resumed-at-end",
                "A READ resumes at its last packet, with Last or Only.",
                s -> s.inject(0, read(s.mtu() + 8))
                        .expectRead(0, 0, s.mtu() + 8)
                        .inject(1, read(8).at(s.mtu()))
                        .expectResumedRead(1, s.mtu(), 8));
        cases.add(
                "read-sees-new-bytes",
                "A repeated READ returns what memory holds now.",
                s -> s.inject(0, read(8))
                        .expectRead(0, 0, 8)
                        .accept(1, write(8))
                        .landsAt(0)
                        .inject(0, read(8))
                        .expectRead(0, 0, 8));
        cases.add(
                "read-after-empty-write",
                "An empty WRITE in between does not spoil the repeat of a READ.",
                s -> s.endangersKernel()
                        .inject(0, read(8))
                        .expectRead(0, 0, 8)
                        .accept(1, write(0))
                        .inject(0, read(8))
                        .expectRead(0, 0, 8));
        cases.add(
                "oldest-read",
                "As many READs are remembered as max_dest_rd_atomic says.",
                s -> s.readDepth(2)
                        .inject(0, read(8))
                        .expectRead(0, 0, 8)
                        .inject(1, read(8).at(8))
                        .expectRead(1, 8, 8)
                        .inject(0, read(8))
                        .expectRead(0, 0, 8));
        cases.add(
                "read-after-deregistration",
                "A repeated READ of a closed region is refused.",
                s -> s.inject(0, read(8))
                        .expectRead(0, 0, 8)
                        .deregister(REGION)
                        .inject(0, read(8))
                        .expectFatal(accessError(0)));
        cases.add(
                "read-grown-past-region",
                "A repeat that asks for more than the region discloses nothing.",
                s -> s.regionLength(64)
                        .inject(0, read(64))
                        .expectRead(0, 0, 64)
                        .inject(0, read(128))
                        .expect(silence().or(accessError(0)).or(invalidRequest(0)))
                        .mayEndQp());
        cases.add(
                "read-with-wrong-key",
                "A repeat with another key discloses nothing.",
                s -> s.inject(0, read(8))
                        .expectRead(0, 0, 8)
                        .inject(0, read(8).flipKey(1))
                        .expect(silence().or(accessError(0)).or(invalidRequest(0)))
                        .mayEndQp());
    }

    private static void atomics(CaseGroup cases) {
        cases.ground("A duplicate atomic is answered from its saved result and never runs twice (Linux rxe and qib).");
        cases.add(
                "fetch-add",
                "A repeated FetchAdd returns the first result and adds nothing.",
                s -> s.accept(0, write(8).filledWith(0))
                        .inject(1, fetchAdd(5))
                        .expect(atomicAck(1, 0))
                        .inject(1, fetchAdd(5))
                        .expect(atomicAck(1, 0))
                        .inject(2, fetchAdd(0))
                        .expect(atomicAck(2, 5))
                        .wordBecomes(0, 5));
        cases.add(
                "compare-swap",
                "A repeated CmpSwap does not swap again, though it would match.",
                s -> s.accept(0, write(8).filledWith(0))
                        .inject(1, compareSwap(0, 9))
                        .expect(atomicAck(1, 0))
                        .accept(2, write(8).filledWith(0))
                        .landsAt(0)
                        .inject(1, compareSwap(0, 9))
                        .expect(atomicAck(1, 0))
                        .inject(3, fetchAdd(0))
                        .expect(atomicAck(3, 0)));
        cases.add(
                "oldest-atomic",
                "Each remembered atomic keeps its own result.",
                s -> s.readDepth(2)
                        .accept(0, write(8).filledWith(0))
                        .inject(1, fetchAdd(1))
                        .expect(atomicAck(1, 0))
                        .inject(2, fetchAdd(1))
                        .expect(atomicAck(2, 1))
                        .inject(1, fetchAdd(1))
                        .expect(atomicAck(1, 0))
                        .inject(2, fetchAdd(1))
                        .expect(atomicAck(2, 1))
                        .wordBecomes(0, 2));
        cases.add(
                "forgotten-atomic",
                "An atomic older than the responder's memory is still not run again.",
                s -> s.readDepth(1)
                        .accept(0, write(8).filledWith(0))
                        .inject(1, fetchAdd(1))
                        .expect(atomicAck(1, 0))
                        .inject(2, fetchAdd(1))
                        .expect(atomicAck(2, 1))
                        .inject(1, fetchAdd(1))
                        .expect(silence().or(atomicAck(1, 0)).or(invalidRequest(1)))
                        .wordBecomes(0, 2)
                        .mayEndQp());
        cases.add(
                "atomic-never-seen",
                "An atomic at the PSN of an earlier WRITE is not executed.",
                s -> s.accept(0, write(8))
                        .landsAt(0)
                        .inject(0, fetchAdd(1))
                        .expect(silence().or(invalidRequest(0)))
                        .mayEndQp());
    }
}
