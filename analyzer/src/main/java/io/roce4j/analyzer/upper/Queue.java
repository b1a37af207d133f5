package io.roce4j.analyzer.upper;

import org.jspecify.annotations.Nullable;

/** The commands of one connection. The analyzer implements this, and later releases may add methods. */
public interface Queue {
    /** The host's SEND at hand is a command. */
    Command begin(long id, String kind);

    /** The target's SEND at hand completes a command. Returns null if the capture lacks that. */
    @Nullable
    Command complete(long id);

    /** The SEND at hand does not show how its command ended: it is cut short or encrypted, or only the command could tell. */
    void resultUnseen();

    /** The target allows this many commands at once. The largest number ever given holds. */
    void allow(int depth);

    /** Names the queue in reports, such as "I/O queue 3". */
    void name(String name);
}
