package io.roce4j.probe.model;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.probe.Need;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** The responder of a fixed device, with no receives. It shares the codec with the transport, and nothing else. */
final class ModelResponder {
    private static final int MTU = ModelDevice.MTU;

    private final ModelDevice device;
    private final ByteBuffer memory;
    private final Map<Integer, Long> atomicResults = new HashMap<>();
    private int expected = ModelDevice.FIRST_PSN;
    private int msn;
    private boolean nakSent;
    private boolean failed;
    private boolean writing;
    private int writeAt;
    private long writeLeft;

    ModelResponder(ModelDevice device, byte[] memory) {
        this.device = device;
        this.memory = ByteBuffer.wrap(memory).order(ByteOrder.LITTLE_ENDIAN);
    }

    void onRequest(PacketView request) {
        int ahead = Psn.distance(expected, request.psn());
        Opcode opcode = request.opcode();
        long length = opcode.has(Header.RETH) ? request.dmaLength() : 1;
        if ((failed && !(ahead < 0 && device.has(Bug.ANSWERS_DUPLICATES_AFTER_ERROR)))
                || device.lacks.contains(Need.RESPONDER)
                || (ahead < 0 && device.lacks.contains(Need.RETRANSMISSION))) {
            return;
        }
        if (device.lacksAnyOf(opcode.kind(), opcode.has(Header.IMM_DT), length)) {
            if (device.refusesWhatItLacks) {
                refuse(Syndrome.NAK_INVALID_REQUEST);
            }
        } else if (ahead < 0) {
            onDuplicate(request);
        } else if (ahead == 0) {
            nakSent = false;
            execute(request);
        } else if (!nakSent || device.has(Bug.NAKS_EVERY_PACKET_OF_A_GAP)) {
            nakSent = true;
            acknowledge(device.has(Bug.NAK_NAMES_PSN_RECEIVED) ? request.psn() : expected, Syndrome.NAK_SEQUENCE);
        }
    }

    private void onDuplicate(PacketView request) {
        Opcode opcode = request.opcode();
        if (opcode.kind() == Kind.READ) {
            if (grants(request, request.dmaLength()) && !device.has(Bug.IGNORES_DUPLICATE_READ)) {
                read(request);
            }
        } else if (opcode.kind() == Kind.ATOMIC) {
            if (atomicResults.containsKey(request.psn())) {
                if (device.has(Bug.RUNS_DUPLICATE_ATOMIC) && grants(request, Long.BYTES)) {
                    atomic(request);
                }
                answerAtomic(request);
            }
        } else {
            if (device.has(Bug.RUNS_DUPLICATE_WRITE)
                    && opcode.has(Header.RETH)
                    && grants(request, request.payloadLength())) {
                store(offsetOf(request), request.payload());
            }
            acknowledge(Psn.add(expected, -1), Syndrome.ACK);
        }
    }

    private void execute(PacketView request) {
        Opcode opcode = request.opcode();
        int size = request.payloadLength();
        boolean inTurn = opcode.position().starts()
                ? !writing || (opcode.kind() == Kind.READ && device.has(Bug.TAKES_READ_INSIDE_WRITE))
                : writing && opcode.kind() == Kind.WRITE;
        boolean fits = size <= opcode.maxPayload(MTU)
                && (size >= opcode.minPayload(MTU)
                        || (opcode.position() == Position.FIRST && device.has(Bug.TAKES_SHORT_FIRST)));
        if (!opcode.isDefined() || !inTurn || !fits || request.length() % 4 != 0) {
            refuse(Syndrome.NAK_INVALID_REQUEST);
        } else if (opcode.consumesReceive()) {
            nakSent = true;
            acknowledge(expected, Syndrome.rnrNak(5));
        } else if (opcode.kind() == Kind.WRITE) {
            write(request);
        } else if (!grants(request, opcode.kind() == Kind.READ ? request.dmaLength() : Long.BYTES)) {
            refuse(Syndrome.NAK_REMOTE_ACCESS);
        } else if (opcode.kind() == Kind.READ) {
            msn++;
            expected =
                    Psn.add(expected, device.has(Bug.READ_TAKES_ONE_PSN) ? 1 : Mtu.packets(request.dmaLength(), MTU));
            read(request);
        } else if (request.virtualAddress() % Long.BYTES != 0 && !device.has(Bug.TAKES_MISALIGNED_ATOMIC)) {
            refuse(Syndrome.NAK_INVALID_REQUEST);
        } else {
            msn++;
            expected = Psn.add(expected, 1);
            atomicResults.put(request.psn(), atomic(request));
            answerAtomic(request);
        }
    }

    private void write(PacketView request) {
        Position position = request.opcode().position();
        int size = request.payloadLength();
        if (position.starts()) {
            writeAt = offsetOf(request);
            writeLeft = request.dmaLength();
            if (device.has(Bug.STORES_BEFORE_KEY_CHECK) && size <= writeLeft) {
                store(writeAt, request.payload());
            }
            if (!grants(request, writeLeft)) {
                refuse(Syndrome.NAK_REMOTE_ACCESS);
                return;
            }
        }
        if (position.ends() ? size != writeLeft : size >= writeLeft) {
            refuse(Syndrome.NAK_INVALID_REQUEST);
            return;
        }
        if (position != Position.MIDDLE || !device.has(Bug.DROPS_WRITE_MIDDLE)) {
            store(
                    writeAt,
                    Arrays.copyOf(
                            request.payload(),
                            size
                                    + (device.has(Bug.STORES_PAD) || device.lacks.contains(Need.PADDING)
                                            ? request.padCount()
                                            : 0)));
        }
        writeAt += size;
        writeLeft -= size;
        writing = !position.ends();
        msn += position.ends() || device.has(Bug.MSN_COUNTS_PACKETS) ? 1 : 0;
        expected = Psn.add(expected, 1);
        if (request.ackRequest()) {
            acknowledge(request.psn(), Syndrome.ACK);
        }
    }

    private void read(PacketView request) {
        int length = (int) request.dmaLength();
        int count = Mtu.packets(length, MTU);
        for (int i = 0; i < count; i++) {
            byte[] data = new byte[Math.min(MTU, length - i * MTU)];
            if (length > 0) {
                memory.get(offsetOf(request) + (device.has(Bug.READ_ADDRESS_STANDS_STILL) ? 0 : i * MTU), data);
            }
            Operation operation = Operation.valueOf("READ_RESPONSE_" + Position.of(i == 0, i == count - 1));
            device.send(
                    response(operation, Psn.add(request.psn(), i), Syndrome.ACK).payload(data));
        }
    }

    private long atomic(PacketView request) {
        int at = offsetOf(request);
        long old = memory.getLong(at);
        if (request.opcode().operation() == Operation.FETCH_ADD) {
            long carry = ((old & 0xFFFFFFFFL) + (request.swapOrAdd() & 0xFFFFFFFFL)) & (1L << 32);
            memory.putLong(at, old + request.swapOrAdd() - (device.has(Bug.ADD_LOSES_CARRY) ? carry : 0));
        } else if (device.has(Bug.SWAP_COMPARES_32_BITS)
                ? (int) old == (int) request.compare()
                : old == request.compare()) {
            memory.putLong(at, request.swapOrAdd());
        }
        return old;
    }

    private void answerAtomic(PacketView request) {
        device.send(response(Operation.ATOMIC_ACKNOWLEDGE, request.psn(), Syndrome.ACK)
                .atomicAckEth(atomicResults.get(request.psn())));
    }

    private boolean grants(PacketView request, long length) {
        long start =
                device.has(Bug.ADDRESS_OF_32_BITS) ? offsetOf(request) : request.virtualAddress() - ModelDevice.ADDRESS;
        boolean keyFits = (request.remoteKey() ^ ModelDevice.KEY) >>> (device.has(Bug.IGNORES_KEY_TAG) ? 8 : 0) == 0;
        return length == 0
                ? keyFits || !device.has(Bug.EMPTY_REQUEST_NEEDS_KEY)
                : keyFits
                        && start >= 0
                        && start <= ModelDevice.LENGTH - length + (device.has(Bug.RANGE_OFF_BY_ONE) ? 1 : 0);
    }

    private static int offsetOf(PacketView request) {
        return (int) (request.virtualAddress() - ModelDevice.ADDRESS);
    }

    private void store(int at, byte[] data) {
        if (at >= 0 && at <= memory.capacity() - data.length) {
            memory.put(at, data);
        }
    }

    private void refuse(int syndrome) {
        acknowledge(expected, syndrome);
        failed = !device.has(Bug.SURVIVES_FATAL_NAK) && !device.lacks.contains(Need.NAKS);
    }

    private void acknowledge(int psn, int syndrome) {
        if (Syndrome.isAck(syndrome) || !device.lacks.contains(Need.NAKS)) {
            device.send(response(Operation.ACKNOWLEDGE, psn, syndrome));
        }
    }

    private PacketBuilder response(Operation operation, int psn, int syndrome) {
        return PacketBuilder.of(operation.on(Transport.RC))
                .psn(psn)
                .aeth(syndrome, device.lacks.contains(Need.MSN) ? 0 : msn);
    }
}
