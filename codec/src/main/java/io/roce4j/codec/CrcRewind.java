package io.roce4j.codec;

/** Runs a CRC-32 register backwards over zero bytes, as one multiplication modulo the CRC's polynomial. */
final class CrcRewind {
    private static final int POLYNOMIAL = 0xEDB88320;

    /** The polynomial 1, in the CRC's reflected bit order. */
    private static final int ONE = 0x8000_0000;

    /** Entry n is x^(-8n). The table covers any packet up to the largest MTU. */
    private static final int[] FACTORS = factors(Mtu.MAX + 128);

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
        int product = 0;
        int term = right;
        for (int bits = left; bits != 0; bits <<= 1) {
            product ^= term & (bits >> 31);
            term = (term >>> 1) ^ (POLYNOMIAL & -(term & 1));
        }
        return product;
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
