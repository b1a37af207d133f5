package io.roce4j.analyzer.internal.nvme;

import java.util.List;
import java.util.Set;

/** The status of a completion, as its type times 256 plus its code. */
public final class NvmeStatus {
    private static final int INVALID_OPCODE = 0x001;
    private static final int INVALID_FIELD = 0x002;
    private static final int QUEUE_DELETED = 0x008;
    private static final int INVALID_NAMESPACE = 0x00B;
    private static final int INVALID_LOG_PAGE = 0x109;
    private static final int COMPARE_FAILURE = 0x285;
    private static final int RESERVATION_CONFLICT = 0x083;

    private static final int ABORTED = 0x007;
    private static final int FUSED_COMMAND_FAILED = 0x009;
    private static final int TOO_MANY_ABORTS = 0x103;
    private static final int TOO_MANY_EVENT_REQUESTS = 0x105;

    /** Only a host that has asked for this status gets it. */
    private static final int UNWRITTEN_BLOCK = 0x287;

    private static final int PATH_RELATED = 3;
    private static final int RETRY_DELAY = 0x3000;
    private static final int DO_NOT_RETRY = 0x8000;
    private static final int ABORT = 0x08;
    private static final int DIRECTIVE_RECEIVE = 0x1A;
    private static final int SECURITY_RECEIVE = 0x82;
    private static final List<Integer> QUESTIONS = List.of(
            NvmeCommand.IDENTIFY,
            NvmeCommand.GET_LOG_PAGE,
            NvmeCommand.GET_FEATURES,
            NvmeCommand.SET_FEATURES,
            DIRECTIVE_RECEIVE,
            SECURITY_RECEIVE);

    /** The last five: a feature that cannot be saved, changed or set for a namespace, and a command set that is absent or off. */
    private static final Set<Integer> NOT_SUPPORTED = Set.of(
            INVALID_OPCODE, INVALID_FIELD, INVALID_NAMESPACE, INVALID_LOG_PAGE, 0x10D, 0x10E, 0x10F, 0x129, 0x12A);

    /** Aborts, sanitizing, an interrupted command, a transient transport error, media that are not ready, and formatting. */
    private static final Set<Integer> TRANSIENT =
            Set.of(ABORTED, QUEUE_DELETED, 0x1D, 0x21, 0x22, 0x24, 0x82, 0x84, 0x191);

    /** A busy controller, and a discovery log that has changed. */
    private static final Set<Integer> TRANSIENT_ON_FABRICS = Set.of(0x181, 0x183, 0x190);

    private NvmeStatus() {}

    /** From the last 16 bits of a completion. */
    public static int of(long field) {
        return (int) (field >>> 1) & 0x7FF;
    }

    /** Codes from 0x180 on have one meaning for Fabrics commands and another for I/O. */
    public static String describe(int status, boolean fabrics) {
        String words = status >>> Byte.SIZE == 0 ? generic(status) : specific(status, fabrics);
        return !words.isEmpty()
                ? words
                : "status 0x" + Integer.toHexString(status & 0xFF) + " of type " + (status >>> Byte.SIZE);
    }

    /** A host finds out what a controller has by asking for it, and tests data and reservations by trying. */
    static boolean isExpected(int status, NvmeCommand command) {
        if (command.isAdmin(NvmeCommand.ASYNC_EVENT_REQUEST)) {
            return status == QUEUE_DELETED
                    || status == ABORTED
                    || status == INVALID_OPCODE
                    || status == TOO_MANY_EVENT_REQUESTS;
        }
        if (command.isAdmin(ABORT)) {
            return status == TOO_MANY_ABORTS || status == INVALID_OPCODE;
        }
        if (QUESTIONS.stream().anyMatch(command::isAdmin) || command.isFabrics(NvmeCommand.PROPERTY_GET)) {
            return NOT_SUPPORTED.contains(status);
        }
        return status == COMPARE_FAILURE
                || status == FUSED_COMMAND_FAILED
                || status == UNWRITTEN_BLOCK
                || (status == RESERVATION_CONFLICT && !command.hasBlocks());
    }

    /**
     * Whether the host will try again, or on another path, and may well succeed. Linux and SPDK repeat any command
     * whose completion lacks Do Not Retry, but an error of the medium or the command is a failure all the same.
     */
    static boolean isRetried(int field, NvmeCommand command) {
        int status = of(field);
        boolean passes = (field & RETRY_DELAY) != 0
                || status >>> Byte.SIZE == PATH_RELATED
                || TRANSIENT.contains(status)
                || (command.opcode() == NvmeCommand.FABRICS && TRANSIENT_ON_FABRICS.contains(status));
        return passes && (field & DO_NOT_RETRY) == 0;
    }

    private static String generic(int status) {
        return switch (status) {
            case 0x00 -> "success";
            case INVALID_OPCODE -> "invalid opcode";
            case INVALID_FIELD -> "invalid field in command";
            case 0x03 -> "command id conflict";
            case 0x04 -> "data transfer error";
            case 0x05 -> "aborted for loss of power";
            case 0x06 -> "internal error";
            case ABORTED -> "aborted on request";
            case QUEUE_DELETED -> "aborted as its queue was deleted";
            case FUSED_COMMAND_FAILED -> "aborted as its fused command failed";
            case 0x0A -> "aborted as its fused command is missing";
            case INVALID_NAMESPACE -> "invalid namespace or format";
            case 0x0C -> "command sequence error";
            case 0x0D -> "invalid SGL segment descriptor";
            case 0x0E -> "invalid number of SGL descriptors";
            case 0x0F -> "invalid data SGL length";
            case 0x10 -> "invalid metadata SGL length";
            case 0x11 -> "invalid SGL descriptor type";
            case 0x14 -> "atomic write unit exceeded";
            case 0x15 -> "operation denied";
            case 0x16 -> "invalid SGL offset";
            case 0x18 -> "inconsistent format of host id";
            case 0x19 -> "keep-alive timer expired";
            case 0x1A -> "invalid keep-alive timeout";
            case 0x1B -> "aborted by preempt and abort";
            case 0x1C -> "sanitize failed";
            case 0x1D -> "sanitize in progress";
            case 0x1E -> "invalid SGL granularity";
            case 0x20 -> "namespace is write-protected";
            case 0x21 -> "command interrupted";
            case 0x22 -> "transient transport error";
            case 0x24 -> "media not ready";
            case 0x80 -> "LBA out of range";
            case 0x81 -> "capacity exceeded";
            case 0x82 -> "namespace not ready";
            case RESERVATION_CONFLICT -> "reservation conflict";
            case 0x84 -> "format in progress";
            default -> "";
        };
    }

    private static String specific(int status, boolean fabrics) {
        return switch (status) {
            case 0x101 -> "invalid queue id";
            case 0x102 -> "invalid queue size";
            case TOO_MANY_ABORTS -> "too many Abort commands";
            case TOO_MANY_EVENT_REQUESTS -> "too many Async Event Requests";
            case INVALID_LOG_PAGE -> "invalid log page";
            case 0x10A -> "invalid format";
            case 0x10D -> "feature cannot be saved";
            case 0x10E -> "feature cannot be changed";
            case 0x180 -> fabrics ? "incompatible format" : "conflicting attributes";
            case 0x181 -> fabrics ? "controller busy" : "invalid protection information";
            case 0x182 -> fabrics ? "invalid Connect parameters" : "write to a read-only range";
            case 0x183 -> fabrics ? "discovery must restart" : "command size limit exceeded";
            case 0x184 -> fabrics ? "host not allowed" : "";
            case 0x190 -> "discovery must restart";
            case 0x191 -> "authentication required";
            case 0x1B8 -> "zone boundary error";
            case 0x1B9 -> "zone is full";
            case 0x1BA -> "zone is read-only";
            case 0x1BB -> "zone is offline";
            case 0x1BC -> "invalid write to a zone";
            case 0x1BD -> "too many active zones";
            case 0x1BE -> "too many open zones";
            case 0x280 -> "write fault";
            case 0x281 -> "unrecovered read error";
            case 0x282 -> "guard check error";
            case 0x283 -> "application tag check error";
            case 0x284 -> "reference tag check error";
            case COMPARE_FAILURE -> "compare failure";
            case 0x286 -> "access denied";
            case UNWRITTEN_BLOCK -> "deallocated or unwritten block";
            case 0x300 -> "internal path error";
            case 0x301 -> "path is lost for good (ANA)";
            case 0x302 -> "path is inaccessible (ANA)";
            case 0x303 -> "path is in transition (ANA)";
            case 0x360 -> "controller pathing error";
            case 0x370 -> "host pathing error";
            case 0x371 -> "aborted by the host";
            default -> "";
        };
    }
}
