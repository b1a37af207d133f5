package io.roce4j.analyzer.internal.findings;

import io.roce4j.analyzer.AnalysisListener;
import io.roce4j.analyzer.OperationRecord;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.Watcher;
import io.roce4j.analyzer.internal.scope.Scope;
import io.roce4j.analyzer.internal.scope.Window;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The values behind the public options. */
public final class Settings {
    public final Set<Rule> ignored = EnumSet.noneOf(Rule.class);
    public final List<AnalysisListener> listeners = new ArrayList<>();
    public final List<Watcher> watchers = new ArrayList<>();
    public final Scope scope = new Scope();
    /** Each copy has its own. */
    public Window window = scope.newWindow();

    public @Nullable Consumer<OperationRecord> eachOperation;
    public boolean strict;
    public boolean complete;
    public boolean listOperations;

    /** 0 if it is to be inferred. */
    public int mtu;

    public LayerChoice layers = LayerChoice.BUILT_IN;

    private final Map<Integer, Set<Integer>> partners = new HashMap<>();

    private final TreeMap<Long, Long> distrusted = new TreeMap<>();

    public Settings copy() {
        Settings copy = new Settings();
        copy.ignored.addAll(ignored);
        copy.listeners.addAll(listeners);
        copy.watchers.addAll(watchers);
        copy.scope.addAll(scope);
        copy.window = scope.newWindow();
        copy.eachOperation = eachOperation;
        copy.strict = strict;
        copy.complete = complete;
        copy.listOperations = listOperations;
        copy.mtu = mtu;
        copy.layers = layers;
        partners.forEach((qp, others) -> copy.partners.put(qp, new HashSet<>(others)));
        return copy;
    }

    /** Frames that a damaged file may have changed. */
    public void distrust(long firstFrame, long lastFrame) {
        distrusted.put(firstFrame, lastFrame);
    }

    /** Whether a finding accuses a sender of what the file may have done. */
    public boolean distrusts(Rule rule, long frame) {
        Map.Entry<Long, Long> range = distrusted.floorEntry(frame);
        return range != null && frame <= range.getValue() && severityOf(rule) == Severity.VIOLATION;
    }

    /** Whether an occurrence lies outside the window. A failure that never ends lasts into it. */
    boolean isOutOfTime(Rule rule, long frame) {
        return !window.has(frame)
                && switch (rule) {
                    case CAPTURE_SPARSE, CAPTURE_LIMIT, CAPTURE_DROPPED, CAPTURE_TRUNCATED -> false;
                    default -> !isLasting(rule) || !window.meets(frame, Long.MAX_VALUE);
                };
    }

    /** Whether a rule is about a state, which a later reply would end. */
    public static boolean isLasting(Rule rule) {
        return switch (rule) {
            case UNANSWERED, CM_UNANSWERED, RNR_STALLED, MESSAGE_STALLED, STILL_WAITING, COMMAND_UNFINISHED -> true;
            default -> false;
        };
    }

    public Severity severityOf(Rule rule) {
        return strict ? rule.strictSeverity() : rule.severity();
    }

    public void pair(int qp, int otherQp) {
        partners.computeIfAbsent(qp, unused -> new HashSet<>()).add(otherQp);
        partners.computeIfAbsent(otherQp, unused -> new HashSet<>()).add(qp);
    }

    /** A number can have two partners, as both hosts may have a QP with that number. */
    public Set<Integer> partnersOf(int qp) {
        return partners.getOrDefault(qp, Set.of());
    }
}
