package io.roce4j.codec;

/** Runs a CRC-32 register backwards over zero bytes, as one multiplication modulo the CRC's polynomial. */
final class CrcRewind {
    private static final int POLYNOMIAL = 0xEDB88320;

    /** The polynomial 1, in the CRC's reflected bit order. */
    private static final int ONE = 0x8000_0000;

    /** Entry n is x^(-8n). The table covers any packet up to the largest MTU. */
    private static final int[] FACTORS = factors(Mtu.MAX + 128);

    /** What a byte that leaves the register adds to it. */
    private static final int[] REMAINDERS = remainders();

    private static final long EVERY_FOURTH = 0x1111_1111_1111_1111L;

    private CrcRewind() {}

    static int rewind(int register, int bytes) {
        int last = FACTORS.length - 1;
        int result = register;
        int left = bytes;
        for (; left > last; left -= last) {
            result = multiply(result, FACTORS[last]);
        }
        return multiply(result, FACTORS[left]);
    }

    private static int multiply(int left, int right) {
        long product = carrylessProduct(left & 0xFFFF_FFFFL, right & 0xFFFF_FFFFL) << 1;
        int overflow = (int) product;
        for (int i = 0; i < Integer.BYTES; i++) {
            overflow = (overflow >>> Byte.SIZE) ^ REMAINDERS[overflow & 0xFF];
        }
        return (int) (product >>> Integer.SIZE) ^ overflow;
    }

    /** Multiplies every fourth bit at a time, so that the carries of an ordinary product fall into the gaps. */
    private static long carrylessProduct(long left, long right) {
        long l0 = left & EVERY_FOURTH;
        long l1 = left & (EVERY_FOURTH << 1);
        long l2 = left & (EVERY_FOURTH << 2);
        long l3 = left & (EVERY_FOURTH << 3);
        long r0 = right & EVERY_FOURTH;
        long r1 = right & (EVERY_FOURTH << 1);
        long r2 = right & (EVERY_FOURTH << 2);
        long r3 = right & (EVERY_FOURTH << 3);
        return (((l0 * r0) ^ (l1 * r3) ^ (l2 * r2) ^ (l3 * r1)) & EVERY_FOURTH)
                | (((l0 * r1) ^ (l1 * r0) ^ (l2 * r3) ^ (l3 * r2)) & (EVERY_FOURTH << 1))
                | (((l0 * r2) ^ (l1 * r1) ^ (l2 * r0) ^ (l3 * r3)) & (EVERY_FOURTH << 2))
                | (((l0 * r3) ^ (l1 * r2) ^ (l2 * r1) ^ (l3 * r0)) & (EVERY_FOURTH << 3));
    }

    private static int[] remainders() {
        int[] remainders = new int[256];
        for (int i = 0; i < remainders.length; i++) {
            remainders[i] = i;
            for (int bit = 0; bit < Byte.SIZE; bit++) {
                remainders[i] = (remainders[i] >>> 1) ^ (POLYNOMIAL & -(remainders[i] & 1));
            }
        }
        return remainders;
    }

    private static int[] factors(int count) {
        int[] factors = new int[count];
        int factor = ONE;
        for (int i = 0; i < count; i++) {
            factors[i] = factor;
            for (int bit = 0; bit < Byte.SIZE; bit++) {
                factor = factor < 0 ? ((factor ^ POLYNOMIAL) << 1) | 1 : factor << 1;
            }
        }
        return factors;
    }
}
