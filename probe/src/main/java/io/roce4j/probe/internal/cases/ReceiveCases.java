package io.roce4j.probe.internal.cases;

import static io.roce4j.probe.Completed.failed;
import static io.roce4j.probe.Completed.received;
import static io.roce4j.probe.Completed.written;
import static io.roce4j.probe.Key.RECEIVE_REGION;
import static io.roce4j.probe.Packet.send;
import static io.roce4j.probe.Packet.sendFirst;
import static io.roce4j.probe.Packet.sendLast;
import static io.roce4j.probe.Packet.write;
import static io.roce4j.probe.Packet.writeFirst;
import static io.roce4j.probe.Packet.writeLast;
import static io.roce4j.probe.Reply.invalidRequest;
import static io.roce4j.probe.Reply.operationalError;
import static io.roce4j.probe.Reply.rnrNak;
import static io.roce4j.probe.Reply.sequenceNak;
import static io.roce4j.probe.Reply.silence;
import static io.roce4j.transport.Access.REMOTE_READ;

import io.roce4j.probe.Completed;
import io.roce4j.probe.Script;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.CompletionStatus;

/** Receives that are missing, too small or unusable, and a full completion queue. */
final class ReceiveCases {
    private ReceiveCases() {}

    static void addTo(CaseGroup cases) {
        missing(cases);
        unfit(cases);
    }

    private static void missing(CaseGroup cases) {
        cases.ground(
                "A packet that finds no receive draws an RNR NAK with the QP's min_rnr_timer, and the QP stays up (Linux rxe and qib).");
        cases.add(
                "rnr",
                "The SEND is refused, and accepted once a receive is posted.",
                s -> s.rnrTimer(12)
                        .inject(0, send(8))
                        .expect(rnrNak(0).timer(12).msn(0))
                        .postReceive(8)
                        .accept(0, send(8))
                        .landsInReceive(0, 0)
                        .expectCompletion(received(8)));
        for (int code : new int[] {0, 31}) {
            cases.add(
                    "rnr-timer-" + code,
                    "Each retry draws timer code " + code + ".",
                    s -> s.rnrTimer(code)
                            .inject(0, send(8))
                            .expect(rnrNak(0).timer(code))
                            .inject(0, send(8))
                            .expect(rnrNak(0).timer(code)));
        }
        cases.add(
                "rnr-on-first",
                "A long SEND is refused at its First, which opens no message.",
                s -> s.inject(0, sendFirst(s.mtu()))
                        .expect(rnrNak(0))
                        .accept(0, write(8))
                        .landsAt(0));
        cases.add(
                "rnr-on-write-last",
                "A WRITE with immediate is refused at its Last, and resumes there.",
                s -> s.accept(0, writeFirst(s.mtu()).length(s.mtu() + 8))
                        .landsAt(0)
                        .inject(1, writeLast(8).immediate(1))
                        .expect(rnrNak(1))
                        .postReceive(8)
                        .accept(1, writeLast(8).immediate(1))
                        .landsAt(s.mtu())
                        .expectCompletion(written(s.mtu() + 8).immediate(1)));
        cases.add(
                "rnr-on-empty-write",
                "An empty WRITE with immediate needs a receive.",
                s -> s.inject(0, write(0).immediate(1)).expect(rnrNak(0)));
        cases.add(
                "rnr-shared-queue",
                "An empty shared queue draws an RNR NAK.",
                s -> s.sharedReceiveQueue().inject(0, send(8)).expect(rnrNak(0)));
        cases.add(
                "after-rnr",
                "The next request is not executed: rxe sends a sequence NAK, qib nothing.",
                s -> s.inject(0, send(8))
                        .expect(rnrNak(0))
                        .inject(1, write(8))
                        .expect(sequenceNak(0).or(silence())));
    }

    private static void unfit(CaseGroup cases) {
        cases.ground("A SEND longer than its receive is the requester's fault: an invalid request (Linux qib).");
        cases.add(
                "one-byte-too-long",
                "It is an invalid request, and nothing passes the buffer's end.",
                s -> s.postReceive(64)
                        .inject(0, send(65))
                        .mayLandInReceive(0, 0)
                        .expectFatal(invalidRequest(0))
                        .expectCompletion(failed()));
        cases.add(
                "too-long-at-last",
                "The packet that overflows is the one refused.",
                s -> s.postReceive(s.mtu() + 4)
                        .accept(0, sendFirst(s.mtu()))
                        .mayLandInReceive(0, 0)
                        .inject(1, sendLast(8))
                        .mayLandInReceive(0, s.mtu())
                        .expectFatal(invalidRequest(1))
                        .expectCompletion(failed()));

        cases.ground(
                "A receive whose L_Key or rights are wrong is the responder's fault: a remote operational error (Linux rxe_resp.c, class A).");
        cases.add(
                "region-closed",
                "A closed buffer is not written.",
                s -> s.postReceive(64)
                        .deregister(RECEIVE_REGION)
                        .inject(0, send(8))
                        .expectFatal(operationalError(0))
                        .expectCompletion(unusable()));
        cases.add(
                "region-read-only",
                "A buffer without local write is not written.",
                s -> s.postReceive(64)
                        .reregister(RECEIVE_REGION, REMOTE_READ)
                        .inject(0, send(8))
                        .expectFatal(operationalError(0))
                        .expectCompletion(unusable()));
        cases.add(
                "region-in-other-pd",
                "The receive fails and the next is flushed.",
                s -> s.postReceive(64)
                        .postReceive(64)
                        .moveToOtherPd(RECEIVE_REGION)
                        .inject(0, send(8))
                        .expectFatal(operationalError(0))
                        .expectCompletion(unusable())
                        .expectCompletion(failed(CompletionStatus.FLUSHED)));

        cases.ground("A completion that finds its queue full raises CQ_ERR and ends the QP (Linux rxe_cq.c, class G).");
        cases.add("completion-queue-full", "The overflow is reported by an event.", ReceiveCases::overflow);
    }

    static Completed unusable() {
        return failed(CompletionStatus.LOCAL_QP_OPERATION_ERROR, CompletionStatus.LOCAL_PROTECTION_ERROR);
    }

    /** A device may round the queue's size up, so there are more messages than any rounding of 1 would hold. */
    private static void overflow(Script script) {
        int messages = 20;
        script.completionQueueSize(1);
        for (int psn = 0; psn < messages; psn++) {
            script.postReceive(8).inject(psn, send(0).noAckRequest());
        }
        script.expectEvent(AsyncEvent.Type.CQ_ERROR).expectQpError().ignoreTheRest();
    }
}
