package io.roce4j.analyzer;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.io.Writer;

/** Writes a report as one JSON object, with the names of {@link Report}. What is null is left out. */
public final class JsonReport {
    private JsonReport() {}

    /** Writes and flushes, and leaves the writer open. */
    public static void write(Report report, Writer out) throws IOException {
        JsonMapper.builder()
                .defaultPropertyInclusion(
                        JsonInclude.Value.construct(JsonInclude.Include.NON_NULL, JsonInclude.Include.ALWAYS))
                .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
                .build()
                .writerWithDefaultPrettyPrinter()
                .writeValue(out, report);
        out.write('\n');
        out.flush();
    }
}
