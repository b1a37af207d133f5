package io.roce4j.analyzer.internal.rpc;

import org.jspecify.annotations.Nullable;

/**
 * The operations of NFS 4.0 to 4.2, in the order of their numbers. Nothing says how long one is, so each has the shapes
 * of its arguments and of its results, in the letters of {@link Nfs4#pass}.
 */
enum Nfs4Operation {
    ACCESS("w", "ww"),
    CLOSE("ws", "s"),
    COMMIT("hw", "h"),
    CREATE("Tobo", "cb"),
    DELEGPURGE("h", ""),
    DELEGRETURN("s", ""),
    GETATTR("b", "bo"),
    GETFH("", "o"),
    LINK("o", "c"),
    LOCK("?", "s"),
    LOCKT("whhho", ""),
    LOCKU("wwshh", "s"),
    LOOKUP("o", ""),
    LOOKUPP("", ""),
    NVERIFY("bo", ""),
    OPEN("wwwhoHC", "scwbD"),
    OPENATTR("w", ""),
    OPEN_CONFIRM("sw", "s"),
    OPEN_DOWNGRADE("swww", "s"),
    PUTFH("o", ""),
    PUTPUBFH("", ""),
    PUTROOTFH("", ""),
    READ("s@#", "wR"),
    READDIR("hhwwb", "?"),
    READLINK("", "d"),
    REMOVE("o", "c"),
    RENAME("oo", "cc"),
    RENEW("h", ""),
    RESTOREFH("", ""),
    SAVEFH("", ""),
    SECINFO("o", "?"),
    SETATTR("sbo", "b"),
    SETCLIENTID("howoow", "hh"),
    SETCLIENTID_CONFIRM("hh", ""),
    VERIFY("bo", ""),
    WRITE("s@wW", "#wh"),
    RELEASE_LOCKOWNER("ho", ""),
    BACKCHANNEL_CTL("?", ""),
    BIND_CONN_TO_SESSION("sww", "sww"),
    EXCHANGE_ID("?", "?"),
    CREATE_SESSION("?", "?"),
    DESTROY_SESSION("s", ""),
    FREE_STATEID("s", ""),
    GET_DIR_DELEGATION("?", "?"),
    GETDEVICEINFO("swwb", "wob"),
    GETDEVICELIST("wwhh", "?"),
    LAYOUTCOMMIT("?", "?"),
    LAYOUTGET("wwwhhhsw", "?"),
    LAYOUTRETURN("?", "?"),
    SECINFO_NO_NAME("w", "?"),
    SEQUENCE("swwww", "swwwww"),
    SET_SSV("oo", "o"),
    TEST_STATEID("?", "b"),
    WANT_DELEGATION("?", "D"),
    DESTROY_CLIENTID("h", ""),
    RECLAIM_COMPLETE("w", ""),
    ALLOCATE("shh", ""),
    COPY("?", "?"),
    COPY_NOTIFY("?", "?"),
    DEALLOCATE("shh", ""),
    IO_ADVISE("shhb", "b"),
    LAYOUTERROR("?", ""),
    LAYOUTSTATS("?", ""),
    OFFLOAD_CANCEL("s", ""),
    OFFLOAD_STATUS("s", "hb"),
    READ_PLUS("s@#", "?"),
    SEEK("shw", "wh"),
    WRITE_SAME("?", "?"),
    CLONE("sshhh", ""),
    GETXATTR("o", "o"),
    SETXATTR("woo", "c"),
    LISTXATTRS("hw", "?"),
    REMOVEXATTR("o", "c");

    private static final int FIRST_NUMBER = 3;
    private static final Nfs4Operation[] ALL = values();

    final String arguments;
    final String results;

    Nfs4Operation(String arguments, String results) {
        this.arguments = arguments;
        this.results = results;
    }

    static @Nullable Nfs4Operation of(long number) {
        return number >= FIRST_NUMBER && number - FIRST_NUMBER < ALL.length ? ALL[(int) number - FIRST_NUMBER] : null;
    }

    static String nameOf(long number) {
        Nfs4Operation operation = of(number);
        return operation == null ? "" : operation.name();
    }

    /** A COMPOUND is named after its first operation of the highest rank: most of the others only lead up to that. */
    int rank() {
        return switch (this) {
            case SEQUENCE -> 0;
            case PUTFH, PUTPUBFH, PUTROOTFH, SAVEFH, RESTOREFH -> 1;
            case GETATTR, GETFH, VERIFY, NVERIFY -> 2;
            default -> 3;
        };
    }
}
