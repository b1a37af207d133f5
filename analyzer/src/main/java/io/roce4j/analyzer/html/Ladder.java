package io.roce4j.analyzer.html;

import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.internal.notes.Occurrence;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One occurrence of a finding as the page draws it, with the part that each frame plays.
 *
 * @param focus the frame to look at first
 * @param roles by frame, in a word or two
 * @param missing a packet that was lost before it reached the capture
 */
record Ladder(
        long frame,
        String message,
        long costNanos,
        List<Long> frames,
        long focus,
        Map<Long, String> roles,
        @Nullable Missing missing) {

    /** @param before the frame above which it is drawn */
    record Missing(long before, boolean fromA, String text) {}

    static Ladder of(Excerpt excerpt) {
        Occurrence occurrence = excerpt.occurrence();
        Blame blame = Blame.of(excerpt);
        Map<Long, String> roles = new TreeMap<>();
        excerpt.evidence().forEach(frame -> roles.put(frame, "evidence"));
        roles.put(
                occurrence.frame(),
                occurrence.severity() == Severity.NOTE
                        ? "noted"
                        : occurrence.rule() == Rule.RETRANSMISSION ? "resend" : "finding");
        long focus = occurrence.frame();
        if (blame.packet() != null) {
            focus = blame.packet().number();
            roles.put(focus, blame.role());
        }
        return new Ladder(
                occurrence.frame(),
                occurrence.message(),
                excerpt.costNanos(),
                List.copyOf(excerpt.packets().keySet()),
                focus,
                roles,
                blame.missing());
    }
}
