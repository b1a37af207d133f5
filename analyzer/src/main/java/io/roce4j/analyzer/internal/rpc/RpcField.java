package io.roce4j.analyzer.internal.rpc;

import java.util.List;
import java.util.function.LongFunction;

/** What the parsers can show a dissector, under tshark's names. */
public enum RpcField {
    TRANSPORT("rpcordma", "RPC over RDMA", Form.HEADING),
    TRANSPORT_XID("rpcordma.xid", "XID", Form.HEX_32),
    TRANSPORT_VERSION("rpcordma.version", "Version", Form.DECIMAL),
    CREDITS("rpcordma.flow_control", "Credits", Form.DECIMAL),
    TRANSPORT_TYPE(
            "rpcordma.msg_type", "Type", named(0, "RDMA_MSG", "RDMA_NOMSG", "RDMA_MSGP", "RDMA_DONE", "RDMA_ERROR")),
    ALIGNMENT("rpcordma.rdma_align", "Alignment", Form.DECIMAL),
    THRESHOLD("rpcordma.rdma_thresh", "Threshold", Form.DECIMAL),
    READ_SEGMENTS("rpcordma.reads_count", "Segments in the read list", Form.DECIMAL),
    WRITE_CHUNKS("rpcordma.writes_count", "Chunks in the write list", Form.DECIMAL),
    REPLY_CHUNKS("rpcordma.reply_count", "Reply chunks", Form.DECIMAL),
    SEGMENTS("rpcordma.segment_count", "Segments in the chunk", Form.DECIMAL),
    POSITION("rpcordma.position", "Position in the call", Form.DECIMAL),
    HANDLE("rpcordma.rdma_handle", "R_Key", Form.HEX_32),
    LENGTH("rpcordma.rdma_length", "Length", Form.DECIMAL),
    ADDRESS("rpcordma.rdma_offset", "Address", Form.HEX_64),
    ERROR("rpcordma.errcode", "Error", named(1, "ERR_VERS", "ERR_CHUNK")),
    LOWEST_VERSION("rpcordma.vers_low", "Lowest version", Form.DECIMAL),
    HIGHEST_VERSION("rpcordma.vers_high", "Highest version", Form.DECIMAL),

    RPC("rpc", "Remote Procedure Call", Form.HEADING),
    XID("rpc.xid", "XID", Form.HEX_32),
    DIRECTION("rpc.msgtyp", "Type", named(0, "call", "reply")),
    RPC_VERSION("rpc.version", "RPC version", Form.DECIMAL),
    PROGRAM("rpc.program", "Program", RpcCall::programName),
    PROGRAM_VERSION("rpc.programversion", "Program version", Form.DECIMAL),
    PROCEDURE("rpc.procedure", "Procedure", Form.DECIMAL),
    FLAVOR("rpc.auth.flavor", "Authentication", named(0, "AUTH_NONE", "AUTH_SYS", "", "", "", "", "RPCSEC_GSS")),
    AUTH_LENGTH("rpc.auth.length", "Its length", Form.DECIMAL),
    REPLY_STATE("rpc.replystat", "Reply", named(0, "accepted", "denied")),
    ACCEPT_STATE(
            "rpc.state_accept",
            "Accepted",
            named(
                    0,
                    "success",
                    "program unavailable",
                    "program version mismatch",
                    "procedure unavailable",
                    "garbage arguments",
                    "system error")),
    REJECT_STATE("rpc.state_reject", "Denied", named(0, "RPC version mismatch", "authentication error")),

    NFS("nfs", "Network File System", Form.HEADING),
    PROCEDURE_3("nfs.procedure_v3", "Procedure", Nfs3::procedureName),
    STATUS_3("nfs.status3", "Status", status -> NfsStatus.name(3, status)),
    OFFSET_3("nfs.offset3", "Offset", Form.DECIMAL_64),
    COUNT_3("nfs.count3", "Count", Form.DECIMAL),
    PROCEDURE_4("nfs.procedure_v4", "Procedure", named(0, "NULL", "COMPOUND")),
    MINOR_VERSION("nfs.minorversion", "Minor version", Form.DECIMAL),
    OPERATIONS("nfs.ops.count", "Operations", Form.DECIMAL),
    OPERATION("nfs.opcode", "Operation", Nfs4Operation::nameOf),
    STATUS_4("nfs.nfsstat4", "Status", status -> NfsStatus.name(4, status)),
    OFFSET_4("nfs.offset4", "Offset", Form.DECIMAL_64),
    COUNT_4("nfs.count4", "Count", Form.DECIMAL),
    READ_LENGTH("nfs.read.data_length", "Bytes read", Form.DECIMAL),
    WRITE_LENGTH("nfs.write.data_length", "Bytes to write", Form.DECIMAL);

    public enum Form {
        HEADING,
        DECIMAL,
        DECIMAL_64,
        HEX_32,
        HEX_64
    }

    private final String filterName;
    private final String label;
    private final Form form;

    @SuppressWarnings("ImmutableEnumChecker") // The functions have no state.
    private final LongFunction<String> meaning;

    RpcField(String filterName, String label, Form form) {
        this(filterName, label, form, value -> "");
    }

    RpcField(String filterName, String label, LongFunction<String> meaning) {
        this(filterName, label, Form.DECIMAL, meaning);
    }

    RpcField(String filterName, String label, Form form, LongFunction<String> meaning) {
        this.filterName = filterName;
        this.label = label;
        this.form = form;
        this.meaning = meaning;
    }

    public String filterName() {
        return filterName;
    }

    public String label() {
        return label;
    }

    public Form form() {
        return form;
    }

    /** Whether one header can hold it several times. */
    public boolean repeats() {
        return switch (this) {
            case SEGMENTS, POSITION, HANDLE, LENGTH, ADDRESS, FLAVOR, AUTH_LENGTH -> true;
            case OPERATION, STATUS_4, OFFSET_4, COUNT_4, READ_LENGTH, WRITE_LENGTH -> true;
            default -> false;
        };
    }

    /** A value in words, or the empty string. */
    public String meaningOf(long value) {
        return meaning.apply(value);
    }

    private static LongFunction<String> named(int first, String... names) {
        List<String> list = List.of(names);
        return value -> value >= first && value - first < list.size() ? list.get((int) value - first) : "";
    }
}
