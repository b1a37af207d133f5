package io.roce4j.analyzer.internal;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.rules.ClosedConnection;
import io.roce4j.analyzer.internal.scope.Scope;
import io.roce4j.analyzer.internal.scope.Window;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.agrona.collections.IntHashSet;

/** Chooses the connections of a narrowed report, and the findings about the fabric that bear on them. */
final class Narrowing {
    /** The rules about the fabric look at no later connections. */
    private static final int MOST_IDS = 131_072;

    private final Scope scope;
    private final Window window;
    private final IntHashSet ids = new IntHashSet();
    /** Both ends of the chosen connections. */
    private final Set<String> ends = new HashSet<>();

    private boolean sawCm;

    Narrowing(Scope scope, Window window) {
        this.scope = scope;
        this.window = window;
    }

    boolean isSet() {
        return scope.choosesConnections() || window.isSet();
    }

    /** Whether anything of a connection lies in the window. */
    boolean isInTime(ClosedConnection closed) {
        Connection connection = closed.connection();
        return !window.isSet()
                || closed.a().packets() + closed.b().packets() > 0
                || (connection != null && connection.pairing().equals("cm") && window.has(connection.firstFrame()));
    }

    boolean choose(ClosedConnection closed) {
        Connection connection = closed.connection();
        if (!isSet()) {
            return true;
        }
        if (connection == null) {
            boolean chosen = scope.has(closed.a().host(), closed.b().host(), null, null);
            sawCm |= chosen;
            return chosen;
        }
        if (!scope.has(connection)) {
            return false;
        }
        if (ids.size() < MOST_IDS) {
            ids.add(connection.id());
        }
        ends.addAll(List.of(connection.a().address(), connection.b().address()));
        return true;
    }

    boolean showsHost(String address) {
        return !scope.choosesConnections() || ends.contains(address);
    }

    boolean showsPair(String source, String destination) {
        return showsHost(source)
                && showsHost(destination)
                && (scope.hosts.isEmpty() || scope.names(source) || scope.names(destination));
    }

    /** One that belongs to no connection is left out if it is about other connections or hosts. */
    boolean shows(Finding finding) {
        if (!scope.choosesConnections() || finding.connection() != null) {
            return true;
        }
        if (finding.details().get("connectionIds") instanceof Collection<?> about) {
            return about.stream().anyMatch(ids::contains);
        }
        Rule rule = finding.rule();
        if (rule == Rule.CM_REJECT || rule == Rule.CM_UNANSWERED || rule == Rule.CM_RETRY) {
            return true; // They were chosen when they were raised.
        }
        // A peer that is slow, congested or loses packets holds up the chosen host too.
        boolean ofOnePath = rule == Rule.UNDELIVERABLE || rule == Rule.ADDRESS_UNRESOLVED || rule == Rule.DISCONNECTED;
        List<String> named =
                Words.hostsIn(finding.message() + " " + finding.culprits()).toList();
        return named.isEmpty()
                || named.stream()
                        .anyMatch(host ->
                                scope.names(host) || (ends.contains(host) && !(ofOnePath && scope.qps.isEmpty())));
    }

    /** Whether the report would say nothing of what was asked for. */
    boolean matchesNothing(List<Finding> findings) {
        return isSet()
                && ids.isEmpty()
                && !sawCm
                && findings.stream()
                        .map(finding -> finding.rule().id())
                        .allMatch(rule ->
                                rule.startsWith("capture-") || (scope.choosesConnections() && rule.startsWith("pfc-")));
    }

    @Override
    public String toString() {
        return scope.describe(window);
    }
}
