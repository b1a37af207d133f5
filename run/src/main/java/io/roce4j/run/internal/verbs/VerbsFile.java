package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.link.Command;
import io.roce4j.run.internal.link.DeviceFile;
import io.roce4j.run.internal.link.Port;
import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.run.internal.os.EventPipe;
import io.roce4j.run.internal.os.SharedFile;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.internal.os.Libc;
import java.net.InetAddress;

/** The commands that libibverbs writes to {@code /dev/infiniband/uverbsN}. */
final class VerbsFile implements DeviceFile {
    // enum ib_uverbs_write_cmds
    private static final int GET_CONTEXT = 0;
    private static final int QUERY_DEVICE = 1;
    private static final int QUERY_PORT = 2;
    private static final int ALLOC_PD = 3;
    private static final int DEALLOC_PD = 4;
    private static final int CREATE_AH = 5;
    private static final int DESTROY_AH = 8;
    private static final int REG_MR = 9;
    private static final int REREG_MR = 11;
    private static final int DEREG_MR = 13;
    private static final int ALLOC_MW = 14;
    private static final int DEALLOC_MW = 16;
    private static final int CREATE_COMP_CHANNEL = 17;
    private static final int CREATE_CQ = 18;
    private static final int RESIZE_CQ = 19;
    private static final int DESTROY_CQ = 20;
    private static final int REQ_NOTIFY_CQ = 23;
    private static final int CREATE_QP = 24;
    private static final int QUERY_QP = 25;
    private static final int MODIFY_QP = 26;
    private static final int DESTROY_QP = 27;
    private static final int POST_SEND = 28;
    private static final int POST_RECV = 29;
    private static final int ATTACH_MCAST = 30;
    private static final int DETACH_MCAST = 31;
    private static final int CREATE_SRQ = 32;
    private static final int MODIFY_SRQ = 33;
    private static final int QUERY_SRQ = 34;
    private static final int DESTROY_SRQ = 35;
    private static final int EXTENDED = 1 << 31;

    private static final int COMPLETION_VECTORS = Runtime.getRuntime().availableProcessors();
    private static final int EXTENDED_CQ_RESPONSE = 16;
    private static final int EXTENDED_QP_RESPONSE = 40;

    private final Context context;
    private final Port port;

    private final SharedFile file;

    VerbsFile(Context context, SharedFile file) {
        this.file = file;
        this.context = context;
        port = context.device.port();
    }

    @Override
    public void execute(Command in, Response out) {
        int command = in.u32();
        in.skip(Short.BYTES); // in_words
        int outWords = in.u16();
        if (command == POST_SEND || command == POST_RECV) {
            in.skip(Long.BYTES); // The doorbell's response is never read.
            RingQueuePair pair = context.queuePairs.get(in.u32());
            if (command == POST_SEND) {
                pair.onDoorbell();
            } else {
                pair.flushReceives();
            }
        } else if ((command & EXTENDED) != 0) {
            long address = in.u64();
            in.skip(Short.BYTES); // provider_in_words
            out.to(address, (outWords + in.u16()) * Long.BYTES);
            in.skip(Integer.BYTES);
            executeExtended(command & ~EXTENDED, in, out);
        } else {
            if (outWords > 0) {
                out.to(in.u64(), outWords * Integer.BYTES);
            }
            execute(command, in, out);
        }
    }

    /** Pipes and files in memory count their inodes apart. */
    @Override
    public long key() {
        return ~file.inode();
    }

    @Override
    public int takeDescriptor() {
        return file.duplicate();
    }

    @Override
    public EventPipe events() {
        return context.asyncEvents;
    }

    @Override
    public void close() {
        context.close();
    }

    private void execute(int command, Command in, Response out) {
        switch (command) {
            case GET_CONTEXT -> {
                Errno.require(events().hasReadingEnd(), "the file has a context already");
                out.descriptor(events().takeReadingEnd()).u32(COMPLETION_VECTORS);
            }
            case QUERY_DEVICE -> Limits.describeDevice(port, out);
            case QUERY_PORT -> {
                Paths.requirePort(in.u8());
                Limits.describePort(port, out);
            }
            case ALLOC_PD ->
                out.u32(context.domains.add(next -> context.device.device().allocateDomain()));
            case DEALLOC_PD -> context.domains.close(in.u32());
            case CREATE_AH -> explained(in, "ibv_create_ah", () -> createAddressHandle(in, out));
            case DESTROY_AH -> context.addresses.close(in.u32());
            case REG_MR -> explained(in, "ibv_reg_mr", () -> context.registrations.register(in, out));
            case REREG_MR -> explained(in, "ibv_rereg_mr", () -> context.registrations.reregister(in, out));
            case DEREG_MR -> context.registrations.deregister(in);
            case ALLOC_MW -> context.registrations.allocateWindow(in, out);
            case DEALLOC_MW -> context.registrations.deallocateWindow(in);
            case CREATE_COMP_CHANNEL -> out.descriptor(context.openChannel());
            case CREATE_CQ -> createCompletionQueue(in, out).describe(out);
            case RESIZE_CQ -> {
                CompletionRing cq = context.completionQueues.get(in.u32());
                cq.resize(in.u32());
                cq.ring().describe(out.u32(cq.ring().capacity()).u32(0));
            }
            case DESTROY_CQ -> context.completionQueues.close(in.u32()).retireEvents(out);
            case REQ_NOTIFY_CQ -> context.completionQueues.get(in.u32()).requestNotify(in.u32() != 0);
            case CREATE_QP -> createQueuePair(in, out).describeRings(out);
            case QUERY_QP -> context.queuePairs.get(in.u32()).query(out);
            case MODIFY_QP -> modifyQueuePair(in);
            case DESTROY_QP -> out.u32(context.queuePairs.close(in.u32()).events.retire());
            case ATTACH_MCAST, DETACH_MCAST -> {
                InetAddress group = port.group(in.bytes(Port.GID_LENGTH));
                context.queuePairs.get(in.u32()).setMembership(group, command == ATTACH_MCAST);
            }
            case CREATE_SRQ -> createSharedQueue(in, out);
            case MODIFY_SRQ -> context.sharedQueues.get(in.u32()).modify(in, out);
            case QUERY_SRQ -> context.sharedQueues.get(in.u32()).query(out);
            case DESTROY_SRQ ->
                out.u32(context.sharedQueues.close(in.u32()).events.retire());
            default -> throw new Errno(Libc.EOPNOTSUPP, "the device lacks this verb");
        }
    }

    /** These differ in a tail of options, none of which rxe has, and in two more fields of the response. */
    private void executeExtended(int command, Command in, Response out) {
        switch (command) {
            case QUERY_DEVICE -> Limits.describeDevice(port, out);
            case CREATE_CQ -> createCompletionQueue(in, out).describe(out.u32(0).u32(EXTENDED_CQ_RESPONSE));
            case CREATE_QP -> createQueuePair(in, out).describeRings(out.u32(0).u32(EXTENDED_QP_RESPONSE));
            case MODIFY_QP -> modifyQueuePair(in);
            default -> throw new Errno(Libc.EOPNOTSUPP, "the device lacks this verb");
        }
    }

    private void createAddressHandle(Command in, Response out) {
        in.skip(Long.BYTES); // user_handle
        ProtectionDomain domain = context.domains.get(in.u32());
        in.skip(Integer.BYTES);
        AddressVector path = Paths.ofAddressHandle(port, in.bytes(Paths.SIZE));
        int handle = context.addresses.add(next -> domain.createAddressHandle(path));
        out.u32(handle).u32(handle); // The second is the provider's ah_num, which sends carry.
    }

    private Ring createCompletionQueue(Command in, Response out) {
        long userHandle = in.u64();
        int entries = in.u32();
        Limits.check("comp_vector", in.u32(), 0, COMPLETION_VECTORS - 1);
        int fd = in.u32();
        EventSource channel = fd < 0 ? null : new EventSource(context.channel(in.program(), fd), userHandle);
        int handle = context.completionQueues.add(
                next -> new CompletionRing(context.rings, entries, context.eventsOf(userHandle), channel));
        Ring ring = context.completionQueues.get(handle).ring();
        out.u32(handle).u32(ring.capacity());
        return ring;
    }

    private RingQueuePair createQueuePair(Command in, Response out) {
        int handle = context.queuePairs.add(next -> new RingQueuePair(context, next, in));
        RingQueuePair pair = context.queuePairs.get(handle);
        pair.describeCapacity(out.u32(handle).u32(pair.qp.number()));
        out.u32(0);
        return pair;
    }

    private void modifyQueuePair(Command in) {
        byte[] path = QpSettings.readPaths(in);
        RingQueuePair pair = context.queuePairs.get(in.u32());
        explained(in, "ibv_modify_qp", () -> pair.modify(path, in));
    }

    private void createSharedQueue(Command in, Response out) {
        EventSource events = context.eventsOf(in.u64());
        ProtectionDomain domain = context.domains.get(in.u32());
        int handle = context.sharedQueues.add(
                next -> new SharedReceives(context.device.host(), context.rings, domain, in.u32(), in.u32(), events));
        ReceiveRing receives = context.sharedQueues.get(handle).receives;
        receives.ring()
                .describe(out.u32(handle)
                        .u32(receives.ring().capacity())
                        .u32(receives.maxSge())
                        .u32(0));
        out.u32(handle); // srq_num
    }

    /** Only for verbs that programs do not try merely to learn what the device can do. */
    private void explained(Command in, String verb, Runnable action) {
        context.device.explainer().ifRefused(in.program().name(), verb, action);
    }
}
