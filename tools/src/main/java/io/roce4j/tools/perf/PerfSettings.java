package io.roce4j.tools.perf;

import java.time.Duration;
import java.util.OptionalInt;
import java.util.OptionalLong;

/**
 * One side's choices for a run. Only the client's times and iterations count.
 *
 * @param workload the messages
 * @param mtu the largest path MTU that this side will use
 * @param ackTimeout the ACK timeout code; if empty, 14, or 17 against perftest
 * @param warmUp how long to run before measuring; unused with a number of iterations
 * @param time how long to measure
 * @param iterations the messages on each queue pair, in place of a time
 */
public record PerfSettings(
        Workload workload, int mtu, OptionalInt ackTimeout, Duration warmUp, Duration time, OptionalLong iterations) {}
