package io.roce4j.analyzer.internal.rpc;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The RPC-over-RDMA version 1 header that starts each SEND (RFC 8166).
 *
 * @param credits asked for in a call, granted in a reply
 * @param error the code of an RDMA_ERROR, or 0
 */
public record TransportHeader(long xid, long credits, long type, List<Segment> segments, long error) {
    private static final int MESSAGE = 0;
    private static final int NO_MESSAGE = 1;
    private static final int PADDED_MESSAGE = 2;
    private static final int DONE = 3;
    private static final int ERROR = 4;
    private static final int ERR_VERS = 1;

    /** What a segment is there for. */
    public enum Use {
        /** The first of a chunk that holds a whole call or reply. */
        MESSAGE_START,
        MESSAGE,
        DATA
    }

    public record Segment(Use use, int key, long length, long address) {}

    /** Null if the bytes are no such header, or not all of one. */
    public static @Nullable TransportHeader read(Xdr in) {
        if (in.peek(1) != 1 || in.peek(3) < 0 || in.peek(3) > ERROR) {
            return null;
        }
        in.heading(RpcField.TRANSPORT);
        long xid = in.word(RpcField.TRANSPORT_XID);
        in.word(RpcField.TRANSPORT_VERSION);
        long credits = in.word(RpcField.CREDITS);
        long type = in.word(RpcField.TRANSPORT_TYPE);
        List<Segment> segments = new ArrayList<>(2);
        long error = type == ERROR ? in.word(RpcField.ERROR) : 0;
        if (error == ERR_VERS) {
            in.word(RpcField.LOWEST_VERSION);
            in.word(RpcField.HIGHEST_VERSION);
        } else if (type == PADDED_MESSAGE) {
            in.word(RpcField.ALIGNMENT);
            in.word(RpcField.THRESHOLD);
        }
        if (type < DONE) {
            readChunkLists(in, segments);
        }
        return in.isSound() ? new TransportHeader(xid, credits, type, segments, error) : null;
    }

    /** Whether the call or reply follows in the same SEND. */
    public boolean hasMessage() {
        return type == MESSAGE || type == PADDED_MESSAGE;
    }

    /** Whether data was taken out of the message, to go in a chunk. */
    public boolean hasDataApart() {
        for (Segment segment : segments) {
            if (segment.use() == Use.DATA && segment.length() > 0) {
                return true;
            }
        }
        return false;
    }

    boolean hasMessageInChunk() {
        return type == NO_MESSAGE && segments.stream().anyMatch(segment -> segment.use() == Use.MESSAGE_START);
    }

    boolean isError() {
        return type == ERROR;
    }

    boolean isDone() {
        return type == DONE;
    }

    private static void readChunkLists(Xdr in, List<Segment> segments) {
        while (hasEntry(in)) {
            boolean isCall = in.word(RpcField.POSITION) == 0;
            segments.add(readSegment(in, !isCall ? Use.DATA : segments.isEmpty() ? Use.MESSAGE_START : Use.MESSAGE));
        }
        in.imply(RpcField.READ_SEGMENTS, segments.size());
        int writeChunks = 0;
        for (; hasEntry(in); writeChunks++) {
            readChunk(in, segments, Use.DATA, Use.DATA);
        }
        in.imply(RpcField.WRITE_CHUNKS, writeChunks);
        boolean hasReplyChunk = hasEntry(in);
        in.imply(RpcField.REPLY_CHUNKS, hasReplyChunk ? 1 : 0);
        if (hasReplyChunk) {
            readChunk(in, segments, Use.MESSAGE_START, Use.MESSAGE);
        }
    }

    private static boolean hasEntry(Xdr in) {
        long flag = in.word();
        if (flag > 1) {
            in.giveUp();
        }
        return flag == 1;
    }

    private static void readChunk(Xdr in, List<Segment> segments, Use ofFirst, Use ofOthers) {
        long count = in.word(RpcField.SEGMENTS);
        for (long i = 0; i < count && in.isSound(); i++) {
            segments.add(readSegment(in, i == 0 ? ofFirst : ofOthers));
        }
    }

    private static Segment readSegment(Xdr in, Use use) {
        return new Segment(use, (int) in.word(RpcField.HANDLE), in.word(RpcField.LENGTH), in.hyper(RpcField.ADDRESS));
    }
}
