package io.roce4j.analyzer.internal.rpc;

import org.jspecify.annotations.Nullable;

/**
 * What a reply says.
 *
 * @param status the empty string for success, and where the bytes do not show it
 * @param count the bytes that were read or written, or -1
 */
public record RpcReply(String status, boolean failed, long count) {
    static final RpcReply SUCCESS = new RpcReply("", false, -1);

    public static boolean isNext(Xdr in) {
        return in.peek(1) == RpcCall.REPLY;
    }

    /** Only the call says what the results mean. */
    public static RpcReply read(Xdr in, @Nullable RpcCall call, boolean dataApart) {
        in.heading(RpcField.RPC);
        in.word(RpcField.XID);
        in.word(RpcField.DIRECTION);
        if (call != null) {
            in.imply(RpcField.PROGRAM, call.program());
            in.imply(RpcField.PROGRAM_VERSION, call.version());
            in.imply(RpcField.PROCEDURE, call.procedure());
        }
        if (in.word(RpcField.REPLY_STATE) != 0) {
            return refusal(RpcField.REJECT_STATE, in.word(RpcField.REJECT_STATE), call);
        }
        RpcCall.skipAuthentication(in);
        long state = in.word(RpcField.ACCEPT_STATE);
        if (state != 0) {
            return refusal(RpcField.ACCEPT_STATE, state, call);
        }
        if (call == null || !call.isNfs()) {
            return SUCCESS;
        }
        RpcCall.startNfs(in, call.version(), call.procedure(), call.wrapped());
        if (call.procedure() == 0) {
            return SUCCESS;
        }
        return call.version() == 3 ? Nfs3.readReply(in, call) : Nfs4.readReply(in, call, dataApart);
    }

    /** A client calls the NULL procedure to find out what a server has. */
    private static RpcReply refusal(RpcField field, long state, @Nullable RpcCall call) {
        String words = field.meaningOf(state);
        return new RpcReply(words.isEmpty() ? "RPC state " + state : words, call == null || call.procedure() != 0, -1);
    }
}
