package io.roce4j.transport.internal.verbs;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.cm.Listener;
import io.roce4j.transport.internal.ManagementPort;
import io.roce4j.transport.internal.engine.Engine;
import io.roce4j.transport.internal.engine.Outbox;
import io.roce4j.transport.internal.engine.Timers;
import io.roce4j.transport.internal.link.Route;
import java.net.InetAddress;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** QP 1. */
final class Management implements ManagementPort {
    private static final Opcode MAD_OPCODE = Operation.SEND_ONLY.on(Transport.UD);

    private final Engine engine;
    private @Nullable Listener listener;
    private int psn;

    Management(Engine engine) {
        this.engine = engine;
        engine.beforeClose = () -> {
            if (listener != null) {
                listener.onClosing();
            }
        };
    }

    boolean accept(PacketView packet, InetAddress source) {
        if (listener == null
                || !packet.opcode().equals(MAD_OPCODE)
                || packet.queueKey() != CmMessage.QKEY
                || packet.payloadLength() != CmMessage.LENGTH) {
            return false;
        }
        Listener present = listener;
        CmMessage.read(Unpooled.wrappedBuffer(packet.payload()), 0, CmMessage.LENGTH)
                .ifPresent(message -> present.onMad(source, message));
        engine.announce();
        return true;
    }

    void established(QueuePair qp) {
        if (listener != null) {
            listener.onEstablished(qp);
        }
    }

    void ended(QueuePair qp, @Nullable String failure, boolean peerSilent) {
        if (listener != null) {
            listener.onEnded(qp, failure, peerSilent);
        }
    }

    @Override
    public void keepAlive(QueuePair qp, Duration interval) {
        engine.run(() -> ((SoftQueuePair) qp).keepAlive(Engine.nanos(interval)));
    }

    @Override
    public void listen(@Nullable Listener newListener) {
        engine.run(() -> {
            if (newListener != null) {
                engine.requireOpen();
                if (listener != null) {
                    throw new VerbsException(VerbsException.Reason.BUSY, "the device has a connection manager already");
                }
            }
            listener = newListener;
        });
    }

    @Override
    public void send(InetAddress destination, byte[] mad) {
        engine.run(() -> {
            if (engine.isClosed()) {
                return;
            }
            Outbox outbox = engine.outbox;
            Route route = outbox.route(AddressVector.to(destination));
            outbox.header(MAD_OPCODE, PacketView.MANAGEMENT_QP, psn++).deth(CmMessage.QKEY, PacketView.MANAGEMENT_QP);
            int index = outbox.begin(route, mad.length);
            outbox.bytes().put(index, mad);
            outbox.end(route);
            engine.hurry();
        });
    }

    @Override
    public Runnable schedule(long delayNanos, Runnable task) {
        return engine.locked(() -> {
            Timers.Timer timer = engine.timers.create(() -> {
                task.run();
                engine.announce();
            });
            timer.set(engine.driver.now() + Engine.nanos(Duration.ofNanos(delayNanos)));
            return () -> engine.run(timer::discard);
        });
    }

    @Override
    public RandomGenerator random() {
        return engine.random;
    }

    @Override
    public <T> T locked(Supplier<T> action) {
        return engine.locked(() -> {
            engine.announce();
            return action.get();
        });
    }

    @Override
    public boolean await(BooleanSupplier done, Duration timeout) throws InterruptedException {
        engine.lock();
        try {
            return engine.await(done, timeout);
        } finally {
            engine.unlock();
        }
    }
}
