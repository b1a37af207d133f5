package io.roce4j.transport;

/** What a device counts. */
public enum Counter {
    /** Packets handed to the link. */
    PACKETS_SENT,
    /** Packets that arrived, good or bad. */
    PACKETS_RECEIVED,
    /** Request packets sent again. */
    RETRANSMITTED_PACKETS,
    /** Times that the wait for an acknowledgement ran out. */
    ACK_TIMEOUTS,
    /** Requests that arrived again. */
    DUPLICATE_REQUESTS,
    /** Requests that arrived ahead of the expected PSN. */
    OUT_OF_SEQUENCE_REQUESTS,
    /** Sequence NAKs received. */
    SEQUENCE_NAKS_RECEIVED,
    /** Responses that showed an earlier response to be lost. */
    IMPLIED_NAKS,
    /** RNR NAKs sent. */
    RNR_NAKS_SENT,
    /** RNR NAKs received. */
    RNR_NAKS_RECEIVED,
    /** Congestion notifications received. */
    CNPS_RECEIVED,
    /** Packets dropped for a wrong ICRC. */
    ICRC_ERRORS,
    /** Packets dropped as malformed, or as not meant for any queue pair in its present state. */
    PACKETS_DROPPED,
    /** UC and UD packets dropped for a gap, a missing or short receive, or a refused key. */
    UNRELIABLE_DROPS,
    /** Datagrams that the operating system refused to send. */
    SEND_ERRORS,
    /** Async events discarded because nobody read them. */
    EVENTS_LOST
}
