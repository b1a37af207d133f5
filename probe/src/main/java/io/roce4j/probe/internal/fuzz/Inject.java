package io.roce4j.probe.internal.fuzz;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.Psn;
import io.roce4j.probe.internal.Limits;
import io.roce4j.probe.internal.QpSetup;
import io.roce4j.probe.internal.Wire;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** One packet to the responder. It is mutable so that the inventor can make a good packet and then spoil it. */
@JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
final class Inject implements Step {
    static final int MOST_PAYLOAD = 2 * Mtu.MAX;

    private static final int PAYLOAD_STARTS = 1 << 12;
    private static final byte[] PAYLOADS = randomBytes();

    /** What is wrong beside the fields. All but a wrong pad mean that the packet is dropped unseen. */
    enum Flaw {
        ICRC,
        VERSION,
        PARTITION_KEY,
        QUEUE_KEY,
        CUT,
        UNKNOWN_QP,
        STRANGER,
        STRANGER_TO_BYSTANDER,
        PAD
    }

    int qp;
    int opcode;

    /** The distance from the PSN that the QP expects. */
    int psn;

    boolean noAckRequest;

    /** A slot of {@link Grants}. */
    int key;

    boolean previousKey;
    int keyFlip;
    long address;
    long length;
    int payload;
    long operand;
    long compare;

    /** The FETH's low six bits. */
    int flush;

    /** Chooses the payload, the immediate, the bits that must not matter, and the details of the flaw. */
    int noise;

    @Nullable
    Flaw flaw;

    Inject copy() {
        Inject copy = new Inject();
        copy.qp = qp;
        copy.opcode = opcode;
        copy.psn = psn;
        copy.noAckRequest = noAckRequest;
        copy.key = key;
        copy.previousKey = previousKey;
        copy.keyFlip = keyFlip;
        copy.address = address;
        copy.length = length;
        copy.payload = payload;
        copy.operand = operand;
        copy.compare = compare;
        copy.flush = flush;
        copy.noise = noise;
        copy.flaw = flaw;
        return copy;
    }

    void check() {
        Limits.check("qp", qp, 0, QPS - 1);
        Limits.check("opcode", opcode, 0, 0xFF);
        Limits.check("length", length, 0, 0xFFFFFFFFL);
        Limits.check("flush", flush, 0, 0x3F);
        Limits.check("key", key, 0, Grants.SLOTS - 1);
        Limits.check("payload", payload, 0, MOST_PAYLOAD);
    }

    /** The packet with every flaw that lies in a field. */
    PacketBuilder build(int qpNumber, int expectedPsn, int remoteKey) {
        int detail = noise & Integer.MAX_VALUE;
        PacketBuilder packet = PacketBuilder.of(Opcode.of(opcode))
                .destinationQp(qpNumber)
                .psn(Psn.add(expectedPsn, psn))
                .ackRequest(!noAckRequest || flaw == Flaw.PAD)
                .solicited((noise & 0x1000) != 0)
                .migrationRequest((noise & 0x2000) != 0)
                .fecn((noise & 0x4000) != 0)
                .deth(QpSetup.QUEUE_KEY ^ (flaw == Flaw.QUEUE_KEY ? 1 << (detail % 32) : 0), noise)
                .feth(flush >> 4, flush)
                .reth(address, remoteKey, length)
                .atomicEth(address, remoteKey, operand, compare)
                .immediate(noise)
                .ieth(remoteKey)
                .payload(payload(noise, payload));
        if (flaw == Flaw.VERSION) {
            packet.version(1 + detail % 15);
        } else if (flaw == Flaw.PARTITION_KEY) {
            packet.partitionKey((detail % 0x7FFF) | (detail & 0x8000));
        } else if (flaw == Flaw.PAD) {
            int pad = (Mtu.pad(payload) + 1 + detail % 3) % 4;
            packet.padCount(pad).padLength(pad);
        }
        return packet;
    }

    /** How many bytes are sent. */
    int cut() {
        return flaw == Flaw.CUT ? Math.floorMod(noise, Opcode.of(opcode).headerLength() - 1) + 1 : Wire.WHOLE;
    }

    /** Bytes that depend on {@code choice} alone. */
    static byte[] payload(int choice, int length) {
        int start = choice & (PAYLOAD_STARTS - 1);
        return Arrays.copyOfRange(PAYLOADS, start, start + length);
    }

    private static byte[] randomBytes() {
        byte[] bytes = new byte[PAYLOAD_STARTS + MOST_PAYLOAD];
        new SplittableRandom(0).nextBytes(bytes);
        return bytes;
    }
}
