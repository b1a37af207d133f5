package io.roce4j.run.internal.verbs;

import io.roce4j.run.internal.os.SharedFile;
import io.roce4j.transport.QpState;
import java.lang.invoke.VarHandle;

/** One byte in the context's file, which tells the preloaded library what a post to a queue pair needs. */
final class Doorbell {
    // As enum doorbell in the library. With none of these, a send rings and waits to hear whether the state allows it.
    private static final int TAKES_SENDS = 1;
    private static final int POLLED = 2;
    private static final int FLUSHES_RECEIVES = 4;

    private final SharedFile.Part table;
    private final int slot;
    private final boolean checked;
    private int bits;

    /** Under {@code --check}, every post rings and waits. */
    Doorbell(SharedFile.Part table, int slot, boolean checked) {
        this.checked = checked;
        this.table = table;
        this.slot = slot;
    }

    void show(QpState state) {
        set((bits & POLLED)
                | (!checked && state.compareTo(QpState.RTS) >= 0 ? TAKES_SENDS : 0)
                | (state == QpState.ERR ? FLUSHES_RECEIVES : 0));
    }

    boolean isPolled() {
        return (bits & POLLED) != 0;
    }

    void setPolled(boolean polled) {
        set(polled ? bits | POLLED : bits & ~POLLED);
    }

    /** The library posts and then reads this byte. We write it and then read the ring, so one of us sees the other. */
    private void set(int value) {
        bits = value;
        table.bytes().put(slot, (byte) value);
        VarHandle.fullFence();
    }
}
