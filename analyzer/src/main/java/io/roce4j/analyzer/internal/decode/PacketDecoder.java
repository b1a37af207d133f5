package io.roce4j.analyzer.internal.decode;

import io.netty.buffer.ByteBuf;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.Header;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.cm.CmMessage;
import java.util.Arrays;

/** Turns a frame into packets and checks their ICRC. It allocates nothing for a sound packet outside the CM. */
public final class PacketDecoder {
    private static final int ECN_CONGESTION = 3;
    private static final int UNKNOWN_OPCODE = 0xFF;

    private final FrameView view = new FrameView();
    private final PacketView transport = new PacketView();
    private final Icrc icrc = new Icrc();
    private final IcrcDiagnosis diagnosis = new IcrcDiagnosis();
    private final Packet packet = new Packet();
    private final OtherTraffic directionsTold = new OtherTraffic();

    public FrameView.Content decode(Frame frame, long number, FrameSink sink) {
        FrameView.Content content = view.wrap(frame);
        switch (content) {
            case ROCE_V1, ROCE_V2 -> decodeRoce(frame, number, content, sink);
            case PFC, PAUSE -> {
                int[] quanta = new int[Byte.SIZE];
                Arrays.setAll(quanta, view::pauseQuanta);
                sink.onPause(number, frame.timestampNanos(), quanta);
            }
            case TCP, ICMP, OTHER_UDP -> {
                long direction = Address.hashOfDirection(Address.sourceOf(view), Address.destinationOf(view));
                if (directionsTold.add(direction)) {
                    sink.onOtherTraffic(direction);
                }
            }
            default -> {}
        }
        return content;
    }

    private void decodeRoce(Frame frame, long number, FrameView.Content content, FrameSink sink) {
        int offset = view.transportOffset();
        int length = view.transportLength();
        int captured = view.capturedTransportLength();
        begin(frame, number, content);
        read(offset, length, captured);
        // Where the lengths disagree, it is not known where the ICRC is.
        if (captured == length && length >= PacketView.BTH_LENGTH + Icrc.LENGTH && view.udpLengthAgrees()) {
            int expected = icrc.compute(view.buffer(), view.networkOffset(), offset, length);
            if (expected == packet.icrc) {
                packet.flags |= Headers.ICRC_GOOD;
            } else {
                int segment = packet.is(Headers.ROCE_V1) ? 0 : MergedFrames.segmentLength(view);
                if (segment > 0) {
                    publishSegments(frame, number, segment, sink);
                    return;
                }
                diagnosis.explain(view, transport, expected, packet);
            }
        }
        publish(sink);
    }

    private void publishSegments(Frame frame, long number, int segment, FrameSink sink) {
        for (int done = 0; done < view.transportLength(); done += segment) {
            int length = Math.min(segment, view.transportLength() - done);
            begin(frame, number, FrameView.Content.ROCE_V2);
            read(view.transportOffset() + done, length, length);
            packet.flags |= Headers.ICRC_GOOD | Headers.FROM_MERGED_FRAME;
            if (packet.ipId >= 0) {
                packet.ipId = MergedFrames.identification(view, done, length);
            }
            publish(sink);
        }
    }

    private void publish(FrameSink sink) {
        PacketRules.assess(packet);
        sink.onPacket(packet);
    }

    private void begin(Frame frame, long number, FrameView.Content content) {
        packet.frame = number;
        packet.time = frame.timestampNanos();
        packet.sourceHigh = view.sourceHigh();
        packet.sourceLow = view.sourceLow();
        packet.destinationHigh = view.destinationHigh();
        packet.destinationLow = view.destinationLow();
        packet.sourcePort = view.sourcePort();
        packet.ipId = view.identification();
        packet.place = Place.of(frame, view);
        packet.flags = flag(content == FrameView.Content.ROCE_V1, Headers.ROCE_V1)
                | flag((view.trafficClass() & ECN_CONGESTION) == ECN_CONGESTION, Headers.ECN_MARKED)
                | flag(view.hasIpOptions(), Headers.IP_OPTIONS)
                | flag(!view.udpLengthAgrees(), Headers.UDP_LENGTH_DIFFERS);
        packet.cm = null;
        packet.icrcFault = null;
        packet.broken = null;
    }

    private void read(int offset, int length, int captured) {
        packet.length = length;
        packet.sourceQp = 0;
        packet.icrc = 0;
        packet.word = 0;
        packet.dmaLength = 0;
        if (captured < PacketView.BTH_LENGTH) {
            packet.code = UNKNOWN_OPCODE;
            packet.psn = 0;
            packet.payloadLength = 0;
            packet.destinationQp = -1;
            return;
        }
        PacketView bth = transport.wrap(view.buffer(), offset, length);
        Opcode opcode = bth.opcode();
        packet.code = opcode.code();
        packet.psn = bth.psn();
        packet.destinationQp = bth.destinationQp();
        packet.partitionKey = bth.partitionKey();
        packet.version = bth.version();
        packet.padCount = bth.padCount();
        packet.payloadLength = bth.payloadLength();
        packet.flags |= flag(bth.ackRequest(), Headers.ACK_REQUEST)
                | flag(bth.solicited(), Headers.SOLICITED)
                | flag(bth.migrationRequest(), Headers.MIGRATION_REQUEST)
                | flag((bth.reservedBeforeQp() | bth.reservedBeforePsn()) != 0, Headers.RESERVED_BITS);
        if (packet.payloadLength >= 0 && captured >= opcode.headerLength()) {
            packet.flags |= Headers.EXTENDED | Headers.TRUSTED;
            readExtended(opcode);
        }
        if (captured == length && length >= PacketView.BTH_LENGTH + Icrc.LENGTH) {
            readEnd(offset + length - Icrc.LENGTH);
        }
        if (packet.destinationQp == PacketView.MANAGEMENT_QP && packet.is(Headers.EXTENDED)) {
            int payload = Math.min(packet.payloadLength, captured - opcode.headerLength());
            packet.cm =
                    CmMessage.read(view.buffer(), bth.payloadOffset(), payload).orElse(null);
        }
    }

    private void readExtended(Opcode opcode) {
        if (opcode.has(Header.AETH)) {
            packet.word = (transport.syndrome() << 24) | transport.msn();
            if (opcode.kind() == Kind.ATOMIC_ACKNOWLEDGE) {
                packet.operand = transport.originalValue();
            }
            return;
        }
        if (opcode.has(Header.RETH) || opcode.kind() == Kind.ATOMIC) {
            packet.address = transport.virtualAddress();
            packet.remoteKey = transport.remoteKey();
            packet.dmaLength = opcode.kind() == Kind.ATOMIC ? Long.BYTES : transport.dmaLength();
        }
        if (opcode.kind() == Kind.ATOMIC) {
            packet.operand = transport.swapOrAdd();
            packet.compare = transport.compare();
        } else if (opcode.has(Header.IMM_DT)) {
            packet.word = transport.immediate();
        } else if (opcode.has(Header.IETH)) {
            packet.word = transport.invalidateKey();
        } else if (opcode.has(Header.FETH)) {
            packet.word = transport.flushSelectivity();
        } else if (opcode.kind() == Kind.READ_RESPONSE) {
            packet.word = Syndrome.ACK << 24;
        }
        if (opcode.has(Header.DETH)) {
            packet.queueKey = transport.queueKey();
            packet.sourceQp = transport.sourceQp();
        }
    }

    private void readEnd(int icrcOffset) {
        ByteBuf bytes = view.buffer();
        packet.icrc = bytes.getIntLE(icrcOffset);
        int padMask = (1 << (Byte.SIZE * packet.padCount)) - 1;
        packet.flags |= flag((bytes.getInt(icrcOffset - Integer.BYTES) & padMask) != 0, Headers.DIRTY_PAD);
    }

    private static int flag(boolean set, int flag) {
        return set ? flag : 0;
    }
}
