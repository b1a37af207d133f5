package io.roce4j.analyzer;

import java.io.IOException;

/** A capture holds no RoCE packet. The message says what it does hold, and the usual reasons. */
public final class NoRoceException extends IOException {
    private static final long serialVersionUID = 1;

    NoRoceException(String message) {
        super(message);
    }
}
