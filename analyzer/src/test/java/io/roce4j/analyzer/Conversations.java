package io.roce4j.analyzer;

import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.Random;

/** Seeded RC traffic that is legal and pipelined, but for a slip now and then by either side or by the capture. */
final class Conversations {
    private static final int[] NAKS = {0x21, 0x21, 0x60, 0x60, 0x60, 0x61, 0x62, 0x62, 0x63};

    private final Random random;
    private final Wire wire = new Wire();
    private final int oneSlipIn;
    private final int snapLength;
    private final boolean ipv6;
    private final boolean idsVary;

    /** A packet before it is built. */
    private record Plan(Operation operation, int psn, int payload, int length, int key, int syndrome, int msn) {}

    /** The requests of one QP, and the responses that they call for. */
    private final class Stream {
        final boolean fromA;
        final int qpOfA;
        final int mtu;
        final int responderMtu;
        final int longest;
        final int depth = 1 + random.nextInt(1 + random.nextInt(30));
        final int credits = random.nextBoolean() ? Syndrome.ACK : random.nextInt(4);
        final List<Kind> kinds = new ArrayList<>();
        final Queue<Plan> requests = new ArrayDeque<>();
        final Queue<Plan> responses = new ArrayDeque<>();
        final List<Plan> sent = new ArrayList<>();
        final List<Plan> answered = new ArrayList<>();
        int psn;
        int msn;
        int stuckMessages;
        int sinceSlip = 8;

        Stream(boolean fromA, int qpOfA, int psn, int mtu) {
            this.fromA = fromA;
            this.qpOfA = qpOfA;
            this.psn = psn;
            this.mtu = mtu;
            responderMtu = random.nextInt(12) == 0 ? 2 * mtu : mtu;
            longest = pick(200, mtu, 3 * mtu, 3 * mtu);
            for (int i = random.nextInt(8); i >= 0; i--) {
                kinds.add(random.nextInt(30) == 0 ? Kind.ATOMIC : Kind.values()[random.nextInt(3)]);
            }
        }

        void step() {
            boolean answerable =
                    !responses.isEmpty() && (requests.isEmpty() || responses.peek().psn < requests.peek().psn);
            if (answerable && (responses.size() >= depth || random.nextBoolean())) {
                answered.add(responses.peek());
                slipOrEmit(responses.remove());
                return;
            }
            if (requests.isEmpty()) {
                planMessage();
            }
            sent.add(requests.peek());
            slipOrEmit(requests.remove());
        }

        void planMessage() {
            Kind kind = kinds.get(random.nextInt(kinds.size()));
            int length = random.nextInt(6) == 0 ? longest / mtu * mtu : random.nextInt(longest + 1);
            int key = random.nextInt(10) == 0 ? pick(0x100, 0x101, 0x200) : 0x100;
            msn += stuckMessages-- > 0 ? 0 : 1;
            if (kind == Kind.ATOMIC) {
                requests.add(new Plan(Operation.FETCH_ADD, psn, 0, 8, key, 0, 0));
                responses.add(new Plan(Operation.ATOMIC_ACKNOWLEDGE, psn++, 0, 0, 0, credits, msn));
            } else if (kind == Kind.READ) {
                requests.add(new Plan(Operation.READ_REQUEST, psn, 0, length, key, 0, 0));
                segment(Kind.READ_RESPONSE, length, responderMtu, key, responses);
                psn += Mtu.packets(length, mtu);
            } else {
                segment(kind, length, mtu, key, requests);
                for (int left = Mtu.packets(length, mtu) - 1; left >= 0; left--, psn++) {
                    if (random.nextInt(4) < (left == 0 ? 3 : 1)) {
                        responses.add(
                                new Plan(Operation.ACKNOWLEDGE, psn, 0, 0, 0, credits, left == 0 ? msn : msn - 1));
                    }
                }
            }
        }

        void segment(Kind kind, int length, int size, int key, Queue<Plan> packets) {
            for (int i = 0, count = Mtu.packets(length, size); i < count; i++) {
                Position position = Position.of(i == 0, i == count - 1);
                List<Operation> fitting = Arrays.stream(Operation.values())
                        .filter(operation -> operation.kind() == kind && operation.position() == position)
                        .toList();
                Operation operation = fitting.get(random.nextInt(8) == 0 ? random.nextInt(fitting.size()) : 0);
                packets.add(new Plan(operation, psn + i, Math.min(size, length - i * size), length, key, credits, msn));
            }
        }

        void slipOrEmit(Plan plan) {
            // One slip tends to show what the one before it left behind.
            if (random.nextInt(sinceSlip++ < 8 ? 8 : oneSlipIn) != 0) {
                emit(plan);
                return;
            }
            sinceSlip = 0;
            switch (random.nextInt(13)) {
                case 0, 1 -> {}
                case 7 -> stuckMessages = 8;
                case 2 -> emit(sent.get(sent.size() - 1)).opcode(Operation.SEND_ONLY.on(Transport.UC));
                case 3 -> refuse(plan);
                case 4 -> repeat(plan, plan.operation.kind().isRequest() ? sent : answered);
                case 5 -> captureAgain(plan);
                case 6 -> spoil(plan);
                default -> {
                    emit(altered(plan));
                    msn -= random.nextInt(4) == 0 ? pick(1, -2) : 0;
                }
            }
        }

        void refuse(Plan plan) {
            int at = Math.min(plan.psn, responses.isEmpty() ? plan.psn : responses.peek().psn) - pick(0, 0, 0, 2);
            emit(new Plan(Operation.ACKNOWLEDGE, at, 0, 0, 0, pick(NAKS), plan.msn - random.nextInt(2)));
            if (random.nextBoolean()) {
                sent.stream().filter(request -> request.psn >= at).forEach(this::emit);
            }
            emit(plan);
        }

        void repeat(Plan plan, List<Plan> earlier) {
            emit(plan);
            List<Plan> again = earlier.subList(Math.max(0, earlier.size() - pick(1, 2, 3, 6)), earlier.size());
            for (int times = pick(1, 1, 1, 4); times > 0; times--) {
                wire.waitMillis(pick(0, 2, 200));
                again.forEach(this::emit);
            }
        }

        void captureAgain(Plan plan) {
            emit(plan);
            wire.steps.add(wire.steps.get(Math.max(0, wire.steps.size() - 1 - random.nextInt(8))));
        }

        void spoil(Plan plan) {
            PacketBuilder packet = emit(plan);
            switch (random.nextInt(6)) {
                case 0 -> wire.last().frame.icrc(right -> right ^ 0x10);
                case 1 -> wire.last().frame.identification(300 + random.nextInt(4));
                case 2 -> wire.last().frame.trafficClass(3);
                case 3 -> wire.last().frame.roceV1();
                case 4 -> packet.opcode(Opcode.CNP).payload(new byte[0]);
                default -> packet.partitionKey(0);
            }
        }

        Plan altered(Plan plan) {
            int field = random.nextInt(6);
            Operation other =
                    Operation.values()[plan.operation.kind().isRequest() ? random.nextInt(13) : 13 + random.nextInt(5)];
            int payload = field == 2 ? pick(plan.payload + 4, 256, 512, 1024, 2048) : plan.payload;
            return new Plan(
                    field == 0 ? other : plan.operation,
                    plan.psn + (field == 1 ? pick(-1, -1, 1, 1, 2, 70_000, -70_000) : 0),
                    payload,
                    field == 3 ? pick(plan.length + 4, mtu, 4 * mtu) : plan.length,
                    plan.key,
                    plan.syndrome,
                    plan.msn + (field >= 4 ? pick(-3, -1, -1, 1, 40) : 0));
        }

        PacketBuilder emit(Plan plan) {
            Opcode opcode = plan.operation.on(Transport.RC);
            boolean sentByA = fromA == opcode.kind().isRequest();
            wire.requesterQp = qpOfA;
            wire.responderQp = qpOfA + 1;
            PacketBuilder packet = sentByA ? wire.fromA(opcode, plan.psn) : wire.fromB(opcode, plan.psn);
            if (ipv6) {
                String a = "2001:db8::1";
                String b = "2001:db8::2";
                wire.last().frame = sentByA ? FrameBuilder.between(a, b) : FrameBuilder.between(b, a);
            } else if (!idsVary) {
                wire.last().frame.identification(300);
            }
            wire.last().snapLength = snapLength;
            int length = plan.operation == Operation.WRITE_ONLY ? plan.payload : plan.length;
            return packet.reth(Wire.VA + (long) mtu * (plan.psn & 7), plan.key, length)
                    .aeth(plan.syndrome, plan.msn & Psn.MASK)
                    .ieth(plan.key)
                    .payload(new byte[opcode.isSegmented() ? plan.payload : 0]);
        }
    }

    private Conversations(Random random) {
        this.random = random;
        oneSlipIn = pick(60, 200, 400);
        snapLength = pick(110, Integer.MAX_VALUE, Integer.MAX_VALUE);
        ipv6 = random.nextInt(4) == 0;
        idsVary = random.nextBoolean();
    }

    static Wire write(Random random, int packets) {
        return new Conversations(random).write(packets);
    }

    private Wire write(int packets) {
        // With many connections, each keeps fewer answered requests.
        for (int qp = pick(0, 40); qp > 0; qp--) {
            wire.send(9_000_000).destinationQp(1000 + qp);
        }
        if (random.nextInt(10) == 0) {
            wire.options.mtu(1024);
        }
        List<Stream> streams = new ArrayList<>();
        for (int qp = 17 + 2 * random.nextInt(3); qp >= 17; qp -= 2) {
            boolean managed = !ipv6 && random.nextInt(3) == 0;
            int mtu = managed ? pick(1024, 1024, 1024, 512) : pick(256, 1024);
            if (managed) {
                wire.requesterQp = qp;
                wire.responderQp = qp + 1;
                wire.connect(pick(2, 16));
            }
            streams.add(new Stream(true, qp, managed ? 100 : pick(100, Psn.MASK - 50, 300_000 * qp), mtu));
            if (random.nextInt(3) == 0) {
                streams.add(new Stream(false, qp, 5_000_000, mtu));
            }
        }
        while (wire.steps.size() < packets) {
            streams.get(random.nextInt(streams.size())).step();
        }
        return wire;
    }

    private int pick(int... values) {
        return values[random.nextInt(values.length)];
    }
}
