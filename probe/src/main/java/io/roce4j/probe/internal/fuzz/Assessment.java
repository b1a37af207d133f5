package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.transport.Access;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The faults of a request that arrives in sequence on a connected QP. Implementations check in different orders, so any
 * fault that is present may be the one named.
 */
final class Assessment {
    enum Fault {
        INVALID_REQUEST,
        ACCESS,
        BAD_RECEIVE,
        NO_RECEIVE,
        /** The key of a SEND with invalidate cannot be invalidated. */
        INVALIDATION
    }

    private static final long LONGEST_MESSAGE = 1L << 31;

    /** Faults that forbid success. */
    final Set<Fault> certain = EnumSet.noneOf(Fault.class);

    /** Faults on which the rules are open. */
    final Set<Fault> arguable = EnumSet.noneOf(Fault.class);

    /** Where in memory the request acts, if it may. */
    int target = Grants.REFUSED;

    /** How many bytes from {@link #target} on may change even if the request is refused. */
    int exposed;

    /** Whether to demand the checks that Linux qib does not make, and our own device does. */
    private final boolean strict;

    private final QpModel qp;
    private final Grants grants;
    private final PacketView packet;
    private final Opcode opcode;

    /**
     * @param open the message that the packet has to continue
     * @param receive the receive that it would use
     */
    Assessment(
            QpModel qp,
            Grants grants,
            PacketView packet,
            @Nullable Kind open,
            QpModel.@Nullable Posted receive,
            boolean strict) {
        this.strict = strict;
        this.qp = qp;
        this.grants = grants;
        this.packet = packet;
        opcode = packet.opcode();
        if (!opcode.isDefined() || (opcode.position().starts() ? open != null : open != opcode.kind())) {
            certain.add(Fault.INVALID_REQUEST);
            return;
        }
        int mtu = qp.setup.integer(Field.MTU);
        invalidIf(packet.payloadLength() < opcode.minPayload(mtu) || packet.payloadLength() > opcode.maxPayload(mtu));
        if (packet.length() % 4 != 0) {
            (opcode.kind() == Kind.WRITE ? certain : arguable).add(Fault.INVALID_REQUEST);
        }
        if (opcode.consumesReceive() && receive == null) {
            certain.add(Fault.NO_RECEIVE);
        }
        switch (opcode.kind()) {
            case SEND -> send(receive);
            case WRITE -> write();
            case READ -> read();
            case ATOMIC -> word(Access.REMOTE_ATOMIC);
            case ATOMIC_WRITE -> {
                invalidIf(packet.dmaLength() != Long.BYTES);
                arguableIf(packet.dmaLength() != Long.BYTES, Fault.ACCESS);
                word(Access.REMOTE_WRITE);
            }
            default -> flush();
        }
    }

    boolean admits(Fault fault) {
        return certain.contains(fault) || arguable.contains(fault);
    }

    private void send(QpModel.@Nullable Posted receive) {
        if (receive != null) {
            int placed = opcode.position().starts() ? 0 : qp.placed;
            int fitting = Math.min(packet.payloadLength(), receive.length() - placed);
            invalidIf(fitting < packet.payloadLength());
            arguableIf(
                    !grants.mayReceiveInto(qp, receive.key(), receive.offset(), receive.length()), Fault.BAD_RECEIVE);
            if (fitting == 0 || grants.mayReceiveInto(qp, receive.key(), receive.offset() + placed, fitting)) {
                target = receive.offset() + placed;
                exposed = fitting;
            } else {
                certain.add(Fault.BAD_RECEIVE);
            }
        }
        if (opcode.has(Header.IETH)) {
            Grant window = grants.find(packet.invalidateKey());
            if (window == null || !window.isTypeTwo() || (window.grants() && window.qp != qp.slot)) {
                certain.add(Fault.INVALIDATION);
            } else {
                arguableIf(!window.grants(), Fault.INVALIDATION);
            }
        }
    }

    private void write() {
        boolean starts = opcode.position().starts();
        int key = starts ? packet.remoteKey() : qp.writeKey;
        long address = starts ? packet.virtualAddress() : qp.writeAddress + qp.placed;
        long owed = starts ? packet.dmaLength() : qp.writeLength - qp.placed;
        int payload = packet.payloadLength();
        boolean allowed = qp.allows(Access.REMOTE_WRITE);
        invalidIf(!allowed || owed > LONGEST_MESSAGE || payload > owed);
        invalidIfChecked(opcode.position().ends() && payload < owed);
        arguableIf(!opcode.position().ends() && payload == owed, Fault.INVALID_REQUEST);
        arguableIf(payload > owed, Fault.ACCESS);
        if (owed == 0) {
            return;
        }
        int fitting = (int) Math.min(payload, owed);
        arguableIf(grants.remote(qp, key, Access.REMOTE_WRITE, address, owed) == Grants.REFUSED, Fault.ACCESS);
        reach(key, Access.REMOTE_WRITE, address, starts ? owed : fitting);
        exposed = allowed && target != Grants.REFUSED ? fitting : 0;
    }

    private void read() {
        invalidIf(!qp.allows(Access.REMOTE_READ) || packet.dmaLength() > LONGEST_MESSAGE);
        invalidIfChecked(qp.readDepth == 0);
        if (packet.dmaLength() > 0) {
            reach(packet.remoteKey(), Access.REMOTE_READ, packet.virtualAddress(), packet.dmaLength());
        }
    }

    private void word(Access right) {
        invalidIf(!qp.allows(right) || packet.virtualAddress() % Long.BYTES != 0);
        invalidIfChecked(qp.readDepth == 0);
        reach(packet.remoteKey(), right, packet.virtualAddress(), Long.BYTES);
        // Through a zero-based window an aligned address can name a word that is not.
        arguableIf(target != Grants.REFUSED && target % Long.BYTES != 0, Fault.INVALID_REQUEST);
    }

    private void flush() {
        int placement = packet.flushPlacement();
        boolean odd = placement == 0
                || placement > 3
                || packet.flushSelectivity() > 1
                || packet.dmaLength() > LONGEST_MESSAGE;
        arguableIf(odd || qp.readDepth == 0, Fault.INVALID_REQUEST);
        arguableIf(odd, Fault.ACCESS);
        Grant grant = grants.find(packet.remoteKey());
        for (Access right : List.of(Access.FLUSH_GLOBAL, Access.FLUSH_PERSISTENT)) {
            if ((placement & (right == Access.FLUSH_GLOBAL ? 1 : 2)) != 0) {
                invalidIf(!qp.allows(right));
                boolean opens = grant != null && grant.opensTo(qp, right);
                if (grants.remote(qp, packet.remoteKey(), right, packet.virtualAddress(), packet.dmaLength())
                        == Grants.REFUSED) {
                    boolean rangeCounts = packet.flushSelectivity() == 0;
                    boolean excused = rangeCounts ? packet.dmaLength() == 0 : opens;
                    (excused ? arguable : certain).add(Fault.ACCESS);
                }
            }
        }
    }

    private void reach(int key, Access right, long address, long length) {
        target = grants.remote(qp, key, right, address, length);
        if (target == Grants.REFUSED) {
            certain.add(Fault.ACCESS);
        }
    }

    private void invalidIf(boolean broken) {
        if (broken) {
            certain.add(Fault.INVALID_REQUEST);
        }
    }

    private void invalidIfChecked(boolean broken) {
        if (broken) {
            (strict ? certain : arguable).add(Fault.INVALID_REQUEST);
        }
    }

    private void arguableIf(boolean doubtful, Fault fault) {
        if (doubtful) {
            arguable.add(fault);
        }
    }
}
