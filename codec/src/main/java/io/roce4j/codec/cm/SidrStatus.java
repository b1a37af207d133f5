package io.roce4j.codec.cm;

import java.util.Arrays;
import java.util.Optional;

/** How a datagram service lookup ended: the values of {@link CmField#SIDR_REP_STATUS}. */
public enum SidrStatus {
    OK(0, "the service was found"),
    UNSUPPORTED(1, "nobody listens on that port or service ID"),
    REJECTED(2, "the application refused"),
    NO_QP(3, "no QP is available"),
    REDIRECT(4, "the peer redirects to another port"),
    UNSUPPORTED_VERSION(5, "the CM class version is not supported");

    private final int code;
    private final String words;

    SidrStatus(int code, String words) {
        this.code = code;
        this.words = words;
    }

    /** Returns the status with this code, if there is one. */
    public static Optional<SidrStatus> of(int code) {
        return Arrays.stream(values()).filter(status -> status.code == code).findFirst();
    }

    /** Puts any code into words, ending with "(status N)". */
    public static String describe(int code) {
        return of(code).map(status -> status.words).orElse("no known meaning") + " (status " + code + ")";
    }

    /** Returns the value on the wire. */
    public int code() {
        return code;
    }
}
