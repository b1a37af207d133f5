package io.roce4j.analyzer.internal.nvme;

import io.netty.buffer.ByteBuf;
import io.roce4j.analyzer.upper.Conversation;
import io.roce4j.analyzer.upper.Queue;
import io.roce4j.analyzer.upper.UpperLayer;
import java.util.List;

/** NVMe over Fabrics. Its numbers are little-endian. */
public final class NvmeLayer implements UpperLayer {
    public static final String NAME = "nvme";
    public static final int PRIVATE_DATA_LENGTH = 32;

    private static final int PORT = 4420;

    /** From status 1 on. */
    private static final List<String> REJECTIONS = List.of(
            "invalid length of private data",
            "invalid record format",
            "invalid queue id",
            "invalid host send queue size",
            "invalid host receive queue size",
            "no resources",
            "invalid IRD",
            "invalid ORD",
            "invalid controller id");

    /** The empty string for a status that is not defined. */
    public static String describeRejection(long status) {
        return status >= 1 && status <= REJECTIONS.size() ? REJECTIONS.get((int) status - 1) : "";
    }

    @Override
    public String name() {
        return NAME;
    }

    /** Fabrics know only SGLs, and no command of the usual sets uses the two words after the namespace. */
    @Override
    public boolean isCommand(ByteBuf bytes) {
        if (!NvmeCommand.isWellFormed(bytes) || bytes.getLongLE(8) != 0) {
            return false;
        }
        boolean hasInlineData = bytes.readableBytes() > NvmeCommand.LENGTH;
        return !hasInlineData || !Sgl.isKeyed(bytes, NvmeCommand.SGL);
    }

    /** The record has no magic number, so off the usual port its two queue sizes must agree. */
    @Override
    public boolean isRequestedBy(int port, ByteBuf data) {
        if (data.readableBytes() < PRIVATE_DATA_LENGTH) {
            return false;
        }
        int receiveSize = data.getUnsignedShortLE(4);
        int sendSize = data.getUnsignedShortLE(6);
        return port == PORT
                || (data.getShortLE(0) == 0
                        && sendSize > 0
                        && (receiveSize == sendSize || receiveSize == sendSize + 1));
    }

    @Override
    public String explainReject(ByteBuf data) {
        return data.readableBytes() >= 4 && data.getShortLE(0) == 0
                ? describeRejection(data.getUnsignedShortLE(2))
                : "";
    }

    @Override
    public Conversation open(Queue queue) {
        return new NvmeQueue(queue);
    }
}
