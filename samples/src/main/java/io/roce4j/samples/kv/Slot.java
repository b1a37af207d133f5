package io.roce4j.samples.kv;

import io.roce4j.transport.RemoteAddress;
import java.nio.ByteBuffer;

/**
 * The server's answer to a key: where its slot is, and the number with which this client locks it. A slot is a lock word, a
 * length byte and the value. It fits one packet at any MTU, so nobody sees half a value, even of a client that died.
 */
record Slot(RemoteAddress lock, long clientId) {
    static final int PORT = 7379;
    static final int SIZE = 256;
    static final int MAX_KEY = 128;
    static final int MAX_VALUE = SIZE - Long.BYTES - 1;
    static final int ENCODED_LENGTH = 20;
    static final long UNLOCKED = 0;

    static Slot decode(byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        return new Slot(new RemoteAddress(in.getLong(), in.getInt()), in.getLong());
    }

    byte[] encode() {
        return ByteBuffer.allocate(ENCODED_LENGTH)
                .putLong(lock.address())
                .putInt(lock.rkey())
                .putLong(clientId)
                .array();
    }

    RemoteAddress value() {
        return lock.plus(Long.BYTES);
    }
}
