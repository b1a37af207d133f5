package io.roce4j.run;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A moment of a run, as {@code roce status} shows it.
 *
 * @param faults those on packets and verbs that are in force
 */
public record RunStatus(List<Device> devices, List<String> faults) {
    /**
     * A device.
     *
     * @param state ACTIVE, DOWN or FATAL
     */
    public record Device(String name, String address, String state, List<QueuePair> queuePairs) {}

    /**
     * A queue pair. What it does not have yet is null.
     *
     * @param sendPsn that of its next new request
     * @param receivePsn the one that it expects
     * @param sends the requests that have not completed
     * @param receives those that are posted, to it or to its shared queue
     * @param completions those that wait in its completion queues
     */
    public record QueuePair(
            int number,
            String type,
            String state,
            String program,
            @Nullable Peer peer,
            @Nullable Integer sendPsn,
            @Nullable Integer receivePsn,
            int sends,
            int receives,
            int completions,
            String waitsFor) {}

    /** The queue pair that one is connected to. */
    public record Peer(String address, int number) {}
}
