package io.roce4j.run.internal.cm;

import io.netty.util.NetUtil;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.cm.AddressHeader;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.ServiceId;
import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.os.Errno;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** The messages that one id exchanges with one peer, from a request on. */
abstract sealed class Conversation permits Handshake, Lookup {
    /** A message is sent up to 8 times, 1.07 s apart. */
    static final int RESPONSE_TIMEOUT = 18;

    static final int RETRIES = 7;

    /** How long a closed conversation still answers a peer that repeats itself. */
    private static final long LINGER_NANOS = (RETRIES + 1) * Syndrome.timeoutNanos(RESPONSE_TIMEOUT);

    final CmId id;
    final CmDevice device;
    final InetAddress peer;
    final CmMessage request;
    final boolean active;
    final int localId;
    private Runnable cancelTimer = () -> {};

    /** The active side passes its request unfinished. */
    Conversation(CmId id, CmMessage request, boolean active) {
        this.id = id;
        this.request = request;
        this.active = active;
        device = id.device;
        peer = id.destination().getAddress();
        localId = device.random
                .ints()
                .filter(free -> free != 0 && !id.device.byLocalId.containsKey(free))
                .findFirst()
                .orElseThrow();
        device.byLocalId.put(localId, this);
        if (!active) {
            device.byRemoteId.put(new CmDevice.RemoteId(peer, request.localId()), this);
        }
    }

    /** Starts a REQ or SIDR_REQ with RDMA-CM's address header and the program's private data. */
    static CmMessage requestOf(CmType type, CmField serviceField, CmId id, Offer offer) {
        return new AddressHeader(
                        id.source().getAddress(),
                        id.source().getPort(),
                        id.destination().getAddress())
                .writeTo(CmMessage.of(type), offer.privateData())
                .set(
                        serviceField,
                        ServiceId.of(id.portSpace, id.destination().getPort()).value())
                .set(CmField.MAD_TRANSACTION_ID, id.device.random.nextLong());
    }

    /** Writes the parameters of the listener's event. */
    abstract void describeRequest(Response out);

    /** Accepts a request with {@code offer}, or with none the reply to ours. */
    abstract void accept(@Nullable Offer offer);

    abstract void reject(int reason, byte[] privateData);

    abstract void disconnect();

    abstract void onMessage(CmMessage message);

    /** Says goodbye as the present phase asks, since the id is gone. */
    abstract void abandon();

    final void close() {
        abandon();
        device.host.schedule(LINGER_NANOS, () -> {
            stopTimer();
            device.byLocalId.remove(localId);
            device.byRemoteId.remove(new CmDevice.RemoteId(peer, request.localId()), this);
        });
    }

    /** Sends {@code message} again and again, until the timer is stopped or {@code onSilence} must run. */
    final void insist(CmMessage message, int retries, Runnable onSilence) {
        device.send(peer, message);
        startTimer(RESPONSE_TIMEOUT, retries == 0 ? onSilence : () -> insist(message, retries - 1, onSilence));
    }

    /** Replaces the one timer with one of 4.096 us times 2^{@code timeout}. */
    final void startTimer(int timeout, Runnable task) {
        stopTimer();
        cancelTimer = device.host.schedule(Syndrome.timeoutNanos(timeout), task);
    }

    final void stopTimer() {
        cancelTimer.run();
    }

    /** Tells the program that its request drew no answer. */
    final void raiseUnreachable() {
        device.explainer.say("no connection manager answers at " + NetUtil.toAddressString(peer));
        id.raise(CmEvent.Type.UNREACHABLE, -Errno.ETIMEDOUT, out -> {});
    }
}
