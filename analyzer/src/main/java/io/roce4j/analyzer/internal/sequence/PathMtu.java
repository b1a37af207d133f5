package io.roce4j.analyzer.internal.sequence;

import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Mtu;
import org.jspecify.annotations.Nullable;

/** What is known of a connection's MTU as one flow sees it, and so which PSNs its READs take. */
public final class PathMtu {
    private final Segmentation requests;
    private final Segmentation responses;
    private @Nullable PathMtu peer;
    private int agreed;

    PathMtu(int statedMtu) {
        requests = new Segmentation(statedMtu);
        responses = new Segmentation(statedMtu);
    }

    /** The size into which this side cuts messages, or 0 if it has not shown. */
    public int own() {
        return requests.mtu() != 0 ? requests.mtu() : responses.mtu();
    }

    /** This side's if it has shown, otherwise its peer's, otherwise 0. */
    public int likely() {
        return own() != 0 || peer == null ? own() : peer.own();
    }

    /** Of this side's READ responses, or 0. */
    public int ofOwnResponses() {
        return responses.mtu();
    }

    /** Of the peer's READ responses, or 0. */
    public int ofPeerResponses() {
        return peer == null ? 0 : peer.responses.mtu();
    }

    /** The one that this side's requests are proven to use, or 0. */
    int proven() {
        return requests.provenMtu() != 0 ? requests.provenMtu() : agreed;
    }

    int largestPossible() {
        return proven() != 0 ? proven() : Mtu.MAX;
    }

    Segmentation requests() {
        return requests;
    }

    Segmentation responses() {
        return responses;
    }

    void pairWith(@Nullable PathMtu other) {
        peer = other;
    }

    void agreeOn(int mtu) {
        agreed = mtu;
    }

    /** True if a request asks again for part of a READ, from a position after its first. */
    boolean resumes(Message read, Packet request, long position) {
        if (read.kind() != Kind.READ || request.kind() != Kind.READ) {
            return false;
        }
        return request.isTrusted()
                ? resumes(read, position, request.address(), request.remoteKey(), request.dmaLength())
                : position > read.first() && position - read.first() < read.span(likely() != 0 ? likely() : Mtu.MAX);
    }

    boolean resumes(Message read, long position, long address, int remoteKey, long length) {
        long skipped = position - read.first();
        long offset = address - read.address();
        return read.isWhole()
                && skipped > 0
                && remoteKey == read.remoteKey()
                && offset > 0
                && offset < read.dmaLength()
                && offset + length <= read.dmaLength()
                && offset % skipped == 0
                && Mtu.isValid((int) (offset / skipped))
                && (likely() == 0 || skipped < read.span(likely()));
    }

    /** The MTU at which a READ best explains that the next request came at a position. */
    int impliedBy(Message read, long next) {
        int mtu = Math.max(likely(), Mtu.MIN);
        while (mtu < Mtu.MAX && next - read.first() < read.span(mtu)) {
            mtu *= 2;
        }
        return mtu;
    }

    /** How many PSNs are missing between a message and a later position, as far as can be told. */
    long missingBetween(Message before, long position) {
        if (before.kind() != Kind.READ) {
            return Math.max(0, position - before.last() - 1);
        }
        return before.isWhole() ? Math.max(0, position - before.first() - before.span(impliedBy(before, position))) : 0;
    }

    /** Whether a response at a position after a READ's own is one of its responses. */
    boolean isWithin(Message read, Packet response, long position) {
        if (read.kind() != Kind.READ || !read.isWhole()) {
            return read.kind() == Kind.READ && response.kind() == Kind.READ_RESPONSE;
        }
        int mtu = ofPeerResponses();
        if (mtu == 0
                && response.kind() == Kind.READ_RESPONSE
                && !read.isAnsweredBefore(position)
                && read.isEndedBy(response, position)) {
            return true;
        }
        return position - read.first() < read.span(mtu != 0 ? mtu : Mtu.MAX);
    }

    int agreed() {
        return agreed;
    }
}
