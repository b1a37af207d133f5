package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.link.Command;
import io.roce4j.run.internal.link.DeviceFile;
import io.roce4j.run.internal.link.Port;
import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.link.Verb;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.run.internal.os.EventPipe;
import io.roce4j.run.internal.os.SharedFile;
import io.roce4j.run.internal.stack.Stack;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.Resource;
import io.roce4j.transport.internal.os.Libc;
import java.net.InetAddress;
import java.util.List;
import java.util.Locale;
import java.util.function.ToIntFunction;

/** The commands that libibverbs writes to {@code /dev/infiniband/uverbsN}. */
final class VerbsFile implements DeviceFile {
    // Commands of the preloaded library's own.
    private static final int ASK = 0x100;
    private static final int MISSING_OPERATION = 0x101;

    /** In the order of their functions in {@code struct ibv_qp_ex}, each with its flag where that has another name. */
    private static final List<String> OPERATIONS = List.of(
            ("atomic_cmp_swp:ATOMIC_CMP_AND_SWP atomic_fetch_add:ATOMIC_FETCH_AND_ADD bind_mw local_inv rdma_read rdma_write "
                            + "rdma_write_imm:RDMA_WRITE_WITH_IMM send send_imm:SEND_WITH_IMM send_inv:SEND_WITH_INV send_tso:TSO atomic_write flush")
                    .split(" "));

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
        port = context.device.port;
    }

    @Override
    public void execute(Command in, Response out) {
        int command = in.u32();
        in.skip(Short.BYTES); // in_words
        int outWords = in.u16();
        if (command == ASK || command == MISSING_OPERATION) {
            in.skip(Long.BYTES);
            executeOwn(command, in);
            return;
        }
        Verb verb = Verb.of(command & ~EXTENDED);
        if (verb.usesRings()) {
            in.skip(Long.BYTES); // The response is never read.
            announce(verb, in);
            return;
        }
        requireSound(verb, in);
        if ((command & EXTENDED) != 0) {
            long address = in.u64();
            in.skip(Short.BYTES); // provider_in_words
            out.to(address, (outWords + in.u16()) * Long.BYTES);
            in.skip(Integer.BYTES);
            executeExtended(verb, in, out);
        } else {
            if (outWords > 0) {
                out.to(in.u64(), outWords * Integer.BYTES);
            }
            execute(verb, in, out);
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

    private void requireSound(Verb verb, Command in) {
        if (context.device.broken && !verb.usesRings() && !verb.frees()) {
            throw new Errno(Libc.EIO, "the device has failed");
        }
        context.device.services.faults().beforeCall(verb.function(), port, in);
    }

    private void executeOwn(int command, Command in) {
        if (command == ASK) {
            requireSound(Verb.of(in.u32()), in);
            return;
        }
        RingQueuePair pair = context.queuePairs.get(in.u32());
        String[] names = OPERATIONS
                .get(Limits.check("the operation", in.u32(), 0, OPERATIONS.size() - 1))
                .split(":", -1);
        pair.watch
                .onMissingOperation(
                        "ibv_wr_" + names[0],
                        "IBV_QP_EX_WITH_" + names[names.length - 1].toUpperCase(Locale.ROOT),
                        in.stack())
                .ifPresent(why ->
                        context.device.services.explainer().say(in.program().name() + ": " + why));
    }

    private void announce(Verb verb, Command in) {
        int handle = in.u32();
        switch (verb) {
            case POST_SEND -> context.queuePairs.get(handle).onDoorbell(in.stack());
            case POST_RECV -> context.queuePairs.get(handle).onReceives(in.stack());
            case POST_SRQ_RECV -> context.sharedQueues.get(handle).receives.announce(in.stack());
            default -> context.completionQueues.get(handle).watch.onPolled(in.stack());
        }
    }

    /** Closes an object, and tells the checker how many events its call will now wait for. */
    private <T extends Resource> void destroy(
            Handles<T> objects, int handle, Command in, ToIntFunction<T> retireEvents) {
        Stack created = objects.creationOf(handle);
        context.device
                .services
                .checker()
                .onDestroyed(in, objects.kind(), created, retireEvents.applyAsInt(objects.close(handle)));
    }

    private void execute(Verb verb, Command in, Response out) {
        switch (verb) {
            case OPEN_DEVICE -> {
                context.owner = in.program().name();
                Errno.require(events().hasReadingEnd(), "the file has a context already");
                out.descriptor(events().takeReadingEnd()).u32(COMPLETION_VECTORS);
            }
            case QUERY_DEVICE -> Limits.describeDevice(port, out);
            case QUERY_PORT -> {
                Paths.requirePort(in.u8());
                Limits.describePort(port, context.device.up, out);
            }
            case ALLOC_PD -> out.u32(context.domains.add(in, next -> context.device.device.allocateDomain()));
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
                cq.ring().describe(out.u32(cq.capacity()).u32(0));
            }
            case DESTROY_CQ -> destroy(context.completionQueues, in.u32(), in, cq -> cq.retireEvents(out));
            case REQ_NOTIFY_CQ -> context.completionQueues.get(in.u32()).requestNotify(in.u32() != 0);
            case CREATE_QP -> createQueuePair(in, out).describeRings(out);
            case QUERY_QP -> context.queuePairs.get(in.u32()).query(out);
            case MODIFY_QP -> modifyQueuePair(in);
            case DESTROY_QP -> {
                int handle = in.u32();
                context.queuePairs.get(handle).beforeDestroy(in.stack());
                destroy(context.queuePairs, handle, in, pair -> pair.events.retire(out));
            }
            case ATTACH_MCAST, DETACH_MCAST -> {
                InetAddress group = port.group(in.bytes(Port.GID_LENGTH));
                context.queuePairs.get(in.u32()).setMembership(group, verb == Verb.ATTACH_MCAST);
            }
            case CREATE_SRQ -> createSharedQueue(in, out);
            case MODIFY_SRQ -> context.sharedQueues.get(in.u32()).modify(in, out);
            case QUERY_SRQ -> context.sharedQueues.get(in.u32()).query(out);
            case DESTROY_SRQ -> destroy(context.sharedQueues, in.u32(), in, queue -> queue.events.retire(out));
            default -> throw new Errno(Libc.EOPNOTSUPP, "the device lacks this verb");
        }
    }

    /** These differ in a tail of options, none of which rxe has, and in two more fields of the response. */
    private void executeExtended(Verb verb, Command in, Response out) {
        switch (verb) {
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
        int handle = context.addresses.add(in, next -> domain.createAddressHandle(path));
        out.u32(handle).u32(handle); // The second is the provider's ah_num, which sends carry.
    }

    private Ring createCompletionQueue(Command in, Response out) {
        long userHandle = in.u64();
        int entries = in.u32();
        Limits.check("comp_vector", in.u32(), 0, COMPLETION_VECTORS - 1);
        int fd = in.u32();
        EventSource channel = fd < 0 ? null : new EventSource(context.channel(in.program(), fd), userHandle);
        int handle = context.completionQueues.add(
                in,
                next -> new CompletionRing(
                        context.rings,
                        entries,
                        context.eventsOf(userHandle),
                        channel,
                        context.device.services.checker(),
                        in));
        CompletionRing cq = context.completionQueues.get(handle);
        out.u32(handle).u32(cq.capacity());
        return cq.ring();
    }

    private RingQueuePair createQueuePair(Command in, Response out) {
        int handle = context.queuePairs.add(in, next -> new RingQueuePair(context, next, in));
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
                in, next -> new SharedReceives(context.device.host, context.rings, domain, in.u32(), in.u32(), events));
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
        context.device.services.explainer().ifRefused(in.program().name(), verb, action);
    }
}
