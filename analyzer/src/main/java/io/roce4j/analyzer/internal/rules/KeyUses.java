package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.internal.sequence.Message;
import io.roce4j.codec.Header;
import io.roce4j.codec.Transport;

/** Enters in the ledger what the responder let a flow's R_Keys do. */
final class KeyUses extends Subscriber {
    @Override
    void onExecuted(Side side, Message message) {
        if (message.opcode().transport() == Transport.UC) {
            return; // A responder refuses UC in silence, so nothing shows that the key worked.
        }
        KeyLedger ledger = side.tallies().keys().ledger();
        if (message.usesKey()) {
            ledger.worked(side.destination(), message);
        } else if (message.opcode().has(Header.IETH) && message.isStartKnown()) {
            ledger.invalidate(side.destination(), message.word(), message.lastFrame());
        }
    }
}
