package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.CommandReport;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.sequence.Agreement;
import io.roce4j.analyzer.internal.sequence.Ending;
import io.roce4j.analyzer.internal.sequence.Sequencer;
import io.roce4j.analyzer.internal.upper.FollowedQueue;
import io.roce4j.analyzer.internal.upper.Layers;
import io.roce4j.codec.Kind;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Looks for an upper layer in one flow's CM exchange and first SENDs, and then hands it the flow's packets. */
final class UpperLayerTap {
    /** A host's SENDs are nearly all commands, so a flow that starts with this many others is no host. */
    private static final int MOST_GUESSES = 8;

    private final Side side;
    private @Nullable UpperLayerTap peer;
    private @Nullable FollowedQueue queue;
    private boolean isHost;
    private int guessesLeft = MOST_GUESSES;

    UpperLayerTap(Side side) {
        this.side = side;
    }

    void onPacket(Packet packet) {
        if (isGuessing() && packet.kind() == Kind.SEND) {
            guess(packet);
        }
        if (queue != null && !queue.accept(packet, isHost)) {
            dropOnBothSides();
        }
    }

    boolean isGuessing() {
        return queue == null && guessesLeft > 0;
    }

    void onRestart() {
        if (queue != null) {
            queue.restart(isHost);
        }
    }

    void onPairing(@Nullable UpperLayerTap other) {
        if (queue != null && peer != null && peer != other) {
            queue.restart(false);
            queue = isHost ? queue : null;
        }
        peer = other;
        if (queue != null && isHost && layers().overrides(queue, host(), peerQp())) {
            dropOnBothSides();
        }
        Agreement agreed = side.sequencer().exchange();
        if (queue != null) {
            share();
        } else if (other != null && other.isHost) {
            queue = other.queue;
        } else if (other != null && agreed != null && agreed.active()) {
            lead(layers().byCm(host(), peerQp(), agreed));
        }
    }

    void onEnding(Ending ending) {
        if (queue != null && isHost) {
            queue.end(side.connection(), ending.time());
        }
    }

    CommandReport.@Nullable Queue supposeEnding(Ending ending) {
        return queue != null && isHost ? queue.supposeEnd(side.connection(), ending.time()) : null;
    }

    private void guess(Packet send) {
        if (!Sequencer.isSequenced(send.opcode())) {
            guessesLeft = 0;
        } else if (send.opcode().position().starts() && send.isTrusted()) {
            lead(layers().byContent(host(), peerQp(), send, guessesLeft < MOST_GUESSES));
            guessesLeft -= queue == null ? 1 : 0;
        }
    }

    void onTrim() {
        if (queue != null && isHost) {
            queue.trim();
        }
    }

    private void dropOnBothSides() {
        Objects.requireNonNull(queue).drop();
        if (peer != null && peer.queue == queue) {
            peer.dropGuess();
        }
        dropGuess();
    }

    private void dropGuess() {
        guessesLeft -= layers().isStatedFor(host(), peerQp()) ? 0 : 1;
        queue = null;
        isHost = false;
    }

    private void lead(@Nullable FollowedQueue found) {
        queue = found;
        isHost = found != null;
        share();
    }

    private void share() {
        if (isHost && peer != null && !peer.isHost && peer.peer == this) {
            peer.queue = queue;
        }
    }

    private Layers layers() {
        return side.tallies().layers();
    }

    private FollowedQueue.Host host() {
        return new FollowedQueue.Host(
                side.flow(), side.sequencer(), side.tallies().budget(), side.findings());
    }

    private int peerQp() {
        return peer == null ? -1 : peer.side.flow().destinationQp();
    }
}
