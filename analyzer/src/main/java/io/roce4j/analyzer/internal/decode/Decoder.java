package io.roce4j.analyzer.internal.decode;

import io.roce4j.codec.FrameView;
import io.roce4j.codec.FrameView.Content;
import io.roce4j.codec.Header;
import io.roce4j.codec.Icrc;
import io.roce4j.codec.IcrcRun;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.cm.CmMessage;
import java.util.Arrays;

/** Decodes a batch of frames into packets, and checks their ICRCs. It is for one thread, and reuses its records. */
public final class Decoder {
    private static final int ECN_CONGESTION = 3;
    private static final int UNKNOWN_OPCODE = 0xFF;

    private final Batch batch;
    private final Census census = new Census();
    private final FrameView view;
    private final PacketView transport = new PacketView();
    private final Icrc icrc = new Icrc();
    private final IcrcRun run = new IcrcRun();

    /** ICRCs are checked one by one, to find the wrong ones, until a batch has none. */
    private boolean singly;

    private boolean sawWrongIcrc;
    private Packet[] packets = {};
    private int[] connections = {};
    private int size;
    private int sample;
    private int commonFlags;
    private int frameContent;

    /** Takes the UDP ports besides 4791 that carry RoCE. */
    public Decoder(int... rocePorts) {
        batch = new Batch(rocePorts);
        view = new FrameView().alsoRoceOn(rocePorts);
    }

    /** Gives all later packets flags that would otherwise be {@linkplain Packet#mark marked} one by one. */
    public void preset(int flags) {
        commonFlags = flags;
    }

    public Batch frames() {
        return batch;
    }

    /** Replaces the packets and the census with those of the batch's present frames. */
    public void decode() {
        decodeAll();
        if (!run.check()) {
            singly = true;
            decodeAll();
        }
        singly = sawWrongIcrc;
    }

    private void decodeAll() {
        for (int i = 0; i < size; i++) {
            packets[i].clear();
        }

        size = 0;
        sawWrongIcrc = false;
        census.clear();
        long end = batch.firstNumber() + batch.size();
        for (long number = batch.firstNumber(); number < end; number++) {
            decode(batch.frame(number), number);
        }
    }

    public Census census() {
        return census;
    }

    public int size() {
        return size;
    }

    public Packet packet(int index) {
        return packets[index];
    }

    /** The id that pairing gave the connection of a packet, or 0. */
    public int connection(int index) {
        return connections[index];
    }

    public void noteConnection(int index, int id) {
        connections[index] = id;
    }

    private void decode(Frame frame, long number) {
        Content content = view.wrap(frame);
        census.countFrame(content, frame.timestampNanos());
        sample = 0;
        frameContent = content.ordinal();
        decodeContent(frame, number, content);
        while (view.hasNextSample()) {
            sample++;
            decodeContent(frame, number, view.nextSample());
        }
    }

    private void decodeContent(Frame frame, long number, Content content) {
        if (content.hasBth()) {
            decodePacket(frame, number, content);
        } else {
            begin(frame, number).flags = Packet.NO_BTH;
            size++;
        }
    }

    private void decodePacket(Frame frame, long number, Content content) {
        int offset = view.transportOffset();
        int length = view.transportLength();
        int captured = view.capturedTransportLength();
        Packet packet = readNetwork(frame, number, content);
        readTransport(packet, offset, length, captured);
        // Where the lengths disagree, it is not known where the ICRC is.
        if (captured == length && length >= PacketView.BTH_LENGTH + Icrc.LENGTH && view.udpLengthAgrees()) {
            if ((!singly && content != Content.INFINIBAND && run.add(view)) || view.expectedIcrc(icrc) == packet.icrc) {
                packet.flags |=
                        Packet.ICRC_GOOD | flag(content == Content.INFINIBAND && hasBadVcrc(frame), Packet.VCRC_BAD);
            } else {
                sawWrongIcrc = true;
                if (splitMerged(frame, packet)) {
                    return;
                }
                packet.flags |= Packet.ICRC_BAD;
            }
        } else if (content == Content.ROCE_V2 && !view.udpLengthAgrees()) {
            packet.flags |=
                    flag(PacketFaults.looksTrimmed(packet, view.buffer().getUnsignedShort(offset - 4)), Packet.TRIMMED);
        }
        finish(packet, captured);
    }

    private boolean hasBadVcrc(Frame frame) {
        int at = view.transportOffset() + view.transportLength();
        return at + Short.BYTES <= frame.offset() + frame.capturedLength()
                && view.expectedVcrc() != view.buffer().getUnsignedShortLE(at);
    }

    private boolean splitMerged(Frame frame, Packet whole) {
        int segment = MergedFrames.segmentLength(view, whole);
        for (int done = 0; segment > 0 && done < view.transportLength(); done += segment) {
            int length = Math.min(segment, view.transportLength() - done);
            Packet packet = readNetwork(frame, whole.frame, Content.ROCE_V2);
            readTransport(packet, view.transportOffset() + done, length, length);
            packet.flags |= Packet.ICRC_GOOD | Packet.FROM_MERGED_FRAME;
            if (packet.is(Packet.IPV4)) {
                packet.ipId = (char) MergedFrames.identification(view, done, length);
            }
            finish(packet, length);
        }
        return segment > 0;
    }

    private void finish(Packet packet, int captured) {
        if (packet.destinationQp == PacketView.MANAGEMENT_QP) {
            int payload =
                    Math.min(packet.payloadLength, captured - packet.opcode().headerLength());
            packet.extra().cm = packet.is(Packet.EXTENDED)
                    ? CmMessage.read(view.buffer(), transport.payloadOffset(), payload)
                            .orElse(null)
                    : null;
        }
        PacketFaults.assess(packet, transport);
        census.countPacket(packet);
        size++;
    }

    private Packet begin(Frame frame, long number) {
        if (size == packets.length) {
            grow();
        }
        Packet packet = packets[size];
        packet.frameContent = (byte) frameContent;
        packet.frame = number;
        packet.time = frame.timestampNanos();
        packet.dropExtra();
        if (sample > 0) {
            packet.extra().sample = sample;
        }
        return packet;
    }

    private Packet readNetwork(Frame frame, long number, Content content) {
        Packet packet = begin(frame, number);
        census.noteSamplingRate(view.samplingRate());
        census.noteVlan(view.vlanId() > 0);
        packet.directionHash = Address.hashOfDirection(
                view.sourceHigh(), view.sourceLow(), view.destinationHigh(), view.destinationLow(), view.tenant());
        packet.sourcePort = (char) view.sourcePort();
        packet.ipId = (char) view.identification();
        packet.trafficClass = (byte) view.trafficClass();
        int place = view.pathTag() + (frame.interfaceId() << Byte.SIZE) + view.hopLimit();
        packet.place = (char) (place ^ (place >>> Character.SIZE));
        packet.flags = commonFlags
                | flag(content == Content.ROCE_V1, Packet.ROCE_V1)
                | flag(content == Content.ROCE_V2, Packet.ROCE_V2)
                | flag(view.identification() >= 0, Packet.IPV4)
                | flag((packet.trafficClass & ECN_CONGESTION) == ECN_CONGESTION, Packet.ECN_MARKED)
                | flag(view.samplingRate() > 1, Packet.SAMPLED)
                | flag(view.hasBadIpChecksum(), Packet.BAD_IP_CHECKSUM)
                | flag(!view.frameLengthAgrees(), Packet.FRAME_TOO_SHORT)
                | flag(view.mirrorNanos() >= 0, Packet.MIRROR_CLOCK)
                | flag(view.hasIpOptions(), Packet.IP_OPTIONS)
                | flag(!view.udpLengthAgrees(), Packet.UDP_LENGTH_DIFFERS);
        return packet;
    }

    private void grow() {
        packets = Arrays.copyOf(packets, size + size / 2 + 1);
        connections = new int[packets.length];
        for (int i = size; i < packets.length; i++) {
            packets[i] = new Packet(batch);
        }
    }

    private void readTransport(Packet packet, int offset, int length, int captured) {
        packet.transportOffset = offset;
        packet.capturedLength = (char) Math.min(captured, Character.MAX_VALUE);
        packet.icrc = 0;
        packet.word = 0;
        packet.dmaLength = 0;
        if (captured < PacketView.BTH_LENGTH) {
            packet.code = (byte) UNKNOWN_OPCODE;
            packet.padAndHeaders = (byte) length;
            packet.psn = 0;
            packet.payloadLength = 0;
            packet.destinationQp = -1;
            return;
        }
        PacketView bth = transport.wrap(view.buffer(), offset, length);
        Opcode opcode = bth.opcode();
        packet.code = (byte) opcode.code();
        packet.psn = bth.psn();
        packet.destinationQp = bth.destinationQp();
        packet.payloadLength = bth.payloadLength();
        packet.padAndHeaders = (byte) (length - packet.payloadLength);
        packet.flags |= flag(bth.ackRequest(), Packet.ACK_REQUEST)
                | flag(bth.solicited(), Packet.SOLICITED)
                | flag(bth.migrationRequest(), Packet.MIGRATION_REQUEST)
                | flag((bth.reservedBeforeQp() | bth.reservedBeforePsn()) != 0, Packet.RESERVED_BITS);
        if (opcode.transport() == Transport.RD && isDc(opcode, offset, length, captured)) {
            packet.flags |= Packet.DC;
        } else if (packet.payloadLength >= 0 && captured >= opcode.headerLength()) {
            packet.flags |= Packet.EXTENDED | Packet.TRUSTED;
            if (opcode.headerLength() > PacketView.BTH_LENGTH) {
                readExtended(packet, opcode);
            }
        }
        if (captured == length && length >= PacketView.BTH_LENGTH + Icrc.LENGTH) {
            long padAndIcrc = view.buffer().getLong(offset + length - Long.BYTES);
            int padMask = (1 << (Byte.SIZE * bth.padCount())) - 1;
            packet.icrc = Integer.reverseBytes((int) padAndIcrc);
            packet.flags |= flag(((padAndIcrc >>> Integer.SIZE) & padMask) != 0, Packet.DIRTY_PAD);
        }
    }

    /** RD has a reserved byte after the BTH, and an acknowledgement of a fixed length. */
    private boolean isDc(Opcode opcode, int offset, int length, int captured) {
        return (captured > PacketView.BTH_LENGTH && view.buffer().getByte(offset + PacketView.BTH_LENGTH) != 0)
                || (opcode.kind() == Kind.ACKNOWLEDGE && length != opcode.headerLength() + Icrc.LENGTH);
    }

    private void readExtended(Packet packet, Opcode opcode) {
        Kind kind = opcode.kind();
        if (opcode.has(Header.AETH)) {
            packet.word = view.buffer().getInt(packet.transportOffset + opcode.offsetOf(Header.AETH));
            if (kind == Kind.ATOMIC_ACKNOWLEDGE) {
                packet.extra().operand = transport.originalValue();
            }
            return;
        }
        if (opcode.has(Header.RETH) || kind == Kind.ATOMIC) {
            packet.address = transport.virtualAddress();
            packet.remoteKey = transport.remoteKey();
            packet.dmaLength = kind == Kind.ATOMIC ? Long.BYTES : (int) transport.dmaLength();
        }
        if (kind == Kind.ATOMIC) {
            packet.extra().operand = transport.swapOrAdd();
            packet.extra().compare = transport.compare();
        } else if (opcode.has(Header.IMM_DT)) {
            packet.word = transport.immediate();
        } else if (opcode.has(Header.IETH)) {
            packet.word = transport.invalidateKey();
        } else if (opcode.has(Header.FETH)) {
            packet.word = transport.flushSelectivity();
        }
        if (opcode.transport() == Transport.UD) {
            packet.extra().sourceQp = transport.sourceQp();
        }
    }

    private static int flag(boolean set, int flag) {
        return set ? flag : 0;
    }
}
