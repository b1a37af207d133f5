package io.roce4j.probe.internal.fuzz;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.ref.Reference;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MemoryWatchTest {
    @Test
    void buffersThatAreStillHeldAreALeak() {
        MemoryWatch watch = new MemoryWatch();
        List<byte[]> held = Stream.generate(() -> new byte[8]).limit(20).collect(Collectors.toList());
        held.forEach(watch::released);

        assertThatThrownBy(watch::check).hasMessage("the device still holds 20 buffers whose regions were closed");
        held.clear();
        watch.check();
    }

    @Test
    void growthIsUnboundedMemory() {
        MemoryWatch watch = new MemoryWatch();
        watch.check();
        byte[] ballast = new byte[96 << 20];

        assertThatThrownBy(watch::check).hasMessageStartingWith("live memory grew by");
        Reference.reachabilityFence(ballast);
    }
}
