package io.roce4j.analyzer.internal.sequence;

/** How a response stands to the requests that it answers, and to the responses before it. It is reused. */
public final class Reply {
    private boolean near;
    private long position;
    private int index;
    private int step;
    private boolean advances;
    private long messagesPassed;

    Reply() {}

    /** Whether the capture has requests of the peer near its PSN. Without them, only {@link #step} means anything. */
    public boolean isNearRequests() {
        return near;
    }

    /** Of its PSN among the peer's requests. */
    public long position() {
        return position;
    }

    /** Of the message that it names among the peer's, or -1 if the capture lacks that. */
    public int index() {
        return index;
    }

    /** How far its PSN is above that of any positive response before it; {@link Vantage#FAR} for the first. */
    public int step() {
        return step;
    }

    /** No earlier response had shown that the responder got this position. */
    public boolean advances() {
        return advances;
    }

    /** How many messages it is the first to acknowledge. */
    public long messagesPassed() {
        return messagesPassed;
    }

    void begin(int step) {
        this.step = step;
        near = false;
        index = -1;
        advances = false;
        messagesPassed = 0;
    }

    void locate(long position, int index, boolean advances, long messagesPassed) {
        near = true;
        this.position = position;
        this.index = index;
        this.advances = advances;
        this.messagesPassed = messagesPassed;
    }
}
