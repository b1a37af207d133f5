package io.roce4j.transport.internal.cm;

import io.roce4j.codec.PacketView;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import java.net.InetAddress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A question for the UD queue pair behind a peer's port (SIDR), until it has an answer or is given up. */
public final class Lookup {
    final int id;
    final InetAddress peer;
    private final CmAgent agent;
    private final Consumer<Lookup> onEnd;
    private final Resender resender;
    private @Nullable CmMessage answer;
    private long waitedNanos;
    private boolean over;

    Lookup(CmAgent agent, Call call, byte[] privateData, Consumer<Lookup> onEnd) {
        this.agent = agent;
        this.onEnd = onEnd;
        id = agent.newId();
        peer = call.peer().getAddress();
        CmMessage request = agent.request(CmType.SIDR_REQ, CmField.SIDR_REQ_SERVICE_ID, call, privateData)
                .set(CmField.SIDR_REQ_PKEY, PacketView.DEFAULT_PARTITION_KEY)
                .set(CmField.SIDR_REQ_REQUEST_ID, id);
        resender = new Resender(agent.port, peer, request, call.cmTimeout(), call.cmRetries(), this::giveUp);
    }

    public boolean isOver() {
        return over;
    }

    /** Returns the SIDR_REP, if one has come. */
    public @Nullable CmMessage answer() {
        return answer;
    }

    /** Returns how long the peer was waited for in vain, or 0. */
    public long waitedNanos() {
        return waitedNanos;
    }

    /** Ends the lookup, and tells nobody. */
    public void abandon() {
        over = true;
        resender.stop();
        agent.lookups.remove(id, this);
    }

    void onAnswer(CmMessage reply) {
        answer = reply;
        abandon();
        onEnd.accept(this);
    }

    private void giveUp(long waited) {
        waitedNanos = waited;
        abandon();
        onEnd.accept(this);
    }
}
