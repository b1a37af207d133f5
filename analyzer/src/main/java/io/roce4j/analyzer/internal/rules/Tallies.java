package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.OperationRecord;
import io.roce4j.analyzer.internal.decode.Census;
import io.roce4j.analyzer.internal.findings.Audience;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.findings.Settings;
import io.roce4j.analyzer.internal.sequence.Allowance;
import io.roce4j.analyzer.internal.upper.Layers;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** What all flows of one analysis add to. Each shard has sums of its own, which are added up at the end. */
public final class Tallies {
    public static final int MOST_LISTED_OPERATIONS = 200_000;

    /** One shard's part. */
    static final class OfShard {
        private final KeyLedger keys = new KeyLedger();
        private final Timeline timeline = new Timeline();
        private final List<OperationRecord> operations = new ArrayList<>();
        private long unlistedOperations;

        KeyLedger keys() {
            return keys;
        }

        Timeline timeline() {
            return timeline;
        }

        void list(OperationRecord operation) {
            if (operations.size() < MOST_LISTED_OPERATIONS) {
                operations.add(operation);
            } else {
                unlistedOperations++;
            }
        }
    }

    private final Settings settings;
    private final Audience audience;
    private final Census census;
    private final Surroundings surroundings;
    private final Layers layers;
    private final Consumer<ClosedConnection> results;
    private final long[] spent = new long[Allowance.SHARDS];
    private final OfShard[] shards =
            Stream.generate(OfShard::new).limit(Allowance.SHARDS).toArray(OfShard[]::new);
    private final Keys keys = new Keys(Stream.of(shards).map(OfShard::keys).toList());

    /** Subscribers read the surroundings, and add to the results, only while a connection ends. */
    public Tallies(
            Settings settings,
            Audience audience,
            Census census,
            Surroundings surroundings,
            Layers layers,
            Consumer<ClosedConnection> results) {
        this.settings = settings;
        this.audience = audience;
        this.census = census;
        this.surroundings = surroundings;
        this.layers = layers;
        this.results = results;
    }

    public Layers layers() {
        return layers;
    }

    public Keys keys() {
        return keys;
    }

    public List<Timeline> timelines() {
        return Stream.of(shards).map(OfShard::timeline).toList();
    }

    /** The earliest, up to the limit. */
    public List<OperationRecord> operations() {
        return Stream.of(shards)
                .flatMap(shard -> shard.operations.stream())
                .sorted(Comparator.comparingLong(OperationRecord::frame))
                .limit(MOST_LISTED_OPERATIONS)
                .toList();
    }

    public long operationsSeen() {
        return Stream.of(shards)
                .mapToLong(shard -> shard.operations.size() + shard.unlistedOperations)
                .sum();
    }

    Settings settings() {
        return settings;
    }

    /** Of the first frame; it does not change once there is a packet. */
    long startTime() {
        return census.startTime();
    }

    public Surroundings surroundings() {
        return surroundings;
    }

    OfShard of(int shard) {
        return shards[shard];
    }

    Allowance newAllowance() {
        return new Allowance(spent);
    }

    Findings newFindings() {
        return new Findings(audience);
    }

    void add(ClosedConnection connection) {
        results.accept(connection);
    }
}
