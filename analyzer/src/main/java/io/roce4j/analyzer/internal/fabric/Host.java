package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.decode.Address;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** All that one host sent and was sent. */
final class Host {
    final Address address;
    final Totals sent = new Totals();
    final Totals received = new Totals();

    /** What it sent to each other host. */
    final Map<Host, Totals> sentTo = new LinkedHashMap<>();

    /** Those that are kept of the legs that lead to it. */
    final List<Leg> inbound = new ArrayList<>();

    /** The findings about the fabric that point at it. */
    final Set<Rule> named = EnumSet.noneOf(Rule.class);

    /** The source of its frames, which beyond a router is the router's; -1 if unknown. */
    long mac = -1;

    Host(Address address) {
        this.address = address;
    }

    @Override
    public String toString() {
        return address.label();
    }
}
