package io.roce4j.transport.internal.verbs;

import io.netty.util.NetUtil;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Transport;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.Counter;
import io.roce4j.transport.Endpoint;
import io.roce4j.transport.MemoryWindow;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpAttributes.Name;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpState;
import io.roce4j.transport.SendBatch;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.Sge;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.WindowBinding;
import io.roce4j.transport.internal.Checks;
import io.roce4j.transport.internal.QpDefaults;
import io.roce4j.transport.internal.engine.DeviceObject;
import io.roce4j.transport.internal.engine.Engine;
import io.roce4j.transport.internal.engine.Timers;
import io.roce4j.transport.internal.host.Host;
import io.roce4j.transport.internal.link.Arrival;
import io.roce4j.transport.internal.link.Ecn;
import io.roce4j.transport.internal.memory.Window;
import io.roce4j.transport.internal.queue.QpContext;
import io.roce4j.transport.internal.queue.ReceiveQueue;
import io.roce4j.transport.internal.requester.Requester;
import io.roce4j.transport.internal.requester.WorkRequest;
import io.roce4j.transport.internal.responder.Responder;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A queue pair: the verbs and the state machine around a requester and a responder. */
final class SoftQueuePair extends DeviceObject implements QpContext.Owner {
    private static final int DEFAULT_TIMEOUT = 14;

    private final SoftDomain domain;
    private final Dispatcher dispatcher;
    final QpContext context;
    private final CongestionNotifier notifier;
    private Requester requester;
    private Responder responder;
    private QpAttributes attributes = new QpAttributes();
    private int firstPsn;
    private boolean established;
    private Timers.@Nullable Timer keepAlive;
    private boolean heardFromPeer;

    SoftQueuePair(Engine engine, SoftDomain domain, QpConfig config, int number) {
        super(engine, "queue pair");
        this.domain = domain;
        dispatcher = domain.device().dispatcher;
        context = new QpContext(engine, domain.device().keys, this, domain, config, number);
        notifier = new CongestionNotifier(context);
        requester = Requester.create(context, domain.device().windows);
        responder = Responder.create(context);
        firstPsn = engine.random.nextInt() & Psn.MASK;
        use(domain);
        use((DeviceObject) config.sendCq());
        if (!config.receiveCq().equals(config.sendCq())) {
            use((DeviceObject) config.receiveCq());
        }
        config.sharedReceiveQueue().ifPresent(shared -> use((DeviceObject) shared));
    }

    /** Handles a packet that names this queue pair, and tells whether it was meant for it in its present state. */
    boolean accept(PacketView packet, Arrival arrival) {
        try {
            return handle(packet, arrival);
        } catch (RuntimeException | Error e) {
            context.crash(e);
            return true;
        }
    }

    private boolean handle(PacketView packet, Arrival arrival) {
        Opcode opcode = packet.opcode();
        boolean connected = context.transport != Transport.UD;
        if (context.state.compareTo(QpState.RTR) < 0
                || context.state == QpState.ERR
                || (connected && !arrival.source.equals(context.route().path().destination()))) {
            return false;
        }
        heardFromPeer = true;
        if (opcode.kind() == Kind.CNP) {
            context.count(Counter.CNPS_RECEIVED);
            context.pacer.onNotification();
            return true;
        }
        if (opcode.transport() != context.transport) {
            context.count(Counter.WRONG_TRANSPORT_PACKETS);
            return false;
        }
        // Only RC can answer an undefined opcode.
        if (!opcode.isDefined() && context.transport != Transport.RC) {
            return false;
        }
        if (Ecn.isMarked(arrival.trafficClass)) {
            notifier.onMark(packet, arrival);
        }
        if (opcode.kind().isResponse()) {
            if (context.state == QpState.RTR) {
                return false;
            }
            requester.onResponse(packet, arrival.buffer.bytes());
            return true;
        }
        if (connected && context.state == QpState.RTR && !established) {
            established = true;
            engine.raise(AsyncEvent.Type.COMMUNICATION_ESTABLISHED, this);
            domain.device().management().established(this);
            // The listener may have changed anything.
            return !isClosed() && accept(packet, arrival);
        }
        responder.onRequest(packet, arrival);
        return true;
    }

    @Override
    public int number() {
        return context.number;
    }

    @Override
    public ProtectionDomain domain() {
        return domain;
    }

    @Override
    public QpConfig config() {
        return context.config.copy();
    }

    @Override
    public QpState state() {
        return get(() -> context.state);
    }

    @Override
    public Optional<String> failure() {
        return get(() -> Optional.ofNullable(context.state == QpState.ERR ? context.failure : null));
    }

    @Override
    public QpAttributes query() {
        return get(() -> {
            QpAttributes now = attributes.copy();
            if (now.has(Name.SEND_PSN)) {
                now.sendPsn(requester.nextPsn());
            }
            return now.has(Name.RECEIVE_PSN) ? now.receivePsn(responder.expectedPsn()) : now;
        });
    }

    @Override
    public void modify(QpState state, QpAttributes changes) {
        run(() -> {
            Transitions.check(context.config.type(), context.state, state, changes);
            checkAgainstLink(changes);
            enter(state, changes);
        });
    }

    @Override
    public Endpoint endpoint() {
        return get(() -> new Endpoint(engine.link.address(), number(), firstPsn));
    }

    @Override
    public void connect(Endpoint peer, QpAttributes overrides) {
        run(() -> {
            Checks.argument(context.transport != Transport.UD, "a UD queue pair is not connected, but activated");
            Checks.argument(
                    !overrides.has(Name.QKEY) && !overrides.has(Name.NOTIFY_DRAINED),
                    "connecting takes neither QKEY nor NOTIFY_DRAINED");
            bringUp(QpDefaults.withTimeout(DEFAULT_TIMEOUT)
                    .path(AddressVector.to(peer.address()))
                    .pathMtu(engine.link.activeMtu())
                    .destinationQp(peer.qpNumber())
                    .receivePsn(peer.psn())
                    .sendPsn(firstPsn)
                    .setAll(attributes)
                    .setAll(overrides));
        });
    }

    @Override
    public void activate(int qkey) {
        run(() -> {
            Checks.argument(
                    context.transport == Transport.UD, "an RC or UC queue pair is not activated, but connected");
            bringUp(new QpAttributes().qkey(qkey).sendPsn(firstPsn));
        });
    }

    @Override
    public void post(SendRequest request) {
        post(request, null);
    }

    void post(SendRequest request, @Nullable Consumer<Completion> listener) {
        engine.lock();
        try {
            requireOpen();
            requester.post(request, false, listener);
        } finally {
            engine.unlock();
        }
    }

    @Override
    public SendBatch startBatch() {
        return get(() -> new Batch(
                request -> get(() -> new WorkRequest(context).load(context, request, false)),
                requests -> run(() -> requester.post(requests))));
    }

    @Override
    public void postReceive(long id, Sge... buffers) {
        engine.lock();
        try {
            requireOpen();
            Checks.argument(!context.sharesReceives, "the queue pair takes its receives from a shared receive queue");
            Checks.state(context.state != QpState.RESET, "a receive cannot be posted in RESET");
            context.receives.post(id, buffers);
            if (context.state == QpState.ERR) {
                flushReceives();
            }
        } finally {
            engine.unlock();
        }
    }

    @Override
    public int bind(long id, MemoryWindow window, WindowBinding binding) {
        return get(() -> {
            int key = of(engine, Window.class, window).keyAfterQueuedBinds();
            requester.post(SendRequest.bind(window, key, binding).id(id), true, null);
            return key;
        });
    }

    @Override
    public void attachMulticast(InetAddress group) {
        run(() -> {
            Checks.argument(context.transport == Transport.UD, "only a UD queue pair can join a multicast group");
            dispatcher.groups.attach(group, this);
        });
    }

    @Override
    public void detachMulticast(InetAddress group) {
        run(() -> dispatcher.groups.detach(group, this));
    }

    @Override
    public void enterError() {
        if (context.state == QpState.ERR) {
            return;
        }
        context.enter(QpState.ERR);
        stopKeepAlive();
        ReceiveQueue.Receive inUse = responder.stop();
        requester.flush();
        if (inUse != null) {
            context.failReceive(inUse, CompletionStatus.FLUSHED);
        }
        if (context.sharesReceives) {
            engine.raise(AsyncEvent.Type.QP_LAST_WQE_REACHED, this);
        } else {
            flushReceives();
        }
        engine.announce();
        engine.hurry();
        domain.device().management().ended(this, context.failure, context.peerSilent);
    }

    @Override
    public void resume() {
        requester.resume();
        responder.resume();
    }

    @Override
    protected void onClose() {
        if (dispatcher.groups.contains(this)) {
            throw new VerbsException(
                    VerbsException.Reason.BUSY, "the queue pair cannot be closed while attached to a multicast group");
        }
        reset();
        domain.device().management().ended(this, null, false);
        dispatcher.remove(this);
    }

    @Override
    public String toString() {
        return context.config.type() + " queue pair " + number();
    }

    /** Asks the peer for a sign of life after each interval in which it sent nothing, until the queue pair ends. */
    void keepAlive(long intervalNanos) {
        stopKeepAlive();
        heardFromPeer = false;
        keepAlive = engine.timers.create(() -> {
            if (!heardFromPeer) {
                requester.keepAlive();
            }
            keepAlive(intervalNanos);
        });
        keepAlive.set(engine.driver.now() + intervalNanos);
    }

    Host.Progress progress() {
        return new Host.Progress(requester.waitsFor(), requester.isDraining(), context.writesReceived);
    }

    private void stopKeepAlive() {
        if (keepAlive != null) {
            keepAlive.discard();
            keepAlive = null;
        }
    }

    private void bringUp(QpAttributes all) {
        Checks.state(
                context.state.compareTo(QpState.INIT) <= 0,
                "the queue pair is in " + context.state + ", not in RESET or INIT");
        checkAgainstLink(all);
        for (QpState step : List.of(QpState.INIT, QpState.RTR, QpState.RTS)) {
            enter(step, Transitions.requiredFor(context.config.type(), step, all));
        }
    }

    private void checkAgainstLink(QpAttributes changes) {
        if (changes.has(Name.PATH_MTU) && changes.pathMtu() > engine.link.activeMtu()) {
            throw Checks.invalid("a path MTU of " + changes.pathMtu() + " does not fit the link of "
                    + NetUtil.toAddressString(engine.link.address()) + ": use at most " + engine.link.activeMtu()
                    + ", or raise the interface's MTU");
        }
        if (changes.has(Name.PATH)) {
            Checks.argument(
                    !changes.path().destination().isMulticastAddress(),
                    "a connection cannot lead to a multicast group");
            engine.outbox.route(changes.path());
        }
    }

    private void enter(QpState state, QpAttributes changes) {
        if (state == QpState.ERR) {
            enterError();
            return;
        }
        if (state == QpState.RESET) {
            reset();
            return;
        }
        context.enter(state);
        context.apply(changes);
        attributes.setAll(changes.only(name -> name != Name.NOTIFY_DRAINED));
        if (changes.has(Name.RECEIVE_PSN)) {
            responder.expect(changes.receivePsn());
        }
        if (changes.has(Name.SEND_PSN)) {
            requester.begin(changes.sendPsn());
        }
        if (changes.has(Name.PATH)) {
            requester.pathChanged();
        }
        if (state != QpState.SQD || changes.has(Name.NOTIFY_DRAINED)) {
            requester.notifyDrained(state == QpState.SQD && changes.notifyDrained());
        }
        requester.resume();
        engine.hurry();
    }

    private void reset() {
        boolean wasConnected = context.state.compareTo(QpState.RTR) >= 0;
        stopKeepAlive();
        responder.stop();
        requester.discard();
        if (!context.sharesReceives) {
            context.receives.clear();
        }
        context.reset();
        requester = Requester.create(context, domain.device().windows);
        responder = Responder.create(context);
        attributes = new QpAttributes();
        firstPsn = engine.random.nextInt() & Psn.MASK;
        established = false;
        engine.hurry();
        if (wasConnected) {
            domain.device().management().ended(this, null, false);
        }
    }

    private void flushReceives() {
        for (ReceiveQueue.Receive receive = context.receives.take();
                receive != null;
                receive = context.receives.take()) {
            context.failReceive(receive, CompletionStatus.FLUSHED);
        }
    }
}
