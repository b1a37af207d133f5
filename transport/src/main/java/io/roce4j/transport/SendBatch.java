package io.roce4j.transport;

/**
 * The extended posting style: requests are gathered, and then posted or dropped as one. A batch belongs to one thread.
 *
 * <pre>{@code
 * try (SendBatch batch = qp.startBatch()) {
 *     batch.add(SendRequest.write(data, target).signaled(false));
 *     batch.add(SendRequest.send(notice).id(7));
 *     batch.complete();
 * }
 * }</pre>
 */
public interface SendBatch extends AutoCloseable {
    /** Checks and copies {@code request}. Nothing is sent yet. */
    SendBatch add(SendRequest request);

    /** Posts every request, or none if it throws, and ends the batch. */
    void complete();

    /** Drops the requests and ends the batch. */
    void abort();

    /** Aborts the batch unless it has ended. */
    @Override
    void close();
}
