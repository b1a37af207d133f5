package io.roce4j.run.internal.check;

import io.netty.util.NetUtil;
import io.roce4j.run.CheckRule;
import io.roce4j.run.internal.stack.Stack;
import io.roce4j.transport.Access;
import io.roce4j.transport.Endpoint;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Says where a queue pair and its peer disagree, if the peer is in the run too. */
final class PeerRules {
    private final Checker checker;
    private final QpWatch self;
    private final QpAttributes ours;
    private final Endpoint target;
    private final @Nullable QpWatch peer;

    /** Judges a connected queue pair that has reached RTS. */
    PeerRules(Checker checker, QpWatch self) {
        this.checker = checker;
        this.self = self;
        ours = self.qp.query();
        target = new Endpoint(ours.path().destination(), ours.destinationQp(), 0);
        peer = checker.queuePairs.get(target);
    }

    /** Tells whether the peer is ours, has been connected, and names this queue pair. */
    boolean isMutual() {
        return peer != null && self.endpoint.equals(peer.target());
    }

    /** Compares what must agree before the first request. */
    Optional<Mistake> judgeTerms(Post post, boolean first) {
        if (peer == null || !isMutual()) {
            return Optional.empty();
        }
        QpAttributes theirs = peer.qp.query();
        int sent = first ? ours.sendPsn() : self.firstSendPsn;
        int expected = first ? theirs.receivePsn() : peer.firstReceivePsn;
        if (ours.pathMtu() != theirs.pathMtu()) {
            return disagree(
                    CheckRule.PEER_MTU_MISMATCH,
                    "has a path MTU of " + ours.pathMtu(),
                    "one of " + theirs.pathMtu(),
                    self.connected,
                    post);
        }
        boolean matters = self.qp.config().type() == QpType.RC && (first || theirs.receivePsn() == expected);
        return matters && sent != expected
                ? disagree(
                        CheckRule.PEER_PSN_MISMATCH,
                        "has the sq_psn " + sent,
                        "the rq_psn " + expected,
                        self.started,
                        post)
                : Optional.empty();
    }

    Optional<Mistake> judgeReadDepth(Post post) {
        if (peer == null || !isMutual() || !post.fillsBuffers()) {
            return Optional.empty();
        }
        int served = peer.qp.query().responderReadDepth();
        return ours.readDepth() > served
                ? disagree(
                        CheckRule.PEER_READ_DEPTH_MISMATCH,
                        "has a max_rd_atomic of " + ours.readDepth(),
                        "a max_dest_rd_atomic of " + served,
                        self.started,
                        post)
                : Optional.empty();
    }

    /** Says why the peer refuses what a request wants of its memory. */
    Optional<Mistake> judgeAccess(Post post) {
        Access right = post.remoteRight();
        if (peer == null || !isMutual() || right == null) {
            return Optional.empty();
        }
        if (!peer.qp.query().access().contains(right)) {
            return Optional.of(new Mistake(
                    CheckRule.KEY_RIGHT,
                    post.describe() + " needs " + KeyRules.nameOf(right) + ", which the qp_access_flags of " + name()
                            + " lack",
                    post.call(),
                    new Mistake.Call("peer", peer.permitted)));
        }
        return new KeyRules(checker.keysAt(target.address()), post.describe(), post.stack)
                .judgeRemote(post.request.remote(), post.length(), peer.qp.domain(), right);
    }

    /** Says why the peer gives no answer. */
    Optional<Mistake> judgeSilence(Post post) {
        Mistake.Call connected = new Mistake.Call("connected", self.connected);
        String goes = post.describe() + " goes to " + name();
        if (peer == null) {
            Stack destroyed = checker.destroyed.get(target);
            return destroyed != null
                    ? Optional.of(new Mistake(
                            CheckRule.PEER_GONE,
                            goes + ", which was destroyed",
                            post.call(),
                            new Mistake.Call("destroyed", destroyed)))
                    : checker.isOurs(target.address())
                            ? Optional.of(new Mistake(
                                    CheckRule.PEER_QP_MISMATCH,
                                    goes + ", but that device has no such QP" + suitor(),
                                    connected,
                                    post.call()))
                            : Optional.empty();
        }
        QpState state = peer.qp.state();
        Endpoint theirs = peer.target();
        if (peer.qp.config().type() != self.qp.config().type()) {
            return Optional.of(new Mistake(
                    CheckRule.PEER_QP_MISMATCH,
                    goes + ", which is of the type " + peer.qp.config().type(),
                    connected,
                    new Mistake.Call("peer", peer.created)));
        } else if (theirs != null && !isMutual()) {
            return Optional.of(new Mistake(
                    CheckRule.PEER_QP_MISMATCH,
                    goes + ", which is connected to " + name(theirs),
                    connected,
                    new Mistake.Call("peer", peer.connected)));
        } else if (state == QpState.ERR) {
            return Optional.of(new Mistake(CheckRule.PEER_GONE, goes + ", which is in ERR", post.call()));
        }
        return theirs == null
                ? Optional.of(new Mistake(
                        CheckRule.PEER_NOT_READY,
                        goes + ", which is in " + state,
                        post.call(),
                        new Mistake.Call("peer", peer.created)))
                : judgeTerms(post, false);
    }

    Mistake noReceive(Post post) {
        return new Mistake(
                CheckRule.NO_RECEIVE,
                post.describe() + " finds no receive posted at " + name(),
                post.call(),
                new Mistake.Call("peer", peer == null ? Stack.NONE : peer.created));
    }

    private Optional<Mistake> disagree(CheckRule rule, String own, String other, Stack setHere, Post post) {
        return Optional.of(new Mistake(
                rule,
                "QP " + self.number() + " " + own + ", and its peer, " + name() + ", " + other,
                new Mistake.Call("set", setHere),
                new Mistake.Call("peer", Objects.requireNonNull(peer).connected),
                post.call()));
    }

    private String suitor() {
        return checker.queuePairs.values().stream()
                .filter(other -> self.endpoint.equals(other.target()))
                .findFirst()
                .map(other -> ". " + name(other.endpoint) + " is connected to this one")
                .orElse("");
    }

    private String name() {
        return name(target);
    }

    private static String name(Endpoint endpoint) {
        return "QP " + endpoint.qpNumber() + " at " + NetUtil.toAddressString(endpoint.address());
    }
}
