package io.roce4j.lab;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;

/** One play of a scenario between the endpoints "a" and "b". A seed picks its sizes and PSNs. */
public final class Script implements AutoCloseable {
    private static final int PSNS = 1 << 24;

    private final Lab lab;
    private final Endpoint first;
    private final Endpoint second;
    private final Random random;
    private final List<String> transcript = new ArrayList<>();
    private final Deque<Runnable> cleanUp = new ArrayDeque<>();
    private final int[][] queuePairs = new int[4][];
    private long regionKey;

    /** Prepares a play; the endpoints outlive it. */
    public Script(Lab lab, Endpoint a, Endpoint b, long seed) {
        this.lab = lab;
        this.first = a;
        this.second = b;
        this.random = new Random(seed);
    }

    /** Returns each command and its reply, in the form of the sample captures' text files. */
    public List<String> transcript() {
        return List.copyOf(transcript);
    }

    /** Runs a command at "a". */
    public String a(String command) {
        return run("a", first, command);
    }

    /** Runs a command at "b". */
    public String b(String command) {
        return run("b", second, command);
    }

    /** Returns a number from {@code low} to {@code high}, both included. */
    public int between(int low, int high) {
        return random.nextInt(low, high + 1);
    }

    /** Returns the key of the region over all of b's memory. */
    public long regionKey() {
        return regionKey;
    }

    /** Registers and fills both memories, and connects QP 0 with the same options on both sides. */
    public void open(String type, String options) {
        open(type, options, options);
    }

    /** Registers and fills both memories, and connects QP 0. */
    public void open(String type, String optionsOfA, String optionsOfB) {
        a("mr");
        regionKey = number(b("mr"), "rkey");
        undo(first, "dereg");
        undo(second, "dereg");
        a("fill len=65536 seed=" + between(0, 250));
        b("fill len=65536 seed=" + between(0, 250));
        create(0, type);
        connect(0, optionsOfA, optionsOfB);
    }

    /** Returns the number of b's QP 0. */
    public int remoteQpn() {
        return queuePairs[0][1];
    }

    /** Posts at "a" and waits for the completions. Without a key of its own, the request names b's region. */
    public String complete(String request, int count) {
        post(request + (count == 1 ? "" : " count=" + count));
        return a("poll count=" + count + " ms=30000");
    }

    /** Posts one request at "a" and waits for its completion. */
    public String complete(String request) {
        return complete(request, 1);
    }

    /** Allocates window 0 at "b" and returns its key. */
    public long window(int type) {
        long key = number(b("mw type=" + type), "rkey");
        undo(second, "demw");
        return key;
    }

    /** Returns the key with the next tag. */
    public static long nextKey(long key) {
        return (key & ~0xffL) | ((key + 1) & 0xff);
    }

    static long number(String reply, String key) {
        return Long.parseLong(Endpoint.value(reply, key));
    }

    void create(int qp, String type) {
        String command = "qp qp=" + qp + " type=" + type;
        queuePairs[qp] = new int[] {(int) number(a(command), "qpn"), (int) number(b(command), "qpn")};
        undo(first, "destroy qp=" + qp);
        undo(second, "destroy qp=" + qp);
    }

    /** The shell takes the first value of a key, so the options override what follows them. */
    void connect(int qp, String optionsOfA, String optionsOfB) {
        int psnOfA = random.nextInt(PSNS);
        int psnOfB = random.nextInt(PSNS);
        String form = "connect qp=%d %s peer=%s dqpn=%d sq_psn=%d rq_psn=%d timeout=19";
        a(form.formatted(qp, optionsOfA, second.address(), queuePairs[qp][1], psnOfA, psnOfB));
        b(form.formatted(qp, optionsOfB, first.address(), queuePairs[qp][0], psnOfB, psnOfA));
    }

    void post(String request) {
        a("post " + request + (request.contains("rkey=") ? "" : " rkey=" + regionKey));
    }

    String remoteAddress() {
        return second.address();
    }

    /** Drops requests, which go from "a" to "b", until the play ends. */
    void dropRequests(String match) {
        cleanUp.push(lab.drop(first.node(), second.node(), match)::close);
    }

    void dropReplies(String match) {
        cleanUp.push(lab.drop(second.node(), first.node(), match)::close);
    }

    PacketRule countReplies() {
        return lab.count(second.node(), first.node());
    }

    /** Frees what the play made, so that the endpoints can serve the next. */
    @Override
    public void close() {
        while (!cleanUp.isEmpty()) {
            cleanUp.pop().run();
        }
    }

    private void undo(Endpoint endpoint, String command) {
        cleanUp.push(() -> endpoint.run(command));
    }

    private String run(String name, Endpoint endpoint, String command) {
        String tidy = command.replaceAll(" +", " ");
        String reply = endpoint.run(tidy);
        transcript.add(name + "> " + tidy);
        transcript.add("   " + reply);
        return reply;
    }
}
