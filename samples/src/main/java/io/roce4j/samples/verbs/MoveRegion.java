package io.roce4j.samples.verbs;

import io.roce4j.transport.Access;
import io.roce4j.transport.Completion;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.VerbsException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;

/** Moves a region to another protection domain under posted receives, and recovers from the error that follows. */
public final class MoveRegion {
    private MoveRegion() {}

    /** Prints each step. */
    public static void main(String[] args) throws IOException, InterruptedException {
        try (Host client = Host.open();
                Host server = Host.open()) {
            Host.connect(client, server);
            MemoryRegion inbox = server.register(Access.LOCAL_WRITE);
            SendRequest hello = SendRequest.sendInline("hello".getBytes(StandardCharsets.UTF_8));
            server.qp().postReceive(1, inbox.all());
            server.qp().postReceive(2, inbox.all());

            ProtectionDomain elsewhere = server.device().allocateDomain();
            inbox.reregister(elsewhere);
            try {
                elsewhere.close();
            } catch (VerbsException e) {
                System.out.println(e.getMessage());
            }

            System.out.println("SEND: " + client.run(hello.id(10)));
            client.qp().post(hello.id(11));
            server.qp().postReceive(3, inbox.all());
            drain("client", client);
            drain("server", server);

            Host.connect(client, server);
            inbox.reregister(server.domain());
            elsewhere.close();
            server.qp().postReceive(4, inbox.all());
            System.out.println("SEND after recovery: " + client.run(hello));
            System.out.println("received "
                    + new String(inbox.memory().read(0, (int) server.next().length()), StandardCharsets.UTF_8));
        }
    }

    private static void drain(String name, Host host) {
        for (Completion completion : host.cq().drain()) {
            System.out.println(name + " request " + completion.id() + ": " + completion.status());
        }
    }
}
