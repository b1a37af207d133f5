package io.roce4j.transport.internal.verbs;

import io.roce4j.transport.SendBatch;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.requester.WorkRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** Requests that are gathered outside the send queue, so that dropping them leaves no trace. */
final class Batch implements SendBatch {
    private final Function<SendRequest, WorkRequest> loader;
    private final Consumer<List<WorkRequest>> poster;
    private final List<WorkRequest> requests = new ArrayList<>();
    private boolean ended;

    Batch(Function<SendRequest, WorkRequest> loader, Consumer<List<WorkRequest>> poster) {
        this.loader = loader;
        this.poster = poster;
    }

    @Override
    public SendBatch add(SendRequest request) {
        requireOpen();
        requests.add(loader.apply(request));
        return this;
    }

    @Override
    public void complete() {
        requireOpen();
        poster.accept(requests);
        close();
    }

    @Override
    public void abort() {
        requireOpen();
        close();
    }

    @Override
    public void close() {
        ended = true;
        requests.clear();
    }

    private void requireOpen() {
        if (ended) {
            throw new VerbsException(VerbsException.Reason.CLOSED, "the batch was completed or aborted");
        }
    }
}
