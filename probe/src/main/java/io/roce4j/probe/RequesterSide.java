package io.roce4j.probe;

import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.probe.internal.ExpectedMemory;
import io.roce4j.probe.internal.PostedWork;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Work;
import java.util.HashMap;
import java.util.Map;

/** The target's requester during one case: what it was asked to send, and where its PSNs start. */
final class RequesterSide {
    private final PostedWork posted;
    private final Map<Integer, Integer> readsAskedFrom = new HashMap<>();
    private Connection connection;
    private boolean psnKnown;

    /** Without verbs, the first request tells the PSN. */
    RequesterSide(Session session, Plan plan, Connection responder, ExpectedMemory memory) {
        posted = new PostedWork(plan.mtu, memory);
        psnKnown = session.hasHost();
        connection = new Connection(
                responder.type(),
                responder.qpNumber(),
                responder.probeQp(),
                responder.firstPsn(),
                psnKnown ? 0 : session.fixed().messagesSent(),
                Work.REMOTE_ADDRESS,
                Map.of(Key.REGION, Work.REMOTE_KEY));
    }

    Connection connection() {
        return connection;
    }

    PostedWork posted() {
        return posted;
    }

    void note(PacketView request) {
        if (!psnKnown) {
            psnKnown = true;
            connection = connection.startingAt(request.psn(), connection.firstMsn());
        }
        int psn = Psn.distance(connection.firstPsn(), request.psn());
        PostedWork.Entry entry = posted.at(psn);
        if (entry != null) {
            readsAskedFrom.put(entry.firstPsn(), psn);
        }
    }

    PostedWork.Entry readAt(int psn) {
        PostedWork.Entry entry = posted.at(psn);
        if (entry == null || entry.work().only() != Operation.READ_REQUEST) {
            throw new IllegalArgumentException("no READ that was posted has the PSN " + psn);
        }
        return entry;
    }

    /** The PSN of the newest request for this READ. */
    int askedFrom(PostedWork.Entry read) {
        return readsAskedFrom.getOrDefault(read.firstPsn(), read.firstPsn());
    }
}
