package io.roce4j.analyzer.internal.extract;

import io.roce4j.analyzer.AnalysisListener;
import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.anonymize.Frames;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.extract.Topic.Kind;
import io.roce4j.analyzer.internal.scope.Window;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.FrameView.Content;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What each frame is about, in a temporary file of four bytes a packet: a connection by its id, or a {@link Topic} by
 * the complement of its index.
 */
public final class FrameIndex implements AnalysisListener, Closeable {
    /** Further frames get a topic without hosts. */
    private static final int MOST_TOPICS = 1 << 19;

    interface Visitor {
        void visit(int frame, int subject);
    }

    private record Key(
            Kind kind, @Nullable Object one, @Nullable Object other, int cmId) {}

    final List<Topic> topics = new ArrayList<>();
    final Window window;

    private final Map<Key, Integer> subjects = new HashMap<>();
    private final FrameView view;
    private final FileChannel file;
    /** Each entry is a subject, above a bit that is set for the first of its frame. */
    private final ByteBuffer block = ByteBuffer.allocateDirect(1 << 18);

    private long frames;

    public FrameIndex(Window window, int[] rocePorts) throws IOException {
        this.window = window;
        view = new FrameView().alsoRoceOn(rocePorts);
        file = FileChannel.open(
                Files.createTempFile("roce-index", null),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
    }

    int frames() {
        return (int) frames;
    }

    @Override
    public boolean wantsWords(Rule rule, long count) {
        return false;
    }

    @Override
    public void onPacket(ObservedPacket packet, Frame frame) {
        CmMessage cm = packet.destinationQp() == PacketView.MANAGEMENT_QP ? cmOf(frame) : null;
        if (cm != null) {
            add(packet.frame(), exchangeOf(packet, cm));
        } else if (packet.connection() > 0 && packet.destinationQp() != PacketView.MANAGEMENT_QP) {
            add(packet.frame(), packet.connection());
        } else {
            add(packet.frame(), subjectOf(new Key(Kind.LOOSE, packet.source(), packet.destination(), 0)));
        }
    }

    private @Nullable CmMessage cmOf(Frame frame) {
        if (!view.wrap(frame).hasBth() || view.capturedTransportLength() < PacketView.BTH_LENGTH) {
            return null;
        }
        int headers = new PacketView()
                .wrap(view.buffer(), view.transportOffset(), view.transportLength())
                .opcode()
                .headerLength();
        return CmMessage.read(view.buffer(), view.transportOffset() + headers, view.capturedTransportLength() - headers)
                .orElse(null);
    }

    /** An answer names the id of the question. */
    private int exchangeOf(ObservedPacket packet, CmMessage cm) {
        Key own = new Key(Kind.CM, packet.source(), packet.destination(), cm.localId());
        Integer asked = subjects.get(new Key(
                Kind.CM,
                packet.destination(),
                packet.source(),
                switch (cm.type()) {
                    case SIDR_REP -> cm.localId();
                    default -> cm.remoteId();
                }));
        int subject = asked != null ? asked : subjectOf(own);
        Topic exchange = topics.get(~subject);
        exchange.lastFrame = packet.frame();
        switch (cm.type()) {
            case REQ -> {
                exchange.qps.add(cm.getInt(CmField.REQ_QPN));
                exchange.opened = exchange.opened == 0 ? packet.frame() : exchange.opened;
            }
            case REP -> {
                exchange.qps.add(cm.getInt(CmField.REP_QPN));
                if (subjects.size() < MOST_TOPICS) {
                    subjects.put(own, subject);
                }
            }
            case SIDR_REP -> exchange.qps.add(cm.getInt(CmField.SIDR_REP_QPN));
            case DREQ -> exchange.qps.add(cm.getInt(CmField.DREQ_REMOTE_QPN));
            default -> {}
        }
        return subject;
    }

    @Override
    public void onFrame(long number, Content content, Frame frame) {
        if (window.isSet()) {
            window.note(number, frame.timestampNanos());
        }
        if (frames < number) {
            add(number, subjectOf(keyOf(view.wrap(frame))));
        }
    }

    private Key keyOf(Content content) {
        int at = view.transportOffset();
        if (!Frames.understands(content, view)) {
            return new Key(Kind.UNKNOWN, null, null, 0);
        }
        return switch (content) {
            case PFC, PAUSE -> new Key(Kind.PAUSE, null, null, 0);
            case ARP ->
                view.capturedTransportLength() < 28
                        ? new Key(Kind.TRAFFIC, null, null, 0)
                        : new Key(
                                Kind.NEIGHBOURS,
                                Address.read(view.buffer(), at + 14, false, 0),
                                Address.read(view.buffer(), at + 24, false, 0),
                                0);
            case ICMP -> new Key(Kind.NEIGHBOURS, Address.sourceOf(view), Address.destinationOf(view), 0);
            case TCP, OTHER_UDP -> new Key(Kind.TRAFFIC, Address.sourceOf(view), Address.destinationOf(view), 0);
            default -> new Key(Kind.TRAFFIC, null, null, 0);
        };
    }

    private int subjectOf(Key key) {
        Integer known = subjects.get(key);
        if (known != null) {
            return known;
        }
        boolean hasHosts = key.one() != null;
        if (hasHosts && subjects.size() >= MOST_TOPICS) {
            return subjectOf(new Key(key.kind(), null, null, 0));
        }
        subjects.put(key, ~topics.size());
        topics.add(new Topic(
                key.kind(), hasHosts ? List.of(String.valueOf(key.one()), String.valueOf(key.other())) : List.of()));
        return ~(topics.size() - 1);
    }

    private void add(long frame, int subject) {
        if (frame >= Integer.MAX_VALUE) {
            throw new IllegalArgumentException(
                    "frames can be cut out of at most " + (Integer.MAX_VALUE - 1) + " frames");
        }
        block.putInt((subject << 1) | (frame > frames ? 1 : 0));
        frames = frame;
        if (!block.hasRemaining()) {
            try {
                save();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private void save() throws IOException {
        for (block.flip(); block.hasRemaining(); ) {
            file.write(block);
        }
        block.clear();
    }

    /** Once the analysis has ended, goes through the subjects of all frames in order. */
    void forEach(Visitor visitor) throws IOException {
        save();
        int frame = 0;
        for (long position = 0; position < file.size(); block.clear()) {
            file.read(block, position);
            for (block.flip(); block.remaining() >= Integer.BYTES; position += Integer.BYTES) {
                int entry = block.getInt();
                frame += entry & 1;
                visitor.visit(frame, entry >> 1);
            }
        }
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
