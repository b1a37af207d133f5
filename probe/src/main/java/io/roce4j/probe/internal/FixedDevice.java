package io.roce4j.probe.internal;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import io.roce4j.probe.Need;
import io.roce4j.probe.internal.Violation.Harm;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A device with one QP and no verbs. It is known through packets alone, and restored by a reset if it has one. */
public final class FixedDevice {
    /** How much of the key's range is used. */
    public static final int REGION_MTUS = 4;

    private static final int ATTEMPTS = 4;
    private static final int SILENCES = 2;

    private final Wire wire;
    private final Wiring wiring;
    private final Controls controls;
    private int psn;
    private int msn;
    private int messagesSent;
    private boolean ended;
    private boolean synchronised;
    private boolean everAnswered;
    private @Nullable Boolean keepsMemory;

    /** The bytes that the device was last seen to hold at {@link #heldAddress}. */
    private byte @Nullable [] held;

    private long heldAddress;

    FixedDevice(Wire wire, Wiring wiring, Controls controls) {
        this.wire = wire;
        this.wiring = wiring;
        this.controls = controls;
        psn = wiring.psn();
    }

    public Wiring wiring() {
        return wiring;
    }

    public int regionLength() {
        return REGION_MTUS * wiring.mtu();
    }

    /** The PSN that the responder expects. */
    public int psn() {
        return psn;
    }

    public int msn() {
        return msn;
    }

    /** The messages that the requester has sent since its reset, which the MSN of our responses has to count. */
    public int messagesSent() {
        return messagesSent;
    }

    public boolean meets(Need need) {
        Retries retries = wiring.retries();
        return !wiring.lacks().contains(need)
                && switch (need) {
                    case AGENT -> false;
                    case RESET -> controls.reset() != null;
                    case REQUESTER -> controls.post() != null;
                    case REGION_START, REGION_END -> wiring.length() > 0;
                    case ACK_TIMEOUT -> retries.timeout() > 0;
                    case RETRY_COUNT -> retries.count() != Retries.UNKNOWN;
                    case RNR_RETRY ->
                        retries.rnrCount() != Retries.UNKNOWN && retries.rnrCount() != Retries.UNLIMITED_RNR;
                    default -> true;
                };
    }

    public void require(Collection<Need> needs) {
        for (Need need : needs) {
            if (!meets(need)) {
                throw new Unavailable(need.reason());
            }
        }
    }

    /** How long the requester may take over what a packet or a post asks for. Later than this, its timer may be the cause. */
    public long promptNanos() {
        return meets(Need.ACK_TIMEOUT)
                ? Math.min(
                        wire.patienceNanos(),
                        Syndrome.timeoutNanos(wiring.retries().timeout()) / 2)
                : wire.patienceNanos();
    }

    public void post(Work work) {
        held = null;
        Objects.requireNonNull(controls.post()).accept(work);
        messagesSent++;
    }

    /** Notes that the QP has ended. */
    public void markEnded() {
        ended = true;
        synchronised = false;
    }

    /** After a failure nothing is known, and a reset is the surest way on. */
    public void distrust() {
        ended |= meets(Need.RESET);
        synchronised = false;
        held = null;
        wire.discardPending(Wait.QUIET);
    }

    /** Resets a QP that has ended. */
    public void revive() {
        if (!ended) {
            return;
        }
        require(List.of(Need.RESET));
        try {
            Objects.requireNonNull(controls.reset()).run();
        } catch (Unavailable e) {
            throw new TargetLost(e.reason());
        }
        wire.discardPending(Wait.NONE);
        ended = false;
        held = null;
        psn = wiring.psn();
        messagesSent = 0;
    }

    /** Brings the responder to a known PSN and MSN. */
    public void awaken() {
        revive();
        if (synchronised || answers(psn, Wait.PATIENT)) {
            return;
        }
        if (!everAnswered) {
            throw new UncheckedIOException(new IOException(wire.peer().getHostAddress()
                    + " does not acknowledge an empty WRITE to QP " + wiring.qpNumber()
                    + ": check that the QP is up, allows WRITE and is connected to "
                    + wire.local().getHostAddress()
                    + ", and that UDP port 4791 is open both ways"));
        }
        if (meets(Need.RESET)) {
            throw new TargetLost("after a reset the QP does not acknowledge an empty WRITE");
        }
        throw new Unavailable(Need.RESET.reason());
    }

    /** Sends empty WRITEs. A wrong guess draws a sequence NAK or a duplicate's ACK, and either tells the right PSN. */
    public boolean answers(int guess, Wait wait) {
        synchronised = false;
        psn = guess;
        int silences = wait == Wait.PATIENT ? SILENCES : 1;
        for (int attempt = 0; attempt < ATTEMPTS && silences > 0; attempt++) {
            wire.send(request(Operation.WRITE_ONLY, wiring.address(), 0));
            PacketView reply = wire.receive(wait);
            if (reply == null || reply.opcode().kind() != Kind.ACKNOWLEDGE) {
                silences--;
                continue;
            }
            boolean acknowledged = Syndrome.isAck(reply.syndrome());
            boolean right = acknowledged && reply.psn() == psn;
            psn = Psn.add(reply.psn(), acknowledged ? 1 : 0);
            if (right) {
                msn = reply.msn();
                wire.discardPending(attempt == 0 ? Wait.NONE : Wait.QUIET);
                synchronised = true;
                everAnswered = true;
                return true;
            }
        }
        markEnded();
        return false;
    }

    /** Makes the region at this address hold the bytes. The first time, it also tries whether they outlast a reset. */
    public void prepare(long address, byte[] bytes) {
        awaken();
        if (!meets(Need.READ)) {
            return;
        }
        fill(address, bytes);
        if (keepsMemory == null && meets(Need.RESET)) {
            markEnded();
            awaken();
            keepsMemory = Arrays.equals(readBack(address), bytes);
            fill(address, bytes);
        }
        held = null;
    }

    /** Whether memory can be judged after a packet that ended the QP. */
    public boolean showsMemoryAfterReset() {
        return Objects.equals(keepsMemory, true);
    }

    public boolean losesMemoryInReset() {
        return Objects.equals(keepsMemory, false);
    }

    /** One packet to a message, so that a fault in longer ones is left for its own case. */
    private void fill(long address, byte[] bytes) {
        byte[] old = heldAddress == address ? held : null;
        for (int at = 0; at < bytes.length; at += wiring.mtu()) {
            int end = at + wiring.mtu();
            if (old == null || !Arrays.equals(old, at, end, bytes, at, end)) {
                PacketView reply = exchange(
                        request(Operation.WRITE_ONLY, address + at, end - at)
                                .payload(Arrays.copyOfRange(bytes, at, end)),
                        Operation.ACKNOWLEDGE,
                        0,
                        "filling the region");
                msn = reply.msn();
            }
        }
    }

    public byte[] readBack(long address) {
        ByteBuffer bytes = ByteBuffer.allocate(regionLength());
        while (bytes.hasRemaining()) {
            PacketBuilder read = request(Operation.READ_REQUEST, address + bytes.position(), wiring.mtu());
            bytes.put(exchange(read, Operation.READ_RESPONSE_ONLY, wiring.mtu(), "reading the region back")
                    .payload());
            msn = Psn.add(msn, 1);
        }
        held = bytes.array();
        heldAddress = address;
        return bytes.array();
    }

    private PacketView exchange(PacketBuilder request, Operation answer, int size, String purpose) {
        wire.send(request);
        PacketView reply = wire.receive(Wait.PATIENT);
        if (reply == null
                || reply.opcode() != answer.on(Transport.RC)
                || reply.psn() != psn
                || !Syndrome.isAck(reply.syndrome())
                || reply.payloadLength() != size) {
            throw new Violation(
                    reply == null ? Harm.MISSING_REPLY : Harm.ILLEGAL_REPLY,
                    "in " + purpose + ", expected [" + answer.text() + ", psn 0, " + size + " bytes], got "
                            + (reply == null ? "silence" : "[" + PacketText.of(reply, psn) + "]"));
        }
        psn = Psn.add(psn, 1);
        return reply;
    }

    private PacketBuilder request(Operation operation, long address, int length) {
        return PacketBuilder.of(operation.on(Transport.RC))
                .destinationQp(wiring.qpNumber())
                .psn(psn)
                .ackRequest(true)
                .reth(address, wiring.rkey(), length);
    }
}
