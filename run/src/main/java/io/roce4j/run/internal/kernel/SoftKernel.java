package io.roce4j.run.internal.kernel;

import io.roce4j.run.internal.cm.CmDevice;
import io.roce4j.run.internal.explain.Explainer;
import io.roce4j.run.internal.link.Adapter;
import io.roce4j.run.internal.link.DeviceFile;
import io.roce4j.run.internal.link.Kernel;
import io.roce4j.run.internal.link.PortCounters;
import io.roce4j.run.internal.link.Sysfs;
import io.roce4j.run.internal.os.Epoll;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.run.internal.verbs.BusyQueues;
import io.roce4j.run.internal.verbs.VerbsDevice;
import io.roce4j.transport.internal.os.Libc;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The kernel's part for the run's devices: their verbs, their connection manager and their sysfs. */
public final class SoftKernel implements Kernel {
    private final Explainer explainer;
    private final BusyQueues busyQueues = new BusyQueues();
    private final List<VerbsDevice> verbs = new ArrayList<>();
    private final List<PortCounters> counters = new ArrayList<>();
    private final CmDevice cm;

    /** Writes the sysfs tree under {@code root}. */
    public SoftKernel(List<Adapter> adapters, Epoll epoll, Explainer explainer, Path root) throws IOException {
        this.explainer = explainer;
        for (Adapter adapter : adapters) {
            verbs.add(VerbsDevice.of(adapter, epoll, explainer, busyQueues));
            counters.add(new PortCounters(adapter.host(), Sysfs.write(root, adapter.port())));
            adapter.host().onSendFailure(explainer::say);
        }
        cm = new CmDevice(adapters, epoll, explainer);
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
