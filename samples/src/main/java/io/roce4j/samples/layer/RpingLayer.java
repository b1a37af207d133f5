package io.roce4j.samples.layer;

import io.netty.buffer.ByteBuf;
import io.roce4j.analyzer.upper.Conversation;
import io.roce4j.analyzer.upper.Queue;
import io.roce4j.analyzer.upper.UpperLayer;

/**
 * Teaches the analyzer rping. The client offers a buffer, and the server READs or WRITEs it and says "go ahead".
 * META-INF/services names this class, so the samples' jar can be given to {@code --plugin}.
 */
public final class RpingLayer implements UpperLayer {
    private static final int PORT = 7174;

    /** An address, an R_Key and a size. */
    private static final int MESSAGE_LENGTH = 16;

    /** There is one offer at a time, so all have the same id. */
    private static final int ID = 0;

    @Override
    public String name() {
        return "rping";
    }

    /** Many programs send such an offer, so only the port, or {@code --decode-as rping}, tells. */
    @Override
    public boolean isCommand(ByteBuf bytes) {
        return false;
    }

    @Override
    public boolean isRequestedBy(int port, ByteBuf privateData) {
        return port == PORT;
    }

    @Override
    public Conversation open(Queue queue) {
        queue.allow(1);
        return new Conversation() {
            @Override
            public boolean fromHost(ByteBuf bytes, long length) {
                if (length != MESSAGE_LENGTH || bytes.readableBytes() < MESSAGE_LENGTH) {
                    return false;
                }
                long size = bytes.getUnsignedInt(12);
                queue.begin(ID, "Offer").size(size).offer(bytes.getInt(8), bytes.getLong(0), size);
                return true;
            }

            @Override
            public boolean fromTarget(ByteBuf bytes, long length) {
                if (length != MESSAGE_LENGTH) {
                    return false;
                }
                queue.complete(ID);
                return true;
            }
        };
    }
}
