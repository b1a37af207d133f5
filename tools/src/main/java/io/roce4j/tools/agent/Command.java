package io.roce4j.tools.agent;

import static java.util.Map.entry;

import io.netty.util.NetUtil;
import io.roce4j.transport.Access;
import io.roce4j.transport.AddressVector;
import java.math.BigInteger;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One line: a name, then {@code key=value} words. Of a key given twice the first counts, as in verbs-shell. */
public final class Command {
    private static final int SLOTS = 256;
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

    final String name;
    private final List<Argument> arguments = new ArrayList<>();

    /** The value is the text, or the number if that is null. */
    private record Argument(
            String key, long number, @Nullable String text) {
        String value() {
            return text == null ? Long.toUnsignedString(number) : text;
        }
    }

    /** A command without arguments, for a program that builds commands and need not have them parsed. */
    public Command(String name) {
        this.name = name;
    }

    static Command parse(String line) {
        String[] words = line.split("[\\h\\v]+", -1);
        Command command = new Command(words[0]);
        for (int i = 1; i < words.length; i++) {
            String[] pair = words[i].split("=", 2);
            if (pair.length < 2) {
                throw new IllegalArgumentException("'" + words[i] + "' is not of the form key=value");
            }
            command.requireKnown(pair[0]);
            command.with(pair[0], pair[1]);
        }
        return command;
    }

    /** Adds an unsigned number, and returns this command. */
    public Command with(String key, long number) {
        arguments.add(new Argument(key, number, null));
        return this;
    }

    /** Adds a word, and returns this command. */
    public Command with(String key, String text) {
        arguments.add(new Argument(key, 0, text));
        return this;
    }

    /** The line that verbs-shell reads. */
    @Override
    public String toString() {
        return name
                + arguments.stream()
                        .map(each -> " " + each.key() + "=" + each.value())
                        .collect(Collectors.joining());
    }

    private @Nullable Argument find(String key) {
        for (int i = 0; i < arguments.size(); i++) {
            if (arguments.get(i).key().equals(key)) {
                return arguments.get(i);
            }
        }
        return null;
    }

    private void requireKnown(String key) {
        String known = KEYS.get(name);
        if (known != null && (key.isEmpty() || !List.of(known.split(" ")).contains(key))) {
            throw new IllegalArgumentException(
                    name + " has no key '" + key + "'; it takes " + (known.isEmpty() ? "none" : known));
        }
    }

    boolean has(String key) {
        return find(key) != null;
    }

    String text(String key, String fallback) {
        Argument argument = find(key);
        return argument == null ? fallback : argument.value();
    }

    /** Reads 64 bits in C notation: decimal, 0x hexadecimal or 0 octal. */
    long number(String key, long fallback) {
        Argument argument = find(key);
        if (argument == null || argument.text() == null) {
            return argument == null ? fallback : argument.number();
        }
        String text = argument.value();
        boolean hex = text.regionMatches(true, 0, "0x", 0, 2);
        try {
            BigInteger value = new BigInteger(hex ? text.substring(2) : text, hex ? 16 : text.startsWith("0") ? 8 : 10);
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
