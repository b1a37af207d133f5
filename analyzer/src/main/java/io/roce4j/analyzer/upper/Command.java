package io.roce4j.analyzer.upper;

import org.jspecify.annotations.Nullable;

/** One command. The analyzer implements this, and later releases may add methods. */
public interface Command {
    long id();

    /** The frame of its first packet. */
    long frame();

    /** What it is counted as, such as "Read". */
    String kind();

    Command kind(String kind);

    /** The bytes of data that it moves. */
    Command size(long bytes);

    /** What the layer keeps with it, if anything. */
    @Nullable
    Object details();

    /** Keeps an immutable value with it, whose {@code toString} reports show. */
    Command details(Object details);

    /** The target may READ or WRITE this memory until the command completes. */
    Command offer(int key, long address, long length);

    /** The same for memory that starts with a message, which {@link Conversation#onMessage} is to read. */
    Command offerMessage(int key, long address, long length);

    /** Its keys were made for it alone, so that no command that the capture lacks can share them. */
    Command ownsKeys();

    /** It waits for an event. It is then not timed, and may stay open for ever. */
    Command standing();

    /** Its status in words if it was declined or failed, or the empty string. */
    String status();

    /** The answer is "no", as programs expect now and then: a file that does not exist, a feature that is absent. */
    Command decline(String status);

    Command fail(String status);
}
