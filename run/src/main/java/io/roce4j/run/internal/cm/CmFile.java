package io.roce4j.run.internal.cm;

import io.roce4j.codec.cm.RejectReason;
import io.roce4j.codec.cm.ServiceId;
import io.roce4j.run.internal.fault.VerbFaults;
import io.roce4j.run.internal.link.Command;
import io.roce4j.run.internal.link.DeviceFile;
import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.os.Epoll;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.run.internal.os.EventPipe;
import io.roce4j.run.internal.os.ProcessMemory;
import io.roce4j.transport.QpState;
import io.roce4j.transport.internal.cm.Exchange;
import io.roce4j.transport.internal.cm.Offer;
import io.roce4j.transport.internal.os.Libc;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** An event channel: the commands that librdmacm writes to {@code /dev/infiniband/rdma_cm}, and its events. */
final class CmFile implements DeviceFile {
    // librdmacm uses the later commands only where AF_IB works, which it learns by trying BIND.
    private static final int CREATE_ID = 0;
    private static final int DESTROY_ID = 1;
    private static final int BIND_IP = 2;
    private static final int RESOLVE_IP = 3;
    private static final int RESOLVE_ROUTE = 4;
    private static final int QUERY_ROUTE = 5;
    private static final int CONNECT = 6;
    private static final int LISTEN = 7;
    private static final int ACCEPT = 8;
    private static final int REJECT = 9;
    private static final int DISCONNECT = 10;
    private static final int INIT_QP_ATTR = 11;
    private static final int GET_EVENT = 12;
    private static final int SET_OPTION = 14;
    private static final int NOTIFY = 15;
    private static final int JOIN_IP_MCAST = 16;
    private static final int LEAVE_MCAST = 17;
    private static final int MIGRATE_ID = 18;

    private static final int OPTION_TOS = 0;
    private static final int OPTION_REUSE_ADDRESS = 1;
    private static final int OPTION_FAMILY_ONLY = 2;
    private static final int OPTION_ACK_TIMEOUT = 3;

    private static final int PORT_SPACE_IPOIB = 0x0002;
    private static final int PORT_SPACE_IB = 0x013f;
    private static final int QP_TYPE_UD = 4;

    private static final int LONGEST_TIMEOUT = 31;
    private static final byte[] TOKEN = {0};

    final CmDevice device;
    private final EventPipe pipe;
    private final ArrayDeque<CmEvent> events = new ArrayDeque<>();

    /** Events whose tokens a thread has read, and which it is about to fetch. */
    private final ArrayDeque<CmEvent> claimed = new ArrayDeque<>();

    private final Set<CmId> ids = new LinkedHashSet<>();
    private final Map<Integer, CmId.Membership> memberships = new HashMap<>();

    CmFile(CmDevice device, Epoll epoll) {
        this.device = device;
        pipe = new EventPipe(epoll, TOKEN.length);
    }

    @Override
    public long key() {
        return pipe.inode();
    }

    @Override
    public int takeDescriptor() {
        return pipe.takeReadingEnd();
    }

    @Override
    public EventPipe events() {
        return pipe;
    }

    @Override
    public void execute(Command in, Response out) {
        int command = in.u32();
        in.skip(Short.BYTES);
        int size = in.u16();
        String function = VerbFaults.CM_CALLS.get(command);
        if (function != null) {
            device.faults.beforeCall(function, null, in);
        }
        switch (command) {
            case CREATE_ID -> createId(in, out, size);
            case BIND_IP -> {
                in.skip(Long.BYTES);
                InetSocketAddress address = Addressing.requireSocketAddress(in);
                id(in).bind(address);
            }
            case RESOLVE_IP -> {
                InetSocketAddress from = Addressing.readSocketAddress(in);
                InetSocketAddress to = Addressing.requireSocketAddress(in);
                id(in).resolveAddress(from, to);
            }
            case RESOLVE_ROUTE -> id(in).resolveRoute();
            case CONNECT -> {
                Offer offer = Parameters.readOffer(in);
                id(in).connect(offer != null ? offer : Offer.of(new byte[0]));
            }
            case LISTEN -> id(in).listen(in.u32());
            case ACCEPT -> accept(in);
            case REJECT -> reject(in);
            case DISCONNECT -> exchange(in).disconnect();
            case SET_OPTION -> setOption(in);
            case NOTIFY -> exchange(in).onReadyToUse();
            case DESTROY_ID, QUERY_ROUTE, INIT_QP_ATTR, GET_EVENT, JOIN_IP_MCAST, LEAVE_MCAST, MIGRATE_ID ->
                answer(command, in, out.to(in.u64(), size));
            default -> throw new Errno(Libc.EAFNOSUPPORT, "the device has only IP addresses");
        }
    }

    @Override
    public void close() {
        List.copyOf(ids).forEach(id -> {
            if (ids.contains(id)) {
                id.close();
            }
        });
    }

    void add(CmEvent event) {
        ids.add(event.subject());
        events.add(event);
        pipe.add(TOKEN);
    }

    /** Drops a closed id's unread events, and with them the requests that the program never saw. */
    void forget(CmId id) {
        ids.remove(id);
        for (CmEvent event : take(unread -> unread.owner().equals(id))) {
            if (event.type() == CmEvent.Type.CONNECT_REQUEST) {
                event.subject().close();
            }
        }
    }

    private void answer(int command, Command in, Response out) {
        switch (command) {
            case DESTROY_ID -> {
                CmId id = id(in);
                id.close();
                out.u32(id.eventsReported);
                device.checker.onDestroyed(in, "connection manager id", id.created, id.eventsReported);
            }
            case QUERY_ROUTE -> id(in).describeRoute(out);
            case INIT_QP_ATTR -> Parameters.writeQpAttributes(out, id(in), QpState.of(in.u32()));
            case GET_EVENT -> nextEvent().write(out);
            case JOIN_IP_MCAST -> {
                CmId.Membership membership = new CmId.Membership(device.newHandle(), in.u64());
                InetAddress group = Addressing.requireSocketAddress(in).getAddress();
                id(in).join(membership, group);
                memberships.put(membership.handle, membership);
                out.u32(membership.handle);
            }
            case LEAVE_MCAST -> {
                CmId.Membership membership = memberships.remove(in.u32());
                if (membership == null) {
                    throw new Errno(Libc.ENOENT, "there is no such membership");
                }
                take(unread -> membership.equals(unread.group()));
                out.u32(membership.eventsReported);
            }
            default -> out.u32(adopt(device.find(in.u32())).eventsReported);
        }
    }

    private void createId(Command in, Response out, int size) {
        long userId = in.u64();
        out.to(in.u64(), size);
        int portSpace = in.u16();
        boolean datagram = switch (portSpace) {
            case ServiceId.CONNECTED -> false;
            case ServiceId.DATAGRAM, PORT_SPACE_IPOIB -> true;
            case PORT_SPACE_IB -> in.u8() == QP_TYPE_UD;
            default -> throw new Errno(Libc.EINVAL, "the port space is unknown");
        };
        CmId id = new CmId(this, portSpace, datagram, userId);
        id.created = in.stack();
        ids.add(id);
        out.u32(id.handle);
    }

    private void accept(Command in) {
        long userId = in.u64();
        Offer offer = Parameters.readOffer(in);
        CmId id = id(in);
        id.conversation().accept(offer);
        id.userId = offer != null ? userId : id.userId;
    }

    private void reject(Command in) {
        CmId id = id(in);
        int length = in.u8();
        int reason = in.u8();
        in.skip(2);
        id.conversation()
                .reject(
                        reason != 0 ? reason : RejectReason.CONSUMER_DEFINED.code(),
                        Arrays.copyOf(in.bytes(Parameters.PRIVATE_ROOM), length));
    }

    private void setOption(Command in) {
        long address = in.u64();
        CmId id = id(in);
        int level = in.u32();
        int name = in.u32();
        if (level != 0 || name < 0 || name > OPTION_ACK_TIMEOUT) {
            throw new Errno(Libc.ENOSYS, "the option is unknown");
        }
        int length = in.u32();
        Errno.require(
                length == (name == OPTION_TOS || name == OPTION_ACK_TIMEOUT ? 1 : Integer.BYTES),
                "the option has another size");
        ByteBuffer bytes = ByteBuffer.allocate(Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        ProcessMemory.Range option = in.program().memory().onDemand(address, length);
        try {
            option.read(0, bytes, 0, length);
        } catch (IOException e) {
            throw new Errno(Libc.EFAULT, "the option's value cannot be read");
        } finally {
            option.close();
        }
        int value = bytes.getInt(0);
        switch (name) {
            case OPTION_TOS -> id.trafficClass = value;
            case OPTION_REUSE_ADDRESS -> id.reuseAddress = value != 0;
            case OPTION_FAMILY_ONLY -> id.setFamilyOnly(value != 0);
            default -> {
                Errno.require(!id.datagram, "only a connection has an ACK timeout");
                id.ackTimeout = OptionalInt.of(Math.min(value, LONGEST_TIMEOUT));
            }
        }
    }

    private CmEvent nextEvent() {
        if (claimed.isEmpty()) {
            claimOldest();
        }
        return claimed.remove();
    }

    private void claimOldest() {
        CmEvent event = events.poll();
        if (event == null) {
            throw new Errno(Libc.EAGAIN, "there is no event");
        }
        if (event.type() == CmEvent.Type.CONNECT_REQUEST) {
            event.owner().backlog++;
        }
        event.countAsReported();
        claimed.add(event);
    }

    /** Moves an id here from its channel, with its unread events. */
    private CmId adopt(CmId id) {
        List<CmEvent> unread = id.file.take(event -> event.owner().equals(id));
        Stream.concat(Stream.of(id), unread.stream().map(CmEvent::subject)).forEach(moved -> {
            moved.file.ids.remove(moved);
            moved.file = this;
            ids.add(moved);
        });
        unread.forEach(this::add);
        return id;
    }

    /**
     * Removes and returns unread events, with their tokens. One whose token has been read stays: the kernel takes and
     * delivers an event in one step, and a thread that saw it in {@code poll} would otherwise wait for ever.
     */
    private List<CmEvent> take(Predicate<CmEvent> wanted) {
        if (events.stream().noneMatch(wanted)) {
            return List.of();
        }
        for (int unread = pipe.retract(token -> true); events.size() > unread; ) {
            claimOldest();
        }
        List<CmEvent> taken = events.stream().filter(wanted).toList();
        events.removeIf(wanted);
        events.forEach(event -> pipe.add(TOKEN));
        return taken;
    }

    private Exchange exchange(Command in) {
        return id(in).exchange().orElseThrow(() -> new Errno(Libc.EINVAL, "the id has no connection"));
    }

    private CmId id(Command in) {
        CmId id = device.find(in.u32());
        Errno.require(id.file.equals(this), "the id belongs to another channel");
        return id;
    }
}
