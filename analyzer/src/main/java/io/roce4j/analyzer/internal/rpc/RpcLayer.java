package io.roce4j.analyzer.internal.rpc;

import io.netty.buffer.ByteBuf;
import io.roce4j.analyzer.upper.Conversation;
import io.roce4j.analyzer.upper.Queue;
import io.roce4j.analyzer.upper.UpperLayer;

/** RPC-over-RDMA version 1. The client is the host, and the server the target. */
public final class RpcLayer implements UpperLayer {
    public static final String NAME = "rpcordma";

    /** Starts the optional CM private data (RFC 8797). */
    public static final int MAGIC = 0xF6AB0E18;

    public static final int PRIVATE_DATA_LENGTH = 8;

    private static final int PORT = 20_049;

    @Override
    public String name() {
        return NAME;
    }

    /** A callback comes from the server, and so must not make that the host. */
    @Override
    public boolean isCommand(ByteBuf bytes) {
        if (bytes.readableBytes() < 2 * Integer.BYTES || bytes.getInt(Integer.BYTES) != 1) {
            return false;
        }
        Xdr in = new Xdr(bytes);
        TransportHeader header = TransportHeader.read(in);
        if (header == null || !header.hasMessage() || in.peek(0) != header.xid() || !RpcCall.isNext(in)) {
            return false;
        }
        RpcCall call = RpcCall.read(in, false);
        return call == null || !call.isCallback();
    }

    @Override
    public boolean isRequestedBy(int port, ByteBuf data) {
        return port == PORT || (data.readableBytes() >= PRIVATE_DATA_LENGTH && data.getInt(0) == MAGIC);
    }

    @Override
    public Conversation open(Queue queue) {
        return new RpcConnection(queue);
    }
}
