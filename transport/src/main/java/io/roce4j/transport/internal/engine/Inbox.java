package io.roce4j.transport.internal.engine;

import io.roce4j.codec.DatagramIcrc;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.PacketView;
import io.roce4j.transport.Counter;
import io.roce4j.transport.internal.fault.Fate;
import io.roce4j.transport.internal.fault.FaultInjector;
import io.roce4j.transport.internal.link.Arrival;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes packets from the link, checks their ICRC, records them and passes the good ones on. */
final class Inbox implements Consumer<Arrival> {
    private static final int CACHED_FLOWS = 256;
    private static final int CACHED_QPS = 256;
    /** One PSN that comes so often with ever other Identifications is being resent, not damaged again and again. */
    private static final int RESENDS_THAT_PROVE_A_JUMP = 3;

    private final InetAddress ownAddress;
    private final Counters counters;
    private final Taps taps;
    private final Engine engine;
    private final @Nullable Flow[] flows = new Flow[CACHED_FLOWS];
    private final PacketView packet = new PacketView();
    private Consumer<Arrival> next = arrival -> {};

    /** The packets from one address to another. */
    private static final class Flow {
        final InetAddress source;
        final InetAddress destination;
        final DatagramIcrc icrc;
        final @Nullable Identifications[] byQp = new Identifications[CACHED_QPS];
        int lastIdentification;
        /** The last packet, if its Identification was out of line. The next one shows whether it was damaged. */
        @Nullable
        Arrival doubted;

        int doubtedResends;

        Flow(InetAddress source, InetAddress destination) {
            this.source = source;
            this.destination = destination;
            icrc = new DatagramIcrc(
                    new InetSocketAddress(source, 0), new InetSocketAddress(destination, PacketView.UDP_PORT));
        }
    }

    Inbox(Engine engine) {
        this.engine = engine;
        ownAddress = engine.link.address();
        counters = engine.counters;
        taps = engine.taps;
    }

    void deliverTo(Consumer<Arrival> receiver) {
        next = receiver;
    }

    @Override
    public void accept(Arrival arrival) {
        Fate fate = !engine.faults.isActive()
                ? null
                : engine.faults.judge(
                        arrival,
                        arrival.knowledge == Arrival.Knowledge.GUESSED
                                ? FaultInjector.Place.ARRIVAL_FROM_OUTSIDE
                                : FaultInjector.Place.ARRIVAL);
        if (fate == null || !fate.isTouched()) {
            take(arrival);
        } else {
            fate.apply(arrival, (copy, delay) -> engine.delayLine.pass(copy, delay, this::take));
        }
    }

    private void take(Arrival arrival) {
        counters.add(Counter.PACKETS_RECEIVED);
        counters.add(Counter.BYTES_RECEIVED, arrival.length);
        if (arrival.length < PacketView.BTH_LENGTH + Icrc.LENGTH) {
            counters.add(Counter.PACKETS_DROPPED);
            return;
        }
        Flow flow = flowOf(arrival);
        boolean intact = arrival.knowledge == Arrival.Knowledge.LOOPED || checkIcrc(flow, arrival);
        // A real adapter discards a frame that the wire damaged before a capture could see it.
        // What was sent from this process was seen on its way out.
        if (arrival.knowledge != Arrival.Knowledge.DAMAGED
                && arrival.knowledge != Arrival.Knowledge.LOOPED
                && !arrival.source.equals(ownAddress)) {
            taps.see(arrival);
        }
        if (intact && (arrival.knowledge != Arrival.Knowledge.GUESSED || checkIdentification(flow, arrival))) {
            next.accept(arrival);
        } else {
            counters.add(Counter.ICRC_ERRORS);
        }
    }

    private static boolean checkIcrc(Flow flow, Arrival arrival) {
        int found = flow.icrc
                .sourcePort(arrival.sourcePort)
                .identification(arrival.buffer.fields(), arrival.offset, arrival.length, arrival.identification);
        if (found == DatagramIcrc.NO_MATCH) {
            return false;
        }
        if (arrival.knowledge == Arrival.Knowledge.GUESSED) {
            arrival.identification = found;
        }
        return arrival.identification == found;
    }

    /** Two packets in a row that are out of line show a sender whose values jump. The first is then delivered after all. */
    private boolean checkIdentification(Flow flow, Arrival arrival) {
        int qp = view(arrival).destinationQp();
        int psn = packet.psn();
        Identifications seen = flow.byQp[qp & (CACHED_QPS - 1)];
        if (seen == null || seen.key != qp) {
            seen = new Identifications(qp);
            flow.byQp[qp & (CACHED_QPS - 1)] = seen;
        }
        Arrival doubted = flow.doubted;
        if (!seen.admits(arrival.identification, flow.lastIdentification, engine.now())) {
            boolean again = doubted != null && view(doubted).psn() == psn && packet.destinationQp() == qp;
            flow.doubtedResends = doubted == null
                    ? 0
                    : flow.doubtedResends + (doubted.identification == arrival.identification ? 0 : 1);
            if (doubted == null || (again && flow.doubtedResends < RESENDS_THAT_PROVE_A_JUMP)) {
                flow.doubted = arrival.copy();
                return false;
            }
            if (!again) {
                counters.add(Counter.ICRC_ERRORS, -1);
                next.accept(doubted);
            }
        }
        flow.doubted = null;
        seen.add(arrival.identification, flow.lastIdentification, engine.now());
        flow.lastIdentification = arrival.identification;
        return true;
    }

    private PacketView view(Arrival arrival) {
        return packet.wrap(arrival.buffer.fields(), arrival.offset, arrival.length);
    }

    private Flow flowOf(Arrival arrival) {
        int slot = (arrival.source.hashCode() + 31 * arrival.destination.hashCode()) & (CACHED_FLOWS - 1);
        Flow flow = flows[slot];
        if (flow == null || !flow.source.equals(arrival.source) || !flow.destination.equals(arrival.destination)) {
            flow = new Flow(arrival.source, arrival.destination);
            flows[slot] = flow;
        }
        return flow;
    }
}
