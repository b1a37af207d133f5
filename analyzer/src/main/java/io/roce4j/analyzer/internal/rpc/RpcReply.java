package io.roce4j.analyzer.internal.rpc;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a reply says.
 *
 * @param status the empty string for success, and where the bytes do not show it
 * @param count the bytes that were read or written; negative if it does not say
 */
public record RpcReply(String status, boolean failed, long count) {
    static final RpcReply SUCCESS = new RpcReply("", false, -1);

    /** The bytes end before the status or are encrypted, or the call that says what they mean is unknown. */
    static final RpcReply UNSEEN = new RpcReply("", false, -2);

    private static final long AUTH_ERROR = 1;
    private static final long PROCEDURE_UNAVAILABLE = 3;

    /** A rejected credential or verifier, and RPCSEC_GSS's two: Linux gets a new credential and calls again. */
    private static final Set<Long> STALE_CREDENTIALS = Set.of(2L, 4L, 13L, 14L);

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
            long state = in.word(RpcField.REJECT_STATE);
            return state == AUTH_ERROR && STALE_CREDENTIALS.contains(in.peek(0))
                    ? new RpcReply(RpcField.REJECT_STATE.meaningOf(state), false, -1)
                    : refusal(RpcField.REJECT_STATE, state, call);
        }
        RpcCall.skipAuthentication(in);
        long state = in.word(RpcField.ACCEPT_STATE);
        if (state != 0) {
            return refusal(RpcField.ACCEPT_STATE, state, call);
        }
        if (call == null || !in.isSound()) {
            return UNSEEN;
        }
        if (!call.isNfs()) {
            return SUCCESS;
        }
        RpcCall.startNfs(in, call.version(), call.procedure(), call.wrapped());
        if (call.procedure() == 0) {
            return SUCCESS;
        }
        if (in.peek(0) < 0) {
            return UNSEEN;
        }
        return call.version() == 3 ? Nfs3.readReply(in, call) : Nfs4.readReply(in, call, dataApart);
    }

    /** A client calls the NULL procedure, and side programs such as NFSACL, to find out what a server has. */
    private static RpcReply refusal(RpcField field, long state, @Nullable RpcCall call) {
        String words = field.meaningOf(state);
        boolean unavailable = field == RpcField.ACCEPT_STATE && state <= PROCEDURE_UNAVAILABLE;
        boolean asks = call != null && (call.procedure() == 0 || (unavailable && call.isSideProgram()));
        return new RpcReply(words.isEmpty() ? "RPC state " + state : words, !asks, -1);
    }
}
