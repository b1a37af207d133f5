package io.roce4j.analyzer.internal.sequence;

import io.roce4j.codec.Psn;
import io.roce4j.codec.Transport;
import io.roce4j.codec.cm.CmMessage;

/**
 * What a CM exchange set up for one side's requests.
 *
 * @param active this side sent the REQ
 * @param mtu 0 if the REQ's code is reserved
 * @param psn where this side starts
 * @param peerPsn where the other side starts
 * @param readDepth how many READs and atomics it may have outstanding
 */
public record Agreement(
        CmMessage request,
        CmMessage reply,
        long requestFrame,
        long replyFrame,
        boolean active,
        Transport transport,
        int mtu,
        int psn,
        int peerPsn,
        int readDepth) {

    /** Whether a first request may follow the agreed one, with those between missed by the capture. */
    public boolean allows(int firstPsn) {
        int missed = Psn.distance(psn, firstPsn);
        return missed >= 0 && missed <= Vantage.FAR;
    }
}
