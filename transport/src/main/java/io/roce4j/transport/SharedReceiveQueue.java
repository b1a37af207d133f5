package io.roce4j.transport;

/** Receives that several queue pairs draw on. Their keys are checked against this queue's protection domain. */
public interface SharedReceiveQueue extends Resource {
    /** Posts a receive that scatters a message over {@code buffers}. */
    void postReceive(long id, Sge... buffers);

    /** Asks for one {@link AsyncEvent.Type#SRQ_LIMIT_REACHED} when a message leaves fewer than {@code limit} receives. */
    void armLimit(int limit);

    /** Returns the armed limit, or 0 once its event was raised. */
    int limit();

    /** Returns the number of receives that wait. */
    int size();
}
