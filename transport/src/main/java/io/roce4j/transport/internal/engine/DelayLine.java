package io.roce4j.transport.internal.engine;

import io.roce4j.transport.internal.link.Arrival;
import java.util.function.Consumer;

/** Holds back the packets that a fault delays. */
final class DelayLine {
    /** What would pass this is lost. */
    private static final int MOST_HELD = 1 << 16;

    private final Engine engine;
    private int held;

    DelayLine(Engine engine) {
        this.engine = engine;
    }

    void pass(Arrival packet, long delayNanos, Consumer<Arrival> next) {
        if (delayNanos == 0) {
            next.accept(packet);
        } else if (held < MOST_HELD) {
            held++;
            engine.timers
                    .create(() -> {
                        held--;
                        next.accept(packet);
                        engine.finishPlacing();
                        engine.hurry();
                    })
                    .set(engine.driver.now() + delayNanos);
        }
    }
}
