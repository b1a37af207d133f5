package io.roce4j.run.internal.cm;

import io.roce4j.run.internal.check.Checker;
import io.roce4j.run.internal.explain.Explainer;
import io.roce4j.run.internal.fault.VerbFaults;
import io.roce4j.run.internal.link.Adapter;
import io.roce4j.run.internal.link.DeviceFile;
import io.roce4j.run.internal.os.Epoll;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.internal.os.Libc;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What all event channels share: every id, and the devices that they can be on. */
public final class CmDevice {
    private static final int MOST_IDS = 1 << 18;

    final Explainer explainer;
    final Checker checker;
    final VerbFaults faults;
    final Ports ports = new Ports();

    private final Epoll epoll;
    private final List<CmPort> devices;
    private final Map<Integer, CmId> ids = new HashMap<>();
    private int lastHandle;

    /** Starts to answer on QP 1 of each adapter. */
    public CmDevice(List<Adapter> adapters, Epoll epoll, Explainer explainer, Checker checker, VerbFaults faults) {
        this.checker = checker;
        this.faults = faults;
        this.epoll = epoll;
        this.explainer = explainer;
        devices = adapters.stream().map(adapter -> new CmPort(adapter, ports)).toList();
    }

    /** Opens {@code /dev/infiniband/rdma_cm}. */
    public DeviceFile open() {
        return new CmFile(this, epoll);
    }

    int newHandle() {
        do {
            lastHandle = (lastHandle + 1) & Integer.MAX_VALUE;
        } while (ids.containsKey(lastHandle));
        return lastHandle;
    }

    boolean hasRoom() {
        return ids.size() < MOST_IDS;
    }

    int add(CmId id) {
        if (!hasRoom()) {
            throw new Errno(Libc.ENOMEM, "the device holds at most " + MOST_IDS + " ids");
        }
        int handle = newHandle();
        ids.put(handle, id);
        return handle;
    }

    CmId find(int handle) {
        CmId id = ids.get(handle);
        if (id == null) {
            throw new Errno(Libc.ENOENT, "there is no such id");
        }
        return id;
    }

    void remove(CmId id) {
        ids.remove(id.handle);
    }

    CmPort first() {
        return devices.get(0);
    }

    /** Returns the device that has {@code address}. As on Linux, loopback means the first, unless it can be another one beside it. */
    Optional<CmPort> at(InetAddress address) {
        InetAddress own = first().port.address();
        boolean neighbour = own.isLoopbackAddress() && own.getClass() == address.getClass();
        return devices.stream()
                .filter(device -> device.port.address().equals(address))
                .findFirst()
                .or(() -> address.isLoopbackAddress() && !neighbour ? Optional.of(first()) : Optional.empty());
    }

    /** Returns the device to reach {@code peer} from. */
    CmPort towards(InetAddress peer) {
        return at(peer).or(() -> devices.stream()
                        .filter(device -> device.port.address().getClass() == peer.getClass()
                                && device.port.address().isLoopbackAddress() == peer.isLoopbackAddress())
                        .findFirst())
                .orElse(first());
    }
}
