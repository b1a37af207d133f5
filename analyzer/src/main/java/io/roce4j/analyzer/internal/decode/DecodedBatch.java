package io.roce4j.analyzer.internal.decode;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** What a batch of frames held, kept so that another thread can take it in order. */
public final class DecodedBatch implements FrameSink {
    /** Anything but a plain packet, and where among those it came. */
    private record Step(int before, Consumer<FrameSink> call) {}

    public final Census census = new Census();
    final PlainPackets plain = new PlainPackets();
    private final List<Step> steps = new ArrayList<>();

    void clear(int frames, long firstNumber) {
        census.clear();
        plain.clear(frames, firstNumber);
        steps.clear();
    }

    @Override
    public void onPacket(Packet packet) {
        Packet kept = packet.copyWhole();
        steps.add(new Step(plain.end, sink -> sink.onPacket(kept)));
    }

    @Override
    public void onPause(long frame, long time, int[] quanta) {
        steps.add(new Step(plain.end, sink -> sink.onPause(frame, time, quanta)));
    }

    @Override
    public void onOtherTraffic(long direction) {
        steps.add(new Step(plain.end, sink -> sink.onOtherTraffic(direction)));
    }

    public void replay(FrameSink sink) {
        int done = 0;
        for (int i = 0; i < steps.size(); i++) {
            Step step = steps.get(i);
            if (done < step.before()) {
                sink.onPlainPackets(plain, done, step.before());
                done = step.before();
            }
            step.call().accept(sink);
        }
        sink.onPlainPackets(plain, done, plain.end);
    }
}
