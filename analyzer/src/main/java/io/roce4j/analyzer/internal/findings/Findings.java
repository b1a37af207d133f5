package io.roce4j.analyzer.internal.findings;

import io.roce4j.analyzer.Rule;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** The findings about one subject, such as a flow: at most one for each rule. */
public final class Findings {
    private static final Draft[] NONE = {};

    private final FindingListeners listeners;
    private Draft[] drafts = NONE;
    private int connection;
    private boolean sure;
    private boolean hidden;

    public Findings(FindingListeners listeners) {
        this.listeners = listeners;
    }

    /** Sets the id by which listeners know the subject, and whether they may hear what rests on its pairing. */
    public void belongTo(int id, boolean surelyPaired) {
        connection = id;
        sure = surelyPaired;
    }

    /** Keeps listeners from hearing of a subject that the report is narrowed away from. */
    public void hide(boolean narrowedAway) {
        hidden = narrowedAway;
    }

    public boolean isHidden() {
        return hidden;
    }

    /** Whether what happened to the subject at a frame counts in the report. */
    public boolean shows(long frame) {
        return !hidden && listeners.settings().window.has(frame);
    }

    /**
     * Counts an occurrence. The message is a {@link String#format} pattern, filled in only if it will be read, so its
     * arguments must not change.
     */
    public Draft raise(Rule rule, long frame, String message, Object... arguments) {
        if (listeners.settings().isOutOfTime(rule, frame) || countsAgain(rule) || listeners.ignores(rule)) {
            return Draft.UNREAD;
        }
        Draft draft = new Draft(rule, frame, message, arguments).at(listeners.timeOf(frame));
        Draft first = amend(rule);
        if (first.isRead()) {
            draft.times(first.times(first.count() + 1).count());
        } else {
            add(draft);
        }
        return hidden ? draft : listeners.willTell(draft, connection, sure);
    }

    /** Counts an occurrence and returns true, unless somebody will read it. That spares a busy rule its arguments. */
    public boolean countsAgain(Rule rule) {
        Draft first = amend(rule);
        return first.isRead()
                && listeners.settings().window.has(listeners.atHand())
                && (hidden || listeners.tellWithoutWords(rule, first.count() + 1, connection))
                && first.times(first.count() + 1).isRead();
    }

    /** Tells the listeners of a state that may yet pass, and leaves it out of the report. */
    public Draft announce(Rule rule, long frame, String message, Object... arguments) {
        return !shows(listeners.atHand()) || !listeners.wantWords(rule, 1) || listeners.ignores(rule)
                ? Draft.UNREAD
                : listeners.willTell(
                        new Draft(rule, frame, message, arguments).at(listeners.timeOf(frame)), connection, sure);
    }

    /** Takes nothing, in place of a finding that is not raised. */
    public static Draft none() {
        return Draft.UNREAD;
    }

    /** The finding for a rule, to add to; if there is none, one that takes nothing. */
    public Draft amend(Rule rule) {
        for (Draft draft : drafts) {
            if (draft.rule() == rule) {
                return draft;
            }
        }
        return Draft.UNREAD;
    }

    public boolean has(Rule rule) {
        return amend(rule).isRead();
    }

    public void withdraw(Rule rule) {
        if (has(rule)) {
            drafts = Stream.of(drafts).filter(draft -> draft.rule() != rule).toArray(Draft[]::new);
        }
    }

    public boolean hasMisfit() {
        for (Draft draft : drafts) {
            if (draft.isMisfit()) {
                return true;
            }
        }
        return false;
    }

    /** Withdraws or cuts down what rests on a pairing that is in doubt. */
    public void doubtPairing() {
        drafts = Stream.of(drafts)
                .map(Draft::withoutPairing)
                .filter(Objects::nonNull)
                .toArray(Draft[]::new);
    }

    /** Takes over the findings of another subject. */
    public void absorb(List<Draft> others) {
        for (Draft theirs : others) {
            Draft ours = amend(theirs.rule());
            if (ours.isRead()) {
                drafts[Arrays.asList(drafts).indexOf(ours)] = ours.merge(theirs);
            } else {
                add(theirs);
            }
        }
    }

    /** Goes on with copies of its findings, until what it returns is run. */
    public Runnable setAside() {
        Draft[] real = drafts;
        drafts = real.length == 0 ? NONE : Stream.of(real).map(Draft::copy).toArray(Draft[]::new);
        return () -> drafts = real;
    }

    public List<Draft> all() {
        return Arrays.asList(drafts);
    }

    private void add(Draft draft) {
        drafts = Arrays.copyOf(drafts, drafts.length + 1);
        drafts[drafts.length - 1] = draft;
    }
}
