package io.roce4j.analyzer;

import static io.roce4j.codec.Operation.ACKNOWLEDGE;
import static io.roce4j.codec.Operation.ATOMIC_ACKNOWLEDGE;
import static io.roce4j.codec.Operation.ATOMIC_WRITE;
import static io.roce4j.codec.Operation.FLUSH;
import static io.roce4j.codec.Operation.READ_REQUEST;
import static io.roce4j.codec.Operation.READ_RESPONSE_FIRST;
import static io.roce4j.codec.Operation.READ_RESPONSE_LAST;
import static io.roce4j.codec.Operation.READ_RESPONSE_MIDDLE;
import static io.roce4j.codec.Operation.READ_RESPONSE_ONLY;
import static io.roce4j.codec.Operation.SEND_FIRST;
import static io.roce4j.codec.Operation.SEND_LAST;
import static io.roce4j.codec.Operation.SEND_MIDDLE;
import static io.roce4j.codec.Operation.SEND_ONLY;
import static io.roce4j.codec.Operation.WRITE_FIRST;
import static io.roce4j.codec.Operation.WRITE_LAST;
import static io.roce4j.codec.Operation.WRITE_ONLY;
import static io.roce4j.codec.Transport.RC;
import static io.roce4j.codec.Transport.UC;

import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.cm.CmField;
import java.util.Arrays;
import java.util.Map;

/** A case for each rule whose severity is violation. */
final class ViolationCases {
    private ViolationCases() {}

    static void addTo(Map<Rule, RuleCase> cases) {
        onePacket(cases);
        requests(cases);
        responses(cases);
        connectionManagement(cases);
        completeCapture(cases);
    }

    private static void onePacket(Map<Rule, RuleCase> cases) {
        cases.put(Rule.ICRC_MISMATCH, (w, bad) -> {
            w.send(1);
            w.last().damage = bytes -> flip(bytes, bad ? 56 : 22, 1);
        });
        cases.put(Rule.LENGTH_MISMATCH, (w, bad) -> {
            w.send(1);
            w.last().damage = bytes -> bad ? flip(bytes, 39, 0x3C) : Arrays.copyOf(bytes, bytes.length + 4);
        });
        cases.put(Rule.PACKET_TOO_SHORT, (w, bad) -> w.request(SEND_ONLY, 1, 0).padCount(bad ? 1 : 0));
        cases.put(
                Rule.PAD_MISMATCH,
                (w, bad) -> w.request(SEND_ONLY, 1, 5).padCount(bad ? 0 : 3).padLength(bad ? 0 : 3));
        cases.put(Rule.BTH_VERSION, (w, bad) -> w.send(1).version(bad ? 1 : 0));
        cases.put(Rule.OPCODE_RESERVED, (w, bad) -> w.fromA(READ_REQUEST.on(bad ? UC : RC), 1));
        cases.put(Rule.SYNDROME_RESERVED, (w, bad) -> w.reply(1, bad ? 0x40 : 0x3F, 0));
        cases.put(
                Rule.NAK_IN_DATA_RESPONSE,
                (w, bad) -> w.response(bad ? READ_RESPONSE_ONLY : ACKNOWLEDGE, 1, 0, 0)
                        .aeth(Syndrome.NAK_REMOTE_ACCESS, 0));
        cases.put(Rule.PAYLOAD_FORBIDDEN, (w, bad) -> w.read(1, 4).payload(new byte[bad ? 4 : 0]));
        cases.put(Rule.PAYLOAD_NOT_MTU, (w, bad) -> w.request(SEND_FIRST, 1, bad ? 1020 : 1024));
        cases.put(Rule.PAYLOAD_EXCEEDS_MTU, (w, bad) -> {
            w.request(SEND_FIRST, 1, 1024);
            w.request(SEND_LAST, 2, bad ? 1025 : 1024);
        });
        cases.put(Rule.LAST_PACKET_EMPTY, (w, bad) -> w.request(SEND_LAST, 1, bad ? 0 : 1));
        cases.put(Rule.MESSAGE_TOO_LONG, (w, bad) -> w.read(1, 0).reth(Wire.VA, Wire.KEY, (1L << 31) + (bad ? 1 : 0)));
        cases.put(Rule.WRITE_LENGTH_MISMATCH, (w, bad) -> {
            w.request(WRITE_FIRST, 1, 1024).reth(Wire.VA, Wire.KEY, 2100);
            w.request(WRITE_LAST, bad ? 2 : 3, 52);
        });
        cases.put(Rule.ATOMIC_MISALIGNED, (w, bad) -> w.fetchAdd(1).atomicEth(bad ? 4 : 8, Wire.KEY, 1, 0));
        cases.put(Rule.ATOMIC_WRITE_LENGTH, (w, bad) -> w.request(ATOMIC_WRITE, 1, bad ? 4 : 8));
        cases.put(
                Rule.FLUSH_SELECTIVITY_RESERVED,
                (w, bad) -> w.request(FLUSH, 1, 0).feth(bad ? 2 : 1, 1));
        cases.put(Rule.PKEY_INVALID, (w, bad) -> w.send(1).partitionKey(bad ? 0x8000 : 0x7FFF));
        cases.put(Rule.QP_RESERVED, (w, bad) -> w.send(1).destinationQp(bad ? 1 : 2));
    }

    private static void requests(Map<Rule, RuleCase> cases) {
        cases.put(Rule.OPCODE_OUT_OF_ORDER, (w, bad) -> {
            w.send(Psn.MASK);
            w.request(SEND_MIDDLE, bad ? 0 : 1, 1024);
        });
        cases.put(Rule.TRANSPORT_CHANGED, (w, bad) -> {
            w.send(1);
            w.fromA(SEND_ONLY.on(UC), bad ? 2 : 500_000);
        });
        cases.put(Rule.MTU_CHANGED, (w, bad) -> {
            w.request(SEND_FIRST, 1, 1024);
            w.request(SEND_MIDDLE, bad ? 2 : 4, 512);
        });
        cases.put(Rule.READ_PSN_OVERLAP, (w, bad) -> {
            w.read(1, bad ? 4097 : 4096);
            w.send(2);
        });
        cases.put(Rule.RETRANSMISSION_DIFFERS, (w, bad) -> {
            w.warmUp().write(100, Wire.VA, Wire.KEY);
            w.waitMillis(70).write(100, Wire.VA + (bad ? 8 : 0), Wire.KEY);
        });
    }

    private static void responses(Map<Rule, RuleCase> cases) {
        cases.put(Rule.RESPONSE_WRONG_KIND, (w, bad) -> {
            w.request(bad ? WRITE_ONLY : FLUSH, 1, 0);
            w.response(READ_RESPONSE_ONLY, 1, 0, 1);
        });
        cases.put(Rule.READ_RESPONSE_LENGTH, (w, bad) -> {
            w.read(1, 1500);
            w.response(READ_RESPONSE_FIRST, 1, 1024, 1);
            w.response(READ_RESPONSE_LAST, 2, bad ? 480 : 476, 1);
        });
        cases.put(Rule.READ_RESPONSE_ORDER, (w, bad) -> {
            w.send(bad ? 99 : 97);
            w.read(100, 2000);
            w.response(READ_RESPONSE_MIDDLE, 100, 1024, 0);
        });
        cases.put(Rule.ATOMIC_REPLAY_DIFFERS, (w, bad) -> {
            w.warmUp().fetchAdd(100);
            w.response(ATOMIC_ACKNOWLEDGE, 100, 0, 2).atomicAckEth(5);
            w.waitMillis(70).fetchAdd(100);
            w.response(ATOMIC_ACKNOWLEDGE, 100, 0, 2).atomicAckEth(bad ? 6 : 5);
        });
        cases.put(Rule.MSN_REGRESSION, (w, bad) -> {
            w.ack(1, bad ? 5 : Psn.MASK);
            w.ack(2, 0);
        });
        cases.put(Rule.MSN_STUCK, (w, bad) -> {
            for (int psn = 1; psn <= 3; psn++) {
                w.send(psn);
                w.ack(psn, bad ? 0 : psn - 1);
            }
        });
        cases.put(Rule.MSN_AHEAD, (w, bad) -> {
            for (int message = 1; message <= 3; message++) {
                w.request(SEND_FIRST, 2 * message, 1024);
                w.request(SEND_LAST, 2 * message + 1, 4);
                w.ack(2 * message + 1, bad ? 2 * message : message);
            }
        });
        cases.put(Rule.NAK_FOR_ACKNOWLEDGED, (w, bad) -> {
            w.warmUp().send(100);
            w.send(101);
            w.ack(100, 2);
            w.reply(100, Syndrome.NAK_SEQUENCE, bad ? 2 : 1);
        });
        cases.put(Rule.RESPONSE_AFTER_FATAL_NAK, (w, bad) -> {
            w.warmUp().send(100);
            w.reply(100, Syndrome.NAK_REMOTE_OPERATION, 1);
            w.send(101);
            w.ack(101, bad ? 2 : 1);
        });
    }

    private static void connectionManagement(Map<Rule, RuleCase> cases) {
        cases.put(Rule.CM_MALFORMED, (w, bad) -> w.cm(true, w.req().set(CmField.MAD_CLASS_VERSION, bad ? 1 : 2)));
        cases.put(
                Rule.CM_QKEY,
                (w, bad) -> w.cm(true, w.req()).deth(0x11111111, 1).destinationQp(bad ? 1 : 2));
        cases.put(Rule.CM_MTU_IGNORED, (w, bad) -> {
            w.connect(1);
            w.request(SEND_ONLY, 100, bad ? 1028 : 1024);
        });
        cases.put(Rule.CM_PSN_MISMATCH, (w, bad) -> {
            w.connect(1);
            w.send(bad ? 99 : 101);
            w.reply(100, Syndrome.NAK_SEQUENCE, 0);
        });
        cases.put(Rule.CM_READ_DEPTH_EXCEEDED, (w, bad) -> {
            w.connect(bad ? 2 : 3);
            w.read(100, 8);
            w.read(101, 8);
            w.read(102, 8);
            w.waitMillis(2).response(READ_RESPONSE_ONLY, 100, 8, 1);
        });
    }

    private static void completeCapture(Map<Rule, RuleCase> cases) {
        cases.put(Rule.PSN_SKIPPED, (w, bad) -> {
            w.options.complete(bad);
            w.warmUp().send(101);
            w.ack(101, 3);
        });
        cases.put(Rule.RESPONSE_TO_NOTHING, (w, bad) -> {
            w.options.complete(bad);
            w.warmUp().ack(100, 2);
        });
        cases.put(Rule.RESPONSES_SKIPPED, (w, bad) -> {
            w.options.complete(bad);
            w.warmUp().read(100, 8);
            w.send(101);
            w.ack(101, 3);
        });
    }

    static byte[] flip(byte[] bytes, int index, int bits) {
        bytes[index] ^= (byte) bits;
        return bytes;
    }
}
