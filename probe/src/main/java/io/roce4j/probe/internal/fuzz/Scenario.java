package io.roce4j.probe.internal.fuzz;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.exc.ValueInstantiationException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.roce4j.codec.Mtu;
import io.roce4j.probe.internal.script.SourceLine;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;

/**
 * An episode as it is saved.
 *
 * @param seed makes our own device choose the same keys and QP numbers at each replay
 * @param note what went wrong, for people
 */
public record Scenario(int version, Campaign campaign, long seed, int mtu, String note, List<Step> steps) {
    static final int VERSION = 1;

    private static final int MOST_BYTES = 16 << 20;
    static final ObjectMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .build();

    public Scenario {
        Mtu.require(mtu);
        Objects.requireNonNull(campaign, "campaign is missing");
        note = Objects.requireNonNullElse(note, "");
        for (Step step : Objects.requireNonNull(steps, "steps is missing")) {
            if (Objects.requireNonNull(step, "a step is null") instanceof Inject inject) {
                inject.check();
            }
        }
    }

    Scenario with(String newNote, List<Step> newSteps) {
        return new Scenario(version, campaign, seed, mtu, newNote, newSteps);
    }

    /** A step a line, so that people can read and edit it. */
    public void write(Path file) throws IOException {
        ObjectNode head = JSON.valueToTree(this);
        List<String> lines = new ArrayList<>();
        head.remove("steps").forEach(step -> lines.add("  " + step));
        Files.writeString(
                file, head.toString().replaceFirst("}$", "") + ",\"steps\":[\n" + String.join(",\n", lines) + "\n]}\n");
    }

    public static Scenario read(Path file) throws IOException {
        if (Files.isDirectory(file)) {
            throw new IOException(file + " is a directory, not a saved sequence");
        }
        byte[] text;
        try (InputStream input = Files.newInputStream(file)) {
            text = input.readNBytes(MOST_BYTES + 1);
        }
        if (text.length > MOST_BYTES) {
            throw new IOException(file + " is larger than 16 MiB, the limit for a saved sequence");
        }
        if (file.toString().toLowerCase(Locale.ROOT).endsWith(".roce")) {
            try {
                return ScenarioScript.read(
                        file.toString(), SourceLine.split(file.toString(), new String(text, StandardCharsets.UTF_8)));
            } catch (IllegalArgumentException e) {
                throw new IOException(e.getMessage(), e);
            }
        }
        try {
            JsonNode version = JSON.readTree(text).path("version");
            if (!version.isInt() || version.intValue() != VERSION) {
                throw new IOException(file
                        + (version.isInt()
                                ? " has version " + version + ", and this program reads version " + VERSION
                                : " is not a saved sequence: it has no version number"));
            }
            return JSON.readValue(text, Scenario.class);
        } catch (JacksonException e) {
            JsonLocation place = e.getLocation();
            String cause = e instanceof ValueInstantiationException && e.getCause() != null
                    ? e.getCause().getMessage()
                    : e.getOriginalMessage();
            throw new IOException(file + (place == null ? "" : ", line " + place.getLineNr()) + ": " + cause, e);
        }
    }
}
