package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.link.Response;
import io.roce4j.run.internal.os.EventPipe;
import io.roce4j.transport.AsyncEvent;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The events that one object has put in a pipe. libibverbs destroys it only once all that were read are acknowledged. */
final class EventSource {
    static final int ASYNC_EVENT_SIZE = 16;
    static final int COMPLETION_EVENT_SIZE = 8;

    private final EventPipe pipe;
    private final long userHandle;
    private int count;

    EventSource(EventPipe pipe, long userHandle) {
        this.pipe = pipe;
        this.userHandle = userHandle;
    }

    void raise(AsyncEvent.Type type) {
        raise(type.code());
    }

    void raise(int type) {
        pipe.add(record(ASYNC_EVENT_SIZE).putInt(type).array());
    }

    void raiseCompletion() {
        pipe.add(record(COMPLETION_EVENT_SIZE).array());
    }

    /** Takes back the events that were not read, and writes and returns the number of the others. */
    int retire(Response out) {
        int read = count == 0 ? 0 : count - pipe.retract(event -> event.getLong(0) == userHandle);
        out.u32(read);
        return read;
    }

    private ByteBuffer record(int size) {
        count++;
        return ByteBuffer.allocate(size).order(ByteOrder.nativeOrder()).putLong(userHandle);
    }
}
