package io.roce4j.transport.internal.udp;

import io.roce4j.transport.internal.memory.Loan;
import io.roce4j.transport.internal.os.Libc;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The {@code struct iovec}s of a batch. They run through the send buffer, and leave it for each payload that is sent from
 * where it lies. Such a payload keeps its place in the buffer, for the case that the socket is full.
 */
final class Vectors {
    private final ByteBuffer buffer;
    private final long bufferAddress;
    private final ByteBuffer vectors;
    private final long vectorsAddress;

    /** By vector. They also keep the memory from being freed while the kernel reads it. */
    private final @Nullable Loan[] loans;

    private final int[] places;
    private int count;
    private int datagramStart;

    /** The index in the buffer up to which there are vectors. */
    private int covered;

    Vectors(ByteBuffer buffer, int datagrams) {
        this.buffer = buffer;
        bufferAddress = Libc.addressOf(buffer);
        int most = datagrams + 2 * (buffer.capacity() / Loan.SHORTEST);
        vectors = Libc.struct(most * Messages.IOVEC_SIZE);
        vectorsAddress = Libc.addressOf(vectors);
        loans = new Loan[most];
        places = new int[most];
    }

    /** Has {@code payload} stand in for the buffer's bytes from {@code index} on. */
    void borrow(int index, Loan payload) {
        coverUpTo(index);
        loans[count] = payload;
        places[count] = index;
        add(payload.store().address(Libc::addressOf) + payload.index(), payload.length());
    }

    /** Gives a message the vectors since the last call, up to {@code end} in the buffer. */
    void endDatagram(int end, Messages messages, int message) {
        coverUpTo(end);
        messages.setVectors(
                message, vectorsAddress + (long) datagramStart * Messages.IOVEC_SIZE, count - datagramStart);
        datagramStart = count;
    }

    /** Copies what was borrowed, since its owner may change or free it before the socket takes more. */
    void returnLoans() {
        for (int i = 0; i < count; i++) {
            Loan loan = loans[i];
            if (loan != null) {
                loan.store().read(loan.index(), buffer, places[i], loan.length());
                vectors.putLong(i * Messages.IOVEC_SIZE, bufferAddress + places[i]);
                loans[i] = null;
            }
        }
    }

    void clear() {
        Arrays.fill(loans, 0, count, null);
        count = 0;
        datagramStart = 0;
        covered = 0;
    }

    private void coverUpTo(int end) {
        add(bufferAddress + covered, end - covered);
    }

    private void add(long address, int length) {
        int at = count++ * Messages.IOVEC_SIZE;
        vectors.putLong(at, address).putLong(at + Long.BYTES, length);
        covered += length;
    }
}
