package io.roce4j.probe.internal.fuzz;

import io.roce4j.probe.Need;
import io.roce4j.probe.internal.Session;

/** The part of the target that an episode works on. */
public enum Campaign {
    RESPONDER(4000, "--agent or --self"),
    REQUESTER(3000, "--self"),
    CM(800, "--cm-port or --self"),
    FIXED_RESPONDER(0, "a fixed device"),
    RESENDS(200, "a device that can be made to send");

    /** The length of an episode on our own device. */
    final int steps;

    /** The target that can play it. */
    public final String needs;

    Campaign(int steps, String needs) {
        this.steps = steps;
        this.needs = needs;
    }

    boolean suits(Session session, int cmPort) {
        return switch (this) {
            case RESPONDER, FIXED_RESPONDER ->
                session.isFixed() == (this == FIXED_RESPONDER) && session.host.meets(Need.RESPONDER);
            case REQUESTER -> session.isSelf();
            case CM -> session.isSelf() || (cmPort > 0 && !session.isFixed());
            case RESENDS -> session.host.meets(Need.REQUESTER);
        };
    }

    Episode start(Session session, int mtu, int cmPort) {
        return switch (this) {
            case RESPONDER, FIXED_RESPONDER -> new ResponderEpisode(session, mtu);
            case REQUESTER -> new RequesterEpisode(session, mtu);
            case CM -> new CmEpisode(session, cmPort);
            case RESENDS -> new ResendEpisode(session, mtu);
        };
    }
}
