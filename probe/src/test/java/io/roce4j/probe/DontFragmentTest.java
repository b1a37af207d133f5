package io.roce4j.probe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.util.NetUtil;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.CaptureReader;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A socket hides the IPv4 header that the ICRC covers. The device here is a UDP socket that acknowledges every packet. */
@EnabledOnOs(OS.LINUX)
class DontFragmentTest {
    private static final InetAddress PROBE = NetUtil.createInetAddressFromIpAddressString("127.0.47.1");
    private static final InetAddress DEVICE = NetUtil.createInetAddressFromIpAddressString("127.0.47.2");
    private static final int IDENTIFICATION_AND_FLAGS = 18;
    private static final int BTH = 42;

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({"0x00004000, PASS", "0x00000000, PASS", "0x12340000, PASS", "0x12344000, PASS", "0x12342000, FAIL"})
    void theFlagIsSolvedForAndTheCaptureHasTheHeaderThatWasSent(int word, CaseResult.Outcome outcome) throws Exception {
        ProbeCase write = new ProbeCase(
                "write", "", "", script -> script.accept(0, Packet.write(8)).landsAt(0));
        FutureTask<Void> device;
        CaseResult result;
        try (DatagramSocket socket = new DatagramSocket(PacketView.UDP_PORT, DEVICE)) {
            device = new FutureTask<>(() -> acknowledge(socket, word));
            new Thread(device).start();
            result = Probe.run(
                            Target.withQueuePair(PROBE, DEVICE, 17, 0, 1, 0)
                                    .without(Need.READ)
                                    .timeout(Duration.ofSeconds(20)),
                            List.of(write))
                    .results()
                    .get(0);
        }
        assertThatThrownBy(device::get).hasCauseInstanceOf(IOException.class);
        result.writeCapture(directory.resolve("a.pcapng"));

        assertThat(result.outcome()).as(result.toString()).isEqualTo(outcome);
        try (CaptureReader capture = CaptureReader.open(directory.resolve("a.pcapng"))) {
            assertThat(capture.next() && capture.next()).isTrue();
            FrameView reply = new FrameView();
            reply.wrap(capture);
            assertThat(reply.hasBadIpChecksum()).isFalse();
            assertThat(reply.buffer().getInt(reply.networkOffset() + 4) == word)
                    .isEqualTo(outcome == CaseResult.Outcome.PASS);
        }
    }

    private static Void acknowledge(DatagramSocket socket, int word) throws IOException {
        while (true) {
            DatagramPacket request = new DatagramPacket(new byte[2048], 2048);
            socket.receive(request);
            ByteBuf frame = Unpooled.wrappedBuffer(FrameBuilder.between(DEVICE, PROBE)
                    .sourcePort(PacketView.UDP_PORT)
                    .build(PacketBuilder.of(Operation.ACKNOWLEDGE.on(Transport.RC))
                            .psn(PacketView.of(request.getData()).psn())));
            int length = frame.setInt(IDENTIFICATION_AND_FLAGS, word).writerIndex() - BTH;
            frame.setIntLE(frame.writerIndex() - Icrc.LENGTH, new Icrc().compute(frame, 14, BTH, length));
            socket.send(new DatagramPacket(frame.array(), BTH, length, PROBE, PacketView.UDP_PORT));
        }
    }
}
