package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CausesTest {
    private final Wire wire = new Wire();

    private Cause causeOfRefusal(int syndrome, Rule rule) {
        wire.reply(101, syndrome, 1);
        return wire.finding(rule).cause();
    }

    @ParameterizedTest
    @CsvSource({
        "WRITE_ONLY, 0x10000, 0x1234, KEY_CHANGED",
        "WRITE_ONLY, 0x10001, 0x1234, OUTSIDE_KNOWN_RANGE",
        "WRITE_ONLY, 0x10000, 0x1235, KEY_TAG_DIFFERS",
        "WRITE_ONLY, 0x10000, 0x34120000, KEY_BYTE_SWAPPED",
        "READ_REQUEST, 0x10000, 0x1234, RIGHT_NOT_GRANTED",
        "WRITE_ONLY, 0x10000, 0x9934,"
    })
    void aRefusedKeyIsExplainedByWhatItDidBefore(Operation operation, long address, int key, Cause cause) {
        wire.write(100, Wire.VA, Wire.KEY);
        wire.ack(100, 1);
        wire.request(operation, 101, operation == Operation.WRITE_ONLY ? 64 : 0).reth(address, key, 64);
        assertThat(causeOfRefusal(Syndrome.NAK_REMOTE_ACCESS, Rule.NAK_REMOTE_ACCESS))
                .isEqualTo(cause);
        assertThat(wire.analyze().keys().get(0).firstRefusedFrame()).isEqualTo(3);
    }

    @Test
    void anEmptyWriteProvesNothingAboutItsKey() {
        wire.request(Operation.WRITE_ONLY, 100, 0);
        wire.ack(100, 1);
        wire.write(101, Wire.VA, Wire.KEY);
        assertThat(causeOfRefusal(Syndrome.NAK_REMOTE_ACCESS, Rule.NAK_REMOTE_ACCESS))
                .isNull();
    }

    @Test
    void aFullWriteFirstToASmallerMtuIsAnMtuMismatch() {
        wire.request(Operation.WRITE_FIRST, 101, 4096).reth(Wire.VA, Wire.KEY, 8192);
        assertThat(causeOfRefusal(Syndrome.NAK_INVALID_REQUEST, Rule.NAK_INVALID_REQUEST))
                .isEqualTo(Cause.MTU_MISMATCH);
    }

    @Test
    void aFullSendFirstMayBeTheMtuOrTheBuffer() {
        wire.request(Operation.SEND_FIRST, 101, 4096);
        assertThat(causeOfRefusal(Syndrome.NAK_INVALID_REQUEST, Rule.NAK_INVALID_REQUEST))
                .isEqualTo(Cause.MTU_MISMATCH);
        assertThat(wire.finding(Rule.NAK_INVALID_REQUEST).otherCauses()).containsExactly(Cause.RECEIVE_BUFFER);
    }

    @Test
    void aSendRefusedPartWayIsTheBufferAlone() {
        wire.request(Operation.SEND_FIRST, 100, 1024);
        wire.request(Operation.SEND_MIDDLE, 101, 1024);
        assertThat(causeOfRefusal(Syndrome.NAK_INVALID_REQUEST, Rule.NAK_INVALID_REQUEST))
                .isEqualTo(Cause.RECEIVE_BUFFER);
    }

    @Test
    void aMisalignedAtomicIsItsOwnCause() {
        wire.fetchAdd(101).atomicEth(4, Wire.KEY, 1, 0);
        assertThat(causeOfRefusal(Syndrome.NAK_INVALID_REQUEST, Rule.NAK_INVALID_REQUEST))
                .isEqualTo(Cause.MALFORMED_REQUEST);
    }

    @Test
    void aReadRefusedBehindAnotherIsOneTooMany() {
        wire.read(100, 8);
        wire.read(101, 8);
        wire.response(Operation.READ_RESPONSE_ONLY, 100, 8, 1);
        assertThat(causeOfRefusal(Syndrome.NAK_INVALID_REQUEST, Rule.NAK_INVALID_REQUEST))
                .isEqualTo(Cause.TOO_MANY_READS);
    }

    @Test
    void aPacketTooLargeForThePathIsNamed() {
        wire.warmUp();
        for (int sent = 0; sent < 4; sent++) {
            wire.waitMillis(70).request(Operation.SEND_ONLY, 100, 4000);
            wire.send(101);
            if (sent == 0) {
                wire.reply(100, Syndrome.NAK_SEQUENCE, 1);
            }
        }
        assertThat(wire.finding(Rule.UNANSWERED).cause()).isEqualTo(Cause.FRAME_TOO_LARGE);
    }

    @Test
    void silenceIsNoFailureIfTheRepliesCouldNotBeSeen() {
        for (int sent = 0; sent < 5; sent++) {
            wire.waitMillis(70).send(100);
        }
        assertThat(Captures.rules(wire.analyze())).containsExactly(Rule.RETRANSMISSION);
        wire.ack(0, 0);
        wire.last().damage = frame -> ViolationCases.flip(frame, 36, 1);
        assertThat(Captures.rules(wire.analyze()))
                .as("once UDP to another port shows the way back")
                .containsExactly(Rule.UNANSWERED, Rule.RETRANSMISSION);
    }

    @Test
    void anRnrStormIsOneFindingWithItsCountAndCost() {
        for (int refused = 0; refused < 5000; refused++) {
            wire.send(1);
            wire.reply(1, Syndrome.rnrNak(1), 0);
        }
        wire.send(1);
        wire.ack(1, 1);
        wire.steps.forEach(step -> step.frame.identification(0));
        assertThat(Captures.rules(wire.analyze())).containsExactly(Rule.RNR_NAK);
        assertThat(wire.finding(Rule.RNR_NAK).count()).isEqualTo(5000);
        assertThat(wire.finding(Rule.RNR_NAK).details()).containsEntry("timeLostMicros", 100_000L);
    }

    @ParameterizedTest
    @CsvSource({
        "lost-request, nak, responder,",
        "lost-request-seen-at-responder, nak, requester,",
        "lost-ack, timeout, requester, 16",
        "lost-read-response, implied-nak, responder,",
        "peer-silent, timeout, responder, 15"
    })
    void lossIsPlacedWhereTheRecordingDroppedIt(String name, String trigger, String side, Integer code)
            throws IOException {
        Finding finding =
                Captures.finding(Analyzer.analyze(Captures.SAMPLES.resolve(name + ".pcap")), Rule.RETRANSMISSION);
        assertThat(finding.details()).containsEntry("trigger", trigger).containsEntry("lossSide", side);
        assertThat(finding.details().get("timeoutCode")).isEqualTo(code);
    }

    @Test
    void aNakForAnOvertakenPacketIsReorderingNotLoss() {
        wire.warmUp().send(100);
        wire.send(101);
        Collections.swap(wire.steps, 2, 3);
        wire.reply(100, Syndrome.NAK_SEQUENCE, 1);
        assertThat(wire.finding(Rule.NAK_SEQUENCE).cause()).isEqualTo(Cause.REORDERING);
        assertThat(wire.finding(Rule.NAK_SEQUENCE).details()).doesNotContainKey("lossSide");
    }

    @Test
    void theServiceAndARejectionAreInWords() {
        wire.cm(true, wire.req());
        wire.cm(false, CmMessage.of(CmType.REJ).set(CmField.REJ_REMOTE_ID, 1).set(CmField.REJ_REASON, 8));
        assertThat(wire.finding(Rule.CM_REJECT).message()).contains("NVMe-oF (port 4420)", "nobody listens");
    }

    @Test
    void congestionIsCountedByPriorityAndOverTime() {
        wire.send(1);
        wire.last().frame.trafficClass(3);
        wire.waitMillis(100).fromB(Opcode.CNP, 0);
        wire.send(2);
        wire.last().damage = unused -> TroubleCases.pause(3, 500);
        Report.Congestion congestion = wire.analyze().congestion();
        assertThat(congestion.pauses()).containsExactly(new Report.Pauses(3, 1, 500));
        assertThat(congestion.timeline().get(0)).isEqualTo(new Report.Interval(0, 1, 0, 0));
        Report.Interval last = congestion.timeline().get(congestion.timeline().size() - 1);
        assertThat(last.startNanos()).isBetween(95_000_000L, 100_010_000L);
        assertThat(List.of(last.cnps(), last.pauses())).containsExactly(1L, 1L);
    }
}
