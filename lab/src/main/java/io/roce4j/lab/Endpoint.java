package io.roce4j.lab;

import java.util.Arrays;

/** A verbs endpoint that speaks the language of {@code verbs-shell}. */
public final class Endpoint implements AutoCloseable {
    /** The address of the endpoint's 16 MiB of memory. */
    public static final long BASE = 0x10000000;

    private final Node node;
    private final String address;
    private final Program shell;

    Endpoint(Node node, String address, Program shell) {
        this.node = node;
        this.address = address;
        this.shell = shell;
    }

    /** Returns the value of {@code key=value} in a reply. */
    public static String value(String reply, String key) {
        return Arrays.stream(reply.split(" "))
                .filter(word -> word.startsWith(key + "="))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("no " + key + " in '" + reply + "'"))
                .substring(key.length() + 1);
    }

    /** Returns where the endpoint runs. */
    public Node node() {
        return node;
    }

    /** Returns the endpoint's IP address. */
    public String address() {
        return address;
    }

    /** Runs a command and returns its reply, which must be "ok ...". */
    public String run(String command) {
        String reply = shell.ask(command);
        if (reply.startsWith("roce: ")) {
            // The agent's reason, from stderr, comes before its refusal.
            reply += "\n" + shell.nextAnswer(command);
        }
        if (!reply.startsWith("ok")) {
            throw new IllegalStateException(node + "> " + command + "\n" + reply);
        }
        return reply;
    }

    @Override
    public void close() {
        try (shell) {
            shell.succeed();
        }
    }
}
