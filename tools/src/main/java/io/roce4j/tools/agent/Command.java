package io.roce4j.tools.agent;

import static java.util.Map.entry;

import io.netty.util.NetUtil;
import io.roce4j.transport.Access;
import io.roce4j.transport.AddressVector;
import java.math.BigInteger;
import java.net.InetAddress;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.StringTokenizer;
import java.util.stream.Collectors;

/** One line: a name, then {@code key=value} words. Of a key given twice the first counts, as in verbs-shell. */
final class Command {
    private static final int SLOTS = 256;
    private static final int DIGITS_THAT_FIT = 16;
    private static final int HOP_LIMIT = 64;

    /** The keys of each command. {@code gid} means nothing here, and is for scripts that also run on verbs-shell. */
    private static final Map<String, String> KEYS = Map.ofEntries(
            entry("qp", "qp type pd srq cqe qpn"),
            entry("mr", "mr pd off len access rkey va"),
            entry("rereg", "mr pd access off len"),
            entry("dereg", "mr"),
            entry("mw", "mw pd type"),
            entry("demw", "mw"),
            entry("srq", "srq pd"),
            entry("desrq", "srq"),
            entry("fill", "off len seed"),
            entry("dump", "off len"),
            entry("events", ""),
            entry(
                    "connect",
                    "qp peer dqpn mtu rq_psn sq_psn qkey access timeout retry rnr_retry rnr_timer rd_atomic"
                            + " dest_rd_atomic tclass rts gid"),
            entry("recv", "qp id off len count mr lkey"),
            entry(
                    "post",
                    "qp op id off len count mr lkey va rkey imm inv value swap signaled fence solicited mw access"
                            + " peer dqpn qkey tclass gid"),
            entry("bind1", "qp mw mr off len access id"),
            entry("poll", "qp count ms"),
            entry("modify", "qp state"),
            entry("query", "qp"),
            entry("destroy", "qp"));

    private static final Map<String, Set<String>> KEY_SETS = KEYS.entrySet().stream()
            .collect(Collectors.toMap(
                    Map.Entry::getKey, keys -> Set.of(keys.getValue().split(" "))));

    final String name;
    private final Map<String, String> values = new HashMap<>();

    Command(String line) {
        StringTokenizer words = new StringTokenizer(line);
        name = words.hasMoreTokens() ? words.nextToken() : "";
        Set<String> known = KEY_SETS.get(name);
        while (words.hasMoreTokens()) {
            String word = words.nextToken();
            int equals = word.indexOf('=');
            if (equals < 0) {
                throw new IllegalArgumentException("'" + word + "' is not of the form key=value");
            }
            String key = word.substring(0, equals);
            if (known != null && (key.isEmpty() || !known.contains(key))) {
                throw new IllegalArgumentException(name + " has no key '" + key + "'; it takes "
                        + (name.equals("events") ? "none" : KEYS.get(name)));
            }
            values.putIfAbsent(key, word.substring(equals + 1));
        }
    }

    boolean has(String key) {
        return values.containsKey(key);
    }

    String text(String key, String fallback) {
        return values.getOrDefault(key, fallback);
    }

    /** Reads 64 bits in C notation: decimal, 0x hexadecimal or 0 octal. */
    long number(String key, long fallback) {
        String text = values.get(key);
        if (text == null) {
            return fallback;
        }
        boolean hex = text.regionMatches(true, 0, "0x", 0, 2);
        try {
            String digits = hex ? text.substring(2) : text;
            int radix = hex ? 16 : text.startsWith("0") ? 8 : 10;
            if (digits.length() < DIGITS_THAT_FIT) {
                return Long.parseLong(digits, radix);
            }
            BigInteger value = new BigInteger(digits, radix);
            if (value.bitLength() <= Long.SIZE) {
                return value.longValue();
            }
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException(key + "=" + text + " is not a number", e);
        }
        throw new IllegalArgumentException(key + "=" + text + " has more than 64 bits");
    }

    /** Reads the low 32 bits, as C does on assignment. */
    int integer(String key, int fallback) {
        return (int) number(key, fallback);
    }

    /** Reads a count or a length that is at most {@code max}. */
    int upTo(int max, String key, int fallback) {
        long value = number(key, fallback);
        if (value < 0 || value > max) {
            throw new IllegalArgumentException(key + " must be from 0 to " + max);
        }
        return (int) value;
    }

    boolean flag(String key, boolean fallback) {
        return number(key, fallback ? 1 : 0) != 0;
    }

    int slot(String key) {
        return Math.floorMod(number(key, 0), SLOTS);
    }

    Set<Access> access(String fallback) {
        Set<Access> rights = EnumSet.noneOf(Access.class);
        text("access", fallback).chars().forEach(letter -> {
            switch (letter) {
                case 'l' -> rights.add(Access.LOCAL_WRITE);
                case 'w' -> rights.add(Access.REMOTE_WRITE);
                case 'r' -> rights.add(Access.REMOTE_READ);
                case 'a' -> rights.add(Access.REMOTE_ATOMIC);
                case 'b' -> rights.add(Access.WINDOW_BIND);
                case 'z' -> rights.add(Access.ZERO_BASED);
                case 'g' -> rights.add(Access.FLUSH_GLOBAL);
                case 'p' -> rights.add(Access.FLUSH_PERSISTENT);
                case 'o' -> rights.add(Access.RELAXED_ORDERING);
                default -> {} // verbs-shell ignores other letters, so scripts write access=- for no rights
            }
        });
        return rights;
    }

    AddressVector path() {
        InetAddress peer = NetUtil.createInetAddressFromIpAddressString(text("peer", ""));
        if (peer == null) {
            throw new IllegalArgumentException("peer= must be an IP address");
        }
        return new AddressVector(peer, integer("tclass", 0), HOP_LIMIT);
    }
}
