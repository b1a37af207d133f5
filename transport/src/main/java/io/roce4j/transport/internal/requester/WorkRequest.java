package io.roce4j.transport.internal.requester;

import io.roce4j.codec.Transport;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionOpcode;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.DeviceLimits;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.SendOpcode;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.Checks;
import io.roce4j.transport.internal.engine.DeviceObject;
import io.roce4j.transport.internal.link.Route;
import io.roce4j.transport.internal.memory.BufferList;
import io.roce4j.transport.internal.memory.Window;
import io.roce4j.transport.internal.queue.QpContext;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A checked copy of a send request, with its progress. Slots of the send queue are reused. */
public final class WorkRequest {
    private static final ByteBuffer NO_BYTES = ByteBuffer.allocate(0);

    final BufferList buffers;
    /** Takes the completion in place of the completion queue. */
    @Nullable
    Consumer<Completion> listener;

    long id;
    SendOpcode opcode = SendOpcode.SEND;
    SendRequest.Operands operands = new SendRequest.Operands.None();
    boolean signaled;
    boolean solicited;
    boolean fenced;
    long length;
    long remoteAddress;
    int rkey;
    int extraValue;
    boolean inline;
    ByteBuffer inlineData = NO_BYTES;

    @Nullable
    Route datagramRoute;

    int datagramQp;
    int datagramQkey;

    /** The PSN of the first packet, counted on without wrapping. */
    long firstSequence;
    /** The PSNs it takes, once started; 0 for one that sends nothing. */
    int packets;
    /** The receives at the peer that the requests through this one take. */
    long receivesTaken;
    /** Of a request that has its own response: the peer window's count after it was last sent. */
    long mark;
    /** A local fault, which is reported once the requests before it have completed. */
    @Nullable
    CompletionStatus failure;

    /** Creates an empty request of {@code qp}. */
    public WorkRequest(QpContext qp) {
        buffers = new BufferList(qp.keys, qp.owner.domain());
    }

    /** Checks {@code request} against {@code qp}, and copies it. */
    public WorkRequest load(QpContext qp, SendRequest request, boolean bindByVerb) {
        opcode = request.opcode();
        checkEnabled(qp.config);
        if (request.buffers().size() > qp.config.maxSendSge()) {
            throw Checks.invalid("the request has " + request.buffers().size() + " entries, but the queue pair allows "
                    + qp.config.maxSendSge());
        }
        id = request.id();
        operands = request.operands();
        signaled = request.signaled() || qp.config.signalAll();
        solicited = request.solicited();
        fenced = request.fenced();
        remoteAddress = request.remote().address();
        rkey = request.remote().rkey();
        extraValue = request.extraValue();
        failure = null;
        listener = null;
        packets = 0;
        buffers.set(request.buffers());
        length = Checks.inRange("the length of a message", buffers.length(), 0, DeviceLimits.MAX_MESSAGE_LENGTH);
        loadInline(qp.config, request.inlineData());
        loadDestination(qp, request.destination());
        if (operands instanceof SendRequest.Operands.Atomic) {
            Checks.argument(
                    opcode == SendOpcode.ATOMIC_WRITE || length == Long.BYTES,
                    "the result of an atomic needs a buffer of exactly 8 bytes");
            Checks.argument(remoteAddress % Long.BYTES == 0, "the address of an atomic must be a multiple of 8");
            length = Long.BYTES;
        } else if (operands instanceof SendRequest.Operands.Bind bind) {
            DeviceObject.of(qp.engine, Window.class, bind.window()).checkPosted(bind.binding(), bindByVerb);
        }
        return this;
    }

    /** Returns an empty WRITE, which needs no key, takes no receive and is reported to nobody. */
    static WorkRequest keepAlive(QpContext qp) {
        WorkRequest request = new WorkRequest(qp);
        request.opcode = SendOpcode.WRITE;
        request.listener = completion -> {};
        return request;
    }

    boolean isLocal() {
        return opcode == SendOpcode.BIND_WINDOW || opcode == SendOpcode.LOCAL_INVALIDATE;
    }

    boolean needsOwnResponse() {
        return fillsBuffers() || opcode == SendOpcode.ATOMIC_WRITE || opcode == SendOpcode.FLUSH;
    }

    boolean fillsBuffers() {
        return opcode == SendOpcode.READ || opcode == SendOpcode.COMPARE_SWAP || opcode == SendOpcode.FETCH_ADD;
    }

    boolean takesReceive() {
        return opcode.completion() == CompletionOpcode.SEND || opcode == SendOpcode.WRITE_WITH_IMMEDIATE;
    }

    long endSequence() {
        return firstSequence + packets;
    }

    private void checkEnabled(QpConfig config) {
        if (!config.isEnabled(opcode)) {
            throw new VerbsException(
                    VerbsException.Reason.UNSUPPORTED,
                    opcode.worksOn(config.type())
                            ? opcode + " was not enabled when the queue pair was created"
                            : config.type() + " queue pairs have no " + opcode);
        }
    }

    private void loadInline(QpConfig config, byte @Nullable [] data) {
        inline = data != null;
        if (data != null) {
            length = Checks.inRange("the length of inline data", data.length, 0, config.maxInline());
            if (inlineData.capacity() < data.length) {
                inlineData = ByteBuffer.allocate(data.length);
            }
            inlineData.put(0, data);
        }
    }

    private void loadDestination(QpContext qp, SendRequest.@Nullable Destination destination) {
        if (destination == null) {
            Checks.argument(qp.transport != Transport.UD, "a request on a UD queue pair needs a destination");
            return;
        }
        Checks.argument(qp.transport == Transport.UD, "only a request on a UD queue pair has a destination");
        SoftAddressHandle handle = DeviceObject.of(qp.engine, SoftAddressHandle.class, destination.handle());
        Checks.argument(handle.domain.equals(qp.owner.domain()), "the address handle is in another protection domain");
        datagramRoute = handle.route;
        datagramQp = destination.qpNumber();
        datagramQkey = destination.qkey();
    }
}
