package io.roce4j.analyzer.internal.sequence;

/** What a retry shows to have been lost, and on which side of the capture point. */
public enum Loss {
    /** An RNR NAK asked for it, or it crossed its reply. */
    NOTHING,
    REQUEST_NEAR_REQUESTER,
    REQUEST_NEAR_RESPONDER,
    REQUEST,
    REPLY_NEAR_REQUESTER,
    REPLY_NEAR_RESPONDER,
    REPLY,
    /** The request or its reply. */
    NEAR_RESPONDER,
    UNKNOWN;

    public boolean isOfReply() {
        return this == REPLY_NEAR_REQUESTER || this == REPLY_NEAR_RESPONDER || this == REPLY;
    }

    public boolean isNearRequester() {
        return this == REQUEST_NEAR_REQUESTER || this == REPLY_NEAR_REQUESTER;
    }

    public boolean isNearResponder() {
        return this == REQUEST_NEAR_RESPONDER || this == REPLY_NEAR_RESPONDER || this == NEAR_RESPONDER;
    }
}
