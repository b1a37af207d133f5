package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.link.Command;
import io.roce4j.run.internal.link.Response;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.Resource;
import io.roce4j.transport.SharedReceiveQueue;
import io.roce4j.transport.internal.host.Host;

/** A program's shared receive queue. */
final class SharedReceives implements Resource {
    private static final int CHANGE_DEPTH = 1;
    private static final int CHANGE_LIMIT = 2;
    private static final int MMINFO_SIZE = 16;

    final SharedReceiveQueue queue;
    final ReceiveRing receives;
    final EventSource events;
    private int limit;

    SharedReceives(Host host, Rings rings, ProtectionDomain domain, int depth, int maxSge, EventSource events) {
        this.events = events;
        Limits.check("max_sge", maxSge, 0, Limits.SGE);
        receives = new ReceiveRing(rings, domain, Limits.check("max_wr", depth, 1, Limits.DEPTH), Math.max(maxSge, 1));
        queue = domain.createSharedReceiveQueue(1, receives.maxSge());
        host.feedReceives(queue, sink -> {
            if (receives.take(sink) && limit > 0 && receives.ring().waiting() < limit) {
                limit = 0;
                events.raise(AsyncEvent.Type.SRQ_LIMIT_REACHED);
            }
        });
    }

    void modify(Command in, Response out) {
        int changes = in.u32();
        int depth = in.u32();
        int newLimit = in.u32();
        boolean resizes = (changes & CHANGE_DEPTH) != 0;
        newLimit = (changes & CHANGE_LIMIT) != 0 ? newLimit : limit;
        Limits.check("srq_limit", newLimit, 0, resizes ? depth : receives.ring().capacity());
        if (resizes) {
            out.to(in.u64(), MMINFO_SIZE);
            receives.resize(Limits.check("max_wr", depth, 1, Limits.DEPTH));
            receives.ring().describe(out);
        }
        limit = newLimit;
    }

    void query(Response out) {
        out.u32(receives.ring().capacity()).u32(receives.maxSge()).u32(limit);
    }

    @Override
    public void close() {
        queue.close();
        receives.ring().close();
    }
}
