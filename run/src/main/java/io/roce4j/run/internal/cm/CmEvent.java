package io.roce4j.run.internal.cm;

import io.roce4j.run.internal.link.Response;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An event that waits for {@code rdma_get_cm_event}.
 *
 * @param owner the id that must see it acknowledged: for a connection request, the listener
 * @param userId the program's name for the owner, or for the membership
 * @param subject the id that it is about
 * @param group the membership that it is about, if any
 * @param parameters writes its connection or datagram parameters
 */
record CmEvent(
        CmId owner,
        long userId,
        CmId subject,
        CmId.@Nullable Membership group,
        Type type,
        int status,
        Consumer<Response> parameters) {
    /** {@code enum rdma_cm_event_type}, in its order. */
    enum Type {
        ADDR_RESOLVED,
        ADDR_ERROR,
        ROUTE_RESOLVED,
        ROUTE_ERROR,
        CONNECT_REQUEST,
        CONNECT_RESPONSE,
        CONNECT_ERROR,
        UNREACHABLE,
        REJECTED,
        ESTABLISHED,
        DISCONNECTED,
        DEVICE_REMOVAL,
        MULTICAST_JOIN,
        MULTICAST_ERROR,
        ADDR_CHANGE,
        TIMEWAIT_EXIT
    }

    /** From now on, destroying its owner or leaving its group waits for the program to acknowledge it. */
    void countAsReported() {
        owner.eventsReported++;
        if (group != null) {
            group.eventsReported++;
        }
    }

    /** Writes {@code struct rdma_ucm_event_resp}. */
    void write(Response out) {
        out.u64(userId).u32(group == null ? subject.handle : group.handle);
        parameters.accept(out.u32(type.ordinal()).u32(status));
    }
}
