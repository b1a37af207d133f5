package io.roce4j.analyzer.internal.rpc;

import java.util.List;

/** NFS version 3 (RFC 1813). */
final class Nfs3 {
    private static final int READ = 6;
    private static final int WRITE = 7;
    private static final int ATTRIBUTES_LENGTH = 84;
    private static final int ATTRIBUTES_BEFORE_LENGTH = 24;

    private static final List<String> PROCEDURES = List.of(
            ("NULL GETATTR SETATTR LOOKUP ACCESS READLINK READ WRITE CREATE MKDIR SYMLINK MKNOD REMOVE RMDIR RENAME LINK"
                            + " READDIR READDIRPLUS FSSTAT FSINFO PATHCONF COMMIT")
                    .split(" "));

    private Nfs3() {}

    static String procedureName(long procedure) {
        return procedure >= 0 && procedure < PROCEDURES.size()
                ? PROCEDURES.get((int) procedure)
                : "procedure " + procedure;
    }

    static RpcCall.Request readCall(Xdr in, long procedure) {
        String kind = procedureName(procedure);
        if (procedure != READ && procedure != WRITE) {
            return RpcCall.Request.of(kind);
        }
        in.skipOpaque(); // The file handle.
        long offset = in.hyper(RpcField.OFFSET_3);
        long count = in.word(RpcField.COUNT_3);
        return in.isSound() ? new RpcCall.Request(kind, "", offset, count) : RpcCall.Request.of(kind);
    }

    static RpcReply readReply(Xdr in, RpcCall call) {
        long status = in.word(RpcField.STATUS_3);
        if (status != 0) {
            return NfsStatus.reply(call, status);
        }
        if (call.procedure() != READ && call.procedure() != WRITE) {
            return RpcReply.SUCCESS;
        }
        if (call.procedure() == WRITE && in.word() != 0) {
            in.skip(ATTRIBUTES_BEFORE_LENGTH);
        }
        if (in.word() != 0) {
            in.skip(ATTRIBUTES_LENGTH);
        }
        long count = in.word(RpcField.COUNT_3);
        return in.isSound() ? new RpcReply("", false, count) : RpcReply.SUCCESS;
    }
}
