package io.roce4j.probe.internal.cases;

import static io.roce4j.probe.Completed.received;
import static io.roce4j.probe.Packet.fetchAdd;
import static io.roce4j.probe.Packet.read;
import static io.roce4j.probe.Packet.send;
import static io.roce4j.probe.Packet.write;
import static io.roce4j.probe.Packet.writeFirst;
import static io.roce4j.probe.Packet.writeLast;
import static io.roce4j.probe.Packet.writeMiddle;
import static io.roce4j.probe.Reply.ack;
import static io.roce4j.probe.Reply.sequenceNak;
import static io.roce4j.probe.Reply.silence;

/** Sequence errors, the edges of the PSN window, and the wrap at 2^24. */
final class PsnCases {
    private static final int HALF = 1 << 23;
    private static final int LAST = (1 << 24) - 1;

    private PsnCases() {}

    static void addTo(CaseGroup cases) {
        gaps(cases);
        edges(cases);
    }

    private static void gaps(CaseGroup cases) {
        cases.ground(
                "A PSN ahead draws one sequence NAK naming the PSN expected, then silence until that comes (Linux rxe and qib).");
        cases.add(
                "gap",
                "A WRITE after a gap is not executed, and the QP stays up.",
                s -> s.inject(1, write(8).at(8))
                        .expect(sequenceNak(0).msn(0))
                        .accept(0, write(8))
                        .landsAt(0));
        cases.add(
                "one-nak-per-gap",
                "Later packets behind the same gap draw nothing.",
                s -> s.inject(1, write(8))
                        .expect(sequenceNak(0))
                        .inject(2, write(8))
                        .inject(1, write(8))
                        .expect(silence())
                        .accept(0, write(0)));
        cases.add(
                "second-gap",
                "Once the gap is filled, the next gap draws a NAK again.",
                s -> s.inject(1, write(0))
                        .expect(sequenceNak(0))
                        .accept(0, write(0))
                        .inject(2, write(0))
                        .expect(sequenceNak(1))
                        .accept(1, write(0)));
        cases.add(
                "gap-inside-message",
                "A message resumes at the missing packet.",
                s -> s.accept(0, writeFirst(s.mtu()).length(2L * s.mtu() + 8))
                        .landsAt(0)
                        .inject(2, writeLast(8))
                        .expect(sequenceNak(1))
                        .accept(1, writeMiddle(s.mtu()))
                        .landsAt(s.mtu())
                        .accept(2, writeLast(8))
                        .landsAt(2 * s.mtu()));
        cases.add(
                "gap-before-read",
                "A READ after a gap discloses nothing.",
                s -> s.inject(1, read(8)).expect(sequenceNak(0)).accept(0, write(0)));
        cases.add(
                "gap-before-atomic",
                "An atomic after a gap is not executed.",
                s -> s.inject(1, fetchAdd(1)).expect(sequenceNak(0)).accept(0, write(0)));
        cases.add(
                "gap-keeps-receive",
                "A SEND after a gap takes no receive.",
                s -> s.postReceive(64)
                        .inject(1, send(8))
                        .expect(sequenceNak(0))
                        .accept(0, send(16))
                        .landsInReceive(0, 0)
                        .expectCompletion(received(16)));
        cases.add(
                "checked-before-key",
                "A wrong key after a gap is only a sequence error.",
                s -> s.inject(1, write(8).flipKey(1)).expect(sequenceNak(0)).accept(0, write(0)));
        cases.add(
                "checked-before-order",
                "A Last without First after a gap is only a sequence error.",
                s -> s.inject(1, writeLast(8)).expect(sequenceNak(0)).accept(0, write(0)));
    }

    private static void edges(CaseGroup cases) {
        cases.ground(
                "The 2^23 PSNs behind the expected one are duplicates, and the 2^23 - 1 ahead are out of sequence (Linux rxe and qib).");
        cases.add(
                "farthest-ahead",
                "A PSN 2^23 - 1 ahead is a sequence error.",
                s -> s.accept(0, write(0))
                        .inject(HALF, write(8))
                        .expect(sequenceNak(1))
                        .accept(1, write(0)));
        cases.add(
                "farthest-behind",
                "A PSN 2^23 behind is a duplicate.",
                s -> s.accept(0, write(0))
                        .inject(1 - HALF, write(8))
                        .expect(ack(0))
                        .accept(1, write(0)));

        cases.ground("PSNs wrap at 2^24 (Linux rxe and qib).");
        cases.add(
                "wrap-in-write",
                "A WRITE may span the wrap.",
                s -> s.firstPsn(LAST)
                        .accept(0, writeFirst(s.mtu()).length(s.mtu() + 8))
                        .landsAt(0)
                        .accept(1, writeLast(8))
                        .landsAt(s.mtu()));
        cases.add(
                "wrap-in-read",
                "READ responses may span the wrap.",
                s -> s.firstPsn(LAST - 1)
                        .inject(0, read(4 * s.mtu()))
                        .expectRead(0, 0, 4 * s.mtu())
                        .accept(4, write(0)));
        cases.add(
                "wrap-gap",
                "PSN 0 is ahead of 2^24 - 1.",
                s -> s.firstPsn(LAST).inject(1, write(8)).expect(sequenceNak(0)).accept(0, write(0)));
        cases.add(
                "wrap-duplicate",
                "PSN 2^24 - 1 is behind 1.",
                s -> s.firstPsn(LAST)
                        .accept(0, write(8))
                        .landsAt(0)
                        .accept(1, write(0))
                        .inject(0, write(8))
                        .expect(ack(1)));
        cases.add(
                "wrap-duplicate-read",
                "A READ that spans the wrap can be resumed after it.",
                s -> s.firstPsn(LAST)
                        .inject(0, read(3 * s.mtu()))
                        .expectRead(0, 0, 3 * s.mtu())
                        .inject(1, read(2 * s.mtu()).at(s.mtu()))
                        .expectResumedRead(1, s.mtu(), 2 * s.mtu()));
    }
}
