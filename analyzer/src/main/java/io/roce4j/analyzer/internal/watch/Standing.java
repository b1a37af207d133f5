package io.roce4j.analyzer.internal.watch;

import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.FindingChange;
import io.roce4j.analyzer.FindingChange.Event;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Settings;
import java.time.Instant;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** The findings that stand. It holds each review against them, and tells the difference. */
public final class Standing {
    private static final int MOST_REMEMBERED = 65_536;

    /** Work in flight looks so for a moment. */
    private static final Set<Rule> FLEETING =
            EnumSet.of(Rule.STILL_WAITING, Rule.COMMAND_SUSPECT, Rule.RESULTS_UNSEEN, Rule.PAIRING_AMBIGUOUS);

    private record Key(Rule rule, Object subject) {}

    private static final class Entry {
        FindingChange told;
        long toldAtAge;
        long foundAtAge;
        long foundInReview;

        Entry(FindingChange told) {
            this.told = told;
        }
    }

    private final Consumer<FindingChange> watchers;
    private final boolean complete;
    private final Map<Key, Entry> entries = new LinkedHashMap<>();
    private final Set<Rule> everRaised = EnumSet.noneOf(Rule.class);
    private final Set<Key> cleared = Collections.newSetFromMap(new LinkedHashMap<>() {
        private static final long serialVersionUID = 1;

        @Override
        protected boolean removeEldestEntry(Map.Entry<Key, Boolean> eldest) {
            return size() > MOST_REMEMBERED;
        }
    });

    private Set<Key> doubted = new HashSet<>();
    private Set<Key> doubtedBefore = Set.of();
    private long reviews;
    private long lastId;
    private long time;
    private String at = "";
    private long age;
    private boolean timeHasPassed;
    private boolean isLast;

    /** In a {@code complete} capture, all work in flight would count as failed if it ended there. */
    public Standing(Consumer<FindingChange> watchers, boolean complete) {
        this.watchers = watchers;
        this.complete = complete;
    }

    /** Begins a review. */
    public void begin(long captureTime, long ageNanos, boolean last) {
        reviews++;
        timeHasPassed = captureTime > time;
        time = captureTime;
        at = Instant.ofEpochSecond(0, time).toString();
        age = ageNanos;
        isLast = last;
        doubtedBefore = doubted;
        doubted = new HashSet<>();
    }

    /** Takes a finding of this review. Its rule and {@code subject} are the same in every review. */
    public void found(Finding finding, Object subject, List<String> hosts) {
        Key key = new Key(finding.rule(), subject);
        Entry entry = entries.get(key);
        if (entry == null && isDoubted(key)) {
            doubted.add(key);
        } else if (entry == null) {
            everRaised.add(finding.rule());
            entry = new Entry(new FindingChange(
                    cleared.remove(key) ? Event.RECURRED : Event.RAISED, ++lastId, at, hosts, finding));
            entries.put(key, entry);
            tell(entry, entry.told.event(), finding);
        } else if (entry.foundInReview < reviews) {
            update(entry, finding);
        }
        stillHolds(finding.rule(), subject);
    }

    /** Takes one that another finding of this review stands for, so that it is neither raised nor cleared. */
    public void stillHolds(Rule rule, Object subject) {
        Entry entry = entries.get(new Key(rule, subject));
        if (entry != null) {
            entry.foundAtAge = age;
            entry.foundInReview = reviews;
        }
    }

    /** Ends a review. A state clears as soon as it has passed, and any other finding after a period without it. */
    public void end() {
        entries.entrySet().removeIf(standing -> {
            Entry entry = standing.getValue();
            boolean over = Settings.isLasting(standing.getKey().rule())
                    ? entry.foundInReview < reviews
                    : age - entry.foundAtAge > Pace.PERIOD;
            if (over) {
                cleared.add(standing.getKey());
                tell(entry, Event.CLEARED, entry.told.finding());
            }
            return over;
        });
    }

    public boolean hasEverRaised(Rule rule) {
        return everRaised.contains(rule);
    }

    private boolean isDoubted(Key key) {
        boolean needsTime = complete && Settings.isLasting(key.rule());
        return !isLast
                && (needsTime || FLEETING.contains(key.rule()))
                && (!doubtedBefore.contains(key) || (needsTime && !timeHasPassed));
    }

    /** A count that keeps growing is told when it has doubled, and else once a period. */
    private void update(Entry entry, Finding finding) {
        Finding told = entry.told.finding();
        if (finding.cause() != told.cause() || !finding.culprits().equals(told.culprits())) {
            tell(entry, Event.CHANGED, finding);
        } else if (finding.count() > told.count()
                && (finding.count() >= 2 * told.count() || age - entry.toldAtAge >= Pace.PERIOD || isLast)) {
            tell(entry, Event.RECURRED, finding);
        }
    }

    private void tell(Entry entry, Event event, Finding finding) {
        entry.told = new FindingChange(event, entry.told.id(), at, entry.told.hosts(), finding);
        entry.toldAtAge = age;
        watchers.accept(entry.told);
    }
}
