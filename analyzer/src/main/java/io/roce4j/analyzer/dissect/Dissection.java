package io.roce4j.analyzer.dissect;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** One frame taken apart. It holds its own copy of the bytes. */
public final class Dissection {
    final byte[] frame;
    final Selection selection;
    final List<Node> nodes = new ArrayList<>(24);
    boolean roce;
    private final long number;
    private final FrameNotes notes;

    Dissection(long number, byte[] frame, Selection selection, FrameNotes notes) {
        this.number = number;
        this.frame = frame;
        this.selection = selection;
        this.notes = notes;
    }

    /** Returns the frame's number, counted from 1. */
    public long number() {
        return number;
    }

    /** Returns whether the frame holds a RoCE or native InfiniBand packet. */
    public boolean isRoce() {
        return roce;
    }

    /** Returns what the analysis said about the frame. */
    public FrameNotes notes() {
        return notes;
    }

    /** Returns a copy of the captured bytes. */
    public byte[] bytes() {
        return frame.clone();
    }

    /** Returns the headings and fields in wire order, without those that only repeat another for filters. */
    public List<Node> tree() {
        return nodes.stream().filter(node -> !node.field.isHidden()).toList();
    }

    /** Returns every occurrence of a field, outermost first. */
    public List<Node> find(String fieldName) {
        List<Node> found = new ArrayList<>(2);
        int hash = fieldName.hashCode();
        for (Node node : nodes) {
            if (node.name().hashCode() == hash && node.name().equals(fieldName)) {
                found.add(node);
            }
        }
        return found;
    }

    /** Returns the packet in a line, without its addresses. */
    public String summary() {
        return new Summary(this).appendWords(new StringBuilder()).toString().stripLeading();
    }

    boolean hasBadIcrc() {
        return find(CrcFields.ICRC.status().name()).stream()
                .anyMatch(status -> status.value().equals("bad"));
    }

    void heading(Field field, int offset, int length) {
        if (selection.has(field)) {
            int start = Math.min(offset, frame.length);
            nodes.add(new Node(field, frame, true, start, Math.min(length, frame.length - start), 1));
        }
    }

    /** Adds a field from the wire, if it was captured. */
    void bits(Field field, int bitOffset, int width) {
        if (selection.has(field)) {
            addBits(field, bitOffset, width);
        }
    }

    private void addBits(Field field, int bitOffset, int width) {
        int first = bitOffset / Byte.SIZE;
        int end = (bitOffset + width + 7) / Byte.SIZE;
        if (end > frame.length) {
            return;
        }
        long value = 0;
        if (field.format().isNumber()) {
            for (int i = first; i < end; i++) {
                value = (value << Byte.SIZE) | (frame[i] & 0xFF);
            }
            value = (value >>> (end * Byte.SIZE - bitOffset - width)) & (-1L >>> (Long.SIZE - width));
        }
        nodes.add(new Node(field, frame, false, first, end - first, value));
    }

    void range(Field field, int offset, int length) {
        bits(field, offset * Byte.SIZE, length * Byte.SIZE);
    }

    void computed(Field field, long value) {
        computed(field, value, 0, 0);
    }

    void computed(Field field, long value, int offset, int length) {
        if (selection.has(field)) {
            nodes.add(new Node(field, frame, false, offset, length, value));
        }
    }

    /** Adds text from the wire, up to its first zero byte. */
    void string(Field field, int offset, int room) {
        int zero = buffer().bytesBefore(offset, room, (byte) 0);
        nodes.add(new Node(
                field,
                frame,
                false,
                offset,
                room,
                0,
                () -> new String(frame, offset, zero < 0 ? room : zero, StandardCharsets.UTF_8)));
    }

    ByteBuf buffer() {
        return Unpooled.wrappedBuffer(frame);
    }

    /** The text is made only if someone asks for it. */
    void text(Field field, Supplier<String> text) {
        if (selection.has(field)) {
            nodes.add(new Node(field, frame, false, 0, 0, 0, text));
        }
    }
}
