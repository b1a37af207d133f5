package io.roce4j.probe.internal.cases;

import static io.roce4j.probe.Packet.atomicWrite;
import static io.roce4j.probe.Packet.flush;
import static io.roce4j.probe.Packet.write;
import static io.roce4j.probe.Reply.accessError;
import static io.roce4j.probe.Reply.invalidRequest;
import static io.roce4j.transport.Access.FLUSH_GLOBAL;
import static io.roce4j.transport.Access.LOCAL_WRITE;
import static io.roce4j.transport.Access.REMOTE_WRITE;

import io.roce4j.probe.Script;

/** ATOMIC WRITE and FLUSH. Each takes one PSN and is answered like an empty READ. */
final class ExtendedCases {
    private ExtendedCases() {}

    static void addTo(CaseGroup cases) {
        cases.ground("IBA oA19-28 and A19.4.2: an ATOMIC WRITE stores 8 aligned bytes that a valid region covers.");
        cases.add(
                "atomic-write",
                "Its bytes are stored unchanged.",
                s -> s.inject(0, atomicWrite().at(8))
                        .landsAt(8)
                        .expectRead(0, 0, 0)
                        .accept(1, write(0)));
        cases.add(
                "atomic-write-duplicate",
                "A repeat is answered and not run again.",
                s -> s.inject(0, atomicWrite())
                        .landsAt(0)
                        .expectRead(0, 0, 0)
                        .inject(0, atomicWrite())
                        .expectRead(0, 0, 0));
        cases.add(
                "atomic-write-misaligned",
                "It is an invalid request.",
                s -> s.inject(0, atomicWrite().at(4)).expectFatal(invalidRequest(0)));
        cases.add(
                "atomic-write-past-end",
                "It is an access error.",
                s -> s.regionLength(60).inject(0, atomicWrite().at(56)).expectFatal(accessError(0)));
        cases.add(
                "atomic-write-short",
                "A payload of 4 bytes is an invalid request.",
                s -> s.inject(0, atomicWrite().payload(4)).expectFatal(invalidRequest(0)));

        cases.ground("IBA oA19-2, oA19-14 and oA19-15: a FLUSH has no payload, and its duplicate is answered again.");
        cases.add(
                "flush",
                "A FLUSH and its repeat are both answered.",
                s -> mayFlush(s)
                        .accept(0, write(8))
                        .landsAt(0)
                        .inject(1, flush(8))
                        .expectRead(1, 0, 0)
                        .inject(1, flush(8))
                        .expectRead(1, 0, 0)
                        .accept(2, write(0)));
        cases.add(
                "flush-wrong-key",
                "It is an access error.",
                s -> mayFlush(s).inject(0, flush(8).flipKey(1)).expectFatal(accessError(0)));
        cases.add(
                "flush-not-granted",
                "A FLUSH that neither the QP nor the region grants is refused.",
                s -> s.inject(0, flush(8)).expectFatal(invalidRequest(0).or(accessError(0))));
    }

    private static Script mayFlush(Script script) {
        return script.qpAccess(REMOTE_WRITE, FLUSH_GLOBAL).regionAccess(LOCAL_WRITE, REMOTE_WRITE, FLUSH_GLOBAL);
    }
}
