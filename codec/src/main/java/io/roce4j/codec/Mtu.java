package io.roce4j.codec;

/** Path MTUs, as payload bytes: 256, 512, 1024, 2048 or 4096. */
public final class Mtu {
    public static final int MIN = 256;
    public static final int MAX = 4096;

    private Mtu() {}

    public static boolean isValid(int bytes) {
        return bytes >= MIN && bytes <= MAX && (bytes & (bytes - 1)) == 0;
    }

    /**
     * Returns {@code bytes} if it is a path MTU.
     *
     * @throws IllegalArgumentException if it is not
     */
    public static int require(int bytes) {
        if (!isValid(bytes)) {
            throw new IllegalArgumentException("a path MTU is 256, 512, 1024, 2048 or 4096, not " + bytes);
        }
        return bytes;
    }

    /** The bytes that a CM or verbs code 1 to 5 stands for, or 0 for a reserved code. */
    public static int ofCode(int code) {
        return code >= 1 && code <= 5 ? 128 << code : 0;
    }

    /** The CM and verbs code of a path MTU. */
    public static int code(int bytes) {
        return Integer.numberOfTrailingZeros(require(bytes)) - 7;
    }

    /** The packets, and so the PSNs, that a message takes. An empty message takes one. */
    public static int packets(long messageLength, int mtu) {
        return messageLength <= mtu ? 1 : (int) ((messageLength - 1) >>> Integer.numberOfTrailingZeros(mtu)) + 1;
    }

    /** The pad bytes that follow a payload. */
    public static int pad(int payloadLength) {
        return -payloadLength & 3;
    }
}
