package io.roce4j.analyzer.compare;

/** From the host that sends or requests, to its peer. A figure of one host has that host at both ends. */
record Route(String from, String to) {
    static Route at(String host) {
        return new Route(host, host);
    }

    boolean touches(String host) {
        return from.equals(host) || to.equals(host);
    }
}
