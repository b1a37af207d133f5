package io.roce4j.transport.internal.host;

import io.netty.buffer.ByteBuf;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.Counter;
import io.roce4j.transport.Device;
import io.roce4j.transport.DeviceOptions;
import io.roce4j.transport.PacketFault;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.Resource;
import io.roce4j.transport.Sge;
import io.roce4j.transport.internal.udp.RealTimeDevices;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * A device whose completions, events and receives live outside it. Every callback runs under the device's lock, in the
 * middle of a step, and so must call no verb. {@link #schedule} gets out of the step.
 */
public interface Host {
    /** Takes completions in place of a queue. */
    interface CompletionSink {
        /** Takes one, and tells whether there was room. */
        boolean add(Completion completion, boolean solicited);
    }

    /** Takes a receive. */
    interface ReceiveSink {
        /** Adds a receive that scatters a message over {@code buffers}. */
        void post(long id, Sge[] buffers);
    }

    /** Sees each packet once, from its BTH to its ICRC. */
    interface PacketTap {
        /** The packet lies in {@code buffer} for the time of the call. */
        void see(InetAddress source, InetAddress destination, ByteBuf buffer, int offset, int length);
    }

    /** What a queue pair's oldest request waits for. */
    enum Wait {
        NOTHING,
        ITS_TURN,
        AN_ANSWER,
        AN_ANSWER_TO_A_RESEND,
        A_RECEIVE_AT_THE_PEER
    }

    /**
     * What a queue pair is doing.
     *
     * @param draining whether it is in SQD, and has yet to finish a request that it had started
     * @param writesReceived the WRITEs of its peer that it has placed
     */
    record Progress(Wait waitsFor, boolean draining, long writesReceived) {}

    /**
     * Opens devices that share one thread, one lock and one recording, and that reach each other through memory.
     *
     * @param onUdp whether they also reach other hosts. If not, they have no socket
     */
    static List<Device> open(List<InetAddress> addresses, boolean onUdp, DeviceOptions options) throws IOException {
        return onUdp ? RealTimeDevices.onUdp(addresses, options) : RealTimeDevices.unplugged(addresses, options);
    }

    /** Returns this side of {@code device}. */
    static Host of(Device device) {
        return (Host) device;
    }

    /** Creates a completion queue that holds nothing and gives everything to {@code sink}. */
    CompletionQueue createCompletionQueue(CompletionSink sink);

    /** Has a queue pair or shared receive queue ask {@code source} for one receive whenever it needs one and has none. */
    void feedReceives(Resource queue, Consumer<ReceiveSink> source);

    /** Gives async events to {@code sink} and no longer queues them. */
    void divertEvents(Consumer<AsyncEvent> sink);

    /** Shows {@code tap} what this device, and those opened with it, send and receive. */
    void tap(PacketTap tap);

    /** Records the same from now on. */
    void recordTo(Path file) throws IOException;

    /** Tells {@code listener} in words when the operating system refuses to send. */
    void onSendFailure(Consumer<String> listener);

    /** Returns one counter. The caller holds the lock. */
    long count(Counter counter);

    /** Tells what a queue pair is doing. */
    Progress inspect(QueuePair qp);

    /** Moves a queue pair to ERR, with the event QP_FATAL. */
    void fail(QueuePair qp, String why);

    /** Has {@code fault} befall the packets of this device and those opened with it, and returns the action that ends it. */
    Runnable inject(PacketFault fault);

    /** Gives {@code listener} each CM message with its source. Unlike the other callbacks, it may call verbs. */
    void listenForMads(BiConsumer<InetAddress, CmMessage> listener);

    /** Runs {@code task} under the lock after {@code delayNanos}, and returns the action that cancels it. */
    Runnable schedule(long delayNanos, Runnable task);

    /**
     * Has the device's own thread call {@code work} before each turn, and wake when {@code fd} is readable. It may call
     * verbs, and tells whether it found anything to do. This needs a device in real time.
     */
    void serve(int fd, BooleanSupplier work);

    /** Runs {@code action} under the device's lock. What it posts leaves together. */
    void run(Runnable action);
}
