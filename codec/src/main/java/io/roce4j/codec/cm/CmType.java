package io.roce4j.codec.cm;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** The kinds of CM message. */
public enum CmType {
    /** Asks for a connection. */
    REQ(0x10, "ConnectRequest"),
    /** Asks the peer to wait longer for an answer. */
    MRA(0x11, "MsgRcptAck"),
    /** Refuses a REQ or a REP. */
    REJ(0x12, "ConnectReject"),
    /** Accepts a REQ. */
    REP(0x13, "ConnectReply"),
    /** Confirms a REP. */
    RTU(0x14, "ReadyToUse"),
    /** Ends a connection. */
    DREQ(0x15, "DisconnectRequest"),
    /** Confirms a DREQ. */
    DREP(0x16, "DisconnectReply"),
    /** Asks for the QP number and Q_Key of a datagram service. */
    SIDR_REQ(0x17, "ServiceIDResReq"),
    /** Answers a SIDR_REQ. */
    SIDR_REP(0x18, "ServiceIDResReqResp"),
    /** Loads an alternate path. */
    LAP(0x19, "LoadAlternatePath"),
    /** Answers a LAP. */
    APR(0x1A, "AlternatePathResponse");

    private final int attributeId;
    private final String title;

    CmType(int attributeId, String title) {
        this.attributeId = attributeId;
        this.title = title;
    }

    /** Returns the kind that a MAD attribute ID stands for, if any. */
    public static Optional<CmType> of(int attributeId) {
        return Arrays.stream(values())
                .filter(type -> type.attributeId == attributeId)
                .findFirst();
    }

    /** Returns the attribute ID in the MAD header. */
    public int attributeId() {
        return attributeId;
    }

    /** Returns the attribute's long name, such as "ConnectRequest". */
    public String title() {
        return title;
    }

    /** Returns the fields after the MAD header in wire order, ending with the private data. Gaps are reserved. */
    public List<CmField> fields() {
        return CmField.bodyOf(this);
    }

    /** Returns the field that holds the private data. */
    public CmField privateData() {
        List<CmField> fields = fields();
        return fields.get(fields.size() - 1);
    }
}
