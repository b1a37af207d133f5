package io.roce4j.analyzer.internal.findings;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The findings that belong to no connection, kept apart by what they are about.  */
public final class Subjects {
    private static final int MOST = 10_000;

    private final FindingListeners listeners;
    private final Findings capture;
    private final Map<Object, Findings> bySubject = new LinkedHashMap<>();

    public Subjects(FindingListeners listeners) {
        this.listeners = listeners;
        capture = new Findings(listeners);
    }

    /** About the capture as a whole. */
    public Findings capture() {
        return capture;
    }

    /** Past a limit, subjects share the capture's findings. */
    public Findings of(Object subject) {
        return bySubject.size() >= MOST
                ? bySubject.getOrDefault(subject, capture)
                : bySubject.computeIfAbsent(subject, unused -> new Findings(listeners));
    }

    public List<Draft> all() {
        List<Draft> all = new ArrayList<>(capture.all());
        bySubject.values().forEach(findings -> all.addAll(findings.all()));
        return all;
    }
}
