package io.roce4j.analyzer.internal.notes;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.analyzer.AnalysisListener;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.ObservedPacket;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.internal.sequence.Arrival;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.capture.Frame;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;

/**
 * The notes of a whole analysis, in a temporary file of six bytes a frame and the words of some findings. Only the
 * finished report says which frames matter, and later frames may pair a connection or withdraw a finding.
 */
public final class NoteLog implements AnalysisListener, Closeable {
    private static final Rule[] RULES = Rule.values();
    private static final Severity[] SEVERITIES = Severity.values();
    private static final Arrival[] ARRIVALS = Arrival.values();

    // An entry starts with one of these, or for a packet with the ordinal of its arrival.
    private static final byte END_OF_FRAME = -1;
    private static final byte REPEAT = -2;
    private static final byte WORDED = -3;

    private static final int BLOCK_BYTES = 1 << 18;

    /** Hears the notes of a frame. */
    public interface Reader {
        void onPacket(int connection, Arrival arrival);

        void onRepeat(Rule rule, int connection);

        default void onOccurrence(Occurrence occurrence) {}
    }

    private final BiPredicate<Rule, Long> worded;
    private final FileChannel file;

    /** Whole frames' notes, which go to the file after their length. */
    private final ByteBuf block = Unpooled.buffer(BLOCK_BYTES);

    /** {@code worded} chooses by rule and count the occurrences whose words are kept. */
    public NoteLog(BiPredicate<Rule, Long> worded) throws IOException {
        this.worded = worded;
        file = FileChannel.open(
                Files.createTempFile("roce-notes", null),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
    }

    @Override
    public boolean wantsWords(Rule rule, long count) {
        return worded.test(rule, count);
    }

    @Override
    public void onPacket(ObservedPacket packet, Frame frame) {
        Arrival arrival = packet.isResent() ? Arrival.RESENT : packet.isCaptureDuplicate() ? Arrival.COPY : Arrival.NEW;
        block.writeByte(arrival.ordinal()).writeInt(packet.connection());
    }

    @Override
    public void onRepeat(Rule rule, int connection) {
        block.writeByte(REPEAT).writeShort(rule.ordinal()).writeInt(connection);
    }

    @Override
    public void onFinding(Finding finding) {
        Occurrence each = Occurrence.of(finding);
        block.writeByte(WORDED)
                .writeShort(each.rule().ordinal())
                .writeByte(each.severity().ordinal());
        block.writeInt(each.connection())
                .writeLong(each.frame())
                .writeInt(each.evidence().size());
        each.evidence().forEach(block::writeLong);
        write(each.message());
        block.writeInt(each.details().size());
        each.details().forEach((name, value) -> {
            write(name);
            write(value.toString());
        });
    }

    @Override
    public void onFrame(long number, FrameView.Content content, Frame frame) {
        block.writeByte(END_OF_FRAME);
        if (block.writerIndex() >= BLOCK_BYTES / 2) {
            saveBlock();
        }
    }

    /** Ends the listening, and goes back to the first frame. */
    public void rewind() throws IOException {
        block.writeByte(END_OF_FRAME); // After what was raised when the capture ended.
        saveBlock();
        file.position(0);
    }

    /** Gives the notes of the next frame. There are none past the end, as of a file that has grown since. */
    public void readFrame(Reader reader) {
        if (!block.isReadable() && !loadBlock()) {
            return;
        }
        for (byte entry = block.readByte(); entry != END_OF_FRAME; entry = block.readByte()) {
            switch (entry) {
                case REPEAT -> reader.onRepeat(RULES[block.readShort()], block.readInt());
                case WORDED -> reader.onOccurrence(readOccurrence());
                default -> reader.onPacket(block.readInt(), ARRIVALS[entry]);
            }
        }
    }

    private Occurrence readOccurrence() {
        Rule rule = RULES[block.readShort()];
        Severity severity = SEVERITIES[block.readByte()];
        int connection = block.readInt();
        long frame = block.readLong();
        List<Long> evidence = new ArrayList<>();
        for (int left = block.readInt(); left > 0; left--) {
            evidence.add(block.readLong());
        }
        String message = readText();
        Map<String, String> details = new HashMap<>();
        for (int left = block.readInt(); left > 0; left--) {
            details.put(readText(), readText());
        }
        return new Occurrence(rule, severity, connection, frame, evidence, message, details);
    }

    private void write(String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        block.writeInt(bytes.length).writeBytes(bytes);
    }

    private String readText() {
        return block.readCharSequence(block.readInt(), StandardCharsets.UTF_8).toString();
    }

    private void saveBlock() {
        try {
            DataOutputStream out = new DataOutputStream(Channels.newOutputStream(file));
            out.writeInt(block.readableBytes());
            block.readBytes(out, block.readableBytes()).clear();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private boolean loadBlock() {
        try {
            if (file.position() == file.size()) {
                return false;
            }
            DataInputStream in = new DataInputStream(Channels.newInputStream(file));
            int length = in.readInt();
            in.readFully(
                    block.clear().ensureWritable(length).writerIndex(length).array(), 0, length);
            return true;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
