package io.roce4j.codec.cm;

import java.util.Arrays;
import java.util.Optional;

/** Why a REJ refuses: the values of {@link CmField#REJ_REASON}. */
public enum RejectReason {
    NO_QP(1, "no QP is available"),
    NO_EEC(2, "no EE context is available"),
    NO_RESOURCES(3, "the peer is out of resources"),
    TIMEOUT(4, "the peer gave up waiting"),
    UNSUPPORTED(5, "the request is not supported"),
    INVALID_COMMUNICATION_ID(6, "the communication ID is unknown"),
    INVALID_COMMUNICATION_INSTANCE(7, "the IDs and QP do not belong to one connection"),
    INVALID_SERVICE_ID(8, "nobody listens on that port or service ID"),
    INVALID_TRANSPORT_TYPE(9, "the transport type is not accepted"),
    STALE_CONNECTION(10, "stale connection: the QP is still known from an earlier one"),
    RDC_DOES_NOT_EXIST(11, "the reliable datagram channel does not exist"),
    INVALID_GID(12, "the primary path's GID is not the peer's"),
    INVALID_LID(13, "the primary path's LID is not accepted"),
    INVALID_SL(14, "the primary path's service level is not accepted"),
    INVALID_TRAFFIC_CLASS(15, "the primary path's traffic class is not accepted"),
    INVALID_HOP_LIMIT(16, "the primary path's hop limit is not accepted"),
    INVALID_PACKET_RATE(17, "the primary path's packet rate is not accepted"),
    INVALID_ALT_GID(18, "the alternate path's GID is not the peer's"),
    INVALID_ALT_LID(19, "the alternate path's LID is not accepted"),
    INVALID_ALT_SL(20, "the alternate path's service level is not accepted"),
    INVALID_ALT_TRAFFIC_CLASS(21, "the alternate path's traffic class is not accepted"),
    INVALID_ALT_HOP_LIMIT(22, "the alternate path's hop limit is not accepted"),
    INVALID_ALT_PACKET_RATE(23, "the alternate path's packet rate is not accepted"),
    PORT_AND_CM_REDIRECT(24, "the peer redirects to another port and connection manager"),
    PORT_REDIRECT(25, "the peer redirects to another port"),
    INVALID_MTU(26, "the path MTU is not accepted"),
    INSUFFICIENT_RESPONDER_RESOURCES(27, "the peer cannot serve that many READs and atomics at once"),
    CONSUMER_DEFINED(28, "the application refused"),
    INVALID_RNR_RETRY(29, "the RNR retry count is not accepted"),
    DUPLICATE_LOCAL_COMMUNICATION_ID(30, "the communication ID is already in use"),
    INVALID_CLASS_VERSION(31, "the CM class version is not supported"),
    INVALID_FLOW_LABEL(32, "the primary path's flow label is not accepted"),
    INVALID_ALT_FLOW_LABEL(33, "the alternate path's flow label is not accepted"),
    VENDOR_OPTION_NOT_SUPPORTED(35, "a vendor's option is not supported");

    private final int code;
    private final String words;

    RejectReason(int code, String words) {
        this.code = code;
        this.words = words;
    }

    /** Returns the reason with this code, if there is one. */
    public static Optional<RejectReason> of(int code) {
        return Arrays.stream(values()).filter(reason -> reason.code == code).findFirst();
    }

    /** Puts any code into words, ending with "(reason N)". */
    public static String describe(int code) {
        return of(code).map(reason -> reason.words).orElse("no known meaning") + " (reason " + code + ")";
    }

    /** Returns the value on the wire. */
    public int code() {
        return code;
    }
}
