package io.roce4j.analyzer;

import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.StoredFrame;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.ServiceId;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** Writes a capture packet by packet. Host A's QP 17 requests, and host B's QP 18 responds, at MTU 1024. */
final class Wire {
    static final String A = "192.0.2.1";
    static final String B = "192.0.2.2";
    static final long VA = 0x10000;
    static final int KEY = 0x1234;

    /** One frame, which can be changed until the capture is analyzed. */
    static final class Step {
        final PacketBuilder packet;
        FrameBuilder frame;
        long time;
        UnaryOperator<byte[]> damage = UnaryOperator.identity();
        int snapLength = Integer.MAX_VALUE;

        Step(PacketBuilder packet, FrameBuilder frame, long time) {
            this.packet = packet;
            this.frame = frame;
            this.time = time;
        }

        byte[] bytes() {
            return damage.apply(frame.build(packet));
        }
    }

    final List<Step> steps = new ArrayList<>();
    final AnalyzerOptions options = new AnalyzerOptions();
    int requesterQp = 17;
    int responderQp = 18;
    private long time = 1_700_000_000_000_000_000L;

    PacketBuilder fromA(Opcode opcode, int psn) {
        return add(A, B, PacketBuilder.of(opcode).destinationQp(responderQp).psn(psn));
    }

    PacketBuilder fromB(Opcode opcode, int psn) {
        return add(B, A, PacketBuilder.of(opcode).destinationQp(requesterQp).psn(psn));
    }

    PacketBuilder request(Operation operation, int psn, int bytes) {
        return fromA(operation.on(Transport.RC), psn).reth(VA, KEY, bytes).payload(new byte[bytes]);
    }

    PacketBuilder send(int psn) {
        return request(Operation.SEND_ONLY, psn, 8);
    }

    PacketBuilder write(int psn, long address, int key) {
        return request(Operation.WRITE_ONLY, psn, 64).reth(address, key, 64);
    }

    PacketBuilder read(int psn, int bytes) {
        return request(Operation.READ_REQUEST, psn, 0).reth(VA, KEY, bytes);
    }

    PacketBuilder fetchAdd(int psn) {
        return request(Operation.FETCH_ADD, psn, 0).atomicEth(VA, KEY, 1, 0);
    }

    PacketBuilder response(Operation operation, int psn, int bytes, int msn) {
        return fromB(operation.on(Transport.RC), psn).aeth(Syndrome.ACK, msn).payload(new byte[bytes]);
    }

    PacketBuilder ack(int psn, int msn) {
        return reply(psn, Syndrome.ACK, msn);
    }

    PacketBuilder reply(int psn, int syndrome, int msn) {
        return response(Operation.ACKNOWLEDGE, psn, 0, msn).aeth(syndrome, msn);
    }

    /** One SEND at PSN 99 that works, so that what follows is not the start of the connection. */
    Wire warmUp() {
        send(99);
        ack(99, 1);
        return this;
    }

    PacketBuilder cm(boolean fromA, CmMessage message) {
        Opcode opcode = Operation.SEND_ONLY.on(Transport.UD);
        return (fromA ? fromA(opcode, steps.size()) : fromB(opcode, steps.size()))
                .destinationQp(1)
                .deth(CmMessage.QKEY, 1)
                .payload(message.toBytes());
    }

    CmMessage req() {
        return CmMessage.of(CmType.REQ)
                .set(CmField.REQ_LOCAL_ID, 1)
                .set(
                        CmField.REQ_SERVICE_ID,
                        ServiceId.of(ServiceId.CONNECTED, 4420).value())
                .set(CmField.REQ_QPN, requesterQp)
                .set(CmField.REQ_STARTING_PSN, 5_000_000)
                .set(CmField.REQ_RETRY_COUNT, 7)
                .set(CmField.REQ_MTU, Mtu.code(1024));
    }

    /** A CM exchange after which A sends from PSN 100. */
    void connect(int readDepth) {
        cm(true, req());
        cm(
                false,
                CmMessage.of(CmType.REP)
                        .set(CmField.REP_LOCAL_ID, 2)
                        .set(CmField.REP_REMOTE_ID, 1)
                        .set(CmField.REP_QPN, responderQp)
                        .set(CmField.REP_STARTING_PSN, 100)
                        .set(CmField.REP_RESPONDER_RESOURCES, readDepth));
    }

    /** Adds a frame that is not RoCE. */
    void other(byte[] frame) {
        send(0);
        last().damage = unused -> frame;
    }

    Wire waitMillis(double millis) {
        time += (long) (millis * 1e6);
        return this;
    }

    Step last() {
        return steps.get(steps.size() - 1);
    }

    PacketBuilder add(String source, String destination, PacketBuilder packet) {
        time += 10_000;
        steps.add(
                new Step(packet, FrameBuilder.between(source, destination).identification(1000 + steps.size()), time));
        return packet;
    }

    List<StoredFrame> frames() {
        List<StoredFrame> frames = new ArrayList<>();
        for (Step step : steps) {
            frames.add(Captures.frame(step.bytes(), step.time, step.snapLength));
        }
        return frames;
    }

    Report analyze() {
        return Captures.analyze(frames(), options);
    }

    Finding finding(Rule rule) {
        return Captures.finding(analyze(), rule);
    }
}
