package io.roce4j.analyzer.internal.decode;

import io.roce4j.codec.FrameView.Content;
import io.roce4j.codec.capture.FrameBatch;

/** Decodes batches of frames: runs of plain packets the short way, and the rest one by one. It is for one thread. */
public final class BatchDecoder {
    private final PlainDecoder plain = new PlainDecoder();
    private final PacketDecoder general = new PacketDecoder();

    public void decode(FrameBatch frames, long firstNumber, DecodedBatch batch) {
        batch.clear(frames.size(), firstNumber);
        plain.startBatch();
        for (int index = 0; index < frames.size(); ) {
            index = decodeRun(frames, index, firstNumber, batch);
        }
    }

    private int decodeRun(FrameBatch frames, int from, long firstNumber, DecodedBatch batch) {
        PlainPackets packets = batch.plain;
        int start = packets.end;
        int to = plain.decodeRun(frames, from, packets);
        if (to > from && plain.icrcsAreRight()) {
            batch.census.count(Content.ROCE_V2, to - from, packets.time(start), plain.latestTime);
            return to;
        }
        packets.end = start;
        to = Math.max(to, from + 1);
        for (int index = from; index < to; index++) {
            long time = frames.select(index).timestampNanos();
            batch.census.count(general.decode(frames, firstNumber + index, batch), 1, time, time);
        }
        return to;
    }
}
