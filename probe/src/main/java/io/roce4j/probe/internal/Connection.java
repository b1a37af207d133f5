package io.roce4j.probe.internal;

import io.netty.buffer.ByteBuf;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.probe.Key;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.transport.QpType;
import java.util.EnumMap;
import java.util.Map;

/** The numbers that a step's relative ones count from, and the packet that the step then stands for. */
public final class Connection {
    public static final int UNKNOWN_QP = -1;
    public static final int QUEUE_KEY = 0x11111111;

    private static final Key[] KEYS = Key.values();

    public final QpType type;
    public final int qpNumber;

    /** The QP that replies go to, or {@link #UNKNOWN_QP}. */
    public final int probeQp;

    public int firstPsn;
    public int firstMsn;

    /** The region's first byte. */
    public long address;

    public final Map<Key, Integer> keys = new EnumMap<>(Key.class);

    public Connection(QpType type, int qpNumber, int probeQp, int firstPsn, long address) {
        this.type = type;
        this.qpNumber = qpNumber;
        this.probeQp = probeQp;
        this.firstPsn = firstPsn;
        this.address = address;
    }

    public int key(Key name) {
        Integer value = keys.get(name);
        if (value == null) {
            throw new IllegalArgumentException("the script names the key " + name + " before it exists");
        }
        return value;
    }

    /** Wraps a packet of any length. One that is cut inside its BTH shows as incomplete. */
    public static PacketView view(ByteBuf packet, PacketView view) {
        boolean whole = packet.readableBytes() >= PacketView.BTH_LENGTH;
        ByteBuf bytes = whole ? packet : packet.copy().writeZero(PacketView.BTH_LENGTH - packet.readableBytes());
        return view.wrap(bytes, bytes.readerIndex(), bytes.readableBytes());
    }

    /** The packet under the key that it names. */
    public ByteBuf write(Step step, byte[] payload, ByteBuf out) {
        int key = step.has(Field.RKEY) ? step.integer(Field.RKEY) : key(KEYS[step.integer(Field.KEY)]);
        return write(step, key, payload, out);
    }

    /** Makes {@code out} hold what is left of the packet after its cut, without an ICRC. */
    public ByteBuf write(Step step, int namedKey, byte[] payload, ByteBuf out) {
        Opcode opcode = step.opcode(type);
        long start = step.get(Field.VA, address + step.get(Field.AT));
        int key = namedKey ^ step.integer(Field.FLIP);
        PacketBuilder packet = PacketBuilder.of(opcode)
                .psn(Psn.add(firstPsn, step.integer(Field.PSN) + step.integer(Field.AHEAD)))
                .ackRequest(step.get(Field.ACKREQ, step.isRequest() ? 1 : 0) == 1)
                .solicited(step.is(Field.SE))
                .migrationRequest(step.is(Field.MIGREQ))
                .fecn(step.is(Field.FECN))
                .becn(step.get(Field.BECN, opcode == Opcode.CNP ? 1 : 0) == 1)
                .version(step.integer(Field.VERSION))
                .partitionKey((int) step.get(Field.PKEY, PacketView.DEFAULT_PARTITION_KEY))
                .reserved(step.integer(Field.RESERVED) >> 7, step.integer(Field.RESERVED))
                .aeth(step.syndrome(), Psn.add(firstMsn, step.integer(Field.MSN)))
                .atomicAckEth(step.get(Field.VALUE))
                .deth((int) step.get(Field.QKEY, QUEUE_KEY), (int) step.get(Field.SOURCE_QP, probeQp))
                .feth(step.integer(Field.SELECTIVITY), (int) step.get(Field.PLACEMENT, 1))
                .reth(start, key, step.get(Field.LENGTH, payload.length))
                .atomicEth(start, key, step.get(Field.OPERAND), step.get(Field.COMPARE))
                .immediate(step.integer(Field.IMM))
                .ieth(key)
                .payload(payload);
        if (step.has(Field.PAD) || step.has(Field.PADCNT)) {
            packet.padLength((int) step.get(Field.PAD, Mtu.pad(payload.length)))
                    .padCount((int) step.get(Field.PADCNT, step.get(Field.PAD)));
        }
        step.edits.accept(packet);
        packet.destinationQp((int) step.get(Field.QPN, qpNumber)).writeTo(out.clear());
        out.setByte(0, (int) step.get(Field.OPCODE, out.getByte(0)));
        return out.writerIndex((int) Math.min(out.writerIndex(), step.get(Field.CUT, Integer.MAX_VALUE)));
    }
}
