package io.roce4j.analyzer.internal.notes;

import io.roce4j.analyzer.AnalysisListener;
import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.analyzer.internal.decode.Decoder;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.Header;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.capture.Frame;
import java.util.List;
import java.util.function.LongConsumer;
import org.agrona.collections.Long2ObjectHashMap;

/** Shows listeners what the analysis made of each packet of a batch. */
public final class BatchNotes implements ObservedPacket {

    private static final int MOST_NAMES = 65_536;

    private record Hosts(String source, String destination) {}

    private final Long2ObjectHashMap<Hosts> names = new Long2ObjectHashMap<>();
    private Decoder batch = new Decoder();
    private int index;

    /** Shows the packets of the frame that starts at an index, its findings, and the frame. Returns where the next starts. */
    public int showFrame(Decoder decoded, int first, List<AnalysisListener> listeners, LongConsumer findings) {
        if (first == 0) {
            batch = decoded;
        }
        Packet start = batch.packet(first);
        Frame frame = batch.frames().frame(start.frame());
        for (index = first; index < batch.size() && packet().frame() == start.frame(); index++) {
            for (int i = 0; i < listeners.size() && !packet().is(Packet.NO_BTH); i++) {
                listeners.get(i).onPacket(this, frame);
            }
        }
        findings.accept(start.frame());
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
        return batch.connection(index);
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
        return packet().isResent();
    }

    @Override
    public boolean isCaptureDuplicate() {
        return packet().isCopy();
    }

    @Override
    public boolean isEcnMarked() {
        return packet().is(Packet.ECN_MARKED);
    }
}
