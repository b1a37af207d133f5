package io.roce4j.analyzer.internal.rpc;

import org.jspecify.annotations.Nullable;

/**
 * What is kept of a call (RFC 5531).
 *
 * @param wrapped RPCSEC_GSS hides its arguments and results
 */
public record RpcCall(long program, long version, long procedure, boolean wrapped, Request request) {
    static final int CALL = 0;
    static final int REPLY = 1;

    private static final int NFS = 100_003;
    private static final int RPCSEC_GSS = 6;

    /** A client takes the number for its NFS 4 callbacks from the range that starts here. */
    private static final long FIRST_TRANSIENT_PROGRAM = 0x4000_0000;

    /**
     * What a call asks for.
     *
     * @param operations those of an NFS 4 COMPOUND, in words
     * @param offset of a read or write, or -1
     */
    public record Request(String kind, String operations, long offset, long count) {
        static Request of(String kind) {
            return new Request(kind, "", -1, 0);
        }
    }

    /** Whether a call of RPC version 2 comes next. */
    public static boolean isNext(Xdr in) {
        return in.peek(1) == CALL && in.peek(2) == 2;
    }

    /** Null if the bytes end before the procedure. */
    public static @Nullable RpcCall read(Xdr in, boolean dataApart) {
        in.heading(RpcField.RPC);
        in.word(RpcField.XID);
        in.word(RpcField.DIRECTION);
        in.word(RpcField.RPC_VERSION);
        long program = in.word(RpcField.PROGRAM);
        long version = in.word(RpcField.PROGRAM_VERSION);
        long procedure = in.word(RpcField.PROCEDURE);
        if (!in.isSound()) {
            return null;
        }
        // Its credential has a version, a control procedure (0 for data), a number and a service (1 for none).
        boolean wrapped = in.peek(0) == RPCSEC_GSS && (in.peek(3) != 0 || in.peek(5) != 1);
        skipAuthentication(in);
        skipAuthentication(in);
        Request request;
        if (program == NFS && (version == 3 || version == 4)) {
            startNfs(in, version, procedure, wrapped);
            request = version == 3 ? Nfs3.readCall(in, procedure) : Nfs4.readCall(in, procedure, dataApart);
        } else {
            String name = programName(program);
            request = Request.of((name.isEmpty() ? "program " + program : name) + " procedure " + procedure);
        }
        return new RpcCall(program, version, procedure, wrapped, request);
    }

    static String programName(long program) {
        return program == NFS
                ? "NFS"
                : program == 100_227 ? "NFSACL" : program >= FIRST_TRANSIENT_PROGRAM ? "callback" : "";
    }

    static void skipAuthentication(Xdr in) {
        in.word(RpcField.FLAVOR);
        in.skip(in.word(RpcField.AUTH_LENGTH));
    }

    static void startNfs(Xdr in, long version, long procedure, boolean wrapped) {
        in.heading(RpcField.NFS);
        in.imply(version == 3 ? RpcField.PROCEDURE_3 : RpcField.PROCEDURE_4, procedure);
        if (wrapped) {
            in.giveUp();
        }
    }

    boolean isNfs() {
        return program == NFS && (version == 3 || version == 4);
    }

    /** NFSACL and LOCALIO, which a client does without. */
    boolean isSideProgram() {
        return program == 100_227 || program == 400_122;
    }

    boolean isCallback() {
        return program >= FIRST_TRANSIENT_PROGRAM;
    }

    @Override
    public String toString() {
        String range = request.offset() == -1
                ? ""
                : request.count() + " bytes at offset " + Long.toUnsignedString(request.offset());
        return request.operations() + (range.isEmpty() || request.operations().isEmpty() ? "" : "; ") + range;
    }
}
