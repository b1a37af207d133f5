package io.roce4j.probe.internal;

import io.roce4j.transport.Access;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.Device;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.MemoryWindow;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.RemoteAddress;
import io.roce4j.transport.Resource;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.Sge;
import io.roce4j.transport.SharedReceiveQueue;
import io.roce4j.transport.SimulatedNetwork;
import io.roce4j.transport.WindowBinding;
import io.roce4j.transport.WindowType;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Verbs on a device of our own, on the simulated network. */
public final class SelfHost implements Host {
    private static final int SLOTS = 8;
    private static final int QUEUE_DEPTH = 64;

    private final SimulatedNetwork network;
    private final Device device;
    private final InetAddress probe;
    private final @Nullable ProtectionDomain[] domains = new ProtectionDomain[SLOTS];
    private final @Nullable Pair[] pairs = new Pair[SLOTS];
    private final @Nullable MemoryRegion[] regions = new MemoryRegion[SLOTS];
    private final @Nullable MemoryWindow[] windows = new MemoryWindow[SLOTS];
    private byte[] bytes = {};

    private record Pair(
            QueuePair qp,
            CompletionQueue sends,
            CompletionQueue receives,
            @Nullable SharedReceiveQueue shared,
            Deque<Completion> drained) {}

    SelfHost(SimulatedNetwork network, Device device, InetAddress probe) {
        this.network = network;
        this.device = device;
        this.probe = probe;
    }

    public SimulatedNetwork network() {
        return network;
    }

    public Device device() {
        return device;
    }

    public QueuePair queuePair(int qp) {
        return pair(qp).qp();
    }

    @Override
    public int createQp(int qp, QpSetup setup) {
        ProtectionDomain domain = domain(setup.domain());
        CompletionQueue sends = device.createCompletionQueue(QUEUE_DEPTH);
        CompletionQueue receives = device.createCompletionQueue(setup.completions());
        QpConfig config = QpConfig.of(setup.type(), sends, receives)
                .sendDepth(QUEUE_DEPTH)
                .receiveDepth(setup.receives());
        SharedReceiveQueue shared = null;
        if (setup.sharedQueue()) {
            shared = domain.createSharedReceiveQueue(setup.receives(), 1);
            config.sharedReceiveQueue(shared);
        }
        pairs[qp] = new Pair(domain.createQueuePair(config), sends, receives, shared, new ArrayDeque<>());
        connect(qp, setup);
        return queuePair(qp).number();
    }

    @Override
    public void connect(int qp, QpSetup setup) {
        QueuePair pair = queuePair(qp);
        if (setup.type() == QpType.UD) {
            pair.activate(QpSetup.QUEUE_KEY);
            return;
        }
        QpAttributes receiving = new QpAttributes()
                .path(AddressVector.to(probe))
                .pathMtu(setup.mtu())
                .destinationQp(setup.probeQp())
                .receivePsn(setup.firstPsn());
        QpAttributes sending = new QpAttributes().sendPsn(setup.firstPsn());
        if (setup.type() == QpType.RC) {
            receiving.responderReadDepth(setup.readDepth()).minRnrTimer(setup.rnrTimer());
            sending.readDepth(Math.max(1, setup.readDepth()))
                    .timeout(setup.retries().timeout())
                    .retryCount(setup.retries().count())
                    .rnrRetry(setup.retries().rnrCount());
        }
        pair.modify(QpState.INIT, new QpAttributes().access(setup.access()));
        pair.modify(QpState.RTR, receiving);
        if (!setup.stayInRtr()) {
            pair.modify(QpState.RTS, sending);
        }
    }

    @Override
    public void moveTo(int qp, QpState state) {
        queuePair(qp).modify(state);
    }

    @Override
    public int state(int qp) {
        return queuePair(qp).state().code();
    }

    @Override
    public void destroyQp(int qp) {
        Pair pair = pair(qp);
        pairs[qp] = null;
        pair.qp().close();
        pair.sends().close();
        pair.receives().close();
        if (pair.shared() != null) {
            pair.shared().close();
        }
    }

    @Override
    public int register(int region, int domain, int offset, int length, Set<Access> access) {
        MemoryRegion registered =
                domain(domain).register(Memory.wrap(bytes).slice(offset, length), BASE + offset, access);
        regions[region] = registered;
        return registered.rkey();
    }

    @Override
    public int reregister(int region, int domain, Set<Access> access) {
        MemoryRegion old = region(region);
        old.reregister(domain(domain), old.memory(), old.address(), access);
        return old.rkey();
    }

    @Override
    public void relocate(int region, int offset, int length) {
        region(region).reregister(Memory.wrap(bytes).slice(offset, length), BASE + offset);
    }

    @Override
    public void deregister(int region) {
        region(region).close();
        regions[region] = null;
    }

    @Override
    public int allocateWindow(int window, int domain, WindowType type) {
        MemoryWindow allocated = domain(domain).allocateWindow(type);
        windows[window] = allocated;
        return allocated.rkey();
    }

    @Override
    public int bind(int qp, int window, int region, int offset, int length, Set<Access> access) {
        MemoryWindow bound = Objects.requireNonNull(windows[window]);
        WindowBinding binding = new WindowBinding(region(region), BASE + offset, length, access);
        if (bound.type() == WindowType.TYPE_1) {
            queuePair(qp).bind(0, bound, binding);
        } else {
            queuePair(qp).post(SendRequest.bind(bound, bound.nextKey(), binding));
        }
        awaitLocalWork(qp, "bind");
        return bound.rkey();
    }

    @Override
    public void invalidate(int qp, int key) {
        queuePair(qp).post(SendRequest.localInvalidate(key));
        awaitLocalWork(qp, "local invalidate");
    }

    private void awaitLocalWork(int qp, String name) {
        network.advance(SimulatedMedium.PATIENCE);
        List<Completion> done = new ArrayList<>();
        for (Completion completion : pair(qp).sends().drain()) {
            (completion.id() < Work.FIRST_ID ? done : pair(qp).drained()).add(completion);
        }
        if (done.size() != 1 || !done.get(0).isSuccess()) {
            throw new Violation(Violation.Harm.WRONG_COMPLETION, "a valid " + name + " completed as " + done);
        }
    }

    @Override
    public void deallocateWindow(int window) {
        Objects.requireNonNull(windows[window]).close();
        windows[window] = null;
    }

    @Override
    public void postReceive(int qp, long id, int offset, int length, int region, int staleKey) {
        Pair pair = pair(qp);
        Sge buffer = new Sge(
                BASE + offset,
                length,
                regions[region] == null ? staleKey : region(region).lkey());
        if (pair.shared() != null) {
            pair.shared().postReceive(id, buffer);
        } else {
            pair.qp().postReceive(id, buffer);
        }
    }

    @Override
    public void post(int qp, long id, int region, int origin, Work work) {
        Sge buffer = new Sge(
                BASE + origin + work.offset(), work.length(), region(region).lkey());
        RemoteAddress remote = new RemoteAddress(work.address(), Work.REMOTE_KEY);
        SendRequest request = switch (work.only()) {
            case SEND_ONLY -> SendRequest.send(buffer);
            case SEND_ONLY_WITH_IMMEDIATE -> SendRequest.send(buffer).immediate(work.extra());
            case SEND_ONLY_WITH_INVALIDATE -> SendRequest.send(buffer).invalidate(work.extra());
            case WRITE_ONLY -> SendRequest.write(buffer, remote);
            case WRITE_ONLY_WITH_IMMEDIATE -> SendRequest.write(buffer, remote).immediate(work.extra());
            case READ_REQUEST -> SendRequest.read(buffer, remote);
            case COMPARE_SWAP -> SendRequest.compareSwap(buffer, remote, work.compare(), work.operand());
            default -> SendRequest.fetchAdd(buffer, remote, work.operand());
        };
        queuePair(qp)
                .post(request.id(id)
                        .signaled(!work.flags().contains(Work.Flag.UNSIGNALED))
                        .fenced(work.flags().contains(Work.Flag.FENCE))
                        .solicited(work.flags().contains(Work.Flag.SOLICITED)));
    }

    @Override
    public @Nullable WorkDone poll(int qp, Wait wait) {
        Pair pair = pair(qp);
        if (pair.drained().isEmpty()) {
            if (wait == Wait.PATIENT) {
                network.settle();
            }
            pair.drained().addAll(pair.receives().drain());
            pair.drained().addAll(pair.sends().drain());
        }
        Completion done = pair.drained().poll();
        return done == null
                ? null
                : new WorkDone(done.id(), done.status().code(), done.opcode().code(), done.length(), done.extraValue());
    }

    @Override
    public List<Integer> events() {
        return device.drainEvents().stream().map(event -> event.type().code()).toList();
    }

    @Override
    public void fill(int length) {
        bytes = Host.background(length);
    }

    @Override
    public byte[] memory(int length) {
        return bytes;
    }

    @Override
    public void releaseAll() {
        closeAll(windows);
        for (int qp = 0; qp < SLOTS; qp++) {
            if (pairs[qp] != null) {
                destroyQp(qp);
            }
        }
        closeAll(regions);
        closeAll(domains);
        device.drainEvents();
    }

    private static void closeAll(@Nullable Resource[] resources) {
        for (Resource resource : resources) {
            if (resource != null) {
                resource.close();
            }
        }
        Arrays.fill(resources, null);
    }

    private ProtectionDomain domain(int slot) {
        ProtectionDomain domain = domains[slot];
        if (domain == null) {
            domain = device.allocateDomain();
            domains[slot] = domain;
        }
        return domain;
    }

    private Pair pair(int qp) {
        return Objects.requireNonNull(pairs[qp]);
    }

    private MemoryRegion region(int region) {
        return Objects.requireNonNull(regions[region]);
    }
}
