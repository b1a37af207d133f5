package io.roce4j.analyzer.internal.nvme;

import io.netty.buffer.ByteBuf;
import java.util.Map;

/**
 * What is kept of a submission queue entry.
 *
 * @param admin an opcode means one thing on the admin queue and another on an I/O queue
 * @param queueId -1 if the capture does not show it
 * @param namespace for a Fabrics command, its type is the lowest byte of this
 * @param words10 command words 10 and 11
 * @param words12 command words 12 and 13
 */
public record NvmeCommand(int opcode, boolean admin, int queueId, int namespace, long words10, long words12) {
    public static final int LENGTH = 64;
    public static final int SGL = 24;
    public static final int FABRICS = 0x7F;

    public static final int PROPERTY_SET = 0x00;
    public static final int CONNECT = 0x01;
    public static final int PROPERTY_GET = 0x04;

    public static final int GET_LOG_PAGE = 0x02;
    public static final int IDENTIFY = 0x06;
    static final int SET_FEATURES = 0x09;
    static final int GET_FEATURES = 0x0A;
    static final int ASYNC_EVENT_REQUEST = 0x0C;
    static final int KEEP_ALIVE = 0x18;

    public static final int WRITE = 0x01;
    public static final int READ = 0x02;

    private static final Map<Integer, String> FABRICS_NAMES = Map.of(
            PROPERTY_SET,
            "Property Set",
            CONNECT,
            "Connect",
            PROPERTY_GET,
            "Property Get",
            0x05,
            "Authentication Send",
            0x06,
            "Authentication Receive",
            0x08,
            "Disconnect");

    private static final Map<Integer, String> PROPERTIES = Map.of(
            0x00, "capabilities", 0x08, "version", 0x14, "configuration", 0x1C, "status", 0x20, "subsystem reset");

    static NvmeCommand read(ByteBuf bytes, boolean admin, int queueId) {
        return new NvmeCommand(
                bytes.getUnsignedByte(0), admin, queueId, bytes.getIntLE(4), bytes.getLongLE(40), bytes.getLongLE(48));
    }

    /** Whether the flags ask for an SGL, and that is of a form which RDMA has. */
    static boolean isWellFormed(ByteBuf bytes) {
        if (bytes.readableBytes() < LENGTH) {
            return false;
        }
        int flags = bytes.getUnsignedByte(1);
        if ((flags & 0xFC) != 0x40 && (flags & 0xFC) != 0x80) {
            return false;
        }
        return switch (Sgl.form(bytes, SGL)) {
            case Sgl.KEYED, Sgl.KEYED_TO_INVALIDATE, Sgl.IN_CAPSULE, Sgl.LIST_IN_CAPSULE -> true;
            case Sgl.BY_ADDRESS -> Sgl.length(bytes, SGL) == 0;
            default -> false;
        };
    }

    public static String fabricsName(long type) {
        return FABRICS_NAMES.getOrDefault((int) type, "Fabrics 0x" + Long.toHexString(type));
    }

    public static String propertyName(long offset) {
        return PROPERTIES.getOrDefault((int) offset, "offset 0x" + Long.toHexString(offset));
    }

    public boolean isFabrics(int type) {
        return opcode == FABRICS && (namespace & 0xFF) == type;
    }

    public boolean isAdmin(int code) {
        return admin && opcode == code;
    }

    /** Whether it is an I/O command that names a range of blocks. */
    public boolean hasBlocks() {
        return !admin
                && switch (opcode) {
                    case WRITE, READ, 0x04, 0x05, 0x08, 0x0C, 0x7D -> true;
                    default -> false;
                };
    }

    public long blocks() {
        return (words12 & 0xFFFF) + 1;
    }

    /** The log page, the feature, or what Identify is to return. */
    public int selector() {
        return (int) words10 & 0xFF;
    }

    /** The offset of the property to get or set. */
    public long property() {
        return words10 >>> Integer.SIZE;
    }

    public String name() {
        return opcode == FABRICS ? fabricsName(namespace & 0xFF) : admin ? adminName() : ioName();
    }

    @Override
    public String toString() {
        if (hasBlocks()) {
            long blocks = blocks();
            return "namespace " + Integer.toUnsignedString(namespace) + ", LBA " + Long.toUnsignedString(words10) + ", "
                    + blocks + (blocks == 1 ? " block" : " blocks");
        }
        if (isFabrics(PROPERTY_GET) || isFabrics(PROPERTY_SET)) {
            return propertyName(property());
        }
        if (!admin) {
            return opcode == FABRICS ? "" : "namespace " + Integer.toUnsignedString(namespace);
        }
        return switch (opcode) {
            case GET_LOG_PAGE -> "page 0x" + Integer.toHexString(selector());
            case IDENTIFY -> "CNS " + selector();
            case SET_FEATURES, GET_FEATURES -> "feature 0x" + Integer.toHexString(selector());
            default -> "";
        };
    }

    NvmeCommand onIoQueue(int id) {
        return new NvmeCommand(opcode, false, id, namespace, words10, words12);
    }

    private String adminName() {
        return switch (opcode) {
            case GET_LOG_PAGE -> "Get Log Page";
            case IDENTIFY -> "Identify";
            case 0x08 -> "Abort";
            case SET_FEATURES -> "Set Features";
            case GET_FEATURES -> "Get Features";
            case ASYNC_EVENT_REQUEST -> "Async Event Request";
            case 0x0D -> "Namespace Management";
            case 0x10 -> "Firmware Commit";
            case 0x11 -> "Firmware Download";
            case 0x14 -> "Device Self-test";
            case 0x15 -> "Namespace Attachment";
            case KEEP_ALIVE -> "Keep Alive";
            case 0x19 -> "Directive Send";
            case 0x1A -> "Directive Receive";
            case 0x21 -> "Discovery Information Management";
            case 0x80 -> "Format NVM";
            case 0x81 -> "Security Send";
            case 0x82 -> "Security Receive";
            case 0x84 -> "Sanitize";
            case 0x86 -> "Get LBA Status";
            default -> "Admin 0x" + Integer.toHexString(opcode);
        };
    }

    private String ioName() {
        return switch (opcode) {
            case 0x00 -> "Flush";
            case WRITE -> "Write";
            case READ -> "Read";
            case 0x04 -> "Write Uncorrectable";
            case 0x05 -> "Compare";
            case 0x08 -> "Write Zeroes";
            case 0x09 -> "Dataset Management";
            case 0x0C -> "Verify";
            case 0x0D -> "Reservation Register";
            case 0x0E -> "Reservation Report";
            case 0x11 -> "Reservation Acquire";
            case 0x15 -> "Reservation Release";
            case 0x19 -> "Copy";
            case 0x79 -> "Zone Management Send";
            case 0x7A -> "Zone Management Receive";
            case 0x7D -> "Zone Append";
            default -> "I/O 0x" + Integer.toHexString(opcode);
        };
    }
}
