package io.roce4j.analyzer.internal.vantage;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Psn;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.Long2LongHashMap;

/** Keeps in a temporary file what a source that can be read only once has shown, and gives it back as a tap. */
final class Spool extends Tap implements Closeable {
    private static final int PACKET_BYTES = 36;
    private static final int MOST_DIRECTIONS = 1 << 18;

    private final FileChannel file = FileChannel.open(
            Files.createTempFile("roce", ".ends"),
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE);
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(PACKET_BYTES << 12);

    /** Each source is followed by its destination. */
    private final List<Address> hosts = new ArrayList<>();

    private final Long2LongHashMap sourceByDirection = new Long2LongHashMap(-1);
    private int source;
    private boolean writing = true;

    Spool() throws IOException {}

    boolean isEmpty() {
        return hosts.isEmpty();
    }

    void add(Packet packet) throws IOException {
        if (packet.is(Packet.NO_BTH) || packet.destinationQp() < 0) {
            return;
        }
        if (!sourceByDirection.containsKey(packet.directionHash())) {
            if (sourceByDirection.size() == MOST_DIRECTIONS) {
                throw new IllegalArgumentException("two ends can be compared for up to " + MOST_DIRECTIONS / 2
                        + " pairs of hosts; filter both captures");
            }
            sourceByDirection.put(packet.directionHash(), hosts.size());
            hosts.addAll(List.of(packet.source(), packet.destination()));
        }
        buffer.putLong(packet.frame())
                .putLong(packet.time())
                .putInt((int) sourceByDirection.get(packet.directionHash()))
                .putInt(packet.destinationQp())
                .putInt((packet.opcode().code() << 24) | packet.psn())
                .putChar((char) packet.length())
                .putChar((char) packet.ipId())
                .putInt(packet.word());
        if (!buffer.hasRemaining()) {
            flush();
        }
    }

    /** Ends the writing, and goes to the start. */
    void rewind() throws IOException {
        if (writing) {
            flush();
        }
        writing = false;
        file.position(0);
        buffer.limit(0);
    }

    @Override
    boolean next() throws IOException {
        if (!buffer.hasRemaining()) {
            buffer.clear();
            for (int read = 0; read >= 0 && buffer.hasRemaining(); ) {
                read = file.read(buffer);
            }
            if (!buffer.flip().hasRemaining()) {
                return false;
            }
        }
        frame = buffer.getLong();
        time = buffer.getLong();
        source = buffer.getInt();
        qp = buffer.getInt();
        int codeAndPsn = buffer.getInt();
        opcode = Opcode.of(codeAndPsn >>> 24);
        psn = codeAndPsn & Psn.MASK;
        identify(source().hash(), destination().hash(), buffer.getChar(), buffer.getChar(), buffer.getInt());
        return true;
    }

    @Override
    Address source() {
        return hosts.get(source);
    }

    @Override
    Address destination() {
        return hosts.get(source + 1);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    private void flush() throws IOException {
        buffer.flip();
        while (buffer.hasRemaining()) {
            file.write(buffer);
        }
        buffer.clear();
    }
}
