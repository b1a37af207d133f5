package io.roce4j.analyzer;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One rule on one connection, however often it applied there.
 *
 * @param frame the first frame to which it applied, counted from 1 over all frames
 * @param evidence other frames that support it, such as the request that drew a NAK
 * @param connection the {@link Connection#id}, or null for a finding about the capture or a link
 * @param time of that frame, in ISO 8601 and UTC; null if the capture has no clock
 * @param culprits the addresses of the hosts that it holds at fault; empty where the capture does not show that
 * @param cause the likeliest cause, or null where the wire shows none
 * @param otherCauses causes that fit as well
 * @param causeEvidence why the cause is likely, in words
 * @param details figures and short words for scripts, such as {@code timeLostMicros}
 */
public record Finding(
        Rule rule,
        Severity severity,
        long frame,
        long count,
        List<Long> evidence,
        @Nullable Integer connection,
        @Nullable String time,
        List<String> culprits,
        String message,
        @Nullable Cause cause,
        List<Cause> otherCauses,
        @Nullable String causeEvidence,
        Map<String, Object> details) {

    /** The ids of the connections that it is about: its own, or those that a finding about hosts or links names. */
    public List<Integer> connectionIds() {
        return details.get("connectionIds") instanceof List<?> ids
                ? ids.stream().map(Integer.class::cast).toList()
                : connection == null ? List.of() : List.of(connection);
    }
}
