package io.roce4j.fuzztargets;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.util.NetUtil;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Header;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.transport.Access;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.Completion;
import io.roce4j.transport.Device;
import io.roce4j.transport.Endpoint;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.MemoryStore;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.RawPort;
import io.roce4j.transport.SimulatedNetwork;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Any requests, good or bad, meet memory that fails. The fault ends that queue pair alone, and shows nobody else's bytes. */
class FailingMemoryFuzzTest {
    private static final int MTU = 256;
    private static final int SIZE = 16 * MTU;
    private static final int STEP_LENGTH = 5;
    private static final int MOST_STEPS = 32;
    private static final byte OWN = 0x11;
    private static final byte FOREIGN = 0x77;

    /**
     * The first byte counts the accesses that work. Then each five make a request: its RC opcode, its PSN's distance from the
     * expected one, and in units of 16 bytes its offset, its length and its payload.
     */
    @FuzzTest
    void respond(byte[] input) {
        if (input.length == 0) {
            return;
        }
        try (SimulatedNetwork network = SimulatedNetwork.create(1)) {
            Device device = network.openDevice();
            RawPort port = network.openRawPort(NetUtil.createInetAddressFromIpAddressString("192.0.2.9"));
            Store store = new Store(input[0] & 0xFF);
            Target failing = new Target(network, device, port, Memory.of(store));
            Target bystander = new Target(network, device, port, Memory.wrap(ByteBuffer.wrap(filled(SIZE, FOREIGN))));
            for (int at = 1; at + STEP_LENGTH <= input.length && at < MOST_STEPS * STEP_LENGTH; at += STEP_LENGTH) {
                // This also leaves the bystander's bytes in every buffer that the device reuses.
                assertThat(bystander.ask(0x0C, 0, 0, SIZE, 0))
                        .hasSize(SIZE / MTU)
                        .allMatch(reply -> holds(reply, FOREIGN));
                if (failing.qp.state() == QpState.ERR) {
                    break;
                }
                int opcode = input[at] & 0x1F;
                int expectedPsn = failing.qp.query().receivePsn();
                boolean failedBefore = store.failed;
                List<PacketView> replies = failing.ask(
                        opcode, input[at + 1], units(input[at + 2]), units(input[at + 3]), units(input[at + 4]));
                List<Completion> received = failing.qp.config().receiveCq().drain();
                boolean fatal = device.drainEvents().contains(new AsyncEvent(AsyncEvent.Type.QP_FATAL, failing.qp));
                assertThat(replies).allMatch(reply -> holds(reply, OWN));
                assertThat(store.failed || !fatal).isTrue();
                // A write may be held back, so a fault inside a message may show only at its end.
                if (store.failed && Opcode.of(opcode).position().ends()) {
                    assertThat(failedBefore || (fatal && failing.qp.state() == QpState.ERR))
                            .isTrue();
                    assertThat(received).noneMatch(Completion::isSuccess);
                    assertThat(replies).noneMatch(reply -> confirms(reply, expectedPsn));
                }
            }
            assertThat(store.foreign).isFalse();
        }
    }

    private static int units(byte count) {
        return 16 * (count & 0xFF);
    }

    private static byte[] filled(int length, byte value) {
        byte[] bytes = new byte[length];
        Arrays.fill(bytes, value);
        return bytes;
    }

    private static boolean holds(PacketView reply, byte value) {
        return Arrays.equals(reply.payload(), filled(reply.payloadLength(), value));
    }

    private static boolean confirms(PacketView reply, int psn) {
        return reply.opcode().kind() != Kind.READ_RESPONSE
                && Syndrome.isAck(reply.syndrome())
                && Psn.distance(psn, reply.psn()) >= 0;
    }

    /** A queue pair with a domain and a region of its own. */
    private static final class Target {
        private final SimulatedNetwork network;
        private final Device device;
        private final RawPort port;
        private final MemoryRegion region;
        private final QueuePair qp;

        Target(SimulatedNetwork network, Device device, RawPort port, Memory memory) {
            this.network = network;
            this.device = device;
            this.port = port;
            ProtectionDomain domain = device.allocateDomain();
            region = domain.register(memory, Access.readWrite());
            qp = domain.createQueuePair(QpConfig.of(QpType.RC, device.createCompletionQueue(2 * MOST_STEPS)));
            qp.connect(new Endpoint(port.address(), qp.number(), 0), new QpAttributes().pathMtu(MTU));
            for (int id = 0; id < MOST_STEPS; id++) {
                qp.postReceive(id, region.all());
            }
        }

        /** Sends one request, and returns the replies. Atomics add 0 or compare with it, so memory keeps its one byte value. */
        List<PacketView> ask(int opcode, int psnDistance, int offset, int length, int payload) {
            long address = region.remote(0).address() + offset;
            PacketBuilder packet = PacketBuilder.of(Opcode.of(opcode))
                    .destinationQp(qp.number())
                    .psn(Psn.add(qp.query().receivePsn(), psnDistance))
                    .ackRequest(true)
                    .payload(filled(Math.min(payload, MTU), OWN));
            if (Opcode.of(opcode).has(Header.ATOMIC_ETH)) {
                packet.atomicEth(address, region.rkey(), 0, 0);
            } else {
                packet.reth(address, region.rkey(), length);
            }
            byte[] frame = FrameBuilder.between(port.address(), device.address())
                    .sourcePort(RawPort.UDP_PORT)
                    .build(packet);
            int sealed = packet.length() + Icrc.LENGTH;
            port.send(device.address(), Unpooled.wrappedBuffer(frame, frame.length - sealed, sealed));
            network.settle();
            List<PacketView> replies = new ArrayList<>();
            for (RawPort.Datagram datagram = port.poll(); datagram != null; datagram = port.poll()) {
                replies.add(PacketView.of(ByteBufUtil.getBytes(datagram.bytes())));
            }
            return replies;
        }
    }

    /** It fails for good after some accesses, and then leaves the caller's buffer as it was. */
    private static final class Store implements MemoryStore {
        private int accessesLeft;
        private boolean failed;
        private boolean foreign;

        Store(int accesses) {
            accessesLeft = accesses;
        }

        @Override
        public long length() {
            return SIZE;
        }

        @Override
        public void read(long offset, ByteBuffer target, int index, int length) throws IOException {
            access();
            target.put(index, filled(length, OWN));
        }

        @Override
        public void write(long offset, ByteBuffer source, int index, int length) throws IOException {
            access();
            foreign |= !source.slice(index, length).equals(ByteBuffer.wrap(filled(length, OWN)));
        }

        private void access() throws IOException {
            if (accessesLeft-- <= 0) {
                failed = true;
                throw new IOException("unmapped");
            }
        }
    }
}
