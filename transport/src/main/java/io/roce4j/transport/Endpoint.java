package io.roce4j.transport;

import java.net.InetAddress;

/**
 * What a peer must know to connect to a queue pair.
 *
 * @param address the address of its device
 * @param qpNumber its number
 * @param psn the PSN of its first request
 */
public record Endpoint(InetAddress address, int qpNumber, int psn) {}
