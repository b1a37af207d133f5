package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.OperationRecord;
import io.roce4j.analyzer.internal.decode.Census;
import io.roce4j.analyzer.internal.findings.FindingListeners;
import io.roce4j.analyzer.internal.findings.Findings;
import io.roce4j.analyzer.internal.findings.Settings;
import io.roce4j.analyzer.internal.sequence.Budget;
import io.roce4j.analyzer.internal.sequence.Sequencer;
import io.roce4j.analyzer.internal.spent.TimeSpent;
import io.roce4j.analyzer.internal.upper.Layers;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What all flows of one analysis add to. */
public final class Tallies {
    public static final int MOST_LISTED_OPERATIONS = 200_000;

    private final Settings settings;
    private final FindingListeners findingListeners;
    private final Census census;
    private final Surroundings surroundings;
    private final Layers layers;
    private final Consumer<ClosedConnection> results;
    private final Budget budget;
    private final Set<Sequencer> live = new LinkedHashSet<>();
    private final TimeSpent time;
    private final Keys keys = new Keys();
    private final Timeline timeline = new Timeline();
    private final List<OperationRecord> operations = new ArrayList<>();
    private final @Nullable Reviewer reviewer;
    private long operationsSeen;

    /** No operation after this frame is among the earliest. */
    private long lastListedFrame = Long.MAX_VALUE;

    public Tallies(
            Settings settings,
            FindingListeners findingListeners,
            Census census,
            Surroundings surroundings,
            Layers layers,
            Consumer<ClosedConnection> results) {
        this.settings = settings;
        this.findingListeners = findingListeners;
        budget = new Budget(findingListeners::atHand);
        this.census = census;
        time = new TimeSpent(census);
        this.surroundings = surroundings;
        this.layers = layers;
        this.results = results;
        reviewer = settings.watchers.isEmpty() ? null : new Reviewer();
    }

    public boolean isWatched() {
        return reviewer != null;
    }

    public Reviewer reviewer() {
        return Objects.requireNonNull(reviewer);
    }

    public Layers layers() {
        return layers;
    }

    public Budget budget() {
        return budget;
    }

    public TimeSpent time() {
        return time;
    }

    public Keys keys() {
        return keys;
    }

    public Timeline timeline() {
        return timeline;
    }

    /** The earliest, up to the limit. */
    public List<OperationRecord> operations() {
        keepEarliest();
        return List.copyOf(operations);
    }

    public long operationsSeen() {
        return operationsSeen;
    }

    /** Counts an operation, and returns whether it is early enough to be listed. */
    boolean countOperation(long frame) {
        operationsSeen++;
        return frame <= lastListedFrame;
    }

    void list(OperationRecord operation) {
        operations.add(operation);
        if (operations.size() == 3 * MOST_LISTED_OPERATIONS / 2) {
            keepEarliest();
        }
    }

    private void keepEarliest() {
        operations.sort(Comparator.comparingLong(OperationRecord::frame));
        if (operations.size() > MOST_LISTED_OPERATIONS) {
            operations.subList(MOST_LISTED_OPERATIONS, operations.size()).clear();
            lastListedFrame = operations.get(MOST_LISTED_OPERATIONS - 1).frame();
        }
    }

    /** Has all flows forget what is answered, if memory is short. */
    public void trimIfShort() {
        if (budget.isShort()) {
            live.forEach(Sequencer::trim);
        }
    }

    /** Notes that a flow has had its first packet, or has ended. */
    void noteLive(Sequencer flow, boolean isLive) {
        if (isLive) {
            live.add(flow);
        } else {
            live.remove(flow);
        }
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

    public FindingListeners findingListeners() {
        return findingListeners;
    }

    Findings newFindings() {
        return new Findings(findingListeners);
    }

    void add(ClosedConnection connection) {
        results.accept(connection);
    }
}
