package io.roce4j.transport.internal.cm;

import java.net.InetSocketAddress;

/**
 * Whom a REQ or SIDR_REQ goes to, and how often.
 *
 * @param cmTimeout the code of the time to wait for each answer
 */
public record Call(int portSpace, int sourcePort, InetSocketAddress peer, int cmTimeout, int cmRetries) {}
