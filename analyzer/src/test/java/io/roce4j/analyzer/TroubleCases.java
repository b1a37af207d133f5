package io.roce4j.analyzer;

import static io.roce4j.codec.Operation.ACKNOWLEDGE;
import static io.roce4j.codec.Operation.READ_RESPONSE_FIRST;
import static io.roce4j.codec.Operation.SEND_FIRST;
import static io.roce4j.codec.Operation.SEND_ONLY;
import static io.roce4j.codec.Transport.RC;
import static io.roce4j.codec.Transport.RD;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import java.util.Arrays;
import java.util.Map;

/** A case for each error and warning that frames alone can raise. */
final class TroubleCases {
    private TroubleCases() {}

    static void addTo(Map<Rule, RuleCase> cases) {
        failures(cases);
        survived(cases);
    }

    private static void failures(Map<Rule, RuleCase> cases) {
        cases.put(Rule.NAK_INVALID_REQUEST, (w, bad) -> w.reply(1, bad ? 0x61 : 0x21, 0));
        cases.put(Rule.NAK_REMOTE_ACCESS, (w, bad) -> w.reply(1, bad ? 0x62 : 0x02, 0));
        cases.put(Rule.NAK_REMOTE_OPERATION, (w, bad) -> w.reply(1, bad ? 0x63 : 0x23, 0));
        cases.put(
                Rule.NAK_INVALID_RD_REQUEST,
                (w, bad) -> w.fromB(ACKNOWLEDGE.on(RD), 1).aeth(bad ? 0x64 : 0x04, 0));
        cases.put(Rule.UNANSWERED, (w, bad) -> {
            w.warmUp();
            for (int sent = 0; sent < (bad ? 4 : 3); sent++) {
                w.waitMillis(70).send(100);
            }
        });
        cases.put(Rule.MESSAGE_STALLED, (w, bad) -> {
            w.warmUp().request(SEND_FIRST, 100, 1024);
            w.waitMillis(bad ? 5000 : 4000).fromB(SEND_ONLY.on(RC), 700_000);
        });
        cases.put(Rule.RNR_STALLED, (w, bad) -> {
            for (int sent = 0; sent < (bad ? 3 : 2); sent++) {
                w.waitMillis(1).send(1);
                w.reply(1, Syndrome.rnrNak(1), 0);
            }
        });
        cases.put(
                Rule.CM_REJECT,
                (w, bad) -> w.cm(false, CmMessage.of(CmType.SIDR_REP).set(CmField.SIDR_REP_STATUS, bad ? 2 : 0)));
        cases.put(Rule.CM_UNANSWERED, (w, bad) -> {
            w.warmUp();
            for (int sent = 0; sent < (bad ? 4 : 3); sent++) {
                w.waitMillis(4000).cm(true, w.req());
            }
        });
    }

    private static void survived(Map<Rule, RuleCase> cases) {
        cases.put(Rule.NAK_SEQUENCE, (w, bad) -> {
            w.send(1);
            w.reply(1, bad ? Syndrome.ACK : Syndrome.rnrNak(1), 0);
            w.send(3);
            w.reply(bad ? 2 : 1, Syndrome.NAK_SEQUENCE, 0);
        });
        cases.put(Rule.RETRANSMISSION, (w, bad) -> {
            w.warmUp().send(100);
            w.reply(100, bad ? Syndrome.NAK_SEQUENCE : Syndrome.rnrNak(1), 1);
            w.waitMillis(1).send(100);
        });
        cases.put(Rule.RNR_NAK, (w, bad) -> w.reply(1, bad ? 0x20 : 0x1F, 0));
        cases.put(Rule.RNR_WAIT_TOO_SHORT, (w, bad) -> {
            w.send(1);
            w.reply(1, Syndrome.rnrNak(14), 0);
            w.waitMillis(bad ? 0.6 : 1.28).send(1);
        });
        cases.put(Rule.RNR_DESPITE_CREDITS, (w, bad) -> {
            w.send(1);
            w.reply(1, Syndrome.ack(bad ? 1 : 0), 1);
            w.send(2);
            w.reply(2, Syndrome.rnrNak(1), 1);
        });
        cases.put(Rule.RETRANSMISSION_PAYLOAD_DIFFERS, (w, bad) -> {
            w.warmUp().send(100).payload(new byte[] {1, 2, 3});
            w.waitMillis(70).send(100).ackRequest(true).payload(new byte[] {1, 2, (byte) (bad ? 4 : 3)});
            w.last().frame.sourcePort(50_000);
        });
        cases.put(Rule.READ_ACKED_WITHOUT_DATA, (w, bad) -> {
            w.warmUp().read(100, 8);
            w.send(101);
            w.ack(bad ? 100 : 101, 2);
        });
        cases.put(Rule.READ_RESPONSE_RESTARTED, (w, bad) -> {
            w.read(1, 3000);
            w.response(READ_RESPONSE_FIRST, 1, 1024, 1);
            if (!bad) {
                w.waitMillis(70).read(2, 0).reth(Wire.VA + 1024, Wire.KEY, 1976);
            }
            w.response(READ_RESPONSE_FIRST, 2, 1024, 1);
        });
        cases.put(Rule.MTU_DIFFERS, (w, bad) -> {
            w.request(SEND_FIRST, 1, 1024);
            w.ack(1, 0);
            w.fromB(SEND_FIRST.on(RC), 700_000).payload(new byte[bad ? 512 : 1024]);
        });
        cases.put(Rule.ROCE_VERSION_MIXED, (w, bad) -> {
            w.send(1);
            w.last().frame.roceV1();
            w.fromB(SEND_ONLY.on(RC), 700_000);
            if (!bad) {
                w.last().frame.roceV1();
            }
        });
        cases.put(Rule.IP_CHECKSUM, (w, bad) -> {
            w.send(1);
            w.last().damage = bytes -> ViolationCases.flip(bytes, 25, bad ? 1 : 0);
        });
        cases.put(Rule.CM_RETRY, (w, bad) -> {
            w.cm(true, w.req());
            w.waitMillis(4000).cm(true, w.req().set(CmField.REQ_LOCAL_ID, bad ? 1 : 9));
        });
        cases.put(Rule.ECN_MARKED, (w, bad) -> {
            w.send(1);
            w.last().frame.trafficClass(bad ? 3 : 2);
        });
        cases.put(Rule.CNP, (w, bad) -> w.fromB(bad ? Opcode.CNP : Opcode.of(0x82), 0));
        cases.put(Rule.PFC_PAUSE, (w, bad) -> {
            w.warmUp().send(100);
            w.last().damage = unused -> pause(3, bad ? 0xFFFF : 0);
        });
        cases.put(Rule.PFC_STORM, (w, bad) -> new Cluster(w, false, 64).hold(1, 3, bad ? 101 : 99));
        cases.put(Rule.PACKET_TRIMMED, (wire, raise) -> {
            wire.warmUp().request(Operation.SEND_ONLY, 100, 1024);
            int ipLength = raise ? 242 : 1060;
            wire.last().damage = frame -> Arrays.copyOf(
                    Unpooled.wrappedBuffer(frame).setShort(16, ipLength).array(), 14 + ipLength);
            wire.waitMillis(5).request(Operation.SEND_ONLY, 100, 1024);
            wire.ack(100, 2);
        });
        cases.put(Rule.INCAST, (w, bad) -> new Cluster(w, false, 64).congest(bad ? 4 : 3, 8, true));
        cases.put(Rule.ECN_IGNORED, (w, bad) -> new Cluster(w, false, 64).congest(1, bad ? 8 : 7, false));
        cases.put(
                Rule.TRAFFIC_CLASS_DIFFERS,
                (w, bad) -> new Cluster(w, false, 64).dscp(1, 0).ring(bad ? 4 : 3, 1));
        cases.put(
                Rule.LATENCY_OUTLIER,
                (w, bad) -> new Cluster(w, false, 64).delay(1, bad ? 31 : 29).ring(4, 8));
        cases.put(
                Rule.LOSS_OUTLIER,
                (w, bad) -> new Cluster(w, false, 64).lose(1, bad ? 8 : 7).ring(4, 20));
    }

    /** An 802.1Qbb frame that names one priority. */
    static byte[] pause(int priority, int quanta) {
        ByteBuf frame = Unpooled.wrappedBuffer(new byte[60]);
        frame.setLong(0, 0x0180C2000001_0200L)
                .setShort(12, 0x8808)
                .setShort(14, 0x0101)
                .setShort(16, 1 << priority);
        return frame.setShort(18 + 2 * priority, quanta).array();
    }
}
