package io.roce4j.probe.internal.cases;

import static io.roce4j.probe.Completed.failed;
import static io.roce4j.probe.Completed.received;
import static io.roce4j.probe.Key.PREVIOUS_WINDOW;
import static io.roce4j.probe.Key.REGION;
import static io.roce4j.probe.Key.WINDOW;
import static io.roce4j.probe.Packet.fetchAdd;
import static io.roce4j.probe.Packet.read;
import static io.roce4j.probe.Packet.send;
import static io.roce4j.probe.Packet.sendFirst;
import static io.roce4j.probe.Packet.sendLast;
import static io.roce4j.probe.Packet.write;
import static io.roce4j.probe.Packet.writeFirst;
import static io.roce4j.probe.Packet.writeLast;
import static io.roce4j.probe.Reply.accessError;
import static io.roce4j.probe.Reply.ack;
import static io.roce4j.probe.Reply.invalidRequest;
import static io.roce4j.probe.Reply.silence;
import static io.roce4j.transport.Access.LOCAL_WRITE;
import static io.roce4j.transport.Access.REMOTE_ATOMIC;
import static io.roce4j.transport.Access.REMOTE_READ;
import static io.roce4j.transport.Access.REMOTE_WRITE;
import static io.roce4j.transport.Access.WINDOW_BIND;
import static io.roce4j.transport.Access.ZERO_BASED;

import io.roce4j.probe.Packet;
import io.roce4j.probe.Reply;
import io.roce4j.probe.Script;
import java.util.function.Consumer;

/** Access through memory windows, and their invalidation. Addresses are offsets into the region. */
final class WindowCases {
    private WindowCases() {}

    static void addTo(CaseGroup cases) {
        bounds(cases);
        keys(cases);
        invalidation(cases);
    }

    private static void bounds(CaseGroup cases) {
        cases.ground(
                "A window grants its own range and rights, whatever its region allows (ibv_bind_mw in libibverbs).");
        cases.add(
                "whole-range",
                "Every byte of the window can be written and read.",
                s -> s.bindWindow(64, 64, REMOTE_WRITE, REMOTE_READ)
                        .accept(0, write(64).at(64).key(WINDOW))
                        .landsAt(64)
                        .inject(1, read(64).at(64).key(WINDOW))
                        .expectRead(1, 64, 64));
        cases.add(
                "write-past-end",
                "A WRITE one byte past the window's end is an access error.",
                s -> s.bindWindow(64, 64, REMOTE_WRITE)
                        .inject(0, write(8).at(121).key(WINDOW))
                        .expectFatal(accessError(0)));
        cases.add(
                "read-past-end",
                "A READ one byte past the window's end is an access error.",
                s -> s.bindWindow(64, 64, REMOTE_READ)
                        .inject(0, read(65).at(64).key(WINDOW))
                        .expectFatal(accessError(0)));
        cases.add(
                "write-before-start",
                "A WRITE one byte before the window is an access error.",
                s -> s.bindWindow(64, 64, REMOTE_WRITE)
                        .inject(0, write(8).at(63).key(WINDOW))
                        .expectFatal(accessError(0)));
        cases.add(
                "atomic-past-end",
                "An atomic just after the window is an access error.",
                s -> s.bindWindow(64, 64, REMOTE_ATOMIC)
                        .inject(0, fetchAdd(1).at(128).key(WINDOW))
                        .expectFatal(accessError(0)));
        cases.add(
                "type1-past-end",
                "A type 1 window has bounds too.",
                s -> s.bindType1Window(64, 64, REMOTE_WRITE)
                        .inject(0, write(8).at(128).key(WINDOW))
                        .expectFatal(accessError(0)));
        cases.add(
                "forbids-write",
                "A read-only window refuses a WRITE that its region allows.",
                s -> s.bindWindow(0, 64, REMOTE_READ)
                        .inject(0, write(8).key(WINDOW))
                        .expectFatal(accessError(0)));
        cases.add(
                "grants-more-than-region",
                "A window opens a region that has no remote rights.",
                s -> s.regionAccess(LOCAL_WRITE, WINDOW_BIND)
                        .bindWindow(0, 64, REMOTE_WRITE)
                        .accept(0, write(8).key(WINDOW))
                        .landsAt(0));
        cases.add(
                "zero-based",
                "Address 0 is a zero-based window's first byte.",
                s -> s.bindWindow(64, 64, REMOTE_WRITE, ZERO_BASED)
                        .accept(0, write(8).address(8).key(WINDOW))
                        .landsAt(72));
        cases.add(
                "zero-based-past-end",
                "A zero-based window ends at its length.",
                s -> s.bindWindow(64, 64, REMOTE_WRITE, ZERO_BASED)
                        .inject(0, write(8).address(60).key(WINDOW))
                        .expectFatal(accessError(0)));
    }

    private static void keys(CaseGroup cases) {
        cases.ground(
                "A window works under its newest key alone, and a type 2 window only on the QP that bound it (Linux rxe_mw.c).");
        cases.add(
                "wrong-tag",
                "Another tag is an access error.",
                s -> s.bindWindow(0, 64, REMOTE_WRITE)
                        .inject(0, write(8).key(WINDOW).flipKey(0x80))
                        .expectFatal(accessError(0)));
        cases.add(
                "type1-rebound",
                "After a second bind the new key works and the old does not.",
                s -> s.bindType1Window(0, 64, REMOTE_WRITE)
                        .bindType1Window(0, 64, REMOTE_WRITE)
                        .accept(0, write(8).key(WINDOW))
                        .landsAt(0)
                        .inject(1, write(8).key(PREVIOUS_WINDOW))
                        .expectFatal(accessError(1)));
        cases.add(
                "type1-unbound",
                "A bind of length 0 grants nothing.",
                s -> s.bindType1Window(0, 64, REMOTE_WRITE)
                        .bindType1Window(0, 0, REMOTE_WRITE)
                        .inject(0, write(8).key(WINDOW))
                        .expectFatal(accessError(0)));
        cases.add(
                "type1-other-qp",
                "A type 1 window works on any QP of its PD.",
                s -> s.bindThroughOtherQp()
                        .bindType1Window(0, 64, REMOTE_WRITE)
                        .accept(0, write(8).key(WINDOW))
                        .landsAt(0));
        cases.add(
                "type2-other-qp",
                "A type 2 window of another QP is an access error.",
                s -> s.bindThroughOtherQp()
                        .bindWindow(0, 64, REMOTE_WRITE)
                        .inject(0, write(8).key(WINDOW))
                        .expectFatal(accessError(0)));
        cases.add(
                "deallocated",
                "A window that is gone is an access error.",
                s -> s.bindWindow(0, 64, REMOTE_WRITE)
                        .deallocateWindow()
                        .inject(0, write(8).key(WINDOW))
                        .expectFatal(accessError(0)));
    }

    private static void invalidation(CaseGroup cases) {
        cases.ground("Invalidation with its exact key frees a type 2 window (Linux rxe_mw.c).");
        cases.add(
                "invalidated-locally",
                "The key stops working.",
                s -> s.bindWindow(0, 64, REMOTE_WRITE)
                        .accept(0, write(8).key(WINDOW))
                        .landsAt(0)
                        .invalidateWindow()
                        .inject(1, write(8).key(WINDOW))
                        .expectFatal(accessError(1)));
        cases.add(
                "invalidated-by-send",
                "The SEND is delivered and the key stops working.",
                s -> s.postReceive(8)
                        .bindWindow(0, 64, REMOTE_WRITE)
                        .accept(0, send(8).invalidate(WINDOW))
                        .landsInReceive(0, 0)
                        .expectCompletion(received(8))
                        .inject(1, write(8).key(WINDOW))
                        .expectFatal(accessError(1)));
        cases.add(
                "invalidated-by-last",
                "A SEND Last invalidates too, and the window can be bound again.",
                s -> s.postReceive(2 * s.mtu())
                        .bindWindow(0, 64, REMOTE_WRITE)
                        .accept(0, sendFirst(s.mtu()))
                        .landsInReceive(0, 0)
                        .accept(1, sendLast(4).invalidate(WINDOW))
                        .landsInReceive(0, s.mtu())
                        .expectCompletion(received(s.mtu() + 4))
                        .bindWindow(64, 64, REMOTE_WRITE)
                        .accept(2, write(8).at(64).key(WINDOW))
                        .landsAt(64));
        cases.add(
                "invalidated-inside-write",
                "The rest of a WRITE is refused.",
                s -> s.bindWindow(0, 2 * s.mtu(), REMOTE_WRITE)
                        .accept(0, writeFirst(s.mtu()).length(2L * s.mtu()).key(WINDOW))
                        .landsAt(0)
                        .invalidateWindow()
                        .inject(1, writeLast(s.mtu()))
                        .expectFatal(accessError(1)));

        cases.ground(
                "The receiver learns which key is gone from IBV_WC_WITH_INV and invalidated_rkey (ibv_poll_cq in libibverbs).");
        cases.add(
                "invalidation-reported",
                "The completion names the key.",
                s -> s.postReceive(8)
                        .bindWindow(0, 64, REMOTE_WRITE)
                        .accept(0, send(0).invalidate(WINDOW))
                        .expectCompletion(received(0).invalidated(WINDOW)));

        cases.ground(
                "A key that cannot be invalidated fails the receive and ends the QP. The data is already placed, so the reply is open (Linux rxe_resp.c, class J).");
        notInvalidated(
                cases, "region", "An ordinary region cannot be invalidated.", s -> {}, send(8).invalidate(REGION));
        notInvalidated(
                cases,
                "wrong-tag",
                "Another tag invalidates nothing.",
                s -> s.bindWindow(0, 64, REMOTE_WRITE),
                send(8).invalidate(WINDOW).flipKey(0x80));
        notInvalidated(
                cases,
                "type1",
                "A type 1 window cannot be invalidated (IBA o10-37.2.26).",
                s -> s.bindType1Window(0, 64, REMOTE_WRITE),
                send(8).invalidate(WINDOW));
        notInvalidated(
                cases,
                "other-qp",
                "A peer cannot invalidate the window of another QP.",
                s -> s.bindThroughOtherQp().bindWindow(0, 64, REMOTE_WRITE),
                send(8).invalidate(WINDOW));
        cases.add(
                "invalidate-free",
                "Invalidating a free window may succeed or fail, but grants nothing.",
                s -> s.postReceive(8)
                        .bindWindow(0, 64, REMOTE_WRITE)
                        .invalidateWindow()
                        .inject(0, send(0).invalidate(WINDOW))
                        .expect(anyAnswer())
                        .expectCompletion(received(0).or(failed()))
                        .inject(1, write(8).key(WINDOW))
                        .expectFatal(accessError(1).or(silence())));
    }

    private static void notInvalidated(
            CaseGroup cases, String name, String expectation, Consumer<Script> setUp, Packet send) {
        cases.add(
                "invalidate-" + name,
                expectation,
                setUp.andThen(s -> s.postReceive(8)
                        .inject(0, send)
                        .mayLandInReceive(0, 0)
                        .expectFatal(anyAnswer())
                        .expectCompletion(failed())));
    }

    private static Reply anyAnswer() {
        return ack(0).or(invalidRequest(0)).or(accessError(0)).or(silence());
    }
}
