package io.roce4j.analyzer.internal.findings;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A finding that later frames may still add to. */
public final class Draft {
    /** Stands in for an occurrence that nobody will read, and takes nothing. */
    public static final Draft UNREAD = new Draft(Rule.CAPTURE_LIMIT, 0, "");

    final Rule rule;
    final long frame;
    long count = 1;
    boolean restsOnPairing;

    private final TreeSet<Long> evidence = new TreeSet<>();
    private final List<Cause> causes = new ArrayList<>();
    private final Map<String, Object> details = new LinkedHashMap<>();
    private String message;
    private @Nullable String causeEvidence;

    Draft(Rule rule, long frame, String message) {
        this.rule = rule;
        this.frame = frame;
        this.message = message;
    }

    /** False where working out more about this occurrence would be wasted. */
    public boolean isRead() {
        return this != UNREAD;
    }

    /** Adds a supporting frame; 0 stands for none. */
    public Draft evidence(long otherFrame) {
        if (isRead() && otherFrame > 0 && otherFrame != frame) {
            evidence.add(otherFrame);
        }
        return this;
    }

    /** Adds a cause. The first added is the likeliest. */
    public Draft cause(Cause cause, String why) {
        if (isRead()) {
            causeEvidence = causeEvidence == null ? why : causeEvidence + " Or " + cause.id() + ": " + why;
            causes.add(cause);
        }
        return this;
    }

    /** For a finding that is raised once for many occurrences. */
    public void times(long occurrences) {
        count = occurrences;
    }

    public boolean hasCause() {
        return !causes.isEmpty();
    }

    public Draft detail(String name, Object value) {
        if (isRead()) {
            details.put(name, value);
        }
        return this;
    }

    public Draft append(String sentence) {
        if (isRead()) {
            message += " " + sentence;
        }
        return this;
    }

    Finding toFinding(Severity severity, @Nullable Integer connection) {
        return new Finding(
                rule,
                severity,
                frame,
                count,
                List.copyOf(evidence),
                connection,
                message,
                causes.isEmpty() ? null : causes.get(0),
                causes.isEmpty() ? List.of() : List.copyOf(causes.subList(1, causes.size())),
                causeEvidence,
                Collections.unmodifiableMap(new LinkedHashMap<>(details)));
    }
}
