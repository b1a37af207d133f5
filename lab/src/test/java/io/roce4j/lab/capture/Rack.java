package io.roce4j.lab.capture;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.io.OutputStream;

/** Writes what a mirror shows of eight hosts in a ring, each sending WRITEs to the next. */
final class Rack implements AutoCloseable {
    static final int NOBODY = -1;

    private static final int HOSTS = 8;
    private static final int ROUNDS_A_SECOND = 20;
    private static final int BYTES = 64;

    private final int number;
    private final CaptureWriter writer;
    private long time = 1_700_000_000_000_000_000L;
    private int rounds;

    Rack(int number, OutputStream out) throws IOException {
        this.number = number;
        writer = CaptureWriter.pcap(out, LinkType.ETHERNET);
    }

    String address(int host) {
        return "10.0." + number + "." + (1 + host);
    }

    /** One host may take a hundred times as long to answer as the others. */
    void work(int seconds, int slowHost) throws IOException {
        for (int round = 0; round < seconds * ROUNDS_A_SECOND; round++) {
            rounds++;
            long start = time;
            for (int from = 0; from < HOSTS; from++) {
                int to = (from + 1) % HOSTS;
                int psn = 100_000 * (from + 1) + rounds;
                write(
                        from,
                        to,
                        PacketBuilder.of(Operation.WRITE_ONLY.on(Transport.RC))
                                .psn(psn)
                                .ackRequest(true)
                                .reth(0x1000, 7, BYTES)
                                .payload(new byte[BYTES]));
                time += to == slowHost ? 500_000 : 5000;
                write(
                        to,
                        from,
                        PacketBuilder.of(Operation.ACKNOWLEDGE.on(Transport.RC))
                                .psn(psn)
                                .aeth(Syndrome.ACK, rounds));
            }
            time = start + 1_000_000_000 / ROUNDS_A_SECOND;
        }
        writer.flush();
    }

    private void write(int from, int to, PacketBuilder packet) throws IOException {
        byte[] frame = FrameBuilder.between(address(from), address(to)).build(packet.destinationQp(100 + from));
        writer.write(StoredFrame.of(LinkType.ETHERNET, time, Unpooled.wrappedBuffer(frame)));
    }

    @Override
    public void close() throws IOException {
        writer.close();
    }
}
