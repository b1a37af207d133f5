package io.roce4j.analyzer.internal.rpc;

import io.netty.buffer.ByteBuf;

/** Reads XDR from bytes that may stop anywhere. Past their end it gives zeros and shows nothing. */
public final class Xdr {
    /** Is shown each field that is read. One that is not on the wire has the length 0. */
    public interface Observer {
        void onField(RpcField field, int offset, int length, long value);
    }

    private final ByteBuf bytes;
    private final Observer observer;
    private int at;
    private boolean cut;

    Xdr(ByteBuf bytes) {
        this(bytes, (field, offset, length, value) -> {});
    }

    public Xdr(ByteBuf bytes, Observer observer) {
        this.bytes = bytes;
        this.observer = observer;
    }

    /** False once something lay past the end, or could not be passed over. */
    boolean isSound() {
        return !cut;
    }

    void giveUp() {
        cut = true;
    }

    long word() {
        return skip(Integer.BYTES) ? bytes.getUnsignedInt(at - Integer.BYTES) : 0;
    }

    long word(RpcField field) {
        return show(field, Integer.BYTES, word());
    }

    long hyper(RpcField field) {
        return show(field, Long.BYTES, skip(Long.BYTES) ? bytes.getLong(at - Long.BYTES) : 0);
    }

    /** The word that comes after a number of others, or -1. */
    long peek(int words) {
        int index = at + words * Integer.BYTES;
        return cut || index > bytes.readableBytes() - Integer.BYTES ? -1 : bytes.getUnsignedInt(index);
    }

    /** Passes over bytes and their padding. */
    boolean skip(long count) {
        long padded = (count + 3) & ~3L;
        cut |= padded > bytes.readableBytes() - at;
        at += cut ? 0 : (int) padded;
        return !cut;
    }

    void skipOpaque() {
        skip(word());
    }

    /** Shows a value that is known from elsewhere. */
    void imply(RpcField field, long value) {
        show(field, 0, value);
    }

    void heading(RpcField field) {
        if (!cut) {
            observer.onField(field, at, bytes.readableBytes() - at, 0);
        }
    }

    private long show(RpcField field, int length, long value) {
        if (!cut) {
            observer.onField(field, at - length, length, value);
        }
        return value;
    }
}
