package io.roce4j.analyzer.internal.notes;

import io.roce4j.analyzer.AnalysisListener;
import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.analyzer.internal.decode.Decoder;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Arrival;
import io.roce4j.codec.Header;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.capture.Frame;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;
import org.agrona.collections.Long2ObjectHashMap;

/** What the analysis made of each packet of a batch, in columns. It shows them to listeners in the capture's order. */
public final class BatchNotes implements ObservedPacket {
    private static final Arrival[] ARRIVALS = Arrival.values();
    private static final int MOST_NAMES = 65_536;

    private record Hosts(String source, String destination) {}

    private final Long2ObjectHashMap<Hosts> names = new Long2ObjectHashMap<>();
    private Decoder batch = new Decoder();
    private int[] connections = {};
    private byte[] arrivals = {};
    private int index;

    /** Starts on a batch, whose packets are new and of no connection until they are noted. */
    public void begin(Decoder next) {
        batch = next;
        if (connections.length < next.size()) {
            connections = new int[2 * next.size()];
            arrivals = new byte[connections.length];
        }
        Arrays.fill(arrivals, 0, next.size(), (byte) Arrival.NEW.ordinal());
    }

    public void noteConnection(int at, int connection) {
        connections[at] = connection;
    }

    public void noteArrival(int at, Packet packet, Arrival arrival) {
        if (at < batch.size() && batch.packet(at).frame() == packet.frame()) {
            arrivals[at] = (byte) arrival.ordinal();
        }
    }

    /**
     * Shows the packets of the frame that starts at an index, and then the frame. After each packet {@code findings}
     * gets its index. Returns where the next frame starts.
     */
    public int showFrame(int first, List<AnalysisListener> listeners, IntConsumer findings) {
        Packet start = batch.packet(first);
        Frame frame = batch.frames().frame(start.frame());
        for (index = first; index < batch.size() && packet().frame() == start.frame(); index++) {
            for (int i = 0; i < listeners.size() && !packet().is(Packet.NO_BTH); i++) {
                listeners.get(i).onPacket(this, frame);
            }
            findings.accept(index);
        }
        for (int i = 0; i < listeners.size(); i++) {
            listeners.get(i).onFrame(start.frame(), start.frameContent(), frame);
        }
        return index;
    }

    private Packet packet() {
        return batch.packet(index);
    }

    private Hosts hosts() {
        Packet packet = packet();
        Hosts hosts = names.get(packet.directionHash());
        if (hosts == null) {
            if (names.size() > MOST_NAMES) {
                names.clear();
            }
            hosts = new Hosts(packet.source().toString(), packet.destination().toString());
            names.put(packet.directionHash(), hosts);
        }
        return hosts;
    }

    @Override
    public long frame() {
        return packet().frame();
    }

    @Override
    public long timestampNanos() {
        return packet().time();
    }

    @Override
    public int connection() {
        return connections[index];
    }

    @Override
    public String source() {
        return hosts().source();
    }

    @Override
    public String destination() {
        return hosts().destination();
    }

    @Override
    public int destinationQp() {
        return packet().destinationQp();
    }

    @Override
    public Opcode opcode() {
        return packet().opcode();
    }

    @Override
    public int psn() {
        return packet().psn();
    }

    @Override
    public int payloadLength() {
        return Math.max(0, packet().payloadLength());
    }

    @Override
    public int syndrome() {
        return packet().is(Packet.EXTENDED) && opcode().has(Header.AETH) ? packet().syndrome() : -1;
    }

    @Override
    public boolean isResent() {
        return ARRIVALS[arrivals[index]] == Arrival.RESENT;
    }

    @Override
    public boolean isCaptureDuplicate() {
        return ARRIVALS[arrivals[index]] == Arrival.COPY;
    }

    @Override
    public boolean isEcnMarked() {
        return packet().is(Packet.ECN_MARKED);
    }
}
