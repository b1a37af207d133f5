package io.roce4j.codec.capture;

import java.io.IOException;

/** The input is neither pcap nor pcapng. The message says what it seems to be, and what to do about it. */
public final class NotACaptureException extends IOException {
    private static final long serialVersionUID = 1;

    NotACaptureException(String name, String whatItIs) {
        super(name + " is not a pcap or pcapng capture: " + whatItIs);
    }
}
