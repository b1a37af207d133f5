package io.roce4j.codec.cm;

import java.net.InetAddress;
import java.net.UnknownHostException;

/** IP addresses in the 16-byte fields of CM messages. */
final class Gids {
    static final int LENGTH = 16;
    static final int IPV4_OFFSET = 12;

    private Gids() {}

    /** Returns the address at the end of 16 bytes, after zeros: the address header's form. */
    static byte[] padded(InetAddress address) {
        byte[] raw = address.getAddress();
        byte[] padded = new byte[LENGTH];
        System.arraycopy(raw, 0, padded, LENGTH - raw.length, raw.length);
        return padded;
    }

    static byte[] of(InetAddress address) {
        byte[] gid = padded(address);
        if (address.getAddress().length < LENGTH) {
            gid[IPV4_OFFSET - 2] = (byte) 0xff;
            gid[IPV4_OFFSET - 1] = (byte) 0xff;
        }
        return gid;
    }

    /** Takes 4 or 16 bytes; the JDK turns {@code ::ffff:a.b.c.d} into IPv4. */
    static InetAddress toAddress(byte[] bytes) {
        try {
            return InetAddress.getByAddress(bytes);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException("a field of " + bytes.length + " bytes is no address", e);
        }
    }
}
