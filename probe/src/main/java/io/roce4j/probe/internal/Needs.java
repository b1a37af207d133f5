package io.roce4j.probe.internal;

import io.roce4j.codec.Header;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Transport;
import io.roce4j.probe.Need;
import java.util.EnumSet;
import java.util.Set;

/** The parts of the protocol that a packet uses. */
public final class Needs {
    private Needs() {}

    public static Set<Need> of(Operation operation) {
        Set<Need> needs = switch (operation.kind()) {
            case SEND -> EnumSet.of(Need.SEND);
            case READ -> EnumSet.of(Need.READ);
            case ATOMIC -> EnumSet.of(Need.ATOMIC);
            case FLUSH, ATOMIC_WRITE -> EnumSet.of(Need.EXTENDED);
            default -> EnumSet.noneOf(Need.class);
        };
        if (operation.on(Transport.RC).has(Header.IMM_DT)
                || operation.on(Transport.RC).has(Header.IETH)) {
            needs.add(Need.IMMEDIATE);
        }
        return needs;
    }
}
