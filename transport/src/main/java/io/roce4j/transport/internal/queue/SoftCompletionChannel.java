package io.roce4j.transport.internal.queue;

import io.roce4j.transport.CompletionChannel;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.internal.engine.DeviceObject;
import io.roce4j.transport.internal.engine.Engine;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;

/** A completion channel. */
public final class SoftCompletionChannel extends DeviceObject implements CompletionChannel {
    final Queue<SoftCompletionQueue> fired = new ArrayDeque<>();

    /** Creates a channel with no event. */
    public SoftCompletionChannel(Engine engine) {
        super(engine, "completion channel");
    }

    @Override
    public Optional<CompletionQueue> await(Duration timeout) throws InterruptedException {
        return awaitHead(fired, timeout);
    }
}
