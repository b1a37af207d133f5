package io.roce4j.analyzer.internal.decode;

import io.roce4j.codec.FrameView;
import java.util.HashMap;
import java.util.Map;

/**
 * Times packets by the ERSPAN III header of the switch that mirrored them, which leaves out the queues on the way to the
 * collector. Each switch's clock is tied to the capture's at its first frame.
 */
public final class MirrorClock {
    private static final int MOST_SWITCHES = 4096;

    private final FrameView view = new FrameView();
    private final Map<Long, Long> offsets = new HashMap<>();

    public void correct(Packet packet) {
        packet.show(view);
        long period = view.mirrorPeriodNanos();
        long offset = view.mirrorNanos() - packet.time;
        if (offsets.size() >= MOST_SWITCHES) {
            offsets.clear();
        }
        long drift = offset - offsets.computeIfAbsent(switchAddress(), unused -> offset);
        packet.time += Math.floorMod(drift + period / 2, period) - period / 2;
    }

    /** The low bits of the outermost source address. */
    private long switchAddress() {
        for (int i = 0; i < view.layerCount(); i++) {
            if (view.layer(i) == FrameView.Layer.IPV4 || view.layer(i) == FrameView.Layer.IPV6) {
                int at = view.layerOffset(i);
                return view.layer(i) == FrameView.Layer.IPV4
                        ? view.buffer().getInt(at + 12)
                        : view.buffer().getLong(at + 16);
            }
        }
        return 0;
    }
}
