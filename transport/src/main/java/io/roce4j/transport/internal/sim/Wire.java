package io.roce4j.transport.internal.sim;

import io.roce4j.transport.AddressVector;
import io.roce4j.transport.Faults;
import io.roce4j.transport.internal.engine.Engine;
import io.roce4j.transport.internal.engine.Timers;
import java.net.InetAddress;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.SplittableRandom;

/** The packets on their way across a simulated network, and the faults that befall them. */
final class Wire {
    /** Like a switch's buffer: what would pass it is lost. */
    private static final int MAX_IN_FLIGHT = 1 << 16;

    /** A packet in flight. Packets that are due together arrive in the order of their serial numbers. */
    @SuppressWarnings("ArrayRecordComponent") // never compared
    record Flight(
            long due,
            long serial,
            InetAddress source,
            AddressVector path,
            InetAddress receiver,
            byte[] bytes,
            boolean damaged) {}

    private final PriorityQueue<Flight> flights = new PriorityQueue<>(
            (a, b) -> a.due != b.due ? Long.compare(a.due, b.due) : Long.compare(a.serial, b.serial));
    private final SplittableRandom random;
    private Faults faults = Faults.NONE;
    private long launched;

    Wire(SplittableRandom random) {
        this.random = random;
    }

    void setFaults(Faults newFaults) {
        faults = Objects.requireNonNull(newFaults);
    }

    int size() {
        return flights.size();
    }

    long nextDue() {
        return flights.isEmpty() ? Timers.NEVER : flights.element().due;
    }

    Flight take() {
        return flights.remove();
    }

    void send(long now, InetAddress source, AddressVector path, InetAddress receiver, byte[] bytes) {
        int copies = happens(faults.loss()) ? 0 : happens(faults.duplication()) ? 2 : 1;
        for (int copy = 0; copy < copies && flights.size() < MAX_IN_FLIGHT; copy++) {
            long due = now + Engine.nanos(faults.delay());
            if (copy > 0 || happens(faults.reordering())) {
                due += random.nextLong(Engine.nanos(faults.maxHold()) + 1);
            }
            boolean damaged = bytes.length > 0 && happens(faults.corruption());
            flights.add(new Flight(due, launched++, source, path, receiver, damaged ? flipBit(bytes) : bytes, damaged));
        }
    }

    private byte[] flipBit(byte[] bytes) {
        byte[] copy = bytes.clone();
        copy[random.nextInt(copy.length)] ^= (byte) (1 << random.nextInt(Byte.SIZE));
        return copy;
    }

    private boolean happens(double probability) {
        return probability > 0 && random.nextDouble() < probability;
    }
}
