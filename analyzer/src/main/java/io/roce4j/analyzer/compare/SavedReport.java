package io.roce4j.analyzer.compare;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.roce4j.analyzer.Connection.Latency;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.Severity;
import io.roce4j.analyzer.TimeSplit;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a comparison reads of a {@link Report}. What is nullable here may also be missing because an earlier release
 * wrote the report. Rules and causes are plain text, so those of a later release are read too.
 */
record SavedReport(
        int schema,
        @JsonSetter(nulls = Nulls.FAIL) Capture capture,
        @JsonSetter(nulls = Nulls.FAIL) List<Connection> connections,
        @JsonSetter(nulls = Nulls.FAIL) List<Finding> findings,
        @Nullable Commands commands,
        @Nullable Omitted omitted,
        @Nullable Fabric fabric,
        @Nullable Time time) {

    private static final JsonMapper MAPPER = JsonMapper.builder()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .defaultSetterInfo(JsonSetter.Value.forContentNulls(Nulls.FAIL))
            .build();

    record Capture(long frames, long durationNanos) {}

    record Connection(
            int id,
            @JsonSetter(nulls = Nulls.FAIL) Side a,
            @JsonSetter(nulls = Nulls.FAIL) Side b,
            @Nullable Integer mtu,
            long firstFrame,
            long lastFrame,
            long durationNanos) {}

    record Side(
            @JsonSetter(nulls = Nulls.FAIL) String address,
            long packets,
            long resentPackets,
            long ecnMarked,
            @JsonSetter(nulls = Nulls.FAIL) List<Work> operations,
            @Nullable TrafficClass trafficClass) {}

    /** The operations or storage commands of one kind. */
    record Work(
            @JsonSetter(nulls = Nulls.FAIL) String kind,
            long completed,
            long unfinished,
            long succeeded,
            long bytes,
            long meanSize,
            @Nullable Latency latencyMicros) {}

    record TrafficClass(
            int dscp,
            boolean ecnCapable,
            @Nullable Integer priority,
            @Nullable Integer vni) {}

    record Finding(
            @JsonSetter(nulls = Nulls.FAIL) String rule,
            @JsonSetter(nulls = Nulls.FAIL) Severity severity,
            long frame,
            long count,
            @Nullable Integer connection,
            @Nullable List<String> culprits,
            @JsonSetter(nulls = Nulls.FAIL) String message,
            @Nullable String cause) {}

    record Commands(@JsonSetter(nulls = Nulls.FAIL) List<Queue> queues) {}

    record Queue(
            @JsonSetter(nulls = Nulls.FAIL) String protocol,
            @JsonSetter(nulls = Nulls.FAIL) String host,
            @JsonSetter(nulls = Nulls.FAIL) String target,
            @JsonSetter(nulls = Nulls.FAIL) List<Work> kinds) {}

    record Omitted(long connections) {}

    record Fabric(
            @JsonSetter(nulls = Nulls.FAIL) List<Host> hosts,
            @JsonSetter(nulls = Nulls.FAIL) List<HostPair> hostPairs,
            @JsonSetter(nulls = Nulls.FAIL) List<PauseSender> pauseSenders) {}

    record Host(
            @JsonSetter(nulls = Nulls.FAIL) String address,
            @Nullable Integer vni,
            long pauseFrames,
            @JsonSetter(nulls = Nulls.FAIL) List<String> named,
            @Nullable Long sendingBitsPerSecond,
            @Nullable Double replyMicros,
            @Nullable Double replyTailMicros,
            @Nullable Double turnaroundMicros) {}

    record HostPair(
            @JsonSetter(nulls = Nulls.FAIL) String source,
            @JsonSetter(nulls = Nulls.FAIL) String destination,
            long packets,
            long resentPackets,
            long ecnMarked) {}

    record PauseSender(long frames) {}

    record Time(@Nullable TimeSplit split) {}

    /** By way of JSON's tokens, so that a capture and its saved report cannot compare differently. */
    static SavedReport of(Report report) {
        return MAPPER.convertValue(report, SavedReport.class);
    }

    static SavedReport read(InputStream in, String name) throws IOException {
        SavedReport report;
        try {
            report = MAPPER.readValue(in, SavedReport.class);
        } catch (JsonProcessingException e) {
            JsonLocation at = e.getLocation();
            throw new IOException(
                    name + (at == null ? "" : ", line " + at.getLineNr()) + ": not a report of roce analyze --json: "
                            + describe(e),
                    e);
        }
        if (report == null || report.schema() != 1) {
            throw new IOException(name + " is not a report of schema 1, the only one that this release reads");
        }
        return report;
    }

    /** Jackson's own words for a field name Java classes. */
    private static String describe(JsonProcessingException failure) {
        if (failure.getCause() instanceof JsonProcessingException cause) {
            return describe(cause);
        }
        if (failure instanceof JsonMappingException mapping) {
            return mapping.getPath().stream()
                    .filter(step -> step.getFieldName() != null)
                    .map(step -> "\"" + step.getFieldName() + "\" is missing or has the wrong type")
                    .reduce((outer, inner) -> inner)
                    .orElse("the file must hold one JSON object");
        }
        return failure.getOriginalMessage()
                .replaceFirst("(?s)( \\((start marker|for \\w+ starting) at|: enable `).*", "");
    }
}
