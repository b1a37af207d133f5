package io.roce4j.cli;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;

/** Writes records as JSON, without what is null. */
final class Json {
    private Json() {}

    static String of(Object value) throws IOException {
        return JsonMapper.builder()
                        .defaultPropertyInclusion(
                                JsonInclude.Value.construct(JsonInclude.Include.NON_NULL, JsonInclude.Include.ALWAYS))
                        .build()
                        .writerWithDefaultPrettyPrinter()
                        .writeValueAsString(value)
                + "\n";
    }
}
