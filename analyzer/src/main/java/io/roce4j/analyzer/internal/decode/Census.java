package io.roce4j.analyzer.internal.decode;

import io.roce4j.analyzer.Report;
import io.roce4j.codec.FrameView.Content;
import java.util.Arrays;

/** How many frames there were, what they carried, and the time that they span. */
public final class Census {
    private final long[] contents = new long[Content.values().length];
    private long frames;
    private long packets;
    private long goodIcrcs;
    private long badIcrcs;
    private long startTime;
    private long earliestTime = Long.MAX_VALUE;
    private long endTime = Long.MIN_VALUE;
    private int samplingRate = 1;
    private boolean vlans;

    void countFrame(Content content, long time) {
        contents[content.ordinal()]++;
        startTime = frames++ == 0 ? time : startTime;
        earliestTime = Math.min(earliestTime, time);
        endTime = Math.max(endTime, time);
    }

    void countPacket(Packet packet) {
        packets++;
        goodIcrcs += (packet.flags & Packet.ICRC_GOOD) / Packet.ICRC_GOOD;
        badIcrcs += (packet.flags & Packet.ICRC_BAD) / Packet.ICRC_BAD;
    }

    void noteSamplingRate(int rate) {
        samplingRate = Math.max(samplingRate, rate);
    }

    void noteVlan(boolean tagged) {
        vlans |= tagged;
    }

    /** Adds the frames that follow those counted so far. */
    public void add(Census later) {
        for (int i = 0; i < contents.length; i++) {
            contents[i] += later.contents[i];
        }
        startTime = frames == 0 ? later.startTime : startTime;
        earliestTime = Math.min(earliestTime, later.earliestTime);
        endTime = Math.max(endTime, later.endTime);
        frames += later.frames;
        packets += later.packets;
        goodIcrcs += later.goodIcrcs;
        badIcrcs += later.badIcrcs;
        noteSamplingRate(later.samplingRate);
        noteVlan(later.vlans);
    }

    void clear() {
        Arrays.fill(contents, 0);
        frames = 0;
        packets = 0;
        goodIcrcs = 0;
        badIcrcs = 0;
        vlans = false;
        earliestTime = Long.MAX_VALUE;
        endTime = Long.MIN_VALUE;
    }

    public long frames() {
        return frames;
    }

    public long framesOf(Content content) {
        return contents[content.ordinal()];
    }

    public long packets() {
        return packets;
    }

    public Report.IcrcCounts icrcs() {
        return new Report.IcrcCounts(goodIcrcs, badIcrcs, packets - goodIcrcs - badIcrcs);
    }

    /** Of the first frame. */
    public long startTime() {
        return startTime;
    }

    public long duration() {
        return endTime - startTime;
    }

    /** Whether any packet has a VLAN tag. */
    public boolean hasVlans() {
        return vlans;
    }

    /** One in how many frames a switch said that it kept, at worst. */
    public int samplingRate() {
        return samplingRate;
    }
}
