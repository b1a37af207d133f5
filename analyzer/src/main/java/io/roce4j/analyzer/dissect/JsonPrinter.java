package io.roce4j.analyzer.dissect;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One JSON document, written as the frames come, with a line for each. */
final class JsonPrinter extends FramePrinter {
    private static final JsonFactory FACTORY = new JsonFactory();

    private final boolean hex;
    private boolean started;

    JsonPrinter(Writer out, boolean hex) {
        super(out);
        this.hex = hex;
    }

    @Override
    void render(Dissection frame, StringBuilder text) {
        StringWriter object = new StringWriter();
        try (JsonGenerator json = FACTORY.createGenerator(object)) {
            writeFrame(frame, json);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        text.append(",\n").append(object.getBuffer());
    }

    /** The document starts in place of the first comma. */
    @Override
    void write(StringBuilder text) throws IOException {
        super.write(started ? text : text.replace(0, 1, "{\"schema\":1,\"frames\":["));
        started = true;
    }

    @Override
    public void finish() throws IOException {
        write(new StringBuilder(started ? "]}\n" : ",]}\n"));
    }

    private void writeFrame(Dissection frame, JsonGenerator json) throws IOException {
        json.writeStartObject();
        json.writeNumberField("frame", frame.number());
        json.writeStringField("summary", frame.summary());
        writeLayers(
                json,
                frame.tree().stream()
                        .filter(node -> !Fields.needsAnalysis(node.name()))
                        .toList());
        if (!frame.notes().isEmpty()) {
            writeNotes(json, frame.notes());
        }
        if (hex) {
            json.writeStringField("bytes", HexFormat.of().formatHex(frame.frame));
        }
        json.writeEndObject();
    }

    private static void writeLayers(JsonGenerator json, List<Node> tree) throws IOException {
        json.writeArrayFieldStart("layers");
        int next = 0;
        while (next < tree.size()) {
            Node heading = tree.get(next++);
            json.writeStartObject();
            json.writeStringField("name", heading.name());
            json.writeNumberField("offset", heading.offset());
            json.writeNumberField("length", heading.length());
            json.writeObjectFieldStart("fields");
            int first = next;
            while (next < tree.size() && !tree.get(next).isHeading()) {
                next++;
            }
            writeFields(json, tree.subList(first, next));
            json.writeEndObject();
            json.writeEndObject();
        }
        json.writeEndArray();
    }

    private static void writeFields(JsonGenerator json, List<Node> nodes) throws IOException {
        Map<String, List<Node>> repeated = new LinkedHashMap<>();
        for (Node node : nodes) {
            if (RpcFields.repeats(node.name())) {
                repeated.computeIfAbsent(node.name(), name -> new ArrayList<>()).add(node);
            } else {
                json.writeFieldName(node.name());
                writeValue(json, node);
            }
        }
        for (Map.Entry<String, List<Node>> field : repeated.entrySet()) {
            json.writeArrayFieldStart(field.getKey());
            for (Node node : field.getValue()) {
                writeValue(json, node);
            }
            json.writeEndArray();
        }
    }

    /** Values of 64 bits and times stay strings, as many JSON readers would round them. */
    private static void writeValue(JsonGenerator json, Node node) throws IOException {
        Format format = node.field.format();
        if (format == Format.FLAG) {
            json.writeBoolean(node.number != 0);
        } else if ((format == Format.DECIMAL || format == Format.HEX) && node.field.bits() <= Integer.SIZE) {
            json.writeNumber(node.number);
        } else {
            json.writeString(node.value());
        }
    }

    private static void writeNotes(JsonGenerator json, FrameNotes notes) throws IOException {
        if (notes.connection() != FrameNotes.NO_CONNECTION) {
            json.writeNumberField("connection", notes.connection());
        }
        json.writeBooleanField("retransmission", notes.retransmission());
        json.writeArrayFieldStart("findings");
        for (FrameNotes.Note note : notes.findings()) {
            json.writeStartObject();
            json.writeStringField("rule", note.rule());
            json.writeStringField("severity", note.severity());
            if (!note.cause().isEmpty()) {
                json.writeStringField("cause", note.cause());
            }
            json.writeStringField("message", note.message());
            json.writeEndObject();
        }
        json.writeEndArray();
    }
}
