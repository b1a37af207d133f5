package io.roce4j.transport;

import static io.roce4j.transport.VerbsException.Reason.BUSY;
import static io.roce4j.transport.VerbsException.Reason.CLOSED;
import static io.roce4j.transport.VerbsException.Reason.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.Unpooled;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class DeviceTest extends TwoSides {
    @Test
    void tellsItsAddressMtuAndCounters() {
        assertThat(a.device.address()).isEqualTo(Side.address("10.0.0.1"));
        assertThat(a.device.activeMtu()).isEqualTo(4096);
        a.run(SendRequest.write(a.slice(0, 3 * MTU), b.region.remote(0)));
        assertThat(a.device.counters())
                .containsEntry(Counter.PACKETS_SENT, 3L)
                .containsEntry(Counter.PACKETS_RECEIVED, 1L)
                .containsOnlyKeys(Counter.values());
    }

    @Test
    void aDomainClosesOnlyWhenEmptyAndThenAnyNumberOfTimes() {
        ProtectionDomain pd = a.device.allocateDomain();
        AddressHandle handle = pd.createAddressHandle(new AddressVector(b.device.address(), 0x68, 3));
        MemoryWindow window = pd.allocateWindow(WindowType.TYPE_1);
        assertThat(handle.path().trafficClass()).isEqualTo(0x68);
        assertRefused(BUSY, "1 address handle, 1 memory window", pd::close);
        handle.close();
        window.close();
        pd.close();
        pd.close();
        assertRefused(CLOSED, "protection domain is closed", () -> pd.allocateWindow(WindowType.TYPE_1));
    }

    @Test
    void closingTheDeviceClosesItsObjects() {
        a.device.close();
        a.device.close();
        a.pd.close();
        assertRefused(CLOSED, "device is closed", a.cq::poll);
        assertRefused(CLOSED, "device is closed", a.device::allocateDomain);
        assertThat(network.openDevice(a.device.address()).allocateDomain()).isNotNull();
    }

    @Test
    void aClosedRawPortRefusesEveryUse() {
        RawPort port = network.openRawPort(Side.address("192.0.2.9"));
        port.close();
        assertRefused(CLOSED, "raw port", () -> port.send(a.device.address(), Unpooled.EMPTY_BUFFER));
        assertRefused(CLOSED, "raw port", port::poll);
        assertRefused(CLOSED, "raw port", () -> port.await(Duration.ofSeconds(1)));
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aRecordingThatFailsDoesNotKeepOtherDevicesOpen() {
        network.openDevice(Side.address("192.0.2.1"), new DeviceOptions().recordTo(Path.of("/dev/full")));
        Device later = network.openDevice();
        assertThatThrownBy(network::close).hasMessageContaining("/dev/full is incomplete");
        assertRefused(CLOSED, "device is closed", later::allocateDomain);
    }

    @Test
    void refusesObjectsOfAnotherDevice() {
        assertRefused(INVALID_ARGUMENT, "another device", () -> a.pd.createQueuePair(QpConfig.of(QpType.RC, b.cq)));
        assertRefused(INVALID_ARGUMENT, "another device", () -> a.region.reregister(b.pd));
        assertRefused(INVALID_ARGUMENT, "another device", () -> a.device.createCompletionQueue(1, b.channel));
    }

    @Test
    void refusesBadAddresses() {
        assertRefused(INVALID_ARGUMENT, "is taken", () -> network.openDevice(a.device.address()));
        assertRefused(INVALID_ARGUMENT, "unicast", () -> network.openDevice(Side.address("0.0.0.0")));
        assertRefused(
                INVALID_ARGUMENT,
                "IPv6",
                () -> a.pd.createAddressHandle(AddressVector.to(Side.address("2001:db8::1"))));
        assertRefused(INVALID_ARGUMENT, "hop limit", () -> new AddressVector(b.device.address(), 0, 0));
    }

    @Test
    void keepsOnlyTheNewestEvents() {
        for (int i = 0; i <= DeviceLimits.MAX_PENDING_EVENTS; i++) {
            a.qp.modify(QpState.SQD, new QpAttributes().notifyDrained(true));
            a.qp.modify(QpState.RTS);
        }
        assertThat(a.events()).hasSize(DeviceLimits.MAX_PENDING_EVENTS);
        assertThat(a.device.counters()).containsEntry(Counter.EVENTS_LOST, 1L);
    }

    @Test
    void aPollingLoopMovesVirtualTime() {
        network.setFaults(Faults.NONE.withDelay(Duration.ofMillis(1)));
        a.qp.post(SendRequest.write(a.slice(0, 1), b.region.remote(0)));
        int polls = 0;
        while (a.cq.poll() == null) {
            polls++;
        }
        assertThat(polls).isEqualTo(1999);
        assertThat(a.device.nanoTime()).isEqualTo(2_000_000);
    }
}
