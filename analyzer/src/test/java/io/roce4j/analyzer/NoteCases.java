package io.roce4j.analyzer;

import static io.roce4j.codec.Operation.COMPARE_SWAP;
import static io.roce4j.codec.Operation.FETCH_ADD;
import static io.roce4j.codec.Operation.FLUSH;
import static io.roce4j.codec.Operation.READ_RESPONSE_FIRST;
import static io.roce4j.codec.Operation.READ_RESPONSE_LAST;
import static io.roce4j.codec.Operation.READ_RESPONSE_ONLY;
import static io.roce4j.codec.Operation.SEND_FIRST;
import static io.roce4j.codec.Operation.SEND_LAST;
import static io.roce4j.codec.Operation.SEND_ONLY;
import static io.roce4j.codec.Operation.SEND_ONLY_WITH_INVALIDATE;
import static io.roce4j.codec.Operation.WRITE_ONLY;
import static io.roce4j.codec.Operation.WRITE_ONLY_WITH_IMMEDIATE;
import static io.roce4j.codec.Transport.RC;
import static io.roce4j.codec.Transport.UC;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import java.util.Arrays;
import java.util.Map;

/** A case for each note that frames alone can raise. */
final class NoteCases {
    private NoteCases() {}

    static void addTo(Map<Rule, RuleCase> cases) {
        aboutTheCapture(cases);
        habits(cases);
    }

    private static void aboutTheCapture(Map<Rule, RuleCase> cases) {
        cases.put(Rule.CAPTURE_GAP, (w, bad) -> {
            w.warmUp().send(101);
            if (!bad) {
                w.reply(100, Syndrome.NAK_SEQUENCE, 1);
                w.send(100);
                w.send(101);
            }
            w.ack(101, 3);
        });
        cases.put(Rule.CAPTURE_DUPLICATE, (w, bad) -> {
            w.warmUp().send(100);
            w.send(100);
            w.last().frame.identification(bad ? 1002 : 1003);
        });
        cases.put(Rule.CAPTURE_OFFLOAD, (w, bad) -> {
            w.send(1);
            w.last().damage = unused -> merged(bad ? 0 : 1);
        });
        cases.put(Rule.REORDERED, (w, bad) -> {
            w.warmUp().send(101);
            w.waitMillis(bad ? 0 : 70).send(100);
            w.last().frame.identification(bad ? 1002 : 1004);
            w.steps.get(2).frame.identification(1003);
        });
        cases.put(Rule.UC_PACKETS_MISSING, (w, bad) -> {
            w.fromA(SEND_ONLY.on(UC), 1);
            w.fromA(SEND_ONLY.on(UC), bad ? 3 : 2);
        });
        cases.put(Rule.QP_REUSED, (w, bad) -> {
            w.warmUp().send(100);
            w.ack(100, 2);
            w.waitMillis(500).send(99);
            w.ack(bad ? 99 : 100, bad ? 1 : 2);
        });
        cases.put(Rule.PAIRING_AMBIGUOUS, (w, bad) -> {
            w.send(700_000);
            w.send(bad ? 700_000 : 900_000).destinationQp(28);
            w.ack(700_000, 1);
        });
        cases.put(Rule.CM_PSN_UNCONFIRMED, (w, bad) -> {
            w.connect(1);
            w.send(bad ? 900_000 : 150);
        });
        cases.put(Rule.CAPTURE_SPARSE, (w, bad) -> {
            for (int i = 0; i < 10; i++) {
                w.send(bad ? 3 * i : 2 * i);
            }
        });
        cases.put(Rule.CAPTURE_REWRITTEN, (w, bad) -> {
            w.warmUp();
            w.steps
                    .subList(0, bad ? 2 : 1)
                    .forEach(step -> step.damage = bytes -> ViolationCases.flip(bytes, 35, 0x40));
        });
        cases.put(Rule.CHECKSUM_OFFLOAD, (w, bad) -> {
            w.send(1);
            w.last().damage = bytes -> ViolationCases.flip(bytes, 25, 1);
            if (bad) {
                w.ack(1, 1);
            }
        });
        cases.put(Rule.FRAME_TOO_SHORT, (w, bad) -> {
            w.send(1);
            w.last().snapLength = 60;
            w.last().damage = bytes -> bad ? Arrays.copyOf(bytes, 60) : bytes;
        });
        cases.put(
                Rule.DC_TRANSPORT,
                (w, bad) -> w.fromB(Operation.ACKNOWLEDGE.on(Transport.RD), 1).payload(new byte[bad ? 4 : 0]));
        cases.put(Rule.ROCE_VERSIONS_INTERWORK, (w, bad) -> {
            w.warmUp().steps.subList(0, bad ? 1 : 2).forEach(step -> step.frame.roceV1());
        });
        cases.put(Rule.OPCODE_UNKNOWN, (w, bad) -> w.fromA(Opcode.of(bad ? 0xE0 : 0xA4), 1));
        cases.put(Rule.IP_OPTIONS, (w, bad) -> {
            w.send(1);
            w.last().damage = bytes -> bad ? withIpOption(bytes) : bytes;
        });
    }

    private static void habits(Map<Rule, RuleCase> cases) {
        cases.put(
                Rule.RESERVED_BITS,
                (w, bad) -> w.send(1).reserved(bad ? 0x10 : 0, 0).fecn(true).becn(true));
        cases.put(
                Rule.SOLICITED_MISPLACED,
                (w, bad) -> w.request(bad ? WRITE_ONLY : WRITE_ONLY_WITH_IMMEDIATE, 1, 8)
                        .solicited(true));
        cases.put(
                Rule.PAD_NOT_ZERO,
                (w, bad) -> w.send(1)
                        .payload(new byte[] {1, 2, 3, (byte) (bad ? 4 : 0)})
                        .padCount(1));
        cases.put(Rule.READ_RESUMED_WITHOUT_FIRST, (w, bad) -> {
            w.read(1, 2000);
            w.response(READ_RESPONSE_FIRST, 1, 1024, 1);
            w.waitMillis(70).read(2, 0).reth(Wire.VA + 1024, Wire.KEY, 976);
            w.response(bad ? READ_RESPONSE_LAST : READ_RESPONSE_ONLY, 2, 976, 1);
        });
        cases.put(Rule.RNR_THEN_SEQUENCE_NAK, (w, bad) -> {
            w.reply(1, Syndrome.rnrNak(1), 0);
            w.reply(bad ? 1 : 2, Syndrome.NAK_SEQUENCE, 0);
        });
        cases.put(Rule.RETRIES_BEYOND_LIMIT, (w, bad) -> {
            w.warmUp();
            for (int sent = 0; sent < (bad ? 9 : 8); sent++) {
                w.waitMillis(70).send(100);
            }
        });
        cases.put(Rule.SEND_OVERFLOW_AS_OPERATIONAL, (w, bad) -> {
            w.request(SEND_FIRST, 1, 1024);
            w.request(SEND_LAST, 2, 8);
            w.reply(bad ? 2 : 1, Syndrome.NAK_REMOTE_OPERATION, 0);
        });
        cases.put(Rule.INVALIDATE_FAILURE_ACKED, (w, bad) -> {
            w.warmUp().request(SEND_ONLY_WITH_INVALIDATE, 100, 8);
            w.ack(100, bad ? 1 : 2);
        });
        cases.put(Rule.FLUSH_ICRC_VARIANT, (w, bad) -> {
            byte[] headers = w.request(FLUSH, 1, 0).feth(0, 1).toBytes();
            w.last().frame.icrc(right -> bad ? continueCrc(right, headers) : right);
        });
        cases.put(Rule.DUPLICATE_ACK_BEHIND, (w, bad) -> {
            w.warmUp().send(100);
            w.read(101, 8);
            w.response(READ_RESPONSE_ONLY, 101, 8, 3);
            w.waitMillis(70).send(100);
            w.ack(bad ? 100 : 101, 3);
        });
        cases.put(Rule.READ_NAK_AT_REQUEST_PSN, (w, bad) -> {
            w.read(1, 3000);
            w.response(READ_RESPONSE_FIRST, 1, 1024, 1);
            w.reply(bad ? 1 : 2, Syndrome.NAK_REMOTE_ACCESS, 1);
        });
        cases.put(
                Rule.ACK_REQUEST_UNRELIABLE,
                (w, bad) -> w.fromA(SEND_ONLY.on(bad ? UC : RC), 1).ackRequest(true));
        cases.put(Rule.CREDITS_IGNORED, (w, bad) -> {
            w.send(1);
            w.reply(1, Syndrome.ack(0), 1);
            w.send(2);
            w.request(bad ? SEND_ONLY : WRITE_ONLY, 3, 8);
            w.reply(2, Syndrome.rnrNak(1), 1);
        });
        cases.put(
                Rule.FETCH_ADD_OPERAND_MISPLACED,
                (wire, raise) ->
                        wire.request(Operation.FETCH_ADD, 1, 0).atomicEth(Wire.VA, Wire.KEY, 0, raise ? 7 : 0));
        cases.put(
                Rule.FETCH_ADD_COMPARE_SET,
                (w, bad) -> w.request(bad ? FETCH_ADD : COMPARE_SWAP, 1, 0).atomicEth(Wire.VA, Wire.KEY, 1, 7));
        cases.put(Rule.READ_DEPTH_ROUNDED_UP, (w, bad) -> {
            w.connect(bad ? 3 : 4);
            for (int psn = 100; psn < 104; psn++) {
                w.read(psn, 8);
            }
            w.waitMillis(2).response(READ_RESPONSE_ONLY, 100, 8, 1);
        });
        cases.put(Rule.EMPTY_READ_REPEAT_UNANSWERED, (w, bad) -> {
            w.warmUp().read(100, bad ? 0 : 4);
            w.response(READ_RESPONSE_ONLY, 100, bad ? 0 : 4, 2);
            for (int resent = 0; resent < 3; resent++) {
                w.waitMillis(70).read(100, bad ? 0 : 4);
            }
        });
    }

    /** Two SENDs in one frame, as GSO leaves them, with bits of the second one's ICRC flipped. */
    static byte[] merged(int flippedBits) {
        FrameBuilder path = FrameBuilder.between(Wire.A, Wire.B);
        ByteBuf frame = Unpooled.buffer();
        path.writeHeaders(frame, 2 * 48);
        for (int i = 0; i < 2; i++) {
            int flipped = i * flippedBits;
            PacketBuilder send = PacketBuilder.of(SEND_ONLY.on(RC))
                    .destinationQp(18)
                    .psn(1 + i)
                    .payload(new byte[32]);
            frame.writeBytes(
                    path.identification(i).icrc(right -> right ^ flipped).build(send), 42, 48);
        }
        return ByteBufUtil.getBytes(frame);
    }

    private static byte[] withIpOption(byte[] plain) {
        ByteBuf frame = Unpooled.buffer()
                .writeBytes(plain, 0, 34)
                .writeInt(0x01010101)
                .writeBytes(plain, 34, plain.length - 34);
        frame.setByte(14, 0x46).setShort(16, frame.getShort(16) + 4);
        frame.setIntLE(plain.length, new Icrc().compute(frame, 14, 46, plain.length - 42));
        return ByteBufUtil.getBytes(frame);
    }

    private static int continueCrc(int crc, byte[] more) {
        int register = ~crc;
        for (byte value : more) {
            register ^= value & 0xFF;
            for (int bit = 0; bit < 8; bit++) {
                register = (register >>> 1) ^ (0xEDB88320 & -(register & 1));
            }
        }
        return ~register;
    }
}
