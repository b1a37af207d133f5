package io.roce4j.analyzer.internal.findings;

import io.roce4j.analyzer.AnalysisListener;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Those who hear of findings as they occur. A finding is worded once its rule has finished adding to it. */
public final class FindingListeners {
    /** One occurrence. It has no draft if nobody wants its words. */
    private static final class Occurrence {
        private final Rule rule;
        private final int connection;
        private final boolean surelyPaired;
        private final @Nullable Draft draft;
        private @Nullable Finding finding;
        private int index;

        Occurrence(Rule rule, int connection, boolean surelyPaired, @Nullable Draft draft) {
            this.rule = rule;
            this.connection = connection;
            this.surelyPaired = surelyPaired;
            this.draft = draft;
        }
    }

    private final Settings settings;
    private final FrameTimes frameTimes = new FrameTimes();
    private final List<Occurrence> occurrences = new ArrayList<>();
    private int worded;
    private int told;
    private boolean sorted;

    public FindingListeners(Settings settings) {
        this.settings = settings;
    }

    public FrameTimes frameTimes() {
        return frameTimes;
    }

    boolean ignores(Rule rule) {
        return settings.ignored.contains(rule);
    }

    public boolean areThere() {
        return !settings.listeners.isEmpty() || !settings.watchers.isEmpty();
    }

    boolean wantWords(Rule rule, long count) {
        for (int i = 0; i < settings.listeners.size(); i++) {
            if (settings.listeners.get(i).wantsWords(rule, count)) {
                return true;
            }
        }
        return count == 1 && !settings.watchers.isEmpty();
    }

    Draft willTell(Draft draft, int connection, boolean surelyPaired) {
        if (wantWords(draft.rule(), draft.count())) {
            occurrences.add(new Occurrence(draft.rule(), connection, surelyPaired, draft));
        }
        return draft;
    }

    /** Returns true if a repeat needs no words, and is told without. */
    public boolean tellWithoutWords(Rule rule, long count, int connection) {
        if (settings.listeners.isEmpty()) {
            return true;
        }
        boolean plain = !wantWords(rule, count);
        if (plain && !ignores(rule)) {
            occurrences.add(new Occurrence(rule, connection, true, null));
        }
        return plain;
    }

    /** Words what was raised since the last call, as due to the packet at an index of its batch. */
    public void word(int index) {
        for (; worded < occurrences.size(); worded++) {
            Occurrence next = occurrences.get(worded);
            Draft draft = next.surelyPaired || next.draft == null ? next.draft : next.draft.withoutPairing();
            next.finding = draft == null ? null : draft.toFinding(settings.severityOf(next.rule), next.connection);
            next.index = index;
        }
    }

    /** Passes on what is due to the packets up to an index, in their order. */
    public void tellUpTo(int index) {
        if (!sorted) {
            occurrences.sort((one, other) -> Integer.compare(one.index, other.index));
            sorted = true;
        }
        while (told < occurrences.size() && occurrences.get(told).index <= index) {
            tell(occurrences.get(told++));
        }
    }

    /** Passes on all that is left. */
    public void tell() {
        word(Integer.MAX_VALUE);
        tellUpTo(Integer.MAX_VALUE);
        occurrences.clear();
        worded = 0;
        told = 0;
        sorted = false;
    }

    private void tell(Occurrence occurrence) {
        Finding finding = occurrence.finding;
        for (AnalysisListener listener : settings.listeners) {
            if (finding != null && listener.wantsWords(finding.rule(), finding.count())) {
                listener.onFinding(finding);
            } else if (finding != null || occurrence.draft == null) {
                listener.onRepeat(occurrence.rule, occurrence.connection);
            }
        }
        if (finding != null && finding.count() == 1) {
            settings.watchers.forEach(watcher -> watcher.accept(finding));
        }
    }
}
