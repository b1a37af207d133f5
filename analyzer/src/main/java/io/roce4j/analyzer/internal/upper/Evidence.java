package io.roce4j.analyzer.internal.upper;

/**
 * Weighs whether a connection carries the layer that was guessed for it. A message that only looks right counts little;
 * one that answers another counts more.
 */
final class Evidence {
    private static final int COMMAND = 1;
    private static final int ANSWER = 3;

    /** A command with its completion, or a CM request with a command: enough if nothing ever spoke against it. */
    private static final int UNOPPOSED = COMMAND + ANSWER;

    /** From here on, a message that cannot be read no longer ends the guess. */
    private static final int SETTLED = 3 * UNOPPOSED;

    private final boolean stated;
    private final int needed;
    private long weight;
    private long commands;
    private long read;
    private long unread;

    /**
     * @param stated the user named the layer
     * @param opposed an earlier SEND on the connection fitted no layer
     */
    Evidence(boolean stated, boolean opposed) {
        this.stated = stated;
        needed = opposed ? SETTLED : UNOPPOSED;
    }

    void noteCommand() {
        commands++;
        weight += COMMAND;
    }

    /** A fitting CM request, or a completion or transfer that fits a command. */
    void noteAnswer() {
        weight += ANSWER;
    }

    void noteSend(boolean couldBeRead) {
        read += couldBeRead ? 1 : 0;
        unread += couldBeRead ? 0 : 1;
    }

    boolean isSettled() {
        return commands > 0 && (stated || weight >= SETTLED);
    }

    boolean isRefuted() {
        return unread > 0 && !isSettled();
    }

    boolean isBorneOut() {
        return stated ? commands > 0 : weight >= needed && !isRefuted() && unread <= read;
    }
}
