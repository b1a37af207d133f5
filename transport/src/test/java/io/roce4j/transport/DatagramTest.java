package io.roce4j.transport;

import static io.roce4j.transport.CompletionStatus.LOCAL_QP_OPERATION_ERROR;
import static io.roce4j.transport.CompletionStatus.SUCCESS;
import static io.roce4j.transport.VerbsException.Reason.BUSY;
import static io.roce4j.transport.VerbsException.Reason.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.util.HexFormat;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;

class DatagramTest extends TwoSides {
    private static final int GRH = QueuePair.GRH_LENGTH;

    DatagramTest() {
        connect(QpType.UD);
    }

    @Test
    void aReceiveStartsWithTheIpv4Header() {
        byte[] data = a.fill(0, 5);
        b.fill(0, 100);
        b.qp.postReceive(1, b.slice(0, GRH + 5));
        AddressHandle handle = a.pd.createAddressHandle(new AddressVector(b.device.address(), 0x68, 9));
        a.run(SendRequest.send(a.slice(0, 5))
                .to(handle, b.qp.number(), Side.QKEY)
                .immediate(7));
        assertThat(b.next())
                .extracting(Completion::length, Completion::source, Completion::sourceQp, Completion::immediate)
                .containsExactly(GRH + 5L, a.device.address(), a.qp.number(), OptionalInt.of(7));
        assertThat(HexFormat.of().formatHex(b.memory.read(0, GRH)))
                .isEqualTo("00".repeat(20) + "456800400000400009115d3f0a0000030a000004");
        assertThat(b.memory.read(GRH, 5)).isEqualTo(data);
    }

    @Test
    void aReceiveStartsWithTheIpv6Header() {
        a = new Side(network.openDevice(Side.address("2001:db8::1")), QpType.UD);
        a.qp.activate(Side.QKEY);
        a.qp.postReceive(1, a.slice(0, GRH));
        a.run(a.datagramTo(a.device.address(), a.qp.number()));
        assertThat(a.next().length()).isEqualTo(GRH);
        assertThat(HexFormat.of().formatHex(a.memory.read(0, GRH)))
                .isEqualTo("6000000000201140" + "20010db8000000000000000000000001".repeat(2));
    }

    @Test
    void whatDoesNotFitIsDroppedAndTheReceiveStays() {
        assertThat(a.run(send())).as("no receive").isEqualTo(SUCCESS);
        network.settle();
        b.qp.postReceive(1, b.slice(0, GRH + 4));
        assertThat(a.run(send(a.slice(0, 5)))).isEqualTo(SUCCESS);
        assertThat(a.run(send(a.slice(0, 4097)))).as("above the MTU").isEqualTo(SUCCESS);
        a.run(send(a.slice(0, 4)));
        assertThat(b.next().length()).isEqualTo(GRH + 4);
        assertThat(b.device.counters())
                .containsEntry(Counter.UNRELIABLE_DROPS, 2L)
                .containsEntry(Counter.PACKETS_RECEIVED, 3L);
    }

    @Test
    void theQkeyMustMatchAndAControlledOneIsTheSendersOwn() {
        b.qp.modify(QpState.RTS, new QpAttributes().qkey(0x80000005));
        b.qp.postReceive(1, b.slice(0, GRH));
        SendRequest controlled = SendRequest.send()
                .to(a.pd.createAddressHandle(AddressVector.to(b.device.address())), b.qp.number(), 0x80000005);
        a.run(send());
        a.run(controlled);
        network.settle();
        assertThat(b.drained()).isEmpty();
        a.qp.modify(QpState.RTS, new QpAttributes().qkey(0x80000005));
        a.run(controlled);
        assertThat(b.next().id()).isEqualTo(1);
    }

    @Test
    void aReceiveWithABadKeyIsFatal() {
        b.qp.postReceive(1, new Sge(0, 100, 0));
        a.run(send());
        assertThat(b.next().status()).isEqualTo(LOCAL_QP_OPERATION_ERROR);
        assertThat(b.qp.state()).isEqualTo(QpState.ERR);
    }

    @Test
    void multicastReachesEachAttachedQueuePairOnce() {
        InetAddress group = Side.address("239.1.2.3");
        Side c = new Side(b.device, QpType.UD);
        c.qp.activate(Side.QKEY);
        for (Side side : List.of(b, b, c)) {
            side.qp.attachMulticast(group);
            side.qp.postReceive(1, side.slice(0, GRH));
        }
        a.run(a.datagramTo(group, b.qp.number()));
        a.run(a.datagramTo(group, QueuePair.MULTICAST_QP));
        network.settle();
        assertThat(b.drained()).isEqualTo(c.drained()).containsExactly("1 SUCCESS");
        assertRefused(BUSY, "multicast", b.qp::close);
        b.qp.detachMulticast(group);
        a.run(a.datagramTo(group, QueuePair.MULTICAST_QP));
        network.settle();
        assertThat(b.drained()).isEmpty();
        assertRefused(INVALID_ARGUMENT, "not attached", () -> b.qp.detachMulticast(group));
        assertRefused(INVALID_ARGUMENT, "not a multicast group", () -> b.qp.attachMulticast(a.device.address()));
        b.qp.close();
    }
}
