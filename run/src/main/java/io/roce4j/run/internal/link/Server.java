package io.roce4j.run.internal.link;

import io.roce4j.run.internal.os.Epoll;
import io.roce4j.run.internal.os.UnixSocket;
import io.roce4j.transport.internal.host.Host;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/** Serves programs between the turns of the device's own thread. The device's lock thus guards everything in this module. */
public final class Server {
    /** Such as being out of descriptors, which would else be met again at once. */
    private static final long PAUSE_AFTER_FAULT = 100_000_000;

    private final Host host;
    private final Epoll epoll;
    private final Kernel kernel;
    private final OpenFiles files = new OpenFiles();
    private final Programs programs = new Programs();
    private final UnixSocket listener;
    private final Set<Client> clients = new HashSet<>();
    private final Deque<Client> unfinished = new ArrayDeque<>();

    private volatile boolean closed;

    /** Listens in {@code directory}, which only this user may enter. Programs wait there until {@link #start}. */
    public Server(Host host, Epoll epoll, Kernel kernel, Path directory) {
        this.host = host;
        this.epoll = epoll;
        this.kernel = kernel;
        listener = UnixSocket.listen(directory.resolve("device"));
        epoll.watch(listener.fd(), Epoll.IN, events -> accept());
    }

    /** Starts to serve. */
    public void start() {
        host.serve(epoll.fd(), this::work);
    }

    /** Gives the programs that still hold the device up to {@code patience} to finish, then takes it from them. */
    public void close(Duration patience) throws InterruptedException {
        long deadline = System.nanoTime() + patience.toNanos();
        while (!closed) {
            host.run(() -> {
                if (files.isEmpty() || System.nanoTime() - deadline > 0) {
                    closed = true;
                    files.close();
                    clients.forEach(Client::close);
                    listener.close();
                    epoll.close();
                }
            });
            Thread.sleep(closed ? 0 : 5);
        }
    }

    private boolean work() {
        if (closed) {
            return false;
        }
        try {
            boolean posted = kernel.takePosts();
            if (unfinished.isEmpty()) {
                return epoll.dispatch() || posted || kernel.isPolling();
            }
            for (int left = unfinished.size(); left > 0; left--) {
                serve(unfinished.remove());
            }
        } catch (RuntimeException e) {
            kernel.say("the device met a fault, and goes on: " + e.getMessage());
            LockSupport.parkNanos(PAUSE_AFTER_FAULT);
        }
        return true;
    }

    private void serve(Client client) {
        if (client.serve()) {
            unfinished.add(client);
        }
    }

    private void accept() {
        UnixSocket socket = listener.accept();
        Client client = new Client(socket, kernel, files, programs);
        clients.add(client);
        epoll.watch(socket.fd(), Epoll.IN, events -> {
            if (client.receive()) {
                serve(client);
            } else {
                epoll.forget(socket.fd());
                clients.remove(client);
                client.close();
            }
        });
    }
}
