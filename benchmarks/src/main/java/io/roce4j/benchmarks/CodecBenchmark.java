package io.roce4j.benchmarks;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.LinkType;
import java.util.concurrent.TimeUnit;
import java.util.zip.CRC32;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** The codec's work on one WRITE, beside a bare CRC-32 of the same bytes. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(1)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 3, time = 1)
public class CodecBenchmark {
    private static final int IP = 14;
    private static final int BTH = 42;

    @Param({"64", "1024", "4096"})
    public int payload;

    private final PacketBuilder builder =
            PacketBuilder.of(Operation.WRITE_ONLY.on(Transport.RC)).destinationQp(17);
    private final FrameView frameView = new FrameView();
    private final PacketView packetView = new PacketView();
    private final Icrc icrc = new Icrc();
    private final CRC32 crc = new CRC32();
    private final ByteBuf out = Unpooled.directBuffer(8192);
    private ByteBuf frame = Unpooled.EMPTY_BUFFER;

    @Setup
    public void buildFrame() {
        builder.reth(0x1000, 0x1234, payload).payload(new byte[payload]);
        frame = Unpooled.wrappedBuffer(
                FrameBuilder.between("192.0.2.1", "192.0.2.2").build(builder));
    }

    @Benchmark
    public long parse() {
        frameView.wrap(LinkType.ETHERNET, frame, 0, frame.capacity(), frame.capacity());
        packetView.wrap(frame, frameView.transportOffset(), frameView.transportLength());
        return packetView.psn() + packetView.virtualAddress() + packetView.remoteKey() + packetView.dmaLength();
    }

    @Benchmark
    public ByteBuf build() {
        builder.psn(out.writerIndex()).writeTo(out.clear());
        return out;
    }

    @Benchmark
    public int icrc() {
        return icrc.compute(frame, IP, BTH, frame.capacity() - BTH);
    }

    @Benchmark
    public long bareCrc32() {
        crc.reset();
        crc.update(frame.array(), IP, frame.capacity() - IP - Icrc.LENGTH);
        return crc.getValue();
    }
}
