package io.roce4j.analyzer.internal.rpc;

import io.netty.buffer.ByteBuf;
import io.roce4j.analyzer.upper.Command;
import io.roce4j.analyzer.upper.Conversation;
import io.roce4j.analyzer.upper.Queue;

/** Reads the calls and replies of one connection. Callbacks, which go the other way, are let pass. */
final class RpcConnection implements Conversation {
    private final Queue queue;
    private long nfsVersion;

    RpcConnection(Queue queue) {
        this.queue = queue;
    }

    @Override
    public boolean fromHost(ByteBuf bytes, long length) {
        Xdr in = new Xdr(bytes);
        TransportHeader header = TransportHeader.read(in);
        if (header == null || !startsWithItsXid(header, in)) {
            return false;
        }
        if (header.isError() || header.isDone() || (header.hasMessage() && RpcReply.isNext(in))) {
            return true;
        }
        if (!header.hasMessage() && !header.hasMessageInChunk()) {
            return false;
        }
        Command command = queue.begin(header.xid(), "call");
        for (TransportHeader.Segment segment : header.segments()) {
            if (segment.use() == TransportHeader.Use.MESSAGE_START) {
                command.offerMessage(segment.key(), segment.address(), segment.length());
            } else {
                command.offer(segment.key(), segment.address(), segment.length());
            }
        }
        if (header.hasMessage()) {
            readCall(command, in, header.hasDataApart());
        }
        return true;
    }

    @Override
    public boolean fromTarget(ByteBuf bytes, long length) {
        Xdr in = new Xdr(bytes);
        TransportHeader header = TransportHeader.read(in);
        if (header == null || !startsWithItsXid(header, in)) {
            return false;
        }
        if (header.hasMessage() && RpcCall.isNext(in)) {
            return true;
        }
        queue.allow((int) Math.min(header.credits(), Integer.MAX_VALUE));
        Command command = queue.complete(header.xid());
        if (command != null && header.isError()) {
            command.fail(("RDMA_ERROR " + RpcField.ERROR.meaningOf(header.error())).strip());
        } else if (command != null && header.hasMessage()) {
            readReply(command, in, header.hasDataApart());
        } else if (command == null && header.isError()) {
            queue.resultUnseen();
        }
        return true;
    }

    /** A call or reply that is too long for a SEND. */
    @Override
    public void onMessage(Command command, boolean fromHost, ByteBuf bytes) {
        Xdr in = new Xdr(bytes);
        if (in.peek(0) == command.id() && fromHost) {
            readCall(command, in, false);
        } else if (in.peek(0) == command.id() && RpcReply.isNext(in)) {
            readReply(command, in, false);
        }
    }

    /** True also where the capture has cut the message off. */
    private static boolean startsWithItsXid(TransportHeader header, Xdr in) {
        return !header.hasMessage() || in.peek(0) == header.xid() || in.peek(0) < 0;
    }

    private void readCall(Command command, Xdr in, boolean dataApart) {
        RpcCall call = RpcCall.isNext(in) ? RpcCall.read(in, dataApart) : null;
        if (call == null) {
            return;
        }
        command.kind(call.request().kind()).size(call.request().count()).details(call);
        if (call.isNfs() && call.version() != nfsVersion) {
            nfsVersion = call.version();
            queue.name("NFS " + nfsVersion);
        }
    }

    private void readReply(Command command, Xdr in, boolean dataApart) {
        RpcReply reply = RpcReply.read(in, command.details() instanceof RpcCall call ? call : null, dataApart);
        if (reply.equals(RpcReply.UNSEEN)) {
            queue.resultUnseen();
        }
        if (reply.count() >= 0) {
            command.size(reply.count());
        }
        if (reply.failed()) {
            command.fail(reply.status());
        } else if (!reply.status().isEmpty()) {
            command.decline(reply.status());
        }
    }
}
