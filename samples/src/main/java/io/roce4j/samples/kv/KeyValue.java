package io.roce4j.samples.kv;

import io.roce4j.transport.Device;
import io.roce4j.transport.EventLoop;
import io.roce4j.transport.VerbsException;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** The key-value store on the command line. */
public final class KeyValue {
    private KeyValue() {}

    /** Takes {@code ADDRESS} to serve, {@code ADDRESS SERVER KEY} to get, or {@code ADDRESS SERVER KEY VALUE} to set. */
    public static void main(String[] args) throws InterruptedException {
        if (args.length != 1 && args.length != 3 && args.length != 4) {
            System.err.println("usage: kv.KeyValue ADDRESS [SERVER KEY [VALUE]]");
            System.exit(2);
        }
        try {
            if (args.length == 1) {
                new KvServer(Device.open(InetAddress.getByName(args[0])));
                System.out.println("listening");
            } else {
                System.out.println(ask(args));
            }
        } catch (IOException | ExecutionException | TimeoutException | VerbsException e) {
            System.err.println(
                    (e instanceof ExecutionException ? Objects.requireNonNullElse(e.getCause(), e) : e).getMessage());
            System.exit(2);
        }
    }

    private static String ask(String[] args)
            throws IOException, InterruptedException, ExecutionException, TimeoutException {
        try (Device device = Device.open(InetAddress.getByName(args[0]))) {
            EventLoop loop = EventLoop.start(device);
            KvClient client = new KvClient(device, loop, InetAddress.getByName(args[1]));
            return loop.await(
                    args.length == 3 ? client.get(args[2]) : client.update(args[2], old -> args[3]),
                    Duration.ofSeconds(30));
        }
    }
}
