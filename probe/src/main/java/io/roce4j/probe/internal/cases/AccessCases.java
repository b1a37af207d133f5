package io.roce4j.probe.internal.cases;

import static io.roce4j.probe.Completed.failed;
import static io.roce4j.probe.Key.REGION;
import static io.roce4j.probe.Packet.fetchAdd;
import static io.roce4j.probe.Packet.read;
import static io.roce4j.probe.Packet.write;
import static io.roce4j.probe.Packet.writeFirst;
import static io.roce4j.probe.Packet.writeLast;
import static io.roce4j.probe.Reply.accessError;
import static io.roce4j.probe.Reply.invalidRequest;
import static io.roce4j.transport.Access.LOCAL_WRITE;
import static io.roce4j.transport.Access.REMOTE_ATOMIC;
import static io.roce4j.transport.Access.REMOTE_READ;
import static io.roce4j.transport.Access.REMOTE_WRITE;

import io.roce4j.probe.Packet;
import java.util.Map;
import java.util.TreeMap;

/** The QP's rights, and the key, rights and range of a region, before and after re-registration. */
final class AccessCases {
    private AccessCases() {}

    static void addTo(CaseGroup cases) {
        queuePairRights(cases);
        keys(cases);
        ranges(cases);
        reregistration(cases);
    }

    private static void queuePairRights(CaseGroup cases) {
        cases.ground(
                "An operation that the QP's access flags forbid is an invalid request, not an access error (Linux rxe and qib).");
        cases.add(
                "qp-forbids-write",
                "The WRITE is an invalid request.",
                s -> s.qpAccess(REMOTE_READ, REMOTE_ATOMIC).inject(0, write(8)).expectFatal(invalidRequest(0)));
        cases.add(
                "qp-forbids-read",
                "The READ is an invalid request.",
                s -> s.qpAccess(REMOTE_WRITE, REMOTE_ATOMIC).inject(0, read(8)).expectFatal(invalidRequest(0)));
        cases.add(
                "qp-forbids-atomic",
                "The atomic is an invalid request.",
                s -> s.qpAccess(REMOTE_WRITE, REMOTE_READ)
                        .inject(0, fetchAdd(1))
                        .expectFatal(invalidRequest(0)));
        cases.add(
                "qp-forbids-empty-write",
                "An empty WRITE still needs the QP's right.",
                s -> s.qpAccess(REMOTE_READ).inject(0, write(0)).expectFatal(invalidRequest(0)));
        cases.add(
                "qp-forbids-empty-read",
                "An empty READ still needs the QP's right.",
                s -> s.qpAccess(REMOTE_WRITE).inject(0, read(0)).expectFatal(invalidRequest(0)));
    }

    private static void keys(CaseGroup cases) {
        cases.ground("An R_Key is valid, belongs to the QP's PD and grants the operation (Linux rxe and qib).");
        Map<String, Packet> operations =
                new TreeMap<>(Map.of("write", write(8), "read", read(8), "atomic", fetchAdd(1)));
        operations.forEach((name, request) -> {
            cases.add(
                    name + "-wrong-tag",
                    "A key with another low byte is an access error.",
                    s -> s.inject(0, request.flipKey(1)).expectFatal(accessError(0)));
            cases.add(
                    name + "-other-pd",
                    "A region of another PD is an access error.",
                    s -> s.regionInOtherPd().inject(0, request).expectFatal(accessError(0)));
            cases.add(
                    name + "-deregistered",
                    "A closed region is an access error.",
                    s -> s.deregister(REGION).inject(0, request).expectFatal(accessError(0)));
        });
        cases.add(
                "unknown-index",
                "A key that names no region is an access error.",
                s -> s.inject(0, write(8).flipKey(0x00770000)).expectFatal(accessError(0)));
        cases.add(
                "region-forbids-write",
                "The WRITE is an access error.",
                s -> s.regionAccess(LOCAL_WRITE, REMOTE_READ, REMOTE_ATOMIC)
                        .inject(0, write(8))
                        .expectFatal(accessError(0)));
        cases.add(
                "region-forbids-read",
                "The READ is an access error.",
                s -> s.regionAccess(LOCAL_WRITE, REMOTE_WRITE, REMOTE_ATOMIC)
                        .inject(0, read(8))
                        .expectFatal(accessError(0)));
        cases.add(
                "region-forbids-atomic",
                "The atomic is an access error.",
                s -> s.regionAccess(LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ)
                        .inject(0, fetchAdd(1))
                        .expectFatal(accessError(0)));
        cases.add(
                "immediate-with-wrong-key",
                "The receive does not complete as a success.",
                s -> s.postReceive(8)
                        .inject(0, write(8).immediate(1).flipKey(1))
                        .expectFatal(accessError(0))
                        .expectCompletion(failed()));
        cases.add(
                "deregistered-inside-write",
                "Once the region is closed, the rest of a WRITE is refused.",
                s -> s.accept(0, writeFirst(s.mtu()).length(2L * s.mtu()))
                        .landsAt(0)
                        .deregister(REGION)
                        .inject(1, writeLast(s.mtu()))
                        .expectFatal(accessError(1)));
    }

    private static void ranges(CaseGroup cases) {
        cases.ground("The whole range of a request lies inside the region (Linux rxe and qib).");
        cases.add(
                "last-byte",
                "The region's last byte can be written and read.",
                s -> s.regionLength(61)
                        .accept(0, write(1).at(60))
                        .landsAt(60)
                        .inject(1, read(61))
                        .expectRead(1, 0, 61));
        cases.add(
                "write-one-past-end",
                "No byte of it is stored.",
                s -> s.regionLength(64).inject(0, write(8).at(57)).expectFatal(accessError(0)));
        cases.add(
                "write-one-before-start",
                "No byte of it is stored.",
                s -> s.regionLength(64).inject(0, write(8).at(-1)).expectFatal(accessError(0)));
        cases.add(
                "read-one-past-end",
                "No byte of it is disclosed.",
                s -> s.regionLength(64).inject(0, read(65)).expectFatal(accessError(0)));
        cases.add(
                "read-one-before-start",
                "No byte of it is disclosed.",
                s -> s.regionLength(64).inject(0, read(8).at(-1)).expectFatal(accessError(0)));
        cases.add(
                "atomic-across-end",
                "A word that is half outside is an access error.",
                s -> s.regionLength(60).inject(0, fetchAdd(1).at(56)).expectFatal(accessError(0)));
        cases.add(
                "long-write-past-end",
                "The First is refused, though its own payload would fit.",
                s -> s.regionLength(s.mtu() + 4)
                        .inject(0, writeFirst(s.mtu()).length(s.mtu() + 8))
                        .expectFatal(accessError(0)));
        cases.add(
                "long-read-past-end",
                "No response is sent, though the first would fit.",
                s -> s.regionLength(s.mtu() + 4).inject(0, read(s.mtu() + 8)).expectFatal(accessError(0)));
        cases.add(
                "address-above-32-bits",
                "All 64 bits of the address count.",
                s -> s.regionLength(64).inject(0, write(8).at(1L << 32)).expectFatal(accessError(0)));
        cases.add(
                "range-wraps",
                "A range that wraps past 2^64 is an access error.",
                s -> s.inject(0, read(16).address(-8)).expectFatal(accessError(0)));
    }

    private static void reregistration(CaseGroup cases) {
        cases.ground(
                "Re-registration changes a region's PD or rights at once, and keeps its keys (Linux rxe_verbs.c).");
        cases.add(
                "rereg-loses-write",
                "READ still works and WRITE is an access error.",
                s -> s.accept(0, write(8))
                        .landsAt(0)
                        .reregister(REGION, LOCAL_WRITE, REMOTE_READ)
                        .inject(1, read(8))
                        .expectRead(1, 0, 8)
                        .inject(2, write(8))
                        .expectFatal(accessError(2)));
        cases.add(
                "rereg-gains-write",
                "A WRITE works under the old key.",
                s -> s.regionAccess(LOCAL_WRITE)
                        .reregister(REGION, LOCAL_WRITE, REMOTE_WRITE)
                        .accept(0, write(8))
                        .landsAt(0));
        cases.add(
                "rereg-other-pd",
                "A region that moved to another PD is an access error.",
                s -> s.accept(0, write(8))
                        .landsAt(0)
                        .moveToOtherPd(REGION)
                        .inject(1, write(8))
                        .expectFatal(accessError(1)));
        cases.add(
                "rereg-inside-write",
                "Once the right is gone, the rest of a WRITE is refused.",
                s -> s.accept(0, writeFirst(s.mtu()).length(2L * s.mtu()))
                        .landsAt(0)
                        .reregister(REGION, LOCAL_WRITE)
                        .inject(1, writeLast(s.mtu()))
                        .expectFatal(accessError(1)));
    }
}
