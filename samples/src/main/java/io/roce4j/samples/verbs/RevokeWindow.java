package io.roce4j.samples.verbs;

import io.roce4j.transport.Access;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.MemoryWindow;
import io.roce4j.transport.RemoteAddress;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.Sge;
import io.roce4j.transport.WindowBinding;
import io.roce4j.transport.WindowType;
import java.io.IOException;

/** Grants part of a region through a type 2 window, takes it back, and shows two mistakes that people make with binds. */
public final class RevokeWindow {
    private RevokeWindow() {}

    /** Prints each step. */
    public static void main(String[] args) throws IOException, InterruptedException {
        try (Host client = Host.open();
                Host server = Host.open()) {
            Host.connect(client, server);
            Sge data = client.register().slice(0, 64);
            MemoryRegion region = server.register(Access.LOCAL_WRITE, Access.WINDOW_BIND);
            MemoryWindow window = server.domain().allocateWindow(WindowType.TYPE_2B);
            WindowBinding part = WindowBinding.of(region, 1024, 64, Access.REMOTE_WRITE);

            System.out.println("bind: " + server.run(SendRequest.bind(window, window.nextKey(), part)));
            RemoteAddress granted = window.remote(0);
            System.out.println("WRITE: " + client.run(SendRequest.write(data, granted)));
            System.out.println("invalidate: " + server.run(SendRequest.localInvalidate(window.rkey())));
            System.out.println("WRITE after invalidate: " + client.run(SendRequest.write(data, granted)));

            Host.connect(client, server);
            WindowBinding unbindable =
                    WindowBinding.of(server.register(Access.LOCAL_WRITE), 0, 64, Access.REMOTE_WRITE);
            System.out.println("bind without the bind right: "
                    + server.run(SendRequest.bind(window, window.nextKey(), unbindable)));

            // The bind succeeds, but takes only the tag: the key's index is still the region's.
            Host.connect(client, server);
            int fromRegion = region.rkey() ^ 1;
            server.run(SendRequest.bind(window, fromRegion, part));
            System.out.println("WRITE with a key made from the region's: "
                    + client.run(SendRequest.write(data, new RemoteAddress(window.address(), fromRegion))));
        }
    }
}
