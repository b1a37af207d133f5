/** Reads and writes pcap and pcapng files in plain Java. Start at {@link io.roce4j.codec.capture.CaptureReader}. */
@NullMarked
package io.roce4j.codec.capture;

import org.jspecify.annotations.NullMarked;
