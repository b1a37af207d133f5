package io.roce4j.analyzer.internal.nvme;

/** The status of a completion, as its type times 256 plus its code. */
public final class NvmeStatus {
    private static final int INVALID_OPCODE = 0x001;
    private static final int INVALID_FIELD = 0x002;
    private static final int QUEUE_DELETED = 0x008;
    private static final int INVALID_NAMESPACE = 0x00B;
    private static final int INVALID_LOG_PAGE = 0x109;
    private static final int COMPARE_FAILURE = 0x285;
    private static final int RESERVATION_CONFLICT = 0x083;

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
            return status == QUEUE_DELETED || status == 0x007 || status == INVALID_OPCODE;
        }
        boolean asks = command.isAdmin(NvmeCommand.IDENTIFY)
                || command.isAdmin(NvmeCommand.GET_LOG_PAGE)
                || command.isAdmin(NvmeCommand.GET_FEATURES)
                || command.isAdmin(NvmeCommand.SET_FEATURES);
        if (asks) {
            return status == INVALID_OPCODE
                    || status == INVALID_FIELD
                    || status == INVALID_NAMESPACE
                    || status == INVALID_LOG_PAGE;
        }
        return status == COMPARE_FAILURE || (status == RESERVATION_CONFLICT && !command.hasBlocks());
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
            case 0x07 -> "aborted on request";
            case QUEUE_DELETED -> "aborted as its queue was deleted";
            case 0x09 -> "aborted as its fused command failed";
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
            case 0x103 -> "too many Abort commands";
            case 0x105 -> "too many Async Event Requests";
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
            case 0x287 -> "deallocated or unwritten block";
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
