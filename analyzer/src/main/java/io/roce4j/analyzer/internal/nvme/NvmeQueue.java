package io.roce4j.analyzer.internal.nvme;

import io.netty.buffer.ByteBuf;
import io.roce4j.analyzer.upper.Command;
import io.roce4j.analyzer.upper.Conversation;
import io.roce4j.analyzer.upper.Queue;
import java.nio.charset.StandardCharsets;

/** Reads the capsules of one queue pair. */
final class NvmeQueue implements Conversation {
    private static final int COMPLETION_LENGTH = 16;

    /** In the data of a Connect. */
    private static final int SUBSYSTEM_NAME = 256;

    private static final int NAME_LENGTH = 256;

    private final Queue queue;
    private int queueId = -1;

    NvmeQueue(Queue queue) {
        this.queue = queue;
    }

    /** Sizes of send queues count from 0. The largest of the three bounds the depth, whoever reads them how. */
    @Override
    public void onConnect(ByteBuf request, ByteBuf reply) {
        if (request.readableBytes() >= NvmeLayer.PRIVATE_DATA_LENGTH
                && reply.readableBytes() >= 4
                && request.getShortLE(6) != 0) {
            learn(request.getUnsignedShortLE(2));
            queue.allow(Math.max(request.getUnsignedShortLE(4), request.getUnsignedShortLE(6) + 1));
            queue.allow(reply.getUnsignedShortLE(2));
        }
    }

    @Override
    public boolean fromHost(ByteBuf bytes, long length) {
        if (!NvmeCommand.isWellFormed(bytes)) {
            return false;
        }
        NvmeCommand entry = NvmeCommand.read(bytes, queueId < 0 ? looksLikeAdmin(bytes) : queueId == 0, queueId);
        boolean connects = entry.isFabrics(NvmeCommand.CONNECT);
        if (connects) {
            learn(bytes.getUnsignedShortLE(42));
            queue.allow(bytes.getUnsignedShortLE(44) + 1);
        } else if (queueId < 0
                && (entry.isFabrics(NvmeCommand.PROPERTY_GET) || entry.isAdmin(NvmeCommand.KEEP_ALIVE))) {
            learn(0);
        }
        if (queueId != entry.queueId()) {
            entry = NvmeCommand.read(bytes, queueId == 0, queueId);
        }
        Command command = queue.begin(bytes.getUnsignedShortLE(2), entry.name()).details(entry);
        if (entry.isAdmin(NvmeCommand.ASYNC_EVENT_REQUEST)) {
            command.standing();
        }
        // With the second form of flags, the metadata has an SGL of its own that is not followed.
        return describeData(command, bytes, connects) && (bytes.getByte(1) & 0x80) == 0;
    }

    @Override
    public boolean fromTarget(ByteBuf bytes, long length) {
        if (length != COMPLETION_LENGTH || bytes.readableBytes() < COMPLETION_LENGTH) {
            return false;
        }
        Command command = queue.complete(bytes.getUnsignedShortLE(12));
        if (command == null || !(command.details() instanceof NvmeCommand sent)) {
            if (NvmeStatus.of(bytes.getUnsignedShortLE(14)) != 0) {
                queue.resultUnseen();
            }
            return true;
        }
        NvmeCommand entry = sent;
        // Some targets leave the queue id 0, so only another value tells.
        int stated = bytes.getUnsignedShortLE(10);
        if (entry.queueId() < 0 && stated != 0 && queueId != 0) {
            learn(stated);
            entry = entry.onIoQueue(stated);
            command.kind(entry.name()).details(entry);
        }
        int status = NvmeStatus.of(bytes.getUnsignedShortLE(14));
        if (status != 0) {
            String words = NvmeStatus.describe(status, entry.opcode() == NvmeCommand.FABRICS);
            if (NvmeStatus.isExpected(status, entry) || NvmeStatus.isRetried(bytes.getUnsignedShortLE(14), entry)) {
                command.decline(words);
            } else {
                command.fail(words);
            }
        }
        return true;
    }

    @Override
    public void onMessage(Command command, boolean fromHost, ByteBuf bytes) {
        readConnectData(bytes, 0);
    }

    private boolean describeData(Command command, ByteBuf bytes, boolean connects) {
        long length = Sgl.length(bytes, NvmeCommand.SGL);
        long address = Sgl.address(bytes, NvmeCommand.SGL);
        int form = Sgl.form(bytes, NvmeCommand.SGL);
        int room = bytes.readableBytes() - NvmeCommand.LENGTH;
        if (form == Sgl.LIST_IN_CAPSULE) {
            return address >= 0
                    && address <= room - length
                    && describeList(command, bytes, NvmeCommand.LENGTH + (int) address, (int) length / Sgl.LENGTH);
        }
        command.size(length);
        if (form == Sgl.IN_CAPSULE && connects && address >= 0 && address < room) {
            readConnectData(bytes, NvmeCommand.LENGTH + (int) address);
        } else if (Sgl.isKeyed(bytes, NvmeCommand.SGL) && length > 0) {
            int key = Sgl.key(bytes, NvmeCommand.SGL);
            if (connects) {
                command.offerMessage(key, address, length);
            } else {
                command.offer(key, address, length);
            }
            if (form == Sgl.KEYED_TO_INVALIDATE) {
                command.ownsKeys();
            }
        }
        return true;
    }

    private static boolean describeList(Command command, ByteBuf bytes, int start, int count) {
        long size = 0;
        for (int at = start; at < start + count * Sgl.LENGTH; at += Sgl.LENGTH) {
            if (!Sgl.isKeyed(bytes, at)) {
                return false;
            }
            size += Sgl.length(bytes, at);
            command.size(size).offer(Sgl.key(bytes, at), Sgl.address(bytes, at), Sgl.length(bytes, at));
        }
        return true;
    }

    private void readConnectData(ByteBuf bytes, int start) {
        int at = start + SUBSYSTEM_NAME;
        int length = bytes.readableBytes() < at + NAME_LENGTH ? 0 : bytes.bytesBefore(at, NAME_LENGTH, (byte) 0);
        if (length > 0) {
            queue.name(nameOf(queueId) + " of " + bytes.toString(at, length, StandardCharsets.UTF_8));
        }
    }

    private void learn(int id) {
        queueId = id;
        queue.name(nameOf(id));
    }

    private static String nameOf(int id) {
        return id == 0 ? "admin queue" : "I/O queue " + id;
    }

    /** Without the queue's id, by what the two commands that share an opcode would look like. */
    private static boolean looksLikeAdmin(ByteBuf bytes) {
        int namespace = bytes.getIntLE(4);
        long length = Sgl.length(bytes, NvmeCommand.SGL);
        return switch (bytes.getUnsignedByte(0)) {
            case 0x00, NvmeCommand.WRITE -> false;
            case NvmeCommand.IDENTIFY, NvmeCommand.GET_FEATURES, 0x10, 0x14, 0x80, 0x81, 0x82, 0x84 -> true;
            case NvmeCommand.READ -> {
                long blocks = bytes.getUnsignedShortLE(48) + 1L;
                boolean fitsLog = 4 * (bytes.getUnsignedIntLE(42) + 1) == length;
                boolean fitsRead = length % blocks == 0 && length / blocks >= 512;
                yield namespace == 0 || namespace == -1 || (fitsLog && !fitsRead);
            }
            default -> namespace == 0 || namespace == -1;
        };
    }
}
