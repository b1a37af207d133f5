package io.roce4j.run.internal.link;

import io.roce4j.transport.Counter;
import io.roce4j.transport.internal.host.Host;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.Map;

/** The files in a port's {@code counters} and {@code hw_counters}, under the names that adapters and rxe give them. */
public final class PortCounters {
    /** For readers that give no full path, by which the preloaded library would know to ask. */
    private static final long REFRESH_NANOS = 250_000_000;

    private static final int BYTES_PER_WORD = 4;

    private static final Map<String, Counter> FILES = Map.ofEntries(
            Map.entry("counters/port_xmit_data", Counter.BYTES_SENT),
            Map.entry("counters/port_rcv_data", Counter.BYTES_RECEIVED),
            Map.entry("counters/port_xmit_packets", Counter.PACKETS_SENT),
            Map.entry("counters/port_rcv_packets", Counter.PACKETS_RECEIVED),
            Map.entry("counters/port_xmit_discards", Counter.SEND_ERRORS),
            Map.entry("counters/port_rcv_errors", Counter.ICRC_ERRORS),
            Map.entry("hw_counters/sent_pkts", Counter.PACKETS_SENT),
            Map.entry("hw_counters/rcvd_pkts", Counter.PACKETS_RECEIVED),
            Map.entry("hw_counters/duplicate_request", Counter.DUPLICATE_REQUESTS),
            Map.entry("hw_counters/out_of_seq_request", Counter.OUT_OF_SEQUENCE_REQUESTS),
            Map.entry("hw_counters/rcvd_rnr_err", Counter.RNR_NAKS_RECEIVED),
            Map.entry("hw_counters/send_rnr_err", Counter.RNR_NAKS_SENT),
            Map.entry("hw_counters/rcvd_seq_err", Counter.SEQUENCE_NAKS_RECEIVED),
            Map.entry("hw_counters/retry_exceeded_err", Counter.RETRIES_EXCEEDED),
            Map.entry("hw_counters/retry_rnr_exceeded_err", Counter.RNR_RETRIES_EXCEEDED),
            Map.entry("hw_counters/completer_retry_err", Counter.ACK_TIMEOUTS),
            Map.entry("hw_counters/send_err", Counter.SEND_ERRORS));

    private final Host host;
    private final Path port;
    private final Map<String, Long> written = new HashMap<>();
    private long packetsSeen;
    private boolean due;

    /** Writes the files in the directory {@code port}. */
    public PortCounters(Host host, Path port) throws IOException {
        this.host = host;
        this.port = port;
        for (String file : FILES.keySet()) {
            Sysfs.write(port, file, "0");
        }
    }

    /** Plans a refresh if packets have moved since the last call, so that an idle device sleeps. */
    public void noteTraffic() {
        long packets = host.count(Counter.PACKETS_SENT) + host.count(Counter.PACKETS_RECEIVED);
        if (!due && packets != packetsSeen) {
            due = true;
            packetsSeen = packets;
            host.schedule(REFRESH_NANOS, () -> {
                due = false;
                refresh();
            });
        }
    }

    /** Replaces the files whose values have changed, each in one step. */
    public void refresh() {
        FILES.forEach((file, counter) -> {
            long value = host.count(counter) / (file.endsWith("_data") ? BYTES_PER_WORD : 1);
            if (value != written.getOrDefault(file, 0L)) {
                try {
                    Path next = Files.writeString(port.resolve(".next"), value + "\n");
                    Files.move(next, port.resolve(file), StandardCopyOption.ATOMIC_MOVE);
                    written.put(file, value);
                } catch (IOException e) {
                    // A full disk must not stop the traffic. The next refresh tries again.
                }
            }
        });
    }
}
