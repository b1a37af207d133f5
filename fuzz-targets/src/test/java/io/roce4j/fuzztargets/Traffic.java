package io.roce4j.fuzztargets;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.FrameBuilder;
import io.roce4j.codec.Header;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Psn;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import java.util.ArrayList;
import java.util.List;

/**
 * Turns each eight bytes into a packet between two hosts, with a right ICRC and a PSN close to the last. Changed bytes
 * of a capture mostly break the ICRC; these reach the rules about connections.
 */
final class Traffic {
    private static final int RECIPE = 8;
    private static final int[] SIZES = {0, 1, 8, 255, 256, 257, 512, 1024};
    private static final CmType[] CM_TYPES = CmType.values();

    private Traffic() {}

    static List<Frame> from(byte[] input) {
        List<Frame> frames = new ArrayList<>();
        int[] psns = {Psn.MASK - 3, 100};
        long nanos = 0;
        for (int at = 0; at + RECIPE <= input.length; at += RECIPE) {
            int flags = input[at];
            int side = flags & 1;
            Opcode opcode = Opcode.of(input[at + 1]);
            int requester = opcode.kind().isResponse() ? 1 - side : side;
            int psn = Psn.add(psns[requester], input[at + 2] << ((flags & 0x80) == 0 ? 0 : 16));
            psns[requester] = opcode.kind().isResponse() ? psns[requester] : psn;
            int small = input[at + 4] & 0xFF;
            PacketBuilder packet = PacketBuilder.of(opcode)
                    .destinationQp(16 + side + (flags & 2))
                    .psn(psn)
                    .ackRequest((flags & 4) != 0)
                    .reth(
                            0x1000 + 8L * input[at + 5],
                            0x100 + (small & 3),
                            (long) SIZES[input[at + 3] >> 3 & 7] << (small >> 3))
                    .ieth(0x100 + (small & 3))
                    .aeth(small, input[at + 5])
                    .payload(new byte[SIZES[input[at + 3] & 7]]);
            if (opcode.has(Header.DETH) && (flags & 8) != 0) {
                packet.destinationQp(CmMessage.QPN)
                        .deth(CmMessage.QKEY, CmMessage.QPN)
                        .payload(message(side, small, input[at + 3], input[at + 5]));
            }
            byte[] frame = FrameBuilder.between("192.0.2." + (1 + side), "192.0.2." + (2 - side))
                    .identification(input[at + 6])
                    .trafficClass(flags >> 4 & 3)
                    .build(packet);
            nanos += (long) input[at + 7] << (input[at + 6] & 31);
            frames.add(StoredFrame.of(LinkType.ETHERNET, nanos, Unpooled.wrappedBuffer(frame)));
        }
        return frames;
    }

    private static byte[] message(int side, int typeChoice, int fieldChoice, int value) {
        CmType type = CM_TYPES[typeChoice % CM_TYPES.length];
        CmMessage message = CmMessage.of(type).set(type.fields().get(0), 1 + side);
        switch (type) {
            case REQ -> message.set(CmField.REQ_QPN, 17 - side).set(CmField.REQ_MTU, 1);
            case REP -> message.set(CmField.REP_REMOTE_ID, 2 - side).set(CmField.REP_QPN, 17 - side);
            default -> message.set(type.fields().get(1), 2 - side);
        }
        CmField field =
                type.fields().get(Math.floorMod(fieldChoice, type.fields().size()));
        return (field.isNumber() ? message.set(field, value & (-1L >>> (Long.SIZE - field.width()))) : message)
                .toBytes();
    }
}
