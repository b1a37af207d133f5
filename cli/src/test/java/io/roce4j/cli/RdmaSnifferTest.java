package io.roce4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What -i does with the name of an RDMA NIC. No test has such a NIC. */
class RdmaSnifferTest {
    @Test
    void onlyASoftwareDeviceStandsForItsInterface(@TempDir Path sysClass) throws IOException {
        for (String device : new String[] {"mlx5_0", "rxe0"}) {
            Path attributes = sysClass.resolve("infiniband/" + device);
            Files.createDirectories(attributes.resolve("device"));
            Files.writeString(
                    Files.createDirectories(attributes.resolve("ports/1/gid_attrs/ndevs"))
                            .resolve("0"),
                    "eth7\n");
        }
        Files.writeString(sysClass.resolve("infiniband/rxe0/parent"), "eth7\n");
        NetworkInterfaces interfaces = new NetworkInterfaces(sysClass);
        assertThat(interfaces.resolve("rxe0")).isEqualTo("eth7");
        assertThat(interfaces.resolve("mlx5_0")).isEqualTo("mlx5_0");
        assertThat(interfaces.isRdmaHardware("mlx5_0:2")).isTrue();
        assertThat(interfaces.isRdmaHardware("eth7")).isFalse();
    }

    @Test
    @Tag("external")
    void aLibpcapThatDoesNotKnowTheDeviceIsExplained() {
        assertThatThrownBy(() -> new LiveCapture("absent_nic0", true, null, () -> {}, () -> true))
                .hasMessageContaining("built without its RDMA sniffer");
    }

    /** The loopback interface stands in for the sniffer. */
    @Test
    @Tag("external")
    @Timeout(30)
    void framesComeFromABlockingHandleUntilItIsStopped() throws IOException {
        AtomicBoolean stop = new AtomicBoolean();
        try (DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress());
                LiveCapture capture =
                        new LiveCapture("lo", true, "udp port " + socket.getLocalPort(), () -> {}, stop::get)) {
            socket.send(new DatagramPacket(new byte[100], 100, socket.getLocalSocketAddress()));
            assertThat(capture.next()).isTrue();
            assertThat(capture.capturedLength()).isEqualTo(142);
            stop.set(true);
            assertThat(capture.next()).isFalse();
        }
    }
}
