package io.roce4j.transport.internal.verbs;

import io.netty.util.NetUtil;
import io.roce4j.transport.DeviceLimits;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.Checks;
import io.roce4j.transport.internal.link.Link;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Which queue pairs are attached to which groups. The link is in a group while any is. */
final class MulticastGroups {
    private final Link link;
    private final Map<InetAddress, List<SoftQueuePair>> members = new HashMap<>();

    MulticastGroups(Link link) {
        this.link = link;
    }

    List<SoftQueuePair> membersOf(InetAddress group) {
        return members.getOrDefault(group, List.of());
    }

    boolean contains(SoftQueuePair qp) {
        return members.values().stream().anyMatch(attached -> attached.contains(qp));
    }

    void attach(InetAddress group, SoftQueuePair qp) {
        if (!members.containsKey(group)) {
            join(group);
        }
        List<SoftQueuePair> attached = members.computeIfAbsent(group, key -> new ArrayList<>());
        if (!attached.contains(qp)) {
            attached.add(qp);
        }
    }

    void detach(InetAddress group, SoftQueuePair qp) {
        List<SoftQueuePair> attached = membersOf(group);
        Checks.argument(attached.contains(qp), "the queue pair is not attached to " + NetUtil.toAddressString(group));
        attached.remove(qp);
        if (attached.isEmpty()) {
            members.remove(group);
            link.leave(group);
        }
    }

    private void join(InetAddress group) {
        String name = NetUtil.toAddressString(group);
        Checks.argument(
                group.isMulticastAddress() && group.getClass() == link.address().getClass(),
                name + " is not a multicast group of the device's IP version");
        if (members.size() == DeviceLimits.MAX_MULTICAST_GROUPS) {
            throw new VerbsException(
                    VerbsException.Reason.FULL,
                    "the device is in " + members.size() + " multicast groups, which is its limit");
        }
        try {
            link.join(group);
        } catch (IOException e) {
            throw Checks.invalid("cannot join " + name + ": " + e.getMessage());
        }
    }
}
