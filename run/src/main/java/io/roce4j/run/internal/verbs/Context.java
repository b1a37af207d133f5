package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.fault.VerbFaults;
import io.roce4j.run.internal.link.Program;
import io.roce4j.run.internal.os.Descriptors;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.run.internal.os.EventPipe;
import io.roce4j.run.internal.os.SharedFile;
import io.roce4j.transport.AddressHandle;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.internal.os.Libc;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** All that was made through one opening of the device. */
final class Context {
    final VerbsDevice device;
    final Rings rings;
    final Handles<ProtectionDomain> domains = new Handles<>("protection domain", Limits.OBJECTS);
    final Handles<AddressHandle> addresses = new Handles<>("address handle", Limits.OBJECTS);
    final Handles<CompletionRing> completionQueues = new Handles<>("completion queue", Limits.QUEUES);
    final Handles<SharedReceives> sharedQueues = new Handles<>("shared receive queue", Limits.QUEUES);
    final Handles<RingQueuePair> queuePairs = new Handles<>("queue pair", Limits.QUEUES);
    final Registrations registrations;
    /** Who made the context, for messages. */
    String owner = "";

    private final Map<Long, EventPipe> channelsByInode = new HashMap<>();

    /** libibverbs closes it with the context, so its end is the context's. */
    final EventPipe asyncEvents;

    /** The start of the file: a {@link Doorbell} for each slot of {@link #queuePairs}, then a byte of {@link VerbFaults#asking}. */
    final SharedFile.Part doorbells;

    Context(VerbsDevice device, SharedFile file) {
        this.device = device;
        rings = new Rings(file);
        doorbells = rings.allocate(Limits.QUEUES + 1);
        registrations = new Registrations(domains, device.keys, device.services.checker());
        asyncEvents = new EventPipe(device.services.epoll(), EventSource.ASYNC_EVENT_SIZE);
        device.contexts.add(this);
        showVerbFaults();
    }

    void showVerbFaults() {
        doorbells.bytes().put(Limits.QUEUES, (byte) device.services.faults().asking());
    }

    EventSource eventsOf(long userHandle) {
        return new EventSource(asyncEvents, userHandle);
    }

    /** Returns the program's descriptor for a new completion channel. */
    int openChannel() {
        EventPipe channel = new EventPipe(device.services.epoll(), EventSource.COMPLETION_EVENT_SIZE);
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
        device.contexts.remove(this);
        noteWhatIsLeft();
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

    /** One protection domain alone is not worth a word, since librdmacm keeps one of its own. */
    private void noteWhatIsLeft() {
        List<Handles<?>> left = Stream.<Handles<?>>of(
                        queuePairs,
                        sharedQueues,
                        completionQueues,
                        addresses,
                        registrations.windows,
                        registrations.regions,
                        domains)
                .filter(kind -> kind.size() > 0)
                .toList();
        if (!left.isEmpty() && (!left.get(0).equals(domains) || domains.size() > 1)) {
            Map<String, Integer> counts = new LinkedHashMap<>();
            left.forEach(kind -> counts.put(kind.kind(), kind.size()));
            device.services
                    .checker()
                    .onLeft(owner, counts, left.get(0).kind(), left.get(0).firstCreation());
        }
    }
}
