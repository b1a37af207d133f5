package io.roce4j.probe.internal;

import io.roce4j.codec.Mtu;
import io.roce4j.codec.Operation;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A request for the target to send.
 *
 * @param only the operation of the message if it has one packet
 * @param offset where its buffer lies, from the start of the target's region
 * @param extra the immediate, or the key to invalidate
 * @param operand what an atomic adds or swaps in
 */
public record Work(
        Operation only, int offset, int length, long address, int extra, long operand, long compare, Set<Flag> flags) {
    /** The memory that the probe pretends to have. */
    public static final long REMOTE_ADDRESS = 0x20000000L;

    public static final int REMOTE_KEY = 0x12345;

    /** The id of the first request. Receives, which may share their completion queue, count from 0. */
    public static final long FIRST_ID = 1L << 32;

    public enum Flag {
        UNSIGNALED,
        FENCE,
        SOLICITED
    }

    public int psnCount(int mtu) {
        return Mtu.packets(length, mtu);
    }

    /** The request in the words of verbs-shell, for a region that starts at {@code origin}. */
    public Map<String, String> arguments(int origin) {
        Map<String, String> words = new LinkedHashMap<>();
        words.put(
                "op",
                switch (only) {
                    case SEND_ONLY -> "send";
                    case SEND_ONLY_WITH_IMMEDIATE -> "send_imm";
                    case SEND_ONLY_WITH_INVALIDATE -> "send_inv";
                    case WRITE_ONLY -> "write";
                    case WRITE_ONLY_WITH_IMMEDIATE -> "write_imm";
                    case READ_REQUEST -> "read";
                    case COMPARE_SWAP -> "cas";
                    default -> "faa";
                });
        words.put("off", Integer.toString(origin + offset));
        words.put("len", Integer.toString(length));
        words.put("va", Long.toUnsignedString(address));
        words.put("rkey", Integer.toString(REMOTE_KEY));
        words.put(only == Operation.SEND_ONLY_WITH_INVALIDATE ? "inv" : "imm", Integer.toUnsignedString(extra));
        words.put("value", Long.toUnsignedString(only == Operation.COMPARE_SWAP ? compare : operand));
        words.put("swap", Long.toUnsignedString(only == Operation.COMPARE_SWAP ? operand : 0));
        words.put("signaled", flags.contains(Flag.UNSIGNALED) ? "0" : "1");
        words.put("fence", flags.contains(Flag.FENCE) ? "1" : "0");
        words.put("solicited", flags.contains(Flag.SOLICITED) ? "1" : "0");
        return words;
    }

    String text(int origin) {
        return arguments(origin).entrySet().stream().map(Object::toString).collect(Collectors.joining(" "));
    }
}
