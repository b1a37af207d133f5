package io.roce4j.codec.cm;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Every field of a CM message: byte, bit (0 is the most significant), width in bits, label and filter name.
 *
 * <p>A constant's prefix says where it belongs. {@code MAD_} fields count from the start of the message, those of a
 * {@link CmType} from the end of the MAD header, and {@code IP_} fields (RDMA-CM's address header) from the start of the
 * private data. {@link CmMessage#bitOffset} resolves all three. "Local" always means the sender.
 */
public enum CmField {
    MAD_BASE_VERSION(0, 0, 8, "Base version", "mad.baseversion"),
    MAD_CLASS(1, 0, 8, "Management class", "mad.mgmtclass"),
    MAD_CLASS_VERSION(2, 0, 8, "Class version", "mad.classversion"),
    MAD_METHOD(3, 0, 8, "Method", "mad.method"),
    MAD_STATUS(4, 0, 16, "Status", "mad.status"),
    MAD_CLASS_SPECIFIC(6, 0, 16, "Class specific", "mad.classspecific"),
    MAD_TRANSACTION_ID(8, 0, 64, "Transaction ID", "mad.transactionid"),
    MAD_ATTRIBUTE_ID(16, 0, 16, "Attribute ID", "mad.attributeid"),
    MAD_ATTRIBUTE_MODIFIER(20, 0, 32, "Attribute modifier", "mad.attributemodifier"),

    REQ_LOCAL_ID(0, 0, 32, "Local communication ID", "cm.req"),
    REQ_VENDOR_ID(5, 0, 24, "Vendor ID", "cm.req.vendorid"),
    REQ_SERVICE_ID(8, 0, 64, "Service ID", "cm.req.serviceid"),
    REQ_CA_GUID(16, 0, 64, "Local CA GUID", "cm.req.localcaguid"),
    REQ_QKEY(28, 0, 32, "Local Q_Key", "cm.req.localqkey"),
    REQ_QPN(32, 0, 24, "Local QPN", "cm.req.localqpn"),
    REQ_RESPONDER_RESOURCES(35, 0, 8, "Responder resources", "cm.req.responderres"),
    REQ_LOCAL_EECN(36, 0, 24, "Local EECN", "cm.req.localeecn"),
    REQ_INITIATOR_DEPTH(39, 0, 8, "Initiator depth", "cm.req.initdepth"),
    REQ_REMOTE_EECN(40, 0, 24, "Remote EECN", "cm.req.remoteeecn"),
    REQ_REMOTE_CM_TIMEOUT(43, 0, 5, "Remote CM response timeout", "cm.req.remoteresptout"),
    REQ_TRANSPORT(43, 5, 2, "Transport service type", "cm.req.transpsvctype"),
    REQ_FLOW_CONTROL(43, 7, 1, "End-to-end flow control", "cm.req.e2eflowctrl"),
    REQ_STARTING_PSN(44, 0, 24, "Starting PSN", "cm.req.startpsn"),
    REQ_LOCAL_CM_TIMEOUT(47, 0, 5, "Local CM response timeout", "cm.req.localresptout"),
    REQ_RETRY_COUNT(47, 5, 3, "Retry count", "cm.req.retrcount"),
    REQ_PKEY(48, 0, 16, "P_Key", "cm.req.pkey"),
    REQ_MTU(50, 0, 4, "Path MTU code", "cm.req.pppmtu"),
    REQ_RDC_EXISTS(50, 4, 1, "RDC exists", "cm.req.rdcexist"),
    REQ_RNR_RETRY(50, 5, 3, "RNR retry count", "cm.req.rnrretrcount"),
    REQ_MAX_CM_RETRIES(51, 0, 4, "Max CM retries", "cm.req.maxcmretr"),
    REQ_SRQ(51, 4, 1, "SRQ", "cm.req.srq"),
    REQ_EXTENDED_TRANSPORT(51, 5, 3, "Extended transport type", "cm.req.ext_transport"),
    REQ_PRIMARY_LOCAL_LID(52, 0, 16, "Primary local LID", "cm.req.prim_locallid"),
    REQ_PRIMARY_REMOTE_LID(54, 0, 16, "Primary remote LID", "cm.req.prim_remotelid"),
    REQ_PRIMARY_LOCAL_GID(56, 0, 128, "Primary local GID", "cm.req.prim_localgid"),
    REQ_PRIMARY_REMOTE_GID(72, 0, 128, "Primary remote GID", "cm.req.prim_remotegid"),
    REQ_PRIMARY_FLOW_LABEL(88, 0, 20, "Primary flow label", "cm.req.prim_flowlabel"),
    REQ_PRIMARY_RATE(91, 2, 6, "Primary packet rate", "cm.req.prim_pktrate"),
    REQ_PRIMARY_TRAFFIC_CLASS(92, 0, 8, "Primary traffic class", "cm.req.prim_tfcclass"),
    REQ_PRIMARY_HOP_LIMIT(93, 0, 8, "Primary hop limit", "cm.req.prim_hoplim"),
    REQ_PRIMARY_SL(94, 0, 4, "Primary SL", "cm.req.prim_sl"),
    REQ_PRIMARY_SUBNET_LOCAL(94, 4, 1, "Primary subnet local", "cm.req.prim_subnetlocal"),
    REQ_PRIMARY_ACK_TIMEOUT(95, 0, 5, "Primary local ACK timeout", "cm.req.prim_localacktout"),
    REQ_ALT_LOCAL_LID(96, 0, 16, "Alternate local LID", "cm.req.alt_locallid"),
    REQ_ALT_REMOTE_LID(98, 0, 16, "Alternate remote LID", "cm.req.alt_remotelid"),
    REQ_ALT_LOCAL_GID(100, 0, 128, "Alternate local GID", "cm.req.alt_localgid"),
    REQ_ALT_REMOTE_GID(116, 0, 128, "Alternate remote GID", "cm.req.alt_remotegid"),
    REQ_ALT_FLOW_LABEL(132, 0, 20, "Alternate flow label", "cm.req.alt_flowlabel"),
    REQ_ALT_RATE(135, 2, 6, "Alternate packet rate", "cm.req.alt_pktrate"),
    REQ_ALT_TRAFFIC_CLASS(136, 0, 8, "Alternate traffic class", "cm.req.alt_tfcclass"),
    REQ_ALT_HOP_LIMIT(137, 0, 8, "Alternate hop limit", "cm.req.alt_hoplim"),
    REQ_ALT_SL(138, 0, 4, "Alternate SL", "cm.req.alt_sl"),
    REQ_ALT_SUBNET_LOCAL(138, 4, 1, "Alternate subnet local", "cm.req.alt_subnetlocal"),
    REQ_ALT_ACK_TIMEOUT(139, 0, 5, "Alternate local ACK timeout", "cm.req.alt_localacktout"),
    REQ_PRIVATE_DATA(140, 0, 736, "Private data", "cm.req.private"),

    MRA_LOCAL_ID(0, 0, 32, "Local communication ID", "cm.mra.localcommid"),
    MRA_REMOTE_ID(4, 0, 32, "Remote communication ID", "cm.mra.remotecommid"),
    MRA_ABOUT(8, 0, 2, "Message acknowledged", "cm.mra.msgmra"),
    MRA_SERVICE_TIMEOUT(9, 0, 5, "Service timeout", "cm.mra.servicetout"),
    MRA_PRIVATE_DATA(10, 0, 1776, "Private data", "cm.mra.private"),

    REJ_LOCAL_ID(0, 0, 32, "Local communication ID", "cm.rej.localcommid"),
    REJ_REMOTE_ID(4, 0, 32, "Remote communication ID", "cm.rej.remotecommid"),
    REJ_ABOUT(8, 0, 2, "Message rejected", "cm.rej.msgrej"),
    REJ_INFO_LENGTH(9, 0, 7, "Reject info length", "cm.rej.rejinfolen"),
    REJ_REASON(10, 0, 16, "Reason", "cm.rej.reason"),
    REJ_INFO(12, 0, 576, "Additional reject information", "cm.rej.ari"),
    REJ_PRIVATE_DATA(84, 0, 1184, "Private data", "cm.rej.private"),

    REP_LOCAL_ID(0, 0, 32, "Local communication ID", "cm.rep"),
    REP_REMOTE_ID(4, 0, 32, "Remote communication ID", "cm.rep.remotecommid"),
    REP_QKEY(8, 0, 32, "Local Q_Key", "cm.rep.localqkey"),
    REP_QPN(12, 0, 24, "Local QPN", "cm.rep.localqpn"),
    REP_VENDOR_ID_HIGH(15, 0, 8, "Vendor ID, high byte", "cm.rep.vendorid_high"),
    REP_EECN(16, 0, 24, "Local EECN", "cm.rep.localeecn"),
    REP_VENDOR_ID_MIDDLE(19, 0, 8, "Vendor ID, middle byte", "cm.rep.vendorid_middle"),
    REP_STARTING_PSN(20, 0, 24, "Starting PSN", "cm.rep.startpsn"),
    REP_VENDOR_ID_LOW(23, 0, 8, "Vendor ID, low byte", "cm.rep.vendorid_low"),
    REP_RESPONDER_RESOURCES(24, 0, 8, "Responder resources", "cm.rep.respres"),
    REP_INITIATOR_DEPTH(25, 0, 8, "Initiator depth", "cm.rep.initdepth"),
    REP_TARGET_ACK_DELAY(26, 0, 5, "Target ACK delay", "cm.rep.tgtackdelay"),
    REP_FAILOVER(26, 5, 2, "Failover accepted", "cm.rep.failoveracc"),
    REP_FLOW_CONTROL(26, 7, 1, "End-to-end flow control", "cm.rep.e2eflowctrl"),
    REP_RNR_RETRY(27, 0, 3, "RNR retry count", "cm.rep.rnrretrcount"),
    REP_SRQ(27, 3, 1, "SRQ", "cm.rep.srq"),
    REP_CA_GUID(28, 0, 64, "Local CA GUID", "cm.rep.localcaguid"),
    REP_PRIVATE_DATA(36, 0, 1568, "Private data", "cm.rep.private"),

    RTU_LOCAL_ID(0, 0, 32, "Local communication ID", "cm.rtu.localcommid"),
    RTU_REMOTE_ID(4, 0, 32, "Remote communication ID", "cm.rtu.remotecommid"),
    RTU_PRIVATE_DATA(8, 0, 1792, "Private data", "cm.rtu.private"),

    DREQ_LOCAL_ID(0, 0, 32, "Local communication ID", "cm.dreq.localcommid"),
    DREQ_REMOTE_ID(4, 0, 32, "Remote communication ID", "cm.dreq.remotecommid"),
    DREQ_REMOTE_QPN(8, 0, 24, "Remote QPN", "cm.req.remoteqpneecn"),
    DREQ_PRIVATE_DATA(12, 0, 1760, "Private data", "cm.dreq.private"),

    DREP_LOCAL_ID(0, 0, 32, "Local communication ID", "cm.drsp.localcommid"),
    DREP_REMOTE_ID(4, 0, 32, "Remote communication ID", "cm.drsp.remotecommid"),
    DREP_PRIVATE_DATA(8, 0, 1792, "Private data", "cm.drsp.private"),

    SIDR_REQ_REQUEST_ID(0, 0, 32, "Request ID", "cm.sidr_req.requestid"),
    SIDR_REQ_PKEY(4, 0, 16, "P_Key", "cm.sidr_req.pkey"),
    SIDR_REQ_SERVICE_ID(8, 0, 64, "Service ID", "cm.sidr_req.serviceid"),
    SIDR_REQ_PRIVATE_DATA(16, 0, 1728, "Private data", "cm.sidr_req.private"),

    SIDR_REP_REQUEST_ID(0, 0, 32, "Request ID", "cm.sidr_rep.requestid"),
    SIDR_REP_STATUS(4, 0, 8, "Status", "cm.sidr_rep.status"),
    SIDR_REP_INFO_LENGTH(5, 0, 8, "Information length", "cm.sidr_rep.infolen"),
    SIDR_REP_VENDOR_ID_HIGH(6, 0, 16, "Vendor ID, high bytes", "cm.sidr_rep.vendorid_high"),
    SIDR_REP_QPN(8, 0, 24, "QPN", "cm.sidr_rep.qpn"),
    SIDR_REP_VENDOR_ID_LOW(11, 0, 8, "Vendor ID, low byte", "cm.sidr_rep.vendorid_low"),
    SIDR_REP_SERVICE_ID(12, 0, 64, "Service ID", "cm.sidr_rep.serviceid"),
    SIDR_REP_QKEY(20, 0, 32, "Q_Key", "cm.sidr_rep.qkey"),
    SIDR_REP_INFO(24, 0, 576, "Additional information", "cm.sidr_rep.info"),
    SIDR_REP_PRIVATE_DATA(96, 0, 1088, "Private data", "cm.sidr_rep.private"),

    LAP_LOCAL_ID(0, 0, 32, "Local communication ID", "cm.lap.localcommid"),
    LAP_REMOTE_ID(4, 0, 32, "Remote communication ID", "cm.lap.remotecommid"),
    LAP_REMOTE_QPN(12, 0, 24, "Remote QPN", "cm.lap.remoteqpn"),
    LAP_REMOTE_CM_TIMEOUT(15, 0, 5, "Remote CM response timeout", "cm.lap.remoteresptout"),
    LAP_LOCAL_LID(20, 0, 16, "Alternate local LID", "cm.lap.locallid"),
    LAP_REMOTE_LID(22, 0, 16, "Alternate remote LID", "cm.lap.remotelid"),
    LAP_LOCAL_GID(24, 0, 128, "Alternate local GID", "cm.lap.localgid"),
    LAP_REMOTE_GID(40, 0, 128, "Alternate remote GID", "cm.lap.remotegid"),
    LAP_FLOW_LABEL(56, 0, 20, "Alternate flow label", "cm.lap.flowlabel"),
    LAP_TRAFFIC_CLASS(59, 0, 8, "Alternate traffic class", "cm.lap.tfcclass"),
    LAP_HOP_LIMIT(60, 0, 8, "Alternate hop limit", "cm.lap.hoplim"),
    LAP_RATE(61, 2, 6, "Alternate packet rate", "cm.lap.pktrate"),
    LAP_SL(62, 0, 4, "Alternate SL", "cm.lap.sl"),
    LAP_SUBNET_LOCAL(62, 4, 1, "Alternate subnet local", "cm.lap.subnetlocal"),
    LAP_ACK_TIMEOUT(63, 0, 5, "Alternate local ACK timeout", "cm.lap.localacktout"),
    LAP_PRIVATE_DATA(64, 0, 1344, "Private data", "cm.lap.private"),

    APR_LOCAL_ID(0, 0, 32, "Local communication ID", "cm.apr.localcommid"),
    APR_REMOTE_ID(4, 0, 32, "Remote communication ID", "cm.apr.remotecommid"),
    APR_INFO_LENGTH(8, 0, 8, "Information length", "cm.apr.infolen"),
    APR_STATUS(9, 0, 8, "Status", "cm.apr.status"),
    APR_INFO(12, 0, 576, "Additional information", "cm.apr.info"),
    APR_PRIVATE_DATA(84, 0, 1184, "Private data", "cm.apr.private"),

    IP_MAJOR_VERSION(0, 0, 4, "Major version", "cm.req.ip_cm.majv"),
    IP_MINOR_VERSION(0, 4, 4, "Minor version", "cm.req.ip_cm.minv"),
    IP_VERSION(1, 0, 4, "IP version", "cm.req.ip_cm.ipv"),
    IP_SOURCE_PORT(2, 0, 16, "Source port", "cm.req.ip_cm.sport"),
    IP_SOURCE(4, 0, 128, "Source address", "cm.req.ip_cm.sip6"),
    IP_DESTINATION(20, 0, 128, "Destination address", "cm.req.ip_cm.dip6");

    private static final List<CmField> MAD_HEADER = withPrefix("MAD");
    private static final List<CmField> ADDRESS_HEADER = withPrefix("IP");
    private static final Map<CmType, List<CmField>> BODIES = Arrays.stream(CmType.values())
            .collect(Collectors.toUnmodifiableMap(Function.identity(), type -> withPrefix(type.name())));

    private final int relativeBitOffset;
    private final int width;
    private final String label;
    private final String filterName;

    CmField(int byteOffset, int bit, int width, String label, String filterName) {
        this.relativeBitOffset = byteOffset * Byte.SIZE + bit;
        this.width = width;
        this.label = label;
        this.filterName = "infiniband." + filterName;
    }

    /** Returns the fields of the 24-byte MAD header, in wire order. */
    public static List<CmField> madHeader() {
        return MAD_HEADER;
    }

    /** Returns the fields of RDMA-CM's 36-byte address header, in wire order. */
    public static List<CmField> addressHeader() {
        return ADDRESS_HEADER;
    }

    static List<CmField> bodyOf(CmType type) {
        return BODIES.getOrDefault(type, List.of());
    }

    private static List<CmField> withPrefix(String prefix) {
        return Arrays.stream(values())
                .filter(field -> field.name().startsWith(prefix + "_"))
                .toList();
    }

    int relativeBitOffset() {
        return relativeBitOffset;
    }

    /** Returns the width in bits. A field of 128 bits is an address, and a wider one plain bytes. */
    public int width() {
        return width;
    }

    /** Returns whether the field is at most 64 bits wide, and so is read as a number. */
    public boolean isNumber() {
        return width <= Long.SIZE;
    }

    /** Returns a name for people, such as "Starting PSN". */
    public String label() {
        return label;
    }

    /**
     * Returns tshark's name for the field, or one in its style where tshark has none.
     */
    public String filterName() {
        return filterName;
    }
}
