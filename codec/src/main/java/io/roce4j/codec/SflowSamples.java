package io.roce4j.codec;

import io.netty.buffer.ByteBuf;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Steps through the sampled frames of an sFlow datagram of version 5. Counters and other records are passed over. */
final class SflowSamples {
    private static final int VERSION = 5;
    private static final int AGENT_UNKNOWN = 0;
    private static final int AGENT_IPV6 = 2;
    private static final int FLOW_SAMPLE = 1;
    private static final int EXPANDED_FLOW_SAMPLE = 3;
    private static final int RAW_HEADER = 1;
    private static final int ETHERNET = 1;
    private static final int IPV4 = 11;
    private static final int IPV6 = 12;

    /** Every sample and every record starts with its type and its length. */
    private static final int TYPE_AND_LENGTH = 8;

    private static final int BEFORE_FRAME = 24;

    /** Zero outside a datagram. */
    private int end;

    private int position;
    private @Nullable Sample upcoming;

    /**
     * One sampled frame.
     *
     * @param source the port that sampled it
     * @param frame where its bytes start
     * @param end where those that were kept end
     */
    record Sample(int offset, long source, int rate, boolean isEthernet, int frame, int end, long frameLength) {}

    void clear() {
        end = 0;
    }

    boolean isOpen() {
        return end != 0;
    }

    /** Returns whether this is such a datagram, with a sampled frame. */
    boolean open(ByteBuf buffer, int at, int datagramEnd) {
        if (at + TYPE_AND_LENGTH <= datagramEnd && buffer.getInt(at) == VERSION) {
            end = datagramEnd;
            int agent = buffer.getInt(at + 4);
            position = at + 24 + (agent == AGENT_IPV6 ? 16 : agent == AGENT_UNKNOWN ? 0 : 4);
            upcoming = find(buffer);
        }
        return hasNext();
    }

    boolean hasNext() {
        return isOpen() && upcoming != null;
    }

    Sample next(ByteBuf buffer) {
        Sample sample = Objects.requireNonNull(upcoming);
        upcoming = find(buffer);
        return sample;
    }

    private @Nullable Sample find(ByteBuf buffer) {
        Sample found = null;
        while (found == null && position + TYPE_AND_LENGTH <= end) {
            int at = position;
            int type = buffer.getInt(at);
            position = endOf(buffer, at, end);
            if (type == FLOW_SAMPLE || type == EXPANDED_FLOW_SAMPLE) {
                found = readSample(buffer, at, type == EXPANDED_FLOW_SAMPLE, position);
            }
        }
        return found;
    }

    private static @Nullable Sample readSample(ByteBuf buffer, int sample, boolean expanded, int end) {
        for (int at = sample + (expanded ? 52 : 40); at + BEFORE_FRAME <= end; at = endOf(buffer, at, end)) {
            int protocol = buffer.getInt(at + 8);
            if (buffer.getInt(at) == RAW_HEADER && (protocol == ETHERNET || protocol == IPV4 || protocol == IPV6)) {
                int frame = at + BEFORE_FRAME;
                int kept = (int) Math.min(buffer.getUnsignedInt(at + 20), end - frame);
                return new Sample(
                        sample,
                        expanded ? buffer.getLong(sample + 12) : buffer.getInt(sample + 12),
                        Math.max(1, buffer.getInt(sample + (expanded ? 20 : 16))),
                        protocol == ETHERNET,
                        frame,
                        frame + kept,
                        Math.max(kept, buffer.getUnsignedInt(at + 12)));
            }
        }
        return null;
    }

    private static int endOf(ByteBuf buffer, int at, int limit) {
        return (int) Math.min(limit, at + TYPE_AND_LENGTH + buffer.getUnsignedInt(at + 4));
    }
}
