package io.roce4j.lab;

import java.nio.file.Path;

/** A run of tcpdump in the lab. Once it is closed, the file holds every RoCE packet that was sent before. */
public final class Recording implements AutoCloseable {
    private static final String LAST_FRAME = "end of the recording";

    private final Lab lab;
    private final Path file;
    private final Program tcpdump;

    Recording(Lab lab, String device, Path file, String filter) {
        this.lab = lab;
        this.file = file;
        String command = "exec tcpdump -Z root -U --immediate-mode -s 4400 -B 65536 -i \"$0\" -w \"$1\" \"$2\"";
        tcpdump = lab.host("sh", "-c", command, device, file.toString(), filter).awaitOutput("listening on");
    }

    /** Returns the capture file. */
    public Path file() {
        return file;
    }

    /** Broadcasts a last frame and waits to find it in the file, because tcpdump drops what it has not yet read. */
    @Override
    public void close() {
        try (tcpdump) {
            String flush = "until echo \"$0\" | socat -u - UDP-DATAGRAM:198.51.100.255:9,broadcast; sleep 0.02;"
                    + " grep -qa \"$0\" \"$1\"; do :; done";
            lab.host("timeout", "60", "sh", "-c", flush, LAST_FRAME, file.toString())
                    .succeed();
            tcpdump.terminate().awaitOutput("dropped by kernel").exitStatus();
            if (!tcpdump.output().contains("\n0 packets dropped by kernel")) {
                throw new IllegalStateException("tcpdump could not keep up:\n" + tcpdump.output());
            }
        }
    }
}
