package io.roce4j.transport;

/** The transport service of a queue pair. */
public enum QpType {
    /** Reliable connection. */
    RC,
    /** Unreliable connection. */
    UC,
    /** Unreliable datagram. */
    UD
}
