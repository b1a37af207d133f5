package io.roce4j.analyzer.internal.findings;

import io.roce4j.analyzer.AnalysisListener;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.Settings;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The findings of a whole analysis, kept in one {@link Sheet} for each connection and one for the rest. */
public final class Findings {
    /** Past this many, findings are merged by rule alone. */
    static final int LIMIT = 20_000;

    private final Settings settings;
    private final Sheet general = new Sheet(0);
    private final Map<Object, Sheet> bySubject = new LinkedHashMap<>();
    private final List<Finding> closed = new ArrayList<>();
    private final List<Draft> untold = new ArrayList<>();
    private final List<Sheet> untoldSheets = new ArrayList<>();
    private int kept;

    public Findings(Settings settings) {
        this.settings = settings;
    }

    /** For findings that belong to no connection. */
    public Sheet general() {
        return general;
    }

    /** For findings that belong to no connection, but should not be merged with those about other subjects. */
    public Sheet sheetFor(Object subject) {
        return kept >= LIMIT ? general : bySubject.computeIfAbsent(subject, unused -> new Sheet(0));
    }

    public Sheet newSheet(int connection) {
        return new Sheet(connection);
    }

    /** Passes on to the listeners what was raised since the last call, now that it has its evidence and causes. */
    public void tellListeners() {
        if (untold.isEmpty()) {
            return;
        }
        for (int i = 0; i < untold.size(); i++) {
            Finding finding = untoldSheets.get(i).finished(untold.get(i));
            for (AnalysisListener listener : settings.listeners) {
                listener.onFinding(finding);
            }
        }
        untold.clear();
        untoldSheets.clear();
    }

    /** The findings of all closed sheets and of the general one, the worst first. */
    public List<Finding> all() {
        general.close(true);
        for (Sheet sheet : bySubject.values()) {
            sheet.close(true);
        }
        closed.sort(Comparator.comparing(Finding::severity).reversed().thenComparingLong(Finding::frame));
        return List.copyOf(closed);
    }

    /** The findings of one connection: at most one for each rule. */
    public final class Sheet {
        private final int connection;
        private final List<Draft> drafts = new ArrayList<>();

        private Sheet(int connection) {
            this.connection = connection;
        }

        /** Counts an occurrence. The message is a {@link String#format} pattern, filled in only if it will be read. */
        public Draft raise(Rule rule, long frame, String message, Object... arguments) {
            if (settings.ignored.contains(rule)) {
                return Draft.UNREAD;
            }
            Draft first = find(rule);
            if (first == null && kept >= LIMIT && this != general) {
                if (general.find(Rule.CAPTURE_LIMIT) == null) {
                    general.raise(Rule.CAPTURE_LIMIT, frame, "Past %d findings, the rest are merged by rule.", LIMIT);
                }
                return general.raise(rule, frame, message, arguments);
            }
            if (first != null) {
                first.count++;
                Draft repeat = announce(rule, frame, message, arguments);
                repeat.count = first.count;
                return repeat;
            }
            Draft draft = new Draft(rule, frame, fill(message, arguments));
            drafts.add(draft);
            kept++;
            return toTell(draft);
        }

        /** Raises a finding that is withdrawn if the pairing of the two QPs ends up in doubt. */
        public Draft raiseIfPairedRight(Rule rule, long frame, String message, Object... arguments) {
            Draft draft = raise(rule, frame, message, arguments);
            draft.restsOnPairing = true;
            return draft;
        }

        /** Tells the listeners of a state that may yet pass, and leaves it out of the report. */
        public Draft announce(Rule rule, long frame, String message, Object... arguments) {
            if (settings.listeners.isEmpty() || settings.ignored.contains(rule)) {
                return Draft.UNREAD;
            }
            return toTell(new Draft(rule, frame, fill(message, arguments)));
        }

        public void withdraw(Rule rule) {
            drafts.remove(find(rule));
        }

        public boolean has(Rule rule) {
            return find(rule) != null;
        }

        /** The finding for a rule, to add to; if there is none, one that takes nothing. */
        public Draft amend(Rule rule) {
            Draft draft = find(rule);
            return draft == null ? Draft.UNREAD : draft;
        }

        /** Takes over the findings of a sheet that turned out to be about the same connection. */
        public void absorb(Sheet other) {
            for (Draft theirs : other.drafts) {
                Draft ours = find(theirs.rule);
                if (ours == null) {
                    drafts.add(theirs);
                } else if (ours.frame <= theirs.frame) {
                    ours.count += theirs.count;
                } else {
                    theirs.count += ours.count;
                    drafts.set(drafts.indexOf(ours), theirs);
                }
            }
        }

        /** Ends the sheet, and returns its final findings. */
        public List<Finding> close(boolean pairedRight) {
            if (drafts.isEmpty()) {
                return List.of();
            }
            List<Finding> result = new ArrayList<>();
            for (Draft draft : drafts) {
                if (pairedRight || !draft.restsOnPairing) {
                    result.add(finished(draft));
                }
            }
            closed.addAll(result);
            return result;
        }

        private Draft toTell(Draft draft) {
            if (!settings.listeners.isEmpty()) {
                untold.add(draft);
                untoldSheets.add(this);
            }
            return draft;
        }

        private Finding finished(Draft draft) {
            return draft.toFinding(
                    settings.strict ? draft.rule.strictSeverity() : draft.rule.severity(),
                    connection == 0 ? null : connection);
        }

        private @Nullable Draft find(Rule rule) {
            for (int i = 0; i < drafts.size(); i++) {
                if (drafts.get(i).rule == rule) {
                    return drafts.get(i);
                }
            }
            return null;
        }
    }

    private static String fill(String message, Object[] arguments) {
        return arguments.length == 0 ? message : String.format(Locale.ROOT, message, arguments);
    }
}
