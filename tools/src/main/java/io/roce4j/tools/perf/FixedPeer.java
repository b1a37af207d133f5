package io.roce4j.tools.perf;

import io.roce4j.transport.RemoteAddress;
import java.net.InetAddress;

/**
 * A device that has one RC connection wired in, and so exchanges nothing before a run.
 *
 * @param address its IP address
 * @param qpNumber its queue pair
 * @param ownQpNumber the queue pair that it sends to
 * @param psn the PSN of the first request, whichever side sends it
 * @param buffer the key and address in the requests, whichever side sends them
 */
public record FixedPeer(InetAddress address, int qpNumber, int ownQpNumber, int psn, RemoteAddress buffer) {}
