package io.roce4j.tools.perf;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;

/** The TCP connection beside the queue pairs. As in perftest, the client sends a record and the server answers in kind. */
final class Control implements AutoCloseable {
    /** perftest's last word. */
    static final String DONE = "done\0";

    /** Lets a script start both sides at once. */
    private static final Duration SERVER_START = Duration.ofSeconds(5);

    private static final int RETRY_MILLIS = 50;

    private final Socket socket;
    private final InputStream in;
    private final boolean client;
    private Duration patience = Duration.ofSeconds(60);

    private Control(Socket socket, boolean client) throws IOException {
        this.socket = socket;
        this.in = new BufferedInputStream(socket.getInputStream());
        this.client = client;
        socket.setTcpNoDelay(true);
        socket.setKeepAlive(true);
    }

    static Control connect(InetAddress local, InetSocketAddress server) throws IOException, InterruptedException {
        String place = server.getHostString() + " TCP port " + server.getPort();
        long deadline = System.nanoTime() + SERVER_START.toNanos();
        while (true) {
            Socket socket = new Socket();
            try {
                socket.bind(new InetSocketAddress(local, 0));
                socket.connect(server, (int) SERVER_START.toMillis());
                return new Control(socket, true);
            } catch (SocketTimeoutException | NoRouteToHostException e) {
                socket.close();
                throw new IOException(
                        "no answer from " + place + ": check the address, and that no firewall is in the way", e);
            } catch (ConnectException e) {
                socket.close();
                if (System.nanoTime() - deadline > 0) {
                    throw new IOException(
                            "nobody listens at " + place + ": start roce perf or ib_write_bw and its like there first",
                            e);
                }
                Thread.sleep(RETRY_MILLIS);
            } catch (IOException e) {
                socket.close();
                throw new IOException(
                        "cannot reach " + place + " from " + local.getHostAddress() + " (" + e.getMessage()
                                + "): check both addresses",
                        e);
            }
        }
    }

    /** Skips callers that leave without a word, such as a script that waits for the port to open. */
    static Control accept(ServerSocket listener, Watch meanwhile) throws IOException {
        listener.setSoTimeout(Watch.INTERVAL_MILLIS);
        while (true) {
            Control control;
            try {
                control = new Control(listener.accept(), false);
            } catch (SocketTimeoutException nobodyYet) {
                meanwhile.look();
                continue;
            }
            if (control.peerSpeaks()) {
                return control;
            }
            control.close();
        }
    }

    private boolean peerSpeaks() {
        try {
            in.mark(1);
            read(1);
            in.reset();
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    /** Returns the text of a C string. */
    static String text(ByteBuffer bytes) {
        return US_ASCII.decode(bytes.duplicate()).toString().split("\0", 2)[0];
    }

    void setPatience(Duration time) {
        patience = time;
    }

    InetAddress peer() {
        return socket.getInetAddress();
    }

    ByteBuffer exchange(String text, int length) throws IOException {
        return exchange(Arrays.copyOf(text.getBytes(US_ASCII), length));
    }

    ByteBuffer exchange(byte[] ours) throws IOException {
        if (client) {
            write(ours);
            return read(ours.length, patience);
        }
        ByteBuffer theirs = read(ours.length, patience);
        write(ours);
        return theirs;
    }

    void write(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
    }

    ByteBuffer read(int length) throws IOException {
        return read(length, patience);
    }

    /** Waits for as long as the client's run takes. */
    ByteBuffer readAfterRun(int length) throws IOException {
        return read(length, Duration.ZERO);
    }

    private ByteBuffer read(int length, Duration timeout) throws IOException {
        byte[] bytes = new byte[length];
        String deed = "hung up";
        try {
            socket.setSoTimeout((int) timeout.toMillis());
            if (in.readNBytes(bytes, 0, length) == length) {
                return ByteBuffer.wrap(bytes);
            }
        } catch (SocketTimeoutException e) {
            deed = "was silent for " + timeout.toSeconds() + " s";
        } catch (IOException e) {
            deed = "broke the connection";
        }
        if (new String(bytes, US_ASCII).startsWith(DONE)) {
            throw new PerftestModes.Refusal("has ended without a report of bandwidth (a _lat program)");
        }
        throw new IOException(peer().getHostAddress() + " " + deed + ": see its output, and check that both sides have"
                + " the same operation and, with perftest, the same size, iterations and number of queue pairs");
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
