package io.roce4j.benchmarks;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import io.roce4j.codec.cm.AddressHeader;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.ServiceId;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Writes a capture of NVMe-oF: 16 queues, each with 32 commands of 4 KiB open, of which seven in ten are reads. It takes
 * the file and the number of packets, and prints how many commands completed.
 */
public final class NvmeCapture {
    private static final String HOST = "192.0.2.1";
    private static final String TARGET = "192.0.2.2";
    private static final int QUEUES = 16;
    private static final int DEPTH = 32;
    private static final int BYTES = 4096;
    private static final byte[] DATA = new byte[BYTES];

    private record Command(int id, boolean reads, int key, long address) {}

    /** One end of a queue pair, with the count of the requests that it has executed. */
    private static final class End {
        final FrameBuilder frames;
        final int qp;
        int psn;
        int msn;

        End(String address, String peer, int qp, int psn) {
            frames = FrameBuilder.between(address, peer);
            this.qp = qp;
            this.psn = psn;
        }
    }

    /** As in Linux, a command has a memory region of its own, whose key gets the next tag each time. */
    private static final class Queue {
        final End host;
        final End target;
        final List<Command> open = new ArrayList<>();
        final byte[] tags = new byte[DEPTH];

        Queue(End host, End target) {
            this.host = host;
            this.target = target;
        }
    }

    private final Random random = new Random(4791);
    private final CaptureWriter writer;
    private long packets;

    private NvmeCapture(CaptureWriter writer) {
        this.writer = writer;
    }

    public static void main(String[] args) throws IOException {
        try (CaptureWriter writer = CaptureWriter.pcap(Files.newOutputStream(Path.of(args[0])), LinkType.ETHERNET)) {
            System.out.println(new NvmeCapture(writer).write(Long.parseLong(args[1])));
        }
    }

    private long write(long wanted) throws IOException {
        List<Queue> queues = new ArrayList<>();
        for (int id = 1; id <= QUEUES; id++) {
            queues.add(connect(id));
        }
        long completed = 0;
        for (; packets < wanted; completed++) {
            Queue queue = queues.get(random.nextInt(QUEUES));
            Command command = queue.open.remove(random.nextInt(DEPTH));
            serve(queue, command, queues.indexOf(queue) + 1);
            submit(queue, command.id());
        }
        return completed;
    }

    private Queue connect(int id) throws IOException {
        End host = new End(HOST, TARGET, 100 + id, random.nextInt(Psn.MASK));
        End target = new End(TARGET, HOST, 200 + id, random.nextInt(Psn.MASK));
        AddressHeader ends = new AddressHeader(InetAddress.getByName(HOST), 40_000 + id, InetAddress.getByName(TARGET));
        ByteBuf sizes =
                Unpooled.buffer(32, 32).setShortLE(2, id).setShortLE(4, 128).setShortLE(6, 127);
        CmMessage request = CmMessage.of(CmType.REQ)
                .set(CmField.REQ_LOCAL_ID, id)
                .set(
                        CmField.REQ_SERVICE_ID,
                        ServiceId.of(ServiceId.CONNECTED, 4420).value())
                .set(CmField.REQ_QPN, host.qp)
                .set(CmField.REQ_STARTING_PSN, target.psn)
                .set(CmField.REQ_RESPONDER_RESOURCES, 16)
                .set(CmField.REQ_MTU, Mtu.code(BYTES))
                .setGid(CmField.REQ_PRIMARY_LOCAL_GID, ends.source())
                .setGid(CmField.REQ_PRIMARY_REMOTE_GID, ends.destination());
        manage(host, ends.writeTo(request, sizes.array()));
        manage(
                target,
                CmMessage.of(CmType.REP)
                        .set(CmField.REP_LOCAL_ID, 1000 + id)
                        .set(CmField.REP_REMOTE_ID, id)
                        .set(CmField.REP_QPN, target.qp)
                        .set(CmField.REP_STARTING_PSN, host.psn)
                        .privateData(new byte[] {0, 0, (byte) 128, 0}));
        manage(host, CmMessage.of(CmType.RTU).set(CmField.RTU_LOCAL_ID, id).set(CmField.RTU_REMOTE_ID, 1000 + id));
        Queue queue = new Queue(host, target);
        for (int command = 0; command < DEPTH; command++) {
            submit(queue, command);
        }
        return queue;
    }

    private void submit(Queue queue, int id) throws IOException {
        int key = (queue.host.qp * DEPTH + id) << Byte.SIZE | Byte.toUnsignedInt(queue.tags[id]++);
        Command command =
                new Command(id, random.nextInt(10) < 7, key, 0x1_0000_0000L + (long) BYTES * random.nextInt(1 << 20));
        queue.open.add(command);
        ByteBuf capsule = Unpooled.buffer(64, 64)
                .setByte(0, command.reads() ? 0x02 : 0x01)
                .setByte(1, 0x40)
                .setShortLE(2, id)
                .setIntLE(4, 1)
                .setLongLE(24, command.address())
                .setMediumLE(32, BYTES)
                .setIntLE(35, command.key())
                .setByte(39, 0x4F)
                .setLongLE(40, 8L * random.nextInt(1 << 24))
                .setShortLE(48, 7);
        request(queue.host, queue.target, of(Operation.SEND_ONLY).payload(capsule.array()));
        respond(queue.target, queue.host, of(Operation.ACKNOWLEDGE));
    }

    private void serve(Queue queue, Command command, int queueId) throws IOException {
        PacketBuilder transfer = command.reads() ? of(Operation.WRITE_ONLY).payload(DATA) : of(Operation.READ_REQUEST);
        request(queue.target, queue.host, transfer.reth(command.address(), command.key(), BYTES));
        if (!command.reads()) {
            respond(queue.host, queue.target, of(Operation.READ_RESPONSE_ONLY).payload(DATA));
        }
        byte[] completion = Unpooled.buffer(16, 16)
                .setShortLE(10, queueId)
                .setShortLE(12, command.id())
                .array();
        request(
                queue.target,
                queue.host,
                of(Operation.SEND_ONLY_WITH_INVALIDATE).ieth(command.key()).payload(completion));
        respond(queue.host, queue.target, of(Operation.ACKNOWLEDGE));
    }

    private static PacketBuilder of(Operation operation) {
        return PacketBuilder.of(operation.on(Transport.RC));
    }

    private void request(End from, End to, PacketBuilder packet) throws IOException {
        emit(from, packet.destinationQp(to.qp).psn(from.psn++ & Psn.MASK));
        to.msn++;
    }

    private void respond(End from, End to, PacketBuilder packet) throws IOException {
        emit(from, packet.destinationQp(to.qp).psn((to.psn - 1) & Psn.MASK).aeth(Syndrome.ACK, from.msn & Psn.MASK));
    }

    private void manage(End from, CmMessage message) throws IOException {
        emit(
                from,
                PacketBuilder.of(Operation.SEND_ONLY.on(Transport.UD))
                        .destinationQp(CmMessage.QPN)
                        .psn((int) packets)
                        .deth(CmMessage.QKEY, CmMessage.QPN)
                        .payload(message.toBytes()));
    }

    private void emit(End from, PacketBuilder packet) throws IOException {
        byte[] frame = from.frames.identification((int) packets & 0xFFFF).build(packet);
        writer.write(StoredFrame.of(
                LinkType.ETHERNET, 1_700_000_000_000_000_000L + 1000 * packets++, Unpooled.wrappedBuffer(frame)));
    }
}
