package io.roce4j.analyzer.dissect;

/** How a field's value is held, printed and compared. */
enum Format {
    /** A whole header or protocol, which prints as its name. */
    PROTOCOL,
    BYTES,
    MAC,
    IPV4,
    IPV6,
    DECIMAL,
    /** Printed with as many digits as tshark's type for the field has. */
    HEX,
    FLAG,
    /** Signed nanoseconds, printed as seconds. */
    SECONDS,
    /** The same, printed as milliseconds with no trailing zeros. */
    MILLISECONDS,
    /** Nanoseconds since 1970, printed as a date and time. */
    DATE,
    TEXT;

    boolean isNumber() {
        return this == DECIMAL || this == HEX || this == FLAG || isTime();
    }

    boolean isTime() {
        return this == SECONDS || this == MILLISECONDS || this == DATE;
    }

    boolean isBytes() {
        return !isNumber() && this != TEXT;
    }
}
