package io.roce4j.transport.internal.link;

import io.roce4j.transport.internal.memory.Loan;
import java.io.IOException;
import java.net.InetAddress;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Passes packets in memory to the devices that were opened together, its own included, and so never drops one of those. The
 * rest go to the link beyond.
 */
public final class LoopbackLink implements Link {
    private final Link beyond;
    private final List<LoopbackLink> neighbours;
    private final PacketQueue queue;
    private final Set<InetAddress> groups = new HashSet<>();
    private @Nullable Departures departures;
    private @Nullable Route lastRoute;
    /** Where that route leads, unless it goes beyond. */
    private @Nullable PacketQueue target;

    private PacketBuffer buffer;
    private int start;

    /** The caller adds the new link to {@code neighbours}, which all of them share. */
    public LoopbackLink(Link beyond, List<LoopbackLink> neighbours) {
        this.beyond = beyond;
        this.neighbours = neighbours;
        queue = new PacketQueue(beyond.address());
        buffer = beyond.sendBuffer();
    }

    @Override
    public InetAddress address() {
        return beyond.address();
    }

    @Override
    public int activeMtu() {
        return beyond.activeMtu();
    }

    @Override
    public int sourcePort(int qpNumber) {
        return beyond.sourcePort(qpNumber);
    }

    @Override
    public PacketBuffer sendBuffer() {
        return buffer;
    }

    @Override
    public boolean isWritable() {
        for (int i = 0; i < neighbours.size(); i++) {
            if (neighbours.get(i).queue.isFull()) {
                return false;
            }
        }
        return beyond.isWritable();
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // equal paths share a route
    public int reserve(Route route, int length) {
        if (route != lastRoute) {
            lastRoute = route;
            target = queueAt(route.path().destination());
        }
        int identification = target == null ? beyond.reserve(route, length) : 0;
        buffer = target == null ? beyond.sendBuffer() : target.reserve(length);
        start = buffer.fields().writerIndex();
        return identification;
    }

    @Override
    public boolean staysInMemory() {
        return target != null;
    }

    @Override
    public boolean borrows() {
        return target == null && beyond.borrows();
    }

    @Override
    public void borrow(int index, Loan payload) {
        beyond.borrow(index, payload);
    }

    @Override
    public void commit(Route route, int length) {
        if (target != null) {
            target.commit(address(), route, length);
            Objects.requireNonNull(departures).onSent(route, 0, buffer, start, length);
            return;
        }
        for (int i = 0; beyond instanceof Unplugged && i < neighbours.size(); i++) {
            LoopbackLink member = neighbours.get(i);
            if (member.groups.contains(route.path().destination())) {
                PacketBuffer copy = member.queue.reserve(length);
                copy.fields().writeBytes(buffer.fields(), start, length);
                member.queue.commit(address(), route, length);
            }
        }
        beyond.commit(route, length);
    }

    @Override
    public void flush() {
        beyond.flush();
    }

    @Override
    public boolean receive(Consumer<Arrival> receiver) {
        boolean looped = queue.drain(receiver);
        return beyond.receive(receiver) || looped;
    }

    @Override
    public boolean hasInput() {
        return !queue.isEmpty();
    }

    @Override
    public void notePause() {
        beyond.notePause();
    }

    @Override
    public void reportTo(Departures listener) {
        departures = listener;
        beyond.reportTo(listener);
    }

    @Override
    public void join(InetAddress group) throws IOException {
        beyond.join(group);
        groups.add(group);
    }

    @Override
    public void leave(InetAddress group) {
        beyond.leave(group);
        groups.remove(group);
    }

    @Override
    public void close() {
        neighbours.remove(this);
        neighbours.forEach(other -> other.lastRoute = null);
        beyond.close();
    }

    private @Nullable PacketQueue queueAt(InetAddress destination) {
        for (LoopbackLink neighbour : neighbours) {
            if (neighbour.address().equals(destination)) {
                return neighbour.queue;
            }
        }
        return null;
    }
}
