package io.roce4j.run.internal.check;

import io.roce4j.run.CheckRule;
import io.roce4j.run.internal.link.Command;
import io.roce4j.run.internal.link.Program;
import io.roce4j.run.internal.os.ProcessMemory;
import io.roce4j.run.internal.stack.Stack;
import io.roce4j.transport.Endpoint;
import io.roce4j.transport.internal.host.Host;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What the rules know of a whole run. It is used under the devices' lock. */
public final class Checker {
    /** A wait is reported once it has lasted this long. */
    static final long PATIENCE_NANOS = 2_000_000_000;

    /** It is also reported if the program gives up after this long. */
    static final long LEAST_NANOS = 200_000_000;

    private static final int REMEMBERED_QPS = 1 << 14;

    final Host host;
    final Map<Endpoint, QpWatch> queuePairs = new HashMap<>();
    final Map<Endpoint, Stack> destroyed = new Recent<>(REMEMBERED_QPS);

    private final @Nullable Findings findings;
    private final Map<InetAddress, Keys> keys = new HashMap<>();
    private final Map<ProcessMemory, MemoryWatch> memories = new WeakHashMap<>();
    private final Map<Call, Stall> destroys = new HashMap<>();

    private record Call(int pid, long serial) {}

    /** Without {@code findings}, no rule follows a program's calls. */
    public Checker(Host host, List<InetAddress> devices, @Nullable Findings findings) {
        this.host = host;
        this.findings = findings;
        devices.forEach(device -> keys.put(device, new Keys()));
    }

    public boolean isOn() {
        return findings != null;
    }

    /** Returns the keys of one of the run's devices. */
    public Keys keysAt(InetAddress device) {
        return Objects.requireNonNull(keys.get(device));
    }

    /** Returns what is known of a program's memory. */
    public MemoryWatch memoryOf(Program program) {
        return memories.computeIfAbsent(program.memory(), memory -> {
            MemoryWatch watch = new MemoryWatch(this, program.name());
            if (isOn()) {
                memory.observe(watch);
            }
            return watch;
        });
    }

    /** A region is about to be deregistered. */
    public void onDeregistering(Keys.Key region, Command call) {
        if (isOn()) {
            queuePairs.values().forEach(qp -> qp.onDeregistering(region, call));
            onReplacing(region);
        }
    }

    /** A region is about to give up its pages. */
    public void onReplacing(Keys.Key region) {
        if (isOn()) {
            memories.values().forEach(memory -> memory.forget(region.pages));
        }
    }

    /** An object is destroyed, and the call now waits until the program has acknowledged {@code events}. */
    public void onDestroyed(Command call, String kind, Stack created, int events) {
        if (call.isWatched() && events > 0) {
            Mistake mistake = new Mistake(
                    CheckRule.UNACKNOWLEDGED_EVENTS,
                    "destroying the " + kind
                            + " waits, since the program has not acknowledged every event that it got from it ("
                            + events + " in all)",
                    new Mistake.Call("destroyed", call.stack()),
                    new Mistake.Call("created", created));
            destroys.put(
                    new Call(call.program().pid(), call.serial()),
                    new Stall(this, call.program().name(), () -> Optional.of(mistake)));
        }
    }

    /** The destroy call that made the request with this {@code serial} has returned. */
    public void onReturned(Program program, long serial) {
        Stall wait = destroys.remove(new Call(program.pid(), serial));
        if (wait != null) {
            wait.end();
        }
    }

    /** A context is closed with so many objects of each kind in it. */
    public void onLeft(String program, Map<String, Integer> counts, String kind, Stack created) {
        String list = counts.entrySet().stream()
                .map(left -> left.getValue() + " " + left.getKey() + (left.getValue() == 1 ? "" : "s"))
                .collect(Collectors.joining(", "));
        report(
                program,
                new Mistake(
                        CheckRule.OBJECTS_LEFT,
                        "the program left " + list + ", among them this " + kind,
                        new Mistake.Call("created", created)));
    }

    /** The run is over. */
    public void finish() {
        destroys.values().forEach(Stall::giveUp);
    }

    boolean isOurs(InetAddress address) {
        return keys.containsKey(address);
    }

    Optional<Keys.Key> regionOf(ProcessMemory.Range pages) {
        return keys.values().stream()
                .flatMap(device -> device.regionOf(pages).stream())
                .findFirst();
    }

    /** See {@link Findings#add}. */
    Runnable report(String program, Mistake mistake) {
        return findings == null ? () -> {} : findings.add(program, mistake);
    }
}
