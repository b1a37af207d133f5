package io.roce4j.analyzer.internal.findings;

import io.roce4j.analyzer.AnalysisListener;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Those who hear of findings as they occur. A finding is worded by the thread that follows connections, once its rule
 * has finished adding to it, and told by the thread that reads.
 */
public final class FindingListeners {
    /** One occurrence. It has no draft if nobody wants its words. */
    private static final class Occurrence {
        private final Rule rule;
        private final int connection;
        private final boolean surelyPaired;
        private final @Nullable Draft draft;
        private @Nullable Finding finding;
        private long frame;

        Occurrence(Rule rule, int connection, boolean surelyPaired, @Nullable Draft draft) {
            this.rule = rule;
            this.connection = connection;
            this.surelyPaired = surelyPaired;
            this.draft = draft;
        }
    }

    private final Settings settings;
    private final FrameTimes frameTimes = new FrameTimes();
    private final List<Occurrence> raised = new ArrayList<>();
    private final Queue<Occurrence> worded = new ConcurrentLinkedQueue<>();
    private final List<Occurrence> inOrder = new ArrayList<>();
    private int told;
    private long atHand;
    private boolean muted;
    private Runnable onNews = () -> {};

    public FindingListeners(Settings settings) {
        this.settings = settings;
    }

    /** The frame to which whatever is raised now is due. */
    public long atHand() {
        return atHand;
    }

    long timeOf(long frame) {
        return frameTimes.of(frame, atHand);
    }

    public FrameTimes frameTimes() {
        return frameTimes;
    }

    Settings settings() {
        return settings;
    }

    boolean ignores(Rule rule) {
        return settings.ignored.contains(rule);
    }

    public boolean areThere() {
        return !settings.listeners.isEmpty();
    }

    /** While findings are raised that will be taken back. */
    public void mute(boolean silent) {
        muted = silent;
    }

    /** Calls back when a rule first applies to a subject. */
    public void onNews(Runnable callback) {
        onNews = callback;
    }

    boolean wantWords(Rule rule, long count) {
        for (int i = 0; !muted && i < settings.listeners.size(); i++) {
            if (settings.listeners.get(i).wantsWords(rule, count)) {
                return true;
            }
        }
        return false;
    }

    Draft willTell(Draft draft, int connection, boolean surelyPaired) {
        if (draft.count() == 1 && !muted) {
            onNews.run();
        }
        if (wantWords(draft.rule(), draft.count())) {
            raised.add(new Occurrence(draft.rule(), connection, surelyPaired, draft));
        }
        return draft;
    }

    /** Returns true if a repeat needs no words, and is told without. */
    public boolean tellWithoutWords(Rule rule, long count, int connection) {
        if (settings.listeners.isEmpty() || muted) {
            return true;
        }
        boolean plain = !wantWords(rule, count);
        if (plain && !ignores(rule)) {
            raised.add(new Occurrence(rule, connection, true, null));
        }
        return plain;
    }

    /** Goes on to a frame, or to another step for the same one, so what was raised until now is finished. */
    public void moveTo(long frame) {
        if (!raised.isEmpty()) {
            word();
        }
        atHand = frame;
    }

    private void word() {
        for (Occurrence next : raised) {
            Draft draft = next.surelyPaired || next.draft == null ? next.draft : next.draft.withoutPairing();
            next.finding = draft == null ? null : draft.toFinding(settings.severityOf(next.rule), next.connection);
            next.frame = atHand;
            worded.add(next);
        }
        raised.clear();
    }

    /** Gathers what is worded so far. */
    public void gather() {
        inOrder.subList(0, told).clear();
        told = 0;
        for (Occurrence next = worded.poll(); next != null; next = worded.poll()) {
            inOrder.add(next);
        }
        inOrder.sort((one, other) -> Long.compare(one.frame, other.frame));
    }

    /** Passes on those of them that are due to the frames up to one, in their order. */
    public void tellUpTo(long frame) {
        while (told < inOrder.size() && inOrder.get(told).frame <= frame) {
            tell(inOrder.get(told++));
        }
    }

    /** Passes on all that is left, while no other thread follows. */
    public void tell() {
        word();
        gather();
        tellUpTo(Long.MAX_VALUE);
    }

    private void tell(Occurrence occurrence) {
        Finding finding = occurrence.finding;
        for (int i = 0; i < settings.listeners.size(); i++) {
            AnalysisListener listener = settings.listeners.get(i);
            if (finding != null && listener.wantsWords(finding.rule(), finding.count())) {
                listener.onFinding(finding);
            } else if (finding != null || occurrence.draft == null) {
                listener.onRepeat(occurrence.rule, occurrence.connection);
            }
        }
    }
}
