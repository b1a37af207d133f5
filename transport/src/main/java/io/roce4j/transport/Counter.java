package io.roce4j.transport;

/** What a device counts. */
public enum Counter {
    /** Packets that left. */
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
    EVENTS_LOST,
    /** Congestion notifications sent. */
    CNPS_SENT,
    /** Packets that arrived with the ECN mark for congestion. */
    ECN_MARKS_RECEIVED,
    /** Queue pairs that were ended by an exception: memory that cannot be accessed, or a defect. */
    LOCAL_FAULTS,
    /** Packets dropped because their queue pair is of another type, such as UC packets for an RC queue pair. */
    WRONG_TRANSPORT_PACKETS,
    /** Requests refused because no receive is posted. */
    REFUSED_NO_RECEIVE,
    /** Requests refused because their opcode is not defined. */
    REFUSED_UNKNOWN_OPCODE,
    /** Requests refused because their opcode does not follow from the packet before. */
    REFUSED_OPCODE_ORDER,
    /** Requests refused because the queue pair's access flags do not allow the operation. */
    REFUSED_OPERATION_NOT_ENABLED,
    /** Requests refused because their payload, pad or stated length is not legal for their opcode and the path MTU. */
    REFUSED_PACKET_LENGTH,
    /** Requests refused because the packets of the WRITE do not add up to their stated length. */
    REFUSED_WRITE_LENGTH,
    /** Requests refused because more READs and atomics are outstanding than the responder depth allows. */
    REFUSED_READ_DEPTH,
    /** Requests refused because the address of the atomic is not a multiple of 8. */
    REFUSED_MISALIGNED_ATOMIC,
    /** Requests refused because the placement or selectivity of the FLUSH is not defined. */
    REFUSED_FLUSH_TYPE,
    /** Requests refused because the SEND is longer than their receive. */
    REFUSED_SEND_TOO_LONG,
    /** Requests refused because their R_Key names no region or bound window. */
    REFUSED_UNKNOWN_KEY,
    /** Requests refused because their R_Key belongs to another protection domain or queue pair. */
    REFUSED_KEY_DOMAIN,
    /** Requests refused because their R_Key does not grant the operation. */
    REFUSED_KEY_RIGHTS,
    /** Requests refused because their range lies outside what their R_Key grants. */
    REFUSED_KEY_RANGE,
    /** Requests refused because the key to invalidate names no window that this queue pair bound. */
    REFUSED_INVALIDATE_KEY,
    /** Requests refused because a buffer of their receive has a bad key, range or right. */
    REFUSED_RECEIVE_KEY,
    /** Requests refused because the memory that they need cannot be accessed. */
    REFUSED_MEMORY_FAULT,
    /** Requests refused because their Q_Key is not the queue pair's. */
    REFUSED_QKEY,
    /** Bytes that left, from each BTH through its ICRC. */
    BYTES_SENT,
    /** Bytes that arrived, from each BTH through its ICRC. */
    BYTES_RECEIVED,
    /** Requests that failed because the peer did not answer. */
    RETRIES_EXCEEDED,
    /** Requests that failed because the peer had no receive. */
    RNR_RETRIES_EXCEEDED
}
