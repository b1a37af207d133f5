package io.roce4j.run.internal.kernel;

import io.roce4j.run.RunStatus;
import io.roce4j.run.internal.check.Checker;
import io.roce4j.run.internal.check.Findings;
import io.roce4j.run.internal.cm.CmDevice;
import io.roce4j.run.internal.explain.Explainer;
import io.roce4j.run.internal.fault.Faults;
import io.roce4j.run.internal.fault.VerbFaults;
import io.roce4j.run.internal.link.Adapter;
import io.roce4j.run.internal.link.Command;
import io.roce4j.run.internal.link.DeviceFile;
import io.roce4j.run.internal.link.Kernel;
import io.roce4j.run.internal.link.PortCounters;
import io.roce4j.run.internal.link.Program;
import io.roce4j.run.internal.link.Sysfs;
import io.roce4j.run.internal.os.Epoll;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.run.internal.os.ProcessMemory;
import io.roce4j.run.internal.verbs.BusyQueues;
import io.roce4j.run.internal.verbs.VerbsDevice;
import io.roce4j.transport.internal.os.Libc;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The kernel's part for the run's devices: their verbs, their connection manager and their sysfs. */
public final class SoftKernel implements Kernel {
    private final Explainer explainer;
    private final BusyQueues busyQueues = new BusyQueues();
    private final List<VerbsDevice> verbs = new ArrayList<>();
    private final List<PortCounters> counters = new ArrayList<>();
    private final CmDevice cm;
    private final Checker checker;
    private final VerbFaults verbFaults;
    private final Faults faults;

    /** Writes the sysfs tree under {@code root}. */
    public SoftKernel(List<Adapter> adapters, Epoll epoll, Explainer explainer, @Nullable Findings findings, Path root)
            throws IOException {
        this.explainer = explainer;
        checker = new Checker(adapters.get(0).host(), adapters.get(0).port().neighbours(), findings);
        verbFaults = new VerbFaults(explainer);
        List<Path> ports = new ArrayList<>();
        for (Adapter adapter : adapters) {
            Path port = Sysfs.write(root, adapter.port());
            ports.add(port);
            verbs.add(new VerbsDevice(
                    adapter, new VerbsDevice.Services(epoll, explainer, busyQueues, checker, verbFaults)));
            counters.add(new PortCounters(adapter.host(), port));
            adapter.host().onSendFailure(explainer::say);
        }
        cm = new CmDevice(adapters, epoll, explainer, checker, verbFaults);
        faults = new Faults(verbs, ports, verbFaults, explainer);
    }

    public Faults faults() {
        return faults;
    }

    /** Returns the state of every device and queue pair. */
    public RunStatus status() {
        return new RunStatus(verbs.stream().map(VerbsDevice::status).toList(), faults.active());
    }

    /** Says what only the end of the run shows. */
    public void finish() {
        checker.finish();
        verbFaults.finish();
    }

    @Override
    public boolean release(ProcessMemory.Release how, Command range) {
        long start = range.u64();
        long end = range.u64();
        boolean registered = range.program().memory().onRelease(how, start, end, range.u64());
        if (checker.isOn() && (registered || how == ProcessMemory.Release.REUSED)) {
            checker.memoryOf(range.program()).onRelease(how, start, end, range.stack());
        }
        if (how == ProcessMemory.Release.UNKNOWN) {
            range.program().stacks().forget();
        }
        return registered;
    }

    @Override
    public void onReturned(Program program, long serial) {
        checker.onReturned(program, serial);
    }

    @Override
    public DeviceFile openVerbs(int device) {
        if (device < 0 || device >= verbs.size()) {
            throw new Errno(Libc.ENOENT, "there is no such device");
        }
        return verbs.get(device).open();
    }

    @Override
    public DeviceFile openCm() {
        return cm.open();
    }

    @Override
    public boolean takePosts() {
        for (int i = 0; i < counters.size(); i++) {
            counters.get(i).noteTraffic();
        }
        return busyQueues.takePosts();
    }

    @Override
    public boolean isPolling() {
        return !busyQueues.isEmpty();
    }

    @Override
    public void refreshCounters() {
        counters.forEach(PortCounters::refresh);
    }

    @Override
    public void say(String message) {
        explainer.say(message);
    }
}
