package io.roce4j.analyzer;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Locale;

/**
 * What a review found new about one finding.
 *
 * @param id stays the same from when a finding is raised, or recurs after clearing, until it clears
 * @param at the capture's time at the review, in ISO 8601 and UTC
 * @param hosts the ends of its connection, or else the first host that it names
 */
public record FindingChange(
        Event event,
        long id,
        String at,
        List<String> hosts,
        @JsonUnwrapped Finding finding) {
    /** What became of it. */
    public enum Event {
        RAISED,
        /** It had cleared, or its count has grown. */
        RECURRED,
        /** It has another cause or other culprits. */
        CHANGED,
        CLEARED;

        /** As in JSON. */
        @JsonValue
        public String id() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
