package io.roce4j.transport.cm;

import io.roce4j.transport.AddressHandle;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.Resource;
import io.roce4j.transport.SendRequest;
import java.net.InetAddress;
import java.util.concurrent.atomic.AtomicBoolean;

/** A UD queue pair's membership of a multicast group. Closing it leaves the group. */
public final class MulticastGroup implements Resource {
    private final QueuePair qp;
    private final InetAddress group;
    private final AddressHandle handle;
    private final AtomicBoolean left = new AtomicBoolean();

    MulticastGroup(QueuePair qp, InetAddress group) {
        this.qp = qp;
        this.group = group;
        this.handle = qp.domain().createAddressHandle(AddressVector.to(group));
        try {
            qp.attachMulticast(group);
        } catch (RuntimeException e) {
            handle.close();
            throw e;
        }
    }

    /** Addresses a SEND to the group, with RDMA-CM's Q_Key, and returns it for posting. */
    public SendRequest address(SendRequest send) {
        return send.to(handle, QueuePair.MULTICAST_QP, ConnectionManager.DATAGRAM_QKEY);
    }

    @Override
    public void close() {
        if (!left.getAndSet(true)) {
            Switchboard.unlessClosed(qp, member -> member.detachMulticast(group));
            handle.close();
        }
    }
}
