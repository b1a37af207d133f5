package io.roce4j.cli;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;

/** Writes records as JSON, without what is null. */
final class Json {
    private Json() {}

    static String of(Object value) throws IOException {
        return writer().withDefaultPrettyPrinter().writeValueAsString(value) + "\n";
    }

    /** One that writes a value on one line. */
    static ObjectWriter writer() {
        return JsonMapper.builder()
                .defaultPropertyInclusion(
                        JsonInclude.Value.construct(JsonInclude.Include.NON_NULL, JsonInclude.Include.ALWAYS))
                .build()
                .writer();
    }
}
