package io.roce4j.lab;

import java.util.concurrent.atomic.AtomicInteger;

/** An nftables rule on the lab's bridge, in force until it is closed. */
public final class PacketRule implements AutoCloseable {
    private static final AtomicInteger MADE = new AtomicInteger();

    private final Lab lab;
    private final String table = "bridge rule" + MADE.incrementAndGet();

    PacketRule(Lab lab, Node from, Node to, String action) {
        this.lab = lab;
        String hook = to == Node.HOST ? "input" : from == Node.HOST ? "output" : "forward";
        String rule = "ip saddr %s ip daddr %s udp dport 4791 %s".formatted(from.ipv4(), to.ipv4(), action);
        nft("table %s { chain only { type filter hook %s priority 0; %s; }; }".formatted(table, hook, rule));
    }

    /** Returns how many packets the rule has matched. */
    public long packets() {
        return Long.parseLong(nft("list table " + table).replaceFirst("(?s).*counter packets (\\d+).*", "$1"));
    }

    /** Waits until the rule has matched a packet. */
    public void awaitPacket() {
        lab.host("timeout", "60", "sh", "-c", "while nft list table " + table + " | grep -q 'packets 0'; do :; done")
                .succeed();
    }

    @Override
    public void close() {
        nft("delete table " + table);
    }

    private String nft(String command) {
        return lab.host("nft", command).succeed();
    }
}
