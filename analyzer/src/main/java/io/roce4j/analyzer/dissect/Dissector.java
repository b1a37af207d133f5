package io.roce4j.analyzer.dissect;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.FrameView.Content;
import io.roce4j.codec.capture.Frame;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes the frames of one capture apart, in order. No bytes make it throw. Upper layers need the frames around
 * one, and so a {@link CaptureDissector}.
 *
 * <pre>{@code
 * Dissector dissector = new Dissector();
 * Filter naks = Filter.parse("infiniband.aeth.syndrome >= 0x60");
 * for (long number = 1; reader.next(); number++) {
 *     Dissection frame = dissector.dissect(number, reader, FrameNotes.NONE);
 *     if (naks.test(frame)) {
 *         System.out.println(frame.summary());
 *     }
 * }
 * }</pre>
 */
public final class Dissector {
    static final Field RELATIVE_TIME = Field.of("frame.time_relative", "Since the first frame", Format.SECONDS);
    static final Field CONTENT = Field.text("roce.content", "Content");
    static final Field LENGTH = Field.decimal("frame.len", "Length on the wire", 32);
    static final Field SUMMARY = Field.text("roce.summary", "");

    private static final Field FRAME = Field.protocol("frame", "Frame");
    private static final Field NUMBER = Field.decimal("frame.number", "Number", 32);
    private static final Field INTERFACE = Field.decimal("frame.interface_id", "", 32);
    private static final Field TIME = Field.of("frame.time", "Time", Format.DATE);
    private static final Field EPOCH_TIME = Field.of("frame.time_epoch", "Since 1970", Format.SECONDS);
    private static final Field DELTA_TIME = Field.of("frame.time_delta", "Since the frame before", Format.SECONDS);
    private static final Field CAPTURED_LENGTH = Field.decimal("frame.cap_len", "Captured length", 32);
    private static final Field ANALYSIS = Field.protocol("roce.analysis", "Analysis");
    private static final Field CONNECTION = Field.decimal("roce.connection", "Connection", 32);
    private static final Field RETRANSMISSION = Field.flag("roce.retransmission", "Retransmission");
    private static final Field FINDING = Field.text("roce.finding", "Finding");
    private static final Field SEVERITY = Field.text("roce.finding.severity", "Severity");
    private static final Field CAUSE = Field.text("roce.finding.cause", "Likely cause");
    private static final Field MESSAGE = Field.text("roce.finding.message", "Message");

    /** The fields that come from {@link FrameNotes}. */
    static final List<Field> ANALYSIS_FIELDS =
            List.of(ANALYSIS, CONNECTION, RETRANSMISSION, FINDING, SEVERITY, CAUSE, MESSAGE);

    private final FrameView view = new FrameView();
    private final TransportFields transport = new TransportFields();
    private final Selection selection;
    private boolean started;
    private long firstNanos;
    private long previousNanos;

    /** Creates a dissector whose relative times count from the first frame that it is given. */
    public Dissector() {
        this(Selection.all());
    }

    Dissector(Selection selection) {
        this.selection = selection;
    }

    /** As {@link FrameView#alsoRoceOn}. */
    public Dissector alsoRoceOn(int... udpPorts) {
        view.alsoRoceOn(udpPorts);
        return this;
    }

    /** Goes on as if it had been given the first frame of a capture, and lastly another. */
    void resume(long firstNanos, long previousNanos) {
        started = true;
        this.firstNanos = firstNanos;
        this.previousNanos = previousNanos;
    }

    static Stream<Field> fields() {
        return Stream.concat(
                Stream.of(
                        FRAME,
                        NUMBER,
                        INTERFACE,
                        TIME,
                        EPOCH_TIME,
                        RELATIVE_TIME,
                        DELTA_TIME,
                        LENGTH,
                        CAPTURED_LENGTH,
                        CONTENT,
                        SUMMARY),
                ANALYSIS_FIELDS.stream());
    }

    /** Dissects the next frame, which is called {@code number}. */
    public Dissection dissect(long number, Frame frame, FrameNotes notes) {
        return dissect(number, frame, notes, null);
    }

    Dissection dissect(long number, Frame frame, FrameNotes notes, @Nullable LayerNote upper) {
        byte[] bytes = ByteBufUtil.getBytes(frame.buffer(), frame.offset(), frame.capturedLength());
        Content content =
                view.wrap(frame.linkType(), Unpooled.wrappedBuffer(bytes), 0, bytes.length, frame.originalLength());
        Dissection out = new Dissection(number, bytes, selection, notes);
        addFrameFields(out, frame, content);
        addPacket(out, content, 0);
        if (upper != null && content.hasBth()) {
            LayerFields.dissect(out, view, upper);
        }
        while (view.hasNextSample()) {
            Content sampled = view.nextSample();
            int layer = 0;
            while (view.layer(layer) != FrameView.Layer.SFLOW_SAMPLE) {
                layer++;
            }
            addPacket(out, sampled, layer);
        }
        addNotes(out, notes);
        return out;
    }

    private void addPacket(Dissection out, Content content, int firstLayer) {
        LinkFields.dissect(out, view, content, firstLayer);
        if (content.hasBth()) {
            out.roce = true;
            transport.dissect(out, view, content);
        }
    }

    private void addFrameFields(Dissection out, Frame frame, Content content) {
        long nanos = frame.timestampNanos();
        if (!started) {
            started = true;
            firstNanos = nanos;
            previousNanos = nanos;
        }
        out.heading(FRAME, 0, frame.capturedLength());
        out.computed(NUMBER, out.number());
        out.computed(INTERFACE, frame.interfaceId());
        out.computed(TIME, nanos);
        out.computed(EPOCH_TIME, nanos);
        out.computed(RELATIVE_TIME, nanos - firstNanos);
        out.computed(DELTA_TIME, nanos - previousNanos);
        out.computed(LENGTH, frame.originalLength());
        out.computed(CAPTURED_LENGTH, frame.capturedLength());
        if (selection.has(CONTENT)) {
            String description =
                    content == Content.UNKNOWN_LINK_TYPE ? "unsupported: " + frame.linkType() : content.description();
            out.text(CONTENT, () -> description);
        }
        out.text(SUMMARY, out::summary);
        previousNanos = nanos;
    }

    private static void addNotes(Dissection out, FrameNotes notes) {
        if (notes.isEmpty()) {
            return;
        }
        out.heading(ANALYSIS, 0, 0);
        if (notes.connection() != FrameNotes.NO_CONNECTION) {
            out.computed(CONNECTION, notes.connection());
        }
        if (notes.retransmission()) {
            out.computed(RETRANSMISSION, 1);
        }
        for (FrameNotes.Note note : notes.findings()) {
            out.text(FINDING, note::rule);
            out.text(SEVERITY, note::severity);
            out.text(MESSAGE, note::message);
            if (!note.cause().isEmpty()) {
                out.text(CAUSE, note::cause);
            }
        }
    }
}
