package io.roce4j.run.internal.fault;

import io.roce4j.run.internal.explain.Explainer;
import io.roce4j.run.internal.link.Sysfs;
import io.roce4j.run.internal.verbs.VerbsDevice;
import io.roce4j.transport.PacketFault;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.internal.host.Host;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** Starts and ends the faults of a run at their times. It is used under the devices' lock. */
public final class Faults {
    private final List<VerbsDevice> devices;
    private final List<Path> portDirectories;
    private final VerbFaults verbs;
    private final Explainer explainer;
    private final Host host;
    private final List<Fault> active = new ArrayList<>();
    /** For each port that is down, what lets its packets pass again. */
    private final Map<Integer, Runnable> down = new HashMap<>();

    private long start;

    public Faults(List<VerbsDevice> devices, List<Path> portDirectories, VerbFaults verbs, Explainer explainer) {
        this.devices = devices;
        this.portDirectories = portDirectories;
        this.verbs = verbs;
        this.explainer = explainer;
        host = devices.get(0).adapter.host();
    }

    /** Notes that the command starts, from which {@code at} counts. */
    public void startClock() {
        start = System.nanoTime();
    }

    /**
     * Starts a fault, now or at its time.
     *
     * @throws IllegalArgumentException if it is for now, and finds nothing to strike
     */
    public void add(Fault fault) {
        long wait = fault.time("at").map(at -> start + at - System.nanoTime()).orElse(0L);
        if (wait <= 0) {
            begin(fault);
            return;
        }
        host.schedule(wait, () -> {
            try {
                begin(fault);
            } catch (IllegalArgumentException e) {
                explainer.say(Objects.requireNonNull(e.getMessage()));
            }
        });
    }

    /** Returns the faults that are in force. */
    public List<String> active() {
        return active.stream().map(fault -> fault.text).toList();
    }

    private void begin(Fault fault) {
        List<Integer> chosen = fault.device()
                .map(List::of)
                .orElseGet(() -> IntStream.range(0, devices.size()).boxed().toList());
        Runnable end = switch (fault.kind) {
            case DROP, DELAY, DUPLICATE, REORDER, CORRUPT, MARK -> {
                PacketFault packets = fault.packets();
                fault.device()
                        .ifPresent(index ->
                                packets.at(devices.get(index).adapter.port().address()));
                yield host.inject(packets);
            }
            case PORT_DOWN, PORT_UP ->
                toggle(chosen, (index, on) -> setPort(index, on == (fault.kind == Fault.Kind.PORT_UP)));
            case DEVICE_FATAL ->
                toggle(chosen, (index, on) -> devices.get(index).setBroken(on));
            case QP_ERROR -> failQueuePairs(fault, chosen);
            case VERB_FAILS -> verbs.add(fault);
        };
        devices.forEach(VerbsDevice::showVerbFaults);
        if (fault.befallsPackets() || fault.kind == Fault.Kind.VERB_FAILS) {
            active.add(fault);
        }
        fault.time("for")
                .ifPresent(nanos -> host.schedule(nanos, () -> {
                    end.run();
                    active.remove(fault);
                    devices.forEach(VerbsDevice::showVerbFaults);
                }));
    }

    private static Runnable toggle(List<Integer> chosen, BiConsumer<Integer, Boolean> set) {
        chosen.forEach(index -> set.accept(index, true));
        return () -> chosen.forEach(index -> set.accept(index, false));
    }

    private Runnable failQueuePairs(Fault fault, List<Integer> chosen) {
        Optional<Long> number = fault.number("qp", 0, QueuePair.MULTICAST_QP);
        boolean any = false;
        for (int index : chosen) {
            any |= devices.get(index)
                    .failQueuePairs(qp -> number.orElse((long) qp) == qp, "the fault " + fault.text + " struck");
        }
        if (!any) {
            throw fault.refusal("no such queue pair is in use; roce status lists them");
        }
        return () -> {};
    }

    private void setPort(int index, boolean up) {
        VerbsDevice device = devices.get(index);
        if (device.isUp() == up) {
            return;
        }
        if (up) {
            Objects.requireNonNull(down.remove(index)).run();
        } else {
            down.put(
                    index,
                    host.inject(PacketFault.of(PacketFault.Kind.DROP)
                            .at(device.adapter.port().address())));
        }
        try {
            Sysfs.writeState(portDirectories.get(index), up);
        } catch (IOException e) {
            explainer.say("cannot show the port's state in sysfs: " + e.getMessage());
        }
        device.setUp(up);
    }
}
