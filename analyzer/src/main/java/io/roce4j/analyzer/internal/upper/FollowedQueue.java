package io.roce4j.analyzer.internal.upper;

import io.netty.buffer.Unpooled;
import io.roce4j.analyzer.CommandReport;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.sequence.Agreement;
import io.roce4j.analyzer.internal.sequence.Allowance;
import io.roce4j.analyzer.internal.sequence.Budget;
import io.roce4j.analyzer.internal.sequence.FlowId;
import io.roce4j.analyzer.internal.sequence.Sequencer;
import io.roce4j.analyzer.upper.UpperLayer;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Syndrome;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** A connection that is taken to carry an upper layer. It belongs to the host's flow, and gets the packets of both. */
public final class FollowedQueue {
    /** Enough that a dissector can name the command of a needless resend. */
    private static final int SPANS_FOR_ROLES = 64;

    /** What the queue needs of the host's flow. */
    public record Host(FlowId flow, Sequencer sequencer, Budget budget, Findings findings) {}

    private final Layers layers;
    private final Host host;
    private final String recognisedBy;
    private final Allowance allowance;
    private final Claim claim;
    private final QueueRules rules;
    private final Commands commands;
    private final Reassembly targetMessages;
    private final Direction ofHost;
    private final Direction ofTarget;

    FollowedQueue(Layers layers, UpperLayer layer, Host host, String recognisedBy, Evidence evidence) {
        this.layers = layers;
        this.host = host;
        this.recognisedBy = recognisedBy;
        allowance = new Allowance(host.budget());
        claim = new Claim(layer.name(), evidence);
        rules = new QueueRules(host.findings(), evidence, layers.isComplete());
        commands = new Commands(layers, layer, claim, rules, allowance);
        int kept = layers.tellsRoles() ? SPANS_FOR_ROLES : 0;
        IntSupplier mtu = this::mtu;
        targetMessages = new Reassembly(commands, false, allowance, kept);
        ofHost = new Direction(new Reassembly(commands, true, allowance, kept), allowance, mtu);
        ofTarget = new Direction(targetMessages, allowance, mtu);
        ofHost.oppose(ofTarget);
    }

    String layer() {
        return claim.layer;
    }

    /** Follows the connection from its very first packets. */
    void startFrom(Agreement agreed) {
        ofHost.expect(agreed.psn());
        ofTarget.expect(agreed.peerPsn());
        commands.conversation()
                .onConnect(
                        Layers.dataOf(agreed.request()),
                        Unpooled.wrappedBuffer(agreed.reply().privateData()));
        layers.tell(new CmRole(
                agreed.requestFrame(), claim.layer, FrameRole.Part.CONNECT_REQUEST, claim.evidence::isBorneOut));
        layers.tell(
                new CmRole(agreed.replyFrame(), claim.layer, FrameRole.Part.CONNECT_REPLY, claim.evidence::isBorneOut));
    }

    /** Takes a packet of either flow, and returns false if it shows that the guess was wrong. */
    public boolean accept(Packet packet, boolean fromHost) {
        if (!packet.isTrusted() || packet.payloadLength() < 0 || !Sequencer.isSequenced(packet.opcode())) {
            return true;
        }
        try {
            follow(packet, fromHost);
        } catch (RuntimeException e) {
            throw Layers.failure(claim.layer, packet.frame(), e);
        }
        return !claim.evidence.isRefuted();
    }

    /** One side's PSNs start afresh, or the target's are now those of another flow. */
    public void restart(boolean fromHost) {
        (fromHost ? ofHost : ofTarget).restart();
    }

    public void end(int connection, long now) {
        claim.connection = connection;
        ofHost.drain();
        ofHost.end();
        ofTarget.end();
        commands.end(now, host.flow(), recognisedBy);
        drop();
    }

    /** Raises what {@link #end} would, and changes nothing else. Returns the queue with its open commands alone. */
    public CommandReport.@Nullable Queue supposeEnd(int connection, long now) {
        claim.connection = connection;
        // A packet that is held, or that the capture lacks, may complete any command.
        return ofTarget.isBehind() ? null : commands.supposeEnd(now, host.flow(), recognisedBy);
    }

    /** Forgets what is answered, and gives back its memory. */
    public void trim() {
        ofHost.trim();
        ofTarget.trim();
        commands.trim();
    }

    /** Gives back all its memory. */
    public void drop() {
        allowance.close();
    }

    private void follow(Packet packet, boolean fromHost) {
        Kind kind = packet.kind();
        if (kind.isRequest()) {
            (fromHost ? ofHost : ofTarget).onRequest(packet);
        } else if (kind.isResponse() && packet.isPositive()) {
            (fromHost ? ofTarget : ofHost).onResponse(packet);
        } else if (kind.isResponse() && Syndrome.isFatalNak(packet.syndrome())) {
            onFatalNak(packet, fromHost);
        }
        boolean more = true;
        while (more) {
            more = ofHost.release(packet.time());
            more |= ofTarget.release(packet.time());
        }
        commands.onArrived(ofTarget.acknowledged());
        if (!fromHost) {
            commands.onAcknowledged(ofHost.acknowledged());
        }
    }

    private void onFatalNak(Packet nak, boolean fromHost) {
        rules.onFatalNak();
        if (fromHost && nak.syndrome() == Syndrome.NAK_REMOTE_ACCESS) {
            ofHost.drain();
            long position = ofTarget.positionOf(nak.psn());
            Span refused = targetMessages.spanAt(position);
            if (refused != null && refused.kind != Kind.SEND && position <= refused.last) {
                rules.onKeyRefused(refused);
            }
        }
    }

    private int mtu() {
        int seen = host.sequencer().mtu().likely();
        Agreement agreed = host.sequencer().agreement();
        return seen != 0 || agreed == null ? seen : agreed.mtu();
    }
}
