package io.roce4j.transport.internal.verbs;

import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import io.roce4j.transport.Counter;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.engine.Engine;
import io.roce4j.transport.internal.link.Arrival;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/** Gives queue pairs their numbers, and each packet to its queue pair. */
final class Dispatcher implements Consumer<Arrival> {
    private static final int FIRST_NUMBER = 16;
    private static final int PARTITION_MASK = 0x7FFF;

    private static final Opcode SMALL_WRITE = Operation.WRITE_ONLY.on(Transport.RC);

    final MulticastGroups groups;
    private final Engine engine;
    private final Management management;
    private final IntObjectMap<SoftQueuePair> queuePairs = new IntObjectHashMap<>();
    private final PacketView packet = new PacketView();
    private int lastNumber;
    private int lastDestination;

    Dispatcher(Engine engine, Management management) {
        this.engine = engine;
        this.management = management;
        groups = new MulticastGroups(engine.link);
        lastNumber = engine.random.nextInt(FIRST_NUMBER, QueuePair.MULTICAST_QP);
    }

    /** Creates a queue pair with the {@code chosen} number, or the next free one. */
    SoftQueuePair add(OptionalInt chosen, IntFunction<SoftQueuePair> create) {
        int number = chosen.orElseGet(this::freeNumber);
        if (queuePairs.containsKey(number)) {
            throw new VerbsException(VerbsException.Reason.BUSY, "queue pair number " + number + " is taken");
        }
        SoftQueuePair qp = create.apply(number);
        queuePairs.put(number, qp);
        return qp;
    }

    /** Numbers go round from a random start, so that late packets and CM messages do not find a successor. */
    private int freeNumber() {
        do {
            lastNumber = lastNumber + 1 < QueuePair.MULTICAST_QP ? lastNumber + 1 : FIRST_NUMBER;
        } while (queuePairs.containsKey(lastNumber));
        return lastNumber;
    }

    void remove(SoftQueuePair qp) {
        queuePairs.remove(qp.number());
    }

    @Override
    public void accept(Arrival arrival) {
        packet.wrap(arrival.buffer.fields(), arrival.offset, arrival.length);
        if (packet.destinationQp() != lastDestination || !packet.opcode().equals(SMALL_WRITE)) {
            engine.smallWrites.flush();
        }
        lastDestination = packet.destinationQp();
        if (!deliver(arrival)) {
            engine.counters.add(Counter.PACKETS_DROPPED);
        }
    }

    private boolean deliver(Arrival arrival) {
        if (packet.length() < packet.opcode().headerLength() + Icrc.LENGTH
                || packet.version() != 0
                || (packet.partitionKey() & PARTITION_MASK) != PARTITION_MASK) {
            return false;
        }
        int number = packet.destinationQp();
        if (arrival.destination.isMulticastAddress()) {
            boolean accepted = false;
            for (SoftQueuePair member : groups.membersOf(arrival.destination)) {
                accepted |= number == QueuePair.MULTICAST_QP && member.accept(packet, arrival);
            }
            return accepted;
        }
        if (number == PacketView.MANAGEMENT_QP) {
            return management.accept(packet, arrival.source);
        }
        SoftQueuePair qp = queuePairs.get(number);
        return qp != null && qp.accept(packet, arrival);
    }
}
