package io.roce4j.probe.internal.cases;

import static io.roce4j.probe.Completed.failed;
import static io.roce4j.probe.Packet.read;
import static io.roce4j.probe.Packet.write;
import static io.roce4j.probe.Packet.writeLast;
import static io.roce4j.probe.Reply.accessError;
import static io.roce4j.probe.Reply.invalidRequest;
import static io.roce4j.probe.Reply.silence;

import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.QpState;

/** What a QP does outside RTS, and how it reports a fatal error. */
final class StateCases {
    private StateCases() {}

    static void addTo(CaseGroup cases) {
        cases.ground("A QP answers requests from RTR on, and nothing in RESET or ERR (Linux rxe_recv.c).");
        cases.add(
                "rtr",
                "A QP in RTR executes a WRITE.",
                s -> s.stayInRtr().accept(0, write(8)).landsAt(0));
        cases.add(
                "reset",
                "A QP in RESET is silent.",
                s -> s.moveTo(QpState.RESET).inject(0, write(8)).expect(silence()));
        cases.add(
                "error",
                "A QP moved to ERR is silent.",
                s -> s.moveTo(QpState.ERR).inject(0, write(8)).expectFatal(silence()));
        cases.add(
                "silent-after-fatal",
                "After a fatal NAK, neither a retry nor a duplicate is executed.",
                s -> s.accept(0, write(0))
                        .inject(1, write(8).flipKey(1))
                        .expectFatal(accessError(1))
                        .inject(1, write(8))
                        .inject(0, write(0))
                        .expect(silence()));

        cases.ground("In ERR every receive is flushed in order, and so is every one posted later (IBA C9-220).");
        cases.add(
                "receives-flushed",
                "A fatal error flushes the posted receives.",
                s -> s.postReceive(8)
                        .postReceive(8)
                        .inject(0, read(8).flipKey(1))
                        .expectFatal(accessError(0))
                        .expectCompletion(failed(CompletionStatus.FLUSHED))
                        .expectCompletion(failed(CompletionStatus.FLUSHED)));
        cases.add(
                "late-receive-flushed",
                "A receive posted after the error is flushed.",
                s -> s.inject(0, read(8).flipKey(1))
                        .expectFatal(accessError(0))
                        .postReceive(8)
                        .expectCompletion(failed(CompletionStatus.FLUSHED)));

        cases.ground(
                "An error that no completion can report raises an event on the QP (ibv_get_async_event in libibverbs).");
        cases.add(
                "access-error-event",
                "An access error raises QP_ACCESS_ERR.",
                s -> s.inject(0, write(8).flipKey(1))
                        .expectFatal(accessError(0))
                        .expectEvent(AsyncEvent.Type.QP_ACCESS_ERROR));
        cases.add(
                "invalid-request-event",
                "An invalid request raises QP_REQ_ERR.",
                s -> s.inject(0, writeLast(8))
                        .expectFatal(invalidRequest(0))
                        .expectEvent(AsyncEvent.Type.QP_REQUEST_ERROR));
        cases.add(
                "established-event",
                "The first packet in RTR raises COMM_EST.",
                s -> s.stayInRtr().accept(0, write(0)).expectEvent(AsyncEvent.Type.COMMUNICATION_ESTABLISHED));

        cases.ground(
                "A QP in ERR leaves the shared queue's receives alone and raises LAST_WQE_REACHED (ibv_get_async_event in libibverbs).");
        cases.add(
                "shared-queue-kept",
                "No shared receive is flushed.",
                s -> s.sharedReceiveQueue()
                        .postReceive(8)
                        .inject(0, read(8).flipKey(1))
                        .expectFatal(accessError(0))
                        .expectEvent(AsyncEvent.Type.QP_LAST_WQE_REACHED));
    }
}
