package io.roce4j.codec;

/** The AETH's first byte: an ACK with credits, an RNR NAK with a timer, or a NAK with its reason. */
public final class Syndrome {
    /** An ACK that states no credit limit. */
    public static final int ACK = 0x1F;

    public static final int NAK_SEQUENCE = 0x60;
    public static final int NAK_INVALID_REQUEST = 0x61;
    public static final int NAK_REMOTE_ACCESS = 0x62;
    public static final int NAK_REMOTE_OPERATION = 0x63;
    public static final int NAK_INVALID_RD_REQUEST = 0x64;

    /** What {@link #credits} returns for an ACK without a limit. */
    public static final int UNLIMITED = Integer.MAX_VALUE;

    private static final int RNR_NAK = 0x20;
    private static final int CODE_MASK = 0x1F;
    private static final int MOST_CREDITS = 32_768;
    private static final long RNR_UNIT_NANOS = 10_000;

    private Syndrome() {}

    /** The ACK for a number of free receive requests, rounded down to one that has a code. */
    public static int ack(int credits) {
        if (credits <= 4) {
            return Math.max(credits, 0);
        }
        int capped = Math.min(credits, MOST_CREDITS);
        int power = 31 - Integer.numberOfLeadingZeros(capped);
        return 2 * power + ((capped >> (power - 1)) & 1);
    }

    /** The RNR NAK for a timer code 0 to 31. */
    public static int rnrNak(int timerCode) {
        return RNR_NAK | (timerCode & CODE_MASK);
    }

    public static boolean isAck(int syndrome) {
        return syndrome < RNR_NAK;
    }

    public static boolean isRnrNak(int syndrome) {
        return (syndrome & ~CODE_MASK) == RNR_NAK;
    }

    /** True for the NAKs that end the connection. */
    public static boolean isFatalNak(int syndrome) {
        return syndrome >= NAK_INVALID_REQUEST && syndrome <= NAK_INVALID_RD_REQUEST;
    }

    public static boolean isReserved(int syndrome) {
        return syndrome > RNR_NAK + CODE_MASK && (syndrome < NAK_SEQUENCE || syndrome > NAK_INVALID_RD_REQUEST);
    }

    /** The free receive requests that an ACK states, or {@link #UNLIMITED}. */
    public static int credits(int syndrome) {
        return syndrome == ACK ? UNLIMITED : halfOctave(syndrome & CODE_MASK);
    }

    /** The wait that an RNR NAK, or a bare timer code, asks for. Code 0 is the longest, 655.36 ms. */
    public static long rnrDelayNanos(int syndrome) {
        int code = syndrome & CODE_MASK;
        return RNR_UNIT_NANOS * halfOctave(code == 0 ? 32 : code);
    }

    /** The wait that a local ACK timeout or CM timeout code stands for: 4.096 microseconds times 2^code. */
    public static long timeoutNanos(int code) {
        return 4096L << code;
    }

    /** Such as "ACK, 12 credits" or "NAK, remote access error". */
    public static String describe(int syndrome) {
        if (isAck(syndrome)) {
            return syndrome == ACK ? "ACK" : "ACK, " + credits(syndrome) + " credits";
        }
        if (isRnrNak(syndrome)) {
            return "RNR NAK, wait " + rnrDelayNanos(syndrome) / 1e6 + " ms";
        }
        return switch (syndrome) {
            case NAK_SEQUENCE -> "NAK, PSN sequence error";
            case NAK_INVALID_REQUEST -> "NAK, invalid request";
            case NAK_REMOTE_ACCESS -> "NAK, remote access error";
            case NAK_REMOTE_OPERATION -> "NAK, remote operational error";
            case NAK_INVALID_RD_REQUEST -> "NAK, invalid RD request";
            default -> "reserved syndrome 0x" + Integer.toHexString(syndrome);
        };
    }

    /** 0, 1, 2, 3, 4, 6, 8, 12...: the series that credit and RNR timer codes share. */
    private static int halfOctave(int code) {
        return code < 2 ? code : (2 + (code & 1)) << (code / 2 - 1);
    }
}
