package io.roce4j.transport.internal.cm;

import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.RejectReason;
import io.roce4j.transport.internal.Checks;

/** The parts that many CM messages share. */
public final class Messages {
    /** What an MRA or a REJ is about. */
    static final int ABOUT_REQ = 0;

    static final int ABOUT_REP = 1;
    static final int ABOUT_OTHER = 2;

    private Messages() {}

    /** Fills in the transaction and both communication IDs, which are the first two fields of all that have them. */
    public static CmMessage addressed(CmMessage message, long transactionId, int localId, int remoteId) {
        return message.set(CmField.MAD_TRANSACTION_ID, transactionId)
                .set(message.type().fields().get(0), localId)
                .set(message.type().fields().get(1), remoteId);
    }

    static CmMessage answerTo(CmMessage question, CmType type) {
        return addressed(
                CmMessage.of(type),
                question.transactionId(),
                /* localId= */ question.remoteId(),
                /* remoteId= */ question.localId());
    }

    /** Refuses a REQ or a REP for which no connection is kept. */
    static CmMessage rejectionOf(CmMessage message, RejectReason reason) {
        return answerTo(message, CmType.REJ)
                .set(CmField.REJ_ABOUT, message.type() == CmType.REQ ? ABOUT_REQ : ABOUT_REP)
                .set(CmField.REJ_REASON, reason.code());
    }

    /** Returns the application's bytes if they fit into a message after {@code taken} others. */
    public static byte[] fitting(byte[] privateData, CmType type, int taken) {
        int room = type.privateData().width() / Byte.SIZE - taken;
        Checks.argument(
                privateData.length <= room,
                "a " + type + " holds " + room + " bytes of private data, not " + privateData.length);
        return privateData;
    }
}
