package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.analyzer.internal.sequence.Subscriber;
import io.roce4j.codec.Header;
import io.roce4j.codec.Transport;
import org.jspecify.annotations.Nullable;

/** Enters in the ledger what the responder let a flow's R_Keys do. */
final class KeyUses implements Subscriber {
    private final Side side;
    private @Nullable KeyHistory latest;
    private int connection;

    KeyUses(Side side) {
        this.side = side;
    }

    @Override
    public void onExecuted(Message message) {
        if (message.opcode().transport() == Transport.UC) {
            return; // A responder refuses UC in silence, so nothing shows that the key worked.
        }
        if (message.usesKey()) {
            historyOf(message.remoteKey()).worked(message);
        } else if (message.opcode().has(Header.IETH) && message.isStartKnown()) {
            historyOf(message.word()).invalidate(message.lastFrame());
        }
    }

    private KeyHistory historyOf(int key) {
        if (latest == null || latest.key() != key || connection != side.connection()) {
            connection = side.connection(); // Another connection may lie in another shard.

            KeyHistory history = side.shard().keys().history(side.flow().destination(), key);
            if (latest == null) {
                side.allowance().footprint().add(this);
                history.enter(side.allowance().footprint());
            }
            latest = history;
        }
        return latest;
    }
}
