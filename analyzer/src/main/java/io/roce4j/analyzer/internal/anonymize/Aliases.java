package io.roce4j.analyzer.internal.anonymize;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.codec.FrameView;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;
import org.agrona.collections.Long2LongHashMap;

/**
 * What stands in for each address and value, by a secret key. As in Crypto-PAn, each bit of an address is flipped or not
 * by a cipher of the bits before it, so two addresses share as long a prefix afterwards as they did before.
 */
public final class Aliases {
    private static final int MOST_REMEMBERED = 1 << 18;
    private static final long IPV4_MAPPED = 0xFFFFL << Integer.SIZE;
    private static final long MAC_BROADCAST = 0xFFFF_FFFF_FFFFL;
    private static final long MAC_GROUP = 1L << 40;
    private static final long MAC_LOCAL = 2L << 40;
    /** 01:80:c2:00:00:xx, to which pause frames go. */
    private static final long MAC_CONTROL = 0x0180_C200_00L;

    /** The leading bits of an address. */
    private record Prefix(long bits, int length) {}

    /** Prefixes that say what kind of address it is. They stay, and no other address gets one. */
    private static final List<Prefix> KINDS_OF_IPV4 = List.of(
            new Prefix(0, 8), new Prefix(127L << 56, 8), new Prefix(0xA9FEL << 48, 16), new Prefix(0xEL << 60, 4));

    private static final List<Prefix> KINDS_OF_IPV6 = List.of(
            new Prefix(0, 8),
            new Prefix(0xFE80L << 48, 64),
            new Prefix(0xFF02L << 48, 16),
            new Prefix(0xFF0EL << 48, 16));
    private static final List<Prefix> KINDS_OF_LID = List.of(new Prefix(3L << 62, 2));

    /** Keeps the ciphers of different things apart. */
    enum Use {
        IPV4,
        IPV6_HIGH,
        IPV6_LOW,
        LID,
        MAC,
        GUID,
        VALUE,
        PAYLOAD,
        ICRC
    }

    private final Cipher cipher;
    private final ByteBuffer plain = ByteBuffer.allocate(16);
    private final ByteBuffer ciphered = ByteBuffer.allocate(16);
    private final Map<Address, Address> hosts = new HashMap<>();
    private final Long2LongHashMap macs = new Long2LongHashMap(-1);

    /** Takes a key of 16 bytes. */
    public Aliases(byte[] key) {
        try {
            cipher = Cipher.getInstance("AES/ECB/NoPadding"); // On single blocks, as a keyed hash.
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(key, "AES"));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("every JDK has AES", e);
        }
    }

    /** The hosts so far, with their aliases. */
    public Map<Address, Address> hosts() {
        return hosts;
    }

    public Address host(Address host) {
        Address alias = hosts.get(host);
        if (alias == null) {
            alias = aliasOf(host.high(), host.low());
            if (hosts.size() < MOST_REMEMBERED) {
                hosts.put(host, alias);
            }
        }
        return alias;
    }

    private Address aliasOf(long high, long low) {
        if (high == FrameView.LID_PREFIX && low >>> Short.SIZE == 0) {
            return new Address(high, low == 0 || low == 0xFFFF ? low : flip(Use.LID, 0, low, 16, KINDS_OF_LID), 0);
        }
        if (high == 0 && (low == 0 || low == 1 || low == IPV4_MAPPED || low == (IPV4_MAPPED | 0xFFFF_FFFFL))) {
            return new Address(high, low, 0); // Nobody, ::1 and everybody.
        }
        // RDMA-CM pads an IPv4 address with zeros alone.
        if (high == 0 && (low >>> Integer.SIZE == 0 || low >>> Integer.SIZE == 0xFFFF)) {
            return new Address(0, (low & IPV4_MAPPED) | flip(Use.IPV4, 0, low, 32, KINDS_OF_IPV4), 0);
        }
        return new Address(
                flip(Use.IPV6_HIGH, 0, high, 64, KINDS_OF_IPV6),
                flip(Use.IPV6_LOW, hash(Use.IPV6_LOW, high, 0), low, 64, List.of()),
                0);
    }

    /** The first bit that may change always does, so that no address is its own alias. */
    private long flip(Use use, long context, long address, int width, List<Prefix> kinds) {
        long bits = address << (Long.SIZE - width);
        long flips = 0;
        for (int known = 0; known < width; known++) {
            int length = known;
            long prefix = leading(bits, length);
            if (kinds.stream().noneMatch(kind -> length < kind.length() && leading(kind.bits(), length) == prefix)) {
                long marked = prefix | (Long.MIN_VALUE >>> length);
                flips |= (flips == 0 ? Long.MIN_VALUE : hash(use, marked, context) & Long.MIN_VALUE) >>> length;
            }
        }
        return (bits ^ flips) >>> (Long.SIZE - width);
    }

    private static long leading(long bits, int length) {
        return bits & ~(-1L >>> length);
    }

    /** A locally administered address, which names no vendor. */
    public long mac(long mac) {
        if (mac == 0 || mac == MAC_BROADCAST || mac >>> Byte.SIZE == MAC_CONTROL) {
            return mac;
        }
        long alias = macs.get(mac);
        if (alias < 0) {
            alias = MAC_LOCAL | (mac & MAC_GROUP) | (hash(Use.MAC, mac, 0) >>> 24);
            if (macs.size() < MOST_REMEMBERED) {
                macs.put(mac, alias);
            }
        }
        return alias;
    }

    /** The MAC addresses so far, with their aliases. */
    public Map<Long, Long> macs() {
        return macs;
    }

    /** Equal values stay equal, and 0 stays 0. */
    long value(Use use, long value) {
        return value == 0 ? 0 : hash(use, value, 0);
    }

    long hash(Use use, long value, long context) {
        plain.putLong(0, value).putLong(Long.BYTES, (context << 4) | use.ordinal());
        try {
            cipher.update(plain.array(), 0, plain.capacity(), ciphered.array());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("a block fits a block", e);
        }
        return ciphered.getLong(0);
    }
}
