package io.roce4j.analyzer.internal.rpc;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** The statuses of NFS 3 and 4, which agree on nearly all numbers that both have. */
final class NfsStatus {
    /** A number, and then the names from there on. */
    private static final Map<Long, String> NAMES = names("""
            1 PERM NOENT 5 IO NXIO 13 ACCESS 17 EXIST XDEV NODEV NOTDIR ISDIR INVAL 27 FBIG NOSPC 30 ROFS MLINK
            63 NAMETOOLONG 66 NOTEMPTY 69 DQUOT STALE REMOTE
            10001 BADHANDLE NOT_SYNC BAD_COOKIE NOTSUPP TOOSMALL SERVERFAULT BADTYPE DELAY SAME DENIED EXPIRED LOCKED
            GRACE FHEXPIRED SHARE_DENIED WRONGSEC CLID_INUSE RESOURCE MOVED NOFILEHANDLE MINOR_VERS_MISMATCH
            STALE_CLIENTID STALE_STATEID OLD_STATEID BAD_STATEID BAD_SEQID NOT_SAME LOCK_RANGE SYMLINK RESTOREFH
            LEASE_MOVED ATTRNOTSUPP NO_GRACE RECLAIM_BAD RECLAIM_CONFLICT BADXDR LOCKS_HELD OPENMODE BADOWNER BADCHAR
            BADNAME BAD_RANGE LOCK_NOTSUPP OP_ILLEGAL DEADLOCK FILE_OPEN ADMIN_REVOKED CB_PATH_DOWN BADIOMODE BADLAYOUT
            BAD_SESSION_DIGEST BADSESSION BADSLOT COMPLETE_ALREADY CONN_NOT_BOUND_TO_SESSION DELEG_ALREADY_WANTED
            BACK_CHAN_BUSY LAYOUTTRYLATER LAYOUTUNAVAILABLE NOMATCHING_LAYOUT RECALLCONFLICT UNKNOWN_LAYOUTTYPE
            SEQ_MISORDERED SEQUENCE_POS REQ_TOO_BIG REP_TOO_BIG REP_TOO_BIG_TO_CACHE RETRY_UNCACHED_REP UNSAFE_COMPOUND
            TOO_MANY_OPS OP_NOT_IN_SESSION HASH_ALG_UNSUPP 10074 CLIENTID_BUSY PNFS_IO_HOLE SEQ_FALSE_RETRY BAD_HIGH_SLOT
            DEADSESSION ENCR_ALG_UNSUPP PNFS_NO_LAYOUT NOT_ONLY_OP WRONG_CRED WRONG_TYPE DIRDELEG_UNAVAIL REJECT_DELEG
            RETURNCONFLICT DELEG_REVOKED PARTNER_NOTSUPP PARTNER_NO_AUTH UNION_NOTSUPP OFFLOAD_DENIED WRONG_LFS BADLABEL
            OFFLOAD_NO_REQS NOXATTR XATTR2BIG
            """);

    /** No program asks in order to hear these. */
    private static final Set<String> FAULTS = Set.of(
            "IO",
            "NXIO",
            "NOSPC",
            "DQUOT",
            "BADHANDLE",
            "SERVERFAULT",
            "BADXDR",
            "REQ_TOO_BIG",
            "REP_TOO_BIG",
            "TOO_MANY_OPS");

    /** These make a read or write fail, where the client recovers from the others by itself. */
    private static final Set<String> FAULTS_OF_IO = Set.of("PERM", "ACCESS", "FBIG", "ROFS", "STALE", "INVAL", "ISDIR");

    private static final Set<String> IO = Set.of("READ", "READ_PLUS", "WRITE", "COMMIT");

    private NfsStatus() {}

    static String name(long version, long status) {
        String name = NAMES.get(status);
        if (name == null) {
            return status == 0 ? "NFS" + version + "_OK" : "status " + status;
        }
        boolean older = version == 3;
        return "NFS" + version + "ERR_"
                + (older && name.equals("ACCESS") ? "ACCES" : older && name.equals("DELAY") ? "JUKEBOX" : name);
    }

    static RpcReply reply(RpcCall call, long status) {
        String name = NAMES.getOrDefault(status, "");
        // A SEEK for data past the last is how a program finds the end of a sparse file.
        boolean pastTheData = name.equals("NXIO") && call.request().kind().equals("SEEK");
        boolean failed = (FAULTS.contains(name) && !pastTheData)
                || (IO.contains(call.request().kind()) && FAULTS_OF_IO.contains(name));
        return new RpcReply(name(call.version(), status), failed, -1);
    }

    private static Map<Long, String> names(String table) {
        Map<Long, String> names = new HashMap<>();
        long number = 0;
        for (String word : table.strip().split("\\s+", -1)) {
            if (Character.isDigit(word.charAt(0))) {
                number = Long.parseLong(word);
            } else {
                names.put(number++, word);
            }
        }
        return names;
    }
}
