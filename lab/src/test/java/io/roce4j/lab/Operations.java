package io.roce4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/** Every operation that verbs-shell and roce agent share, from "a" to "b", with completions and bytes compared. */
final class Operations {
    private static final int TARGET = 0x100000;
    private static final int GRH = 40;
    private static final int GUARD = 4;
    private static final int IMMEDIATE = 0x12345678;

    private final Script script;
    private final int mtu;
    private final boolean lossy;
    private final boolean rxeReceives;

    /** As the requester, rxe lacks a completion and reports no error. */
    static final class RxeIsSilent extends AssertionError {
        private static final long serialVersionUID = 1;

        RxeIsSilent(String polled) {
            super("a request never completed: " + polled);
        }
    }

    private Operations(Script script, int mtu, boolean lossy, boolean rxeReceives) {
        this.script = script;
        this.mtu = mtu;
        this.lossy = lossy;
        this.rxeReceives = rxeReceives;
    }

    static void bothWays(Lab lab, Endpoint rxe, Endpoint ours, String type, int mtu, boolean lossy) {
        for (boolean rxeReceives : new boolean[] {true, false}) {
            try (Script script =
                    new Script(lab, rxeReceives ? ours : rxe, rxeReceives ? rxe : ours, Verdicts.SEED + mtu)) {
                try {
                    new Operations(script, mtu, lossy, rxeReceives).run(type);
                } catch (AssertionError e) {
                    throw new AssertionError(
                            (rxeReceives ? "to rxe" : "from rxe") + ", seed " + Verdicts.SEED + ": " + e.getMessage(),
                            e);
                }
            }
        }
    }

    private void run(String type) {
        script.open(type, "mtu=" + mtu + (lossy ? " timeout=15" : ""));
        boolean datagrams = type.equals("ud");
        List<Integer> lengths = datagrams
                ? List.of(0, script.between(1, 3), mtu)
                : List.of(0, script.between(1, 3), mtu, mtu + 1, 2 * mtu + script.between(2, mtu));
        for (int length : lengths) {
            String route = datagrams ? " peer=" + script.remoteAddress() + " dqpn=" + script.remoteQpn() : "";
            send("send" + route, length, datagrams ? GRH : 0, 0);
            send("send_imm imm=" + IMMEDIATE + route, length, datagrams ? GRH : 0, IMMEDIATE);
            if (!datagrams) {
                write("write", length, script.regionKey());
                writeWithImmediate(length);
            }
            // rxe 6.12 never answers the repeat of an empty READ.
            if (type.equals("rc") && !(length == 0 && lossy && rxeReceives)) {
                read(length, script.regionKey());
            }
        }
        if (!datagrams) {
            windows(type.equals("rc"));
        }
        if (type.equals("rc")) {
            atomics();
            pipeline();
        }
    }

    private void send(String operation, int length, int skipped, long extra) {
        String expected = prepare(length, skipped);
        script.b("recv id=9 off=" + TARGET + " len=" + (skipped + length + GUARD));
        assertThat(complete("op=" + operation + " len=" + length)).isEqualTo("ok wc=0:0:0:" + length + ":0");
        assertThat(script.b("poll ms=30000")).isEqualTo("ok wc=9:0:128:" + (skipped + length) + ":" + extra);
        assertThat(target(length, skipped)).isEqualTo(expected);
    }

    /** UC acknowledges nothing, so an empty SEND behind the WRITE shows when it has arrived. */
    private void write(String operation, int length, long key) {
        String expected = prepare(length, 0);
        assertThat(complete(remote(operation, length, key))).isEqualTo("ok wc=0:0:1:" + length + ":0");
        script.b("recv");
        complete("op=send");
        assertThat(script.b("poll ms=30000")).isEqualTo("ok wc=0:0:128:0:0");
        assertThat(target(length, 0)).isEqualTo(expected);
    }

    private void writeWithImmediate(int length) {
        String expected = prepare(length, 0);
        script.b("recv id=8");
        assertThat(complete(remote("write_imm imm=" + IMMEDIATE, length, script.regionKey())))
                .isEqualTo("ok wc=0:0:1:" + length + ":0");
        assertThat(script.b("poll ms=30000")).isEqualTo("ok wc=8:0:129:" + length + ":" + IMMEDIATE);
        assertThat(target(length, 0)).isEqualTo(expected);
    }

    private void read(int length, long key) {
        int seed = script.between(0, 250);
        script.b("fill off=" + TARGET + " len=" + length + " seed=" + seed);
        script.a("fill len=" + (length + GUARD) + " seed=" + (seed + 1));
        assertThat(complete(remote("read", length, key))).isEqualTo("ok wc=0:0:2:" + length + ":0");
        assertThat(script.a("dump len=" + (length + GUARD)))
                .isEqualTo("ok hex=" + pattern(seed, length) + pattern(seed + 1 + length, GUARD));
    }

    private void windows(boolean reliable) {
        String range = " off=" + TARGET + " len=" + 4 * mtu;
        long key = Script.nextKey(script.window(2));
        bind("post op=bind rkey=" + key + range);
        write("write", mtu + 1, key);
        if (reliable) {
            read(mtu + 1, key);
            // rxe's provider does not pass the invalidated key on to libibverbs.
            send("send_inv inv=" + key, mtu + 1, 0, rxeReceives ? 0 : key);
            key = Script.nextKey(key);
            bind("post op=bind rkey=" + key + range); // only a window that is free can be bound
        }
        // rxe has no local invalidate on UC.
        if (reliable || !rxeReceives) {
            script.b("post op=local_inv inv=" + key);
            assertThat(script.b("poll")).startsWith("ok wc=0:0:6:");
        }
        script.b("mw mw=1 type=1");
        write("write", mtu + 1, Script.number(bind("bind1 mw=1" + range), "rkey"));
        script.b("demw mw=1");
    }

    private String bind(String command) {
        String reply = script.b(command);
        assertThat(script.b("poll")).isEqualTo("ok wc=0:0:5:0:0");
        return reply;
    }

    private void atomics() {
        int seed = script.between(0, 100);
        script.b("fill off=" + TARGET + " len=8 seed=" + seed);
        long start = word(pattern(seed, 8));
        atomic("faa value=1000", 4, start, start + 1000);
        atomic("cas value=1 swap=2", 3, start + 1000, start + 1000);
        atomic("cas value=" + (start + 1000) + " swap=77", 3, start + 1000, 77);
    }

    private void atomic(String operation, int opcode, long before, long after) {
        assertThat(complete(remote(operation, 8, script.regionKey()))).isEqualTo("ok wc=0:0:" + opcode + ":8:0");
        assertThat(word(Endpoint.value(script.a("dump"), "hex"))).isEqualTo(before);
        assertThat(word(Endpoint.value(script.b("dump off=" + TARGET), "hex"))).isEqualTo(after);
    }

    /** Many requests in flight at once: the count shows that each atomic ran exactly once. */
    private void pipeline() {
        int length = 3 * mtu;
        String expected = prepare(length, 0);
        String counter = " off=" + 2 * TARGET;
        long before = word(Endpoint.value(script.b("dump" + counter), "hex"));
        script.post(remote("write count=10", length, script.regionKey()));
        script.post("op=faa count=30 len=8 value=1 va=" + (Endpoint.BASE + 2 * TARGET) + counter);
        script.post(remote("read count=10 off=" + TARGET, length, script.regionKey()));
        assertThat(Endpoint.value(requireAll(50, script.a("poll count=50 ms=100000")), "wc")
                        .split(","))
                .hasSize(50)
                .allMatch(wc -> wc.matches("\\d+:0:.*"));
        assertThat(word(Endpoint.value(script.b("dump" + counter), "hex"))).isEqualTo(before + 30);
        assertThat(target(length, 0)).isEqualTo(expected);
        assertThat(script.a("dump off=" + TARGET + " len=" + length))
                .isEqualTo(expected.substring(0, expected.length() - 2 * GUARD));
    }

    private String complete(String request) {
        return requireAll(1, script.complete(request));
    }

    private String requireAll(int count, String polled) {
        List<String> completions = Stream.of(Endpoint.value(polled, "wc").split(","))
                .filter(wc -> !wc.isEmpty())
                .toList();
        if (!rxeReceives
                && completions.size() < count
                && completions.stream().allMatch(wc -> wc.matches("\\d+:0:.*"))) {
            throw new RxeIsSilent(polled);
        }
        return polled;
    }

    /** Fills source and target so that they differ in every byte, and returns the target's dump after a right transfer. */
    private String prepare(int length, int skipped) {
        int seed = script.between(0, 250);
        script.a("fill len=" + length + " seed=" + seed);
        script.b("fill off=" + (TARGET + skipped) + " len=" + (length + GUARD) + " seed=" + (seed + 1));
        return "ok hex=" + pattern(seed, length) + pattern(seed + 1 + length, GUARD);
    }

    private String target(int length, int skipped) {
        return script.b("dump off=" + (TARGET + skipped) + " len=" + (length + GUARD));
    }

    private static String remote(String operation, int length, long key) {
        return "op=" + operation + " len=" + length + " va=" + (Endpoint.BASE + TARGET) + " rkey=" + key;
    }

    private static String pattern(int seed, int length) {
        byte[] bytes = new byte[length];
        for (int i = 0; i < length; i++) {
            bytes[i] = (byte) ((seed + i) % 251);
        }
        return HexFormat.of().formatHex(bytes);
    }

    /** The guests are x86-64, and the host is taken to be little-endian too. */
    private static long word(String hex) {
        return ByteBuffer.wrap(HexFormat.of().parseHex(hex))
                .order(ByteOrder.LITTLE_ENDIAN)
                .getLong();
    }
}
