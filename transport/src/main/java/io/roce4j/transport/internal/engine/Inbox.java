package io.roce4j.transport.internal.engine;

import io.roce4j.codec.DatagramIcrc;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.PacketView;
import io.roce4j.transport.Counter;
import io.roce4j.transport.internal.host.Host;
import io.roce4j.transport.internal.link.Arrival;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes packets from the link, checks their ICRC, records them and passes the good ones on. */
final class Inbox implements Consumer<Arrival> {
    private static final int CACHED_FLOWS = 256;

    Host.@Nullable PacketTap tap;
    private final InetAddress ownAddress;
    private final Counters counters;
    private final @Nullable Recorder recorder;
    private final double loss;
    private final SplittableRandom lossRandom;
    private final @Nullable Flow[] flows = new Flow[CACHED_FLOWS];
    private Consumer<Arrival> next = arrival -> {};

    private record Flow(InetAddress source, InetAddress destination, DatagramIcrc icrc) {}

    Inbox(InetAddress ownAddress, Counters counters, @Nullable Recorder recorder, double loss, long lossSeed) {
        this.ownAddress = ownAddress;
        this.counters = counters;
        this.recorder = recorder;
        this.loss = loss;
        lossRandom = new SplittableRandom(lossSeed);
    }

    void deliverTo(Consumer<Arrival> receiver) {
        next = receiver;
    }

    @Override
    public void accept(Arrival arrival) {
        if (loss > 0 && lossRandom.nextDouble() < loss) {
            return;
        }
        counters.add(Counter.PACKETS_RECEIVED);
        if (arrival.length < PacketView.BTH_LENGTH + Icrc.LENGTH) {
            counters.add(Counter.PACKETS_DROPPED);
            return;
        }
        boolean intact = checkIcrc(arrival);
        // A real adapter discards a frame that the wire damaged before a capture could see it.
        // What the device sent to itself was seen on its way out.
        boolean isNew = arrival.knowledge != Arrival.Knowledge.DAMAGED && !arrival.source.equals(ownAddress);
        if (recorder != null && isNew) {
            recorder.received(arrival);
        }
        if (tap != null && isNew) {
            tap.see(arrival.source, arrival.destination, arrival.buffer.fields(), arrival.offset, arrival.length);
        }
        if (intact) {
            next.accept(arrival);
        } else {
            counters.add(Counter.ICRC_ERRORS);
        }
    }

    private boolean checkIcrc(Arrival arrival) {
        int found = icrcOf(arrival)
                .identification(arrival.buffer.fields(), arrival.offset, arrival.length, arrival.identification);
        if (found == DatagramIcrc.NO_MATCH) {
            return false;
        }
        if (arrival.knowledge == Arrival.Knowledge.GUESSED) {
            arrival.identification = found;
        }
        return arrival.identification == found;
    }

    private DatagramIcrc icrcOf(Arrival arrival) {
        int slot = (arrival.source.hashCode() + 31 * arrival.destination.hashCode()) & (CACHED_FLOWS - 1);
        Flow flow = flows[slot];
        if (flow == null || !flow.source.equals(arrival.source) || !flow.destination.equals(arrival.destination)) {
            DatagramIcrc icrc = new DatagramIcrc(
                    new InetSocketAddress(arrival.source, 0),
                    new InetSocketAddress(arrival.destination, PacketView.UDP_PORT));
            flow = new Flow(arrival.source, arrival.destination, icrc);
            flows[slot] = flow;
        }
        return flow.icrc.sourcePort(arrival.sourcePort);
    }
}
