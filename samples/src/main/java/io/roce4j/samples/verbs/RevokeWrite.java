package io.roce4j.samples.verbs;

import io.roce4j.transport.Access;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.RemoteAddress;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.Sge;
import java.io.IOException;
import java.util.Set;

/** Takes the write right from a region while the peer keeps its key. */
public final class RevokeWrite {
    private RevokeWrite() {}

    /** Prints each step. */
    public static void main(String[] args) throws IOException, InterruptedException {
        try (Host client = Host.open();
                Host server = Host.open()) {
            Host.connect(client, server);
            Sge buffer = client.register(Access.LOCAL_WRITE).all();
            MemoryRegion shared = server.register(Access.LOCAL_WRITE, Access.REMOTE_READ, Access.REMOTE_WRITE);
            RemoteAddress target = shared.remote(0);
            System.out.println("WRITE: " + client.run(SendRequest.write(buffer, target)));

            shared.reregister(Set.of(Access.REMOTE_READ));
            System.out.println("READ after re-registration: " + client.run(SendRequest.read(buffer, target)));
            System.out.println("WRITE after re-registration: " + client.run(SendRequest.write(buffer, target)));
        }
    }
}
