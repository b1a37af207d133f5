package io.roce4j.transport.internal.requester;

import io.roce4j.transport.internal.engine.Engine;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;

/** The congestion windows of a device, one for each address that an RC queue pair sends to. */
public final class PeerWindows {
    private final Engine engine;
    private final Map<InetAddress, PeerWindow> byAddress = new HashMap<>();

    /** Starts with no window. */
    public PeerWindows(Engine engine) {
        this.engine = engine;
    }

    PeerWindow join(InetAddress address) {
        PeerWindow window = byAddress.computeIfAbsent(address, key -> new PeerWindow(engine, key));
        window.members++;
        return window;
    }

    void leave(PeerWindow window) {
        if (--window.members == 0) {
            byAddress.remove(window.address);
            window.close();
        }
    }
}
