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

    final Map<Address, List<Leg>> inboundFrom = new LinkedHashMap<>();
    final List<Leg> outbound = new ArrayList<>();

    /** The findings about the fabric that point at it. */
    final Set<Rule> named = EnumSet.noneOf(Rule.class);

    /** The source of its frames; -1 if it is unknown, or a router's. */
    long mac = -1;

    long lastSent;

    /** It was found slow to answer, which holds up whoever sends to it. */
    boolean answersLate;

    Host(Address address) {
        this.address = address;
    }

    @Override
    public String toString() {
        return address.label();
    }
}
