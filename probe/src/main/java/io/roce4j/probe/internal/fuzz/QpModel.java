package io.roce4j.probe.internal.fuzz;

import io.netty.buffer.ByteBufUtil;
import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.probe.internal.Connection;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.transport.Access;
import io.roce4j.transport.QpType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the rules say that a responder remembers. */
final class QpModel {
    static final int MOST_READS = 16;
    private static final int HISTORY = 64;

    record Posted(long id, int key, int offset, int length) {}

    /** A READ, atomic, FLUSH or ATOMIC WRITE that was executed. */
    static final class Executed {
        final Step step;
        final int psn;
        final int psnCount;
        final PacketView request;
        long original;

        /** Linux rxe forgets the part of a READ before the place where it was last resumed. */
        int resumedAt;

        Executed(Step step, PacketView packet, int psnCount) {
            this.step = step;
            psn = packet.psn();
            this.psnCount = psnCount;
            request = PacketView.of(ByteBufUtil.getBytes(packet.buffer(), packet.offset(), packet.length()));
        }

        /** Whether a packet asks for the same again, but for the PSNs that it skips. */
        boolean isRepeatedBy(PacketView again, int skipped, int mtu) {
            long moved = (long) skipped * mtu;
            Opcode opcode = request.opcode();
            return again.opcode() == opcode
                    && skipped >= resumedAt
                    && again.remoteKey() == request.remoteKey()
                    && again.virtualAddress() == request.virtualAddress() + moved
                    && again.payloadLength() == request.payloadLength()
                    && (opcode.has(Header.RETH)
                            ? again.dmaLength() == request.dmaLength() - moved
                            : again.swapOrAdd() == request.swapOrAdd() && again.compare() == request.compare())
                    && (!opcode.has(Header.FETH)
                            || (again.flushPlacement() == request.flushPlacement()
                                    && again.flushSelectivity() == request.flushSelectivity()));
        }
    }

    /** Whether the next gap draws a NAK. */
    enum GapNak {
        OWED,
        OPTIONAL,
        SENT
    }

    final int slot;
    final Step setup;
    final QpType type;
    final boolean sharesQueue;
    final int readDepth;
    final int firstPsn;
    private final Connection connection;
    final int number;
    final Deque<Posted> receives = new ArrayDeque<>();

    /** Newest first. The first {@code readDepth} must be remembered by the target. */
    final List<Executed> history = new ArrayList<>();

    boolean closed;
    boolean ended;
    int expectedPsn;
    int msn;
    GapNak gapNak = GapNak.OWED;

    /** The kind of the message under way. A SEND is filling the oldest receive. */
    @Nullable
    Kind open;

    /** Whether the newest RETH may have had the length 0. */
    boolean afterEmptyReth;

    int placed;
    int writeKey;
    long writeAddress;
    long writeLength;

    QpModel(int slot, Step setup, Connection connection) {
        this.slot = slot;
        this.setup = setup;
        this.connection = connection;
        type = connection.type;
        sharesQueue = setup.is(Field.SRQ);
        readDepth = setup.integer(Field.READ_DEPTH);
        number = connection.qpNumber;
        firstPsn = connection.firstPsn;
        expectedPsn = firstPsn;
        msn = connection.firstMsn;
    }

    /** The connection, with PSNs and MSNs counted from where the QP stands. */
    Connection connection() {
        connection.firstPsn = expectedPsn;
        connection.firstMsn = msn;
        return connection;
    }

    boolean allows(Access right) {
        return setup.lists(Field.QP_ACCESS, right);
    }

    boolean isUp() {
        return !closed && !ended;
    }

    void remember(Executed request) {
        history.add(0, request);
        if (history.size() > HISTORY) {
            history.remove(HISTORY);
        }
    }
}
