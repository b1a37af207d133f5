package io.roce4j.analyzer;

import static io.roce4j.codec.Operation.ACKNOWLEDGE;
import static io.roce4j.codec.Operation.SEND_ONLY;
import static io.roce4j.codec.Operation.SEND_ONLY_WITH_INVALIDATE;
import static io.roce4j.codec.Operation.WRITE_ONLY;
import static io.roce4j.codec.Transport.RC;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Syndrome;
import java.nio.ByteBuffer;

/** Writes NVMe-oF or RPC messages on a {@link Wire}: A is the host and B the target. Each is acknowledged. */
final class StorageWire {
    static final int BLOCK = 512;

    final Wire wire;
    private int hostPsn = 100;
    private int targetPsn = 5_000_000;
    private int hostMessages;
    private int targetMessages;

    StorageWire(Wire wire) {
        this.wire = wire;
    }

    static int keyOf(int id) {
        return 0x1000 + (id << 8);
    }

    /** Enough reads that NVMe-oF is more than a guess. */
    StorageWire warmUp() {
        for (int id = 50; id < 53; id++) {
            read(id).data(id, 0).complete(id, 0);
        }
        return this;
    }

    /** A Read of one block into {@link Wire#VA}, whose key is to be invalidated. */
    StorageWire read(int id) {
        return fromHost(readCapsule(id).array());
    }

    static ByteBuf readCapsule(int id) {
        return Unpooled.buffer(64, 64)
                .setByte(0, 0x02)
                .setByte(1, 0x40)
                .setShortLE(2, id)
                .setIntLE(4, 1)
                .setLongLE(24, Wire.VA)
                .setMediumLE(32, BLOCK)
                .setIntLE(35, keyOf(id))
                .setByte(39, 0x4F)
                .setLongLE(40, id);
    }

    StorageWire data(int id, int offset) {
        write(id, offset);
        return acknowledgeTarget();
    }

    /** The host refuses a WRITE. */
    StorageWire refusedData(int id, int offset) {
        write(id, offset);
        wire.fromA(ACKNOWLEDGE.on(RC), targetPsn - 1).aeth(Syndrome.NAK_REMOTE_ACCESS, targetMessages);
        return this;
    }

    StorageWire complete(int id, int status) {
        byte[] entry = Unpooled.buffer(16, 16)
                .setShortLE(10, 1)
                .setShortLE(12, id)
                .setShortLE(14, status << 1)
                .array();
        wire.fromB(SEND_ONLY_WITH_INVALIDATE.on(RC), targetPsn++)
                .ieth(keyOf(id))
                .payload(entry);
        return acknowledgeTarget();
    }

    /** An NFS 3 GETATTR without chunks. */
    StorageWire call(int xid) {
        return fromHost(words(xid, 1, 32, 0, 0, 0, 0, xid, 0, 2, 100_003, 3, 1, 0, 0, 0, 0, 4, 7));
    }

    StorageWire reply(int xid, int credits, int nfsStatus) {
        return fromTarget(words(xid, 1, credits, 0, 0, 0, 0, xid, 1, 0, 0, 0, 0, nfsStatus));
    }

    StorageWire fromHost(byte[] message) {
        wire.fromA(SEND_ONLY.on(RC), hostPsn).payload(message);
        wire.ack(hostPsn++, ++hostMessages);
        return this;
    }

    StorageWire fromTarget(byte[] message) {
        wire.fromB(SEND_ONLY.on(RC), targetPsn++).payload(message);
        return acknowledgeTarget();
    }

    /** The capture misses the last message and its acknowledgement. */
    StorageWire missLast() {
        wire.steps.subList(wire.steps.size() - 2, wire.steps.size()).clear();
        return this;
    }

    static byte[] words(int... values) {
        ByteBuffer bytes = ByteBuffer.allocate(Integer.BYTES * values.length);
        bytes.asIntBuffer().put(values);
        return bytes.array();
    }

    private PacketBuilder write(int id, int offset) {
        return wire.fromB(WRITE_ONLY.on(RC), targetPsn++)
                .reth(Wire.VA + offset, keyOf(id), BLOCK)
                .payload(new byte[BLOCK]);
    }

    private StorageWire acknowledgeTarget() {
        wire.fromA(ACKNOWLEDGE.on(RC), targetPsn - 1).aeth(Syndrome.ACK, ++targetMessages);
        return this;
    }
}
