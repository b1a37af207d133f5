package io.roce4j.lab;

import java.util.Locale;

/** A machine on the lab's network. */
public enum Node {
    /** The first rxe guest. */
    A(11),
    /** The second rxe guest. */
    B(12),
    /** This machine, where roce4j runs. */
    HOST(1);

    private final int number;

    Node(int number) {
        this.number = number;
    }

    /** Returns the node's IPv4 address. */
    public String ipv4() {
        return "198.51.100." + number;
    }

    /** Returns the node's IPv6 address. */
    public String ipv6() {
        return "2001:db8:4791::" + number;
    }

    /** Returns the IPv6 or the IPv4 address. */
    public String address(boolean ipv6) {
        return ipv6 ? ipv6() : ipv4();
    }

    /** Returns the name that the rxe-lab script uses. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
