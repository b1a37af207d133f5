package io.roce4j.probe.internal.fuzz;

import io.roce4j.probe.internal.Session;

/** The part of the target that an episode works on. */
public enum Campaign {
    RESPONDER(4000),
    REQUESTER(3000),
    CM(800),
    FIXED_RESPONDER(0),
    FIXED_REQUESTER(0);

    /** The length of an episode on our own device. */
    final int steps;

    Campaign(int steps) {
        this.steps = steps;
    }

    Episode start(Session session, int mtu, int cmPort) {
        return switch (this) {
            case RESPONDER -> new ResponderEpisode(session, mtu);
            case REQUESTER -> new RequesterEpisode(session, mtu);
            case CM -> new CmEpisode(session, cmPort);
            case FIXED_RESPONDER -> new FixedResponderEpisode(session);
            case FIXED_REQUESTER -> new FixedRequesterEpisode(session);
        };
    }
}
