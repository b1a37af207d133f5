package io.roce4j.analyzer.html;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Report;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one host asked of another, over all their connections.
 *
 * @param latencyMicros the highest median of any kind of operation
 */
record HostPair(
        String source,
        String destination,
        long bytes,
        long packets,
        long resentPackets,
        @Nullable Double latencyMicros) {
    static Collection<HostPair> of(Report report) {
        Map<List<String>, HostPair> pairs = new LinkedHashMap<>();
        for (Connection connection : report.connections()) {
            Stream.of(of(connection.a(), connection.b()), of(connection.b(), connection.a()))
                    .filter(pair -> pair.bytes > 0 || pair.resentPackets > 0)
                    .forEach(pair -> pairs.merge(List.of(pair.source, pair.destination), pair, HostPair::plus));
        }
        return pairs.values();
    }

    private static HostPair of(Connection.Side side, Connection.Side peer) {
        return new HostPair(
                side.address(),
                peer.address(),
                side.operations().stream()
                        .mapToLong(Connection.Operations::bytes)
                        .sum(),
                side.packets(),
                side.resentPackets(),
                side.operations().stream()
                        .flatMap(each -> Stream.ofNullable(each.latencyMicros()))
                        .map(Connection.Latency::p50)
                        .max(Double::compare)
                        .orElse(null));
    }

    private HostPair plus(HostPair other) {
        return new HostPair(
                source,
                destination,
                bytes + other.bytes,
                packets + other.packets,
                resentPackets + other.resentPackets,
                Stream.concat(Stream.ofNullable(latencyMicros), Stream.ofNullable(other.latencyMicros))
                        .max(Double::compare)
                        .orElse(null));
    }
}
