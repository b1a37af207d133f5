package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.link.Program;
import io.roce4j.run.internal.os.Descriptors;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.run.internal.os.EventPipe;
import io.roce4j.run.internal.os.SharedFile;
import io.roce4j.transport.AddressHandle;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.internal.os.Libc;
import java.util.HashMap;
import java.util.Map;

/** All that was made through one opening of the device. */
final class Context {
    final VerbsDevice device;
    final Rings rings;
    final Handles<ProtectionDomain> domains = new Handles<>("protection domain", Limits.OBJECTS);
    final Handles<AddressHandle> addresses = new Handles<>("address handle", Limits.OBJECTS);
    final Handles<CompletionRing> completionQueues = new Handles<>("completion queue", Limits.QUEUES);
    final Handles<SharedReceives> sharedQueues = new Handles<>("shared receive queue", Limits.QUEUES);
    final Handles<RingQueuePair> queuePairs = new Handles<>("queue pair", Limits.QUEUES);
    final Registrations registrations = new Registrations(domains);

    private final Map<Long, EventPipe> channelsByInode = new HashMap<>();

    /** libibverbs closes it with the context, so its end is the context's. */
    final EventPipe asyncEvents;

    /** The start of the file: a {@link Doorbell} for each slot of {@link #queuePairs}. */
    final SharedFile.Part doorbells;

    Context(VerbsDevice device, SharedFile file) {
        this.device = device;
        rings = new Rings(file);
        doorbells = rings.allocate(Limits.QUEUES);
        asyncEvents = new EventPipe(device.epoll(), EventSource.ASYNC_EVENT_SIZE);
    }

    EventSource eventsOf(long userHandle) {
        return new EventSource(asyncEvents, userHandle);
    }

    /** Returns the program's descriptor for a new completion channel. */
    int openChannel() {
        EventPipe channel = new EventPipe(device.epoll(), EventSource.COMPLETION_EVENT_SIZE);
        channelsByInode.put(channel.inode(), channel);
        channel.whenAbandoned(() -> channelsByInode.remove(channel.inode()));
        return channel.takeReadingEnd();
    }

    /** Returns the completion channel that {@code program} knows as {@code fd}. */
    EventPipe channel(Program program, int fd) {
        EventPipe channel = channelsByInode.get(Descriptors.inode(Integer.toString(program.pid()), fd));
        if (channel == null) {
            throw new Errno(Libc.EBADF, "the descriptor is no completion channel of this context");
        }
        return channel;
    }

    /** Users go before what they use. */
    void close() {
        queuePairs.all().forEach(pair -> pair.groups.forEach(pair.qp::detachMulticast));
        queuePairs.closeAll();
        sharedQueues.closeAll();
        completionQueues.closeAll();
        addresses.closeAll();
        registrations.close();
        domains.closeAll();
        channelsByInode.values().forEach(EventPipe::close);
        doorbells.close();
        rings.close();
    }
}
