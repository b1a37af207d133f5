package io.roce4j.analyzer.internal.upper;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.analyzer.CommandReport;
import io.roce4j.analyzer.internal.decode.Packet;
import io.roce4j.analyzer.internal.findings.LayerChoice;
import io.roce4j.analyzer.internal.findings.Settings;
import io.roce4j.analyzer.internal.sequence.Agreement;
import io.roce4j.analyzer.upper.UpperLayer;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.Kind;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.cm.AddressHeader;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.ServiceId;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The upper layers of one analysis: it guesses which one a connection carries, and collects what they found. */
public final class Layers {
    private final LayerChoice choice;
    private final boolean complete;
    private final @Nullable Consumer<FrameRole> roles;
    private final CommandLedger ledger = new CommandLedger();

    /** {@code roles} hears what each frame is to its layer. */
    public Layers(Settings settings, @Nullable Consumer<FrameRole> roles) {
        choice = settings.layers;
        complete = settings.complete;
        this.roles = roles;
    }

    /** Whether the user named a layer for a flow, so that the search for its first command never ends. */
    public boolean isStatedFor(FollowedQueue.Host host, int peerQp) {
        List<UpperLayer> stated = statedFor(host, peerQp);
        return stated != null && !stated.isEmpty();
    }

    /** Whether the user named another layer than a queue's, by a QP number that pairing has only now shown. */
    public boolean overrides(FollowedQueue queue, FollowedQueue.Host host, int peerQp) {
        List<UpperLayer> stated = statedFor(host, peerQp);
        return stated != null && stated.stream().noneMatch(layer -> layer.name().equals(queue.layer()));
    }

    /** The queue that a CM exchange asked for, if any; {@code host} is the active side. */
    public @Nullable FollowedQueue byCm(FollowedQueue.Host host, int peerQp, Agreement agreed) {
        List<UpperLayer> stated = statedFor(host, peerQp);
        UpperLayer layer = requestedBy(stated != null ? stated : choice.all(), agreed.request(), agreed.requestFrame());
        if (layer == null) {
            return null;
        }
        Evidence evidence = new Evidence(stated != null, false);
        evidence.noteAnswer();
        return open(layer, host, stated != null ? "user" : "cm", evidence, agreed, agreed.requestFrame());
    }

    /** The queue for a flow whose SEND looks like a command, if any. {@code opposed} says that an earlier one did not. */
    public @Nullable FollowedQueue byContent(FollowedQueue.Host host, int peerQp, Packet send, boolean opposed) {
        List<UpperLayer> stated = statedFor(host, peerQp);
        UpperLayer layer = stated == null
                ? commandedBy(choice.all(), send.payload(), send.frame())
                : stated.isEmpty() ? null : stated.get(0);
        if (layer == null) {
            return null;
        }
        Agreement agreed = host.sequencer().agreement();
        boolean isFirst = agreed != null && agreed.psn() == send.psn() && agreed.active();
        return open(
                layer,
                host,
                stated != null ? "user" : "content",
                new Evidence(stated != null, opposed),
                isFirst ? agreed : null,
                send.frame());
    }

    /** Whether a frame with a BTH could make {@link #byCm} or {@link #byContent} follow a connection. */
    public static boolean isHintedAt(LayerChoice choice, FrameView view, long frame) {
        if (view.capturedTransportLength() < PacketView.BTH_LENGTH) {
            return false;
        }
        PacketView packet = new PacketView().wrap(view.buffer(), view.transportOffset(), view.transportLength());
        int at = packet.payloadOffset();
        int length = Math.min(packet.payloadLength(), view.transportOffset() + view.capturedTransportLength() - at);
        if (packet.opcode().kind() != Kind.SEND || !packet.opcode().position().starts() || length < 0) {
            return false;
        }
        if (choice.hasStatements()) {
            return true;
        }
        if (packet.destinationQp() != CmMessage.QPN) {
            return commandedBy(choice.all(), view.buffer().slice(at, length), frame) != null;
        }
        return CmMessage.read(view.buffer(), at, length)
                .filter(message -> message.type() == CmType.REQ && requestedBy(choice.all(), message, frame) != null)
                .isPresent();
    }

    /** A sentence with the upper layer's reason for a REJ, or the empty string. */
    public String explainReject(CmMessage request, long requestFrame, CmMessage reject, long rejectFrame) {
        List<UpperLayer> stated = choice.statedFor(portOf(request), -1, -1);
        UpperLayer layer = requestedBy(stated != null ? stated : choice.all(), request, requestFrame);
        if (layer == null) {
            return "";
        }
        String reason;
        try {
            reason = layer.explainReject(Unpooled.wrappedBuffer(reject.privateData()));
        } catch (RuntimeException e) {
            throw failure(layer.name(), rejectFrame, e);
        }
        tell(new CmRole(requestFrame, layer.name(), FrameRole.Part.CONNECT_REQUEST, () -> !reason.isEmpty()));
        tell(new CmRole(rejectFrame, layer.name(), FrameRole.Part.CONNECT_REJECT, () -> !reason.isEmpty()));
        return reason.isEmpty() ? "" : "The " + layer.name() + " target says: " + reason + ".";
    }

    /** Null if no connection carries an upper layer. */
    public @Nullable CommandReport report(long captureStart) {
        return ledger.report(captureStart);
    }

    static ByteBuf dataOf(CmMessage request) {
        return Unpooled.wrappedBuffer(AddressHeader.applicationData(request));
    }

    /** A layer may be a user's, so the error says which it was. */
    static IllegalArgumentException failure(String layer, long frame, RuntimeException cause) {
        return new IllegalArgumentException(
                "the upper layer '" + layer + "' failed at frame " + frame + ": " + cause, cause);
    }

    CommandLedger ledger() {
        return ledger;
    }

    boolean isComplete() {
        return complete;
    }

    public boolean tellsRoles() {
        return roles != null;
    }

    void tell(FrameRole role) {
        if (roles != null) {
            roles.accept(role);
        }
    }

    private FollowedQueue open(
            UpperLayer layer,
            FollowedQueue.Host host,
            String recognisedBy,
            Evidence evidence,
            @Nullable Agreement agreed,
            long frame) {
        try {
            FollowedQueue queue = new FollowedQueue(this, layer, host, recognisedBy, evidence);
            if (agreed != null) {
                queue.startFrom(agreed);
            }
            return queue;
        } catch (RuntimeException e) {
            throw failure(layer.name(), frame, e);
        }
    }

    private static @Nullable UpperLayer commandedBy(List<UpperLayer> layers, ByteBuf send, long frame) {
        return first(layers, frame, layer -> layer.isCommand(send.slice()));
    }

    private static @Nullable UpperLayer requestedBy(List<UpperLayer> layers, CmMessage request, long frame) {
        return first(layers, frame, layer -> layer.isRequestedBy(portOf(request), dataOf(request)));
    }

    private static @Nullable UpperLayer first(List<UpperLayer> layers, long frame, Predicate<UpperLayer> fits) {
        for (UpperLayer layer : layers) {
            try {
                if (fits.test(layer)) {
                    return layer;
                }
            } catch (RuntimeException e) {
                throw failure(layer.name(), frame, e);
            }
        }
        return null;
    }

    private @Nullable List<UpperLayer> statedFor(FollowedQueue.Host host, int peerQp) {
        if (!choice.hasStatements()) {
            return null;
        }
        Agreement exchange = host.sequencer().exchange();
        return choice.statedFor(
                exchange == null ? -1 : portOf(exchange.request()), host.flow().destinationQp(), peerQp);
    }

    private static int portOf(CmMessage request) {
        return request.serviceId()
                .filter(ServiceId::isRdmaCm)
                .map(ServiceId::port)
                .orElse(-1);
    }
}
