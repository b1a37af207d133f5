package io.roce4j.analyzer.fabric;

import io.roce4j.analyzer.Connection;
import io.roce4j.analyzer.Report;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** Sums over all connections. */
record Totals(long completed, long failed, long unfinished, long bytes, long ecnMarked, long cnps) {

    static Totals of(Truth truth) {
        return new Totals(truth.completed, truth.failed, 0, truth.bytes, truth.ecnMarked, truth.cnps);
    }

    static Totals of(Report report) {
        List<Connection.Side> sides = report.connections().stream()
                .flatMap(connection -> Stream.of(connection.a(), connection.b()))
                .toList();
        List<Connection.Operations> work =
                sides.stream().flatMap(side -> side.operations().stream()).toList();
        return new Totals(
                sum(work, Connection.Operations::completed),
                sum(work, Connection.Operations::failed),
                sum(work, Connection.Operations::unfinished),
                sum(work, Connection.Operations::bytes),
                sum(sides, Connection.Side::ecnMarked),
                sum(sides, Connection.Side::cnps));
    }

    private static <T> long sum(List<T> items, ToLongFunction<T> figure) {
        return items.stream().mapToLong(figure).sum();
    }
}
