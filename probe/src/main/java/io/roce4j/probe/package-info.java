/** Tests a RoCE device with crafted packets: {@link Probe} runs conformance cases, and {@link Fuzzer} hunts for faults. */
@NullMarked
package io.roce4j.probe;

import org.jspecify.annotations.NullMarked;
