package io.roce4j.analyzer.dissect;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.util.MinimalPrettyPrinter;
import java.io.IOException;
import java.io.Writer;
import java.util.HexFormat;
import java.util.List;

/** One JSON document, written as the frames come, with a line for each. */
final class JsonPrinter implements Printer {
    private static final int SCHEMA = 1;

    private final JsonGenerator json;
    private final boolean hex;

    JsonPrinter(Writer out, boolean hex) throws IOException {
        this.hex = hex;
        json = new JsonFactory()
                .createGenerator(out)
                .disable(JsonGenerator.Feature.AUTO_CLOSE_TARGET)
                .disable(JsonGenerator.Feature.FLUSH_PASSED_TO_STREAM)
                .setPrettyPrinter(new FramePerLine());
        json.writeStartObject();
        json.writeNumberField("schema", SCHEMA);
        json.writeArrayFieldStart("frames");
    }

    @Override
    public void print(Dissection frame) throws IOException {
        json.writeStartObject();
        json.writeNumberField("frame", frame.number());
        json.writeStringField("summary", frame.summary());
        writeLayers(frame.tree().stream()
                .filter(node -> !Fields.needsAnalysis(node.name()))
                .toList());
        if (!frame.notes().equals(FrameNotes.NONE)) {
            writeNotes(frame.notes());
        }
        if (hex) {
            json.writeStringField("bytes", HexFormat.of().formatHex(frame.frame));
        }
        json.writeEndObject();
        json.flush();
    }

    private void writeLayers(List<Node> tree) throws IOException {
        json.writeArrayFieldStart("layers");
        int next = 0;
        while (next < tree.size()) {
            Node heading = tree.get(next++);
            json.writeStartObject();
            json.writeStringField("name", heading.name());
            json.writeNumberField("offset", heading.offset());
            json.writeNumberField("length", heading.length());
            json.writeObjectFieldStart("fields");
            while (next < tree.size() && !tree.get(next).isHeading()) {
                writeField(tree.get(next++));
            }
            json.writeEndObject();
            json.writeEndObject();
        }
        json.writeEndArray();
    }

    /** Values of 64 bits and times stay strings, as many JSON readers would round them. */
    private void writeField(Node node) throws IOException {
        Format format = node.field.format();
        if (format == Format.FLAG) {
            json.writeBooleanField(node.name(), node.number != 0);
        } else if ((format == Format.DECIMAL || format == Format.HEX) && node.field.bits() <= Integer.SIZE) {
            json.writeNumberField(node.name(), node.number);
        } else {
            json.writeStringField(node.name(), node.value());
        }
    }

    private void writeNotes(FrameNotes notes) throws IOException {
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

    @Override
    public void finish() throws IOException {
        json.writeEndArray();
        json.writeEndObject();
        json.writeRaw('\n');
        json.close();
    }

    private static final class FramePerLine extends MinimalPrettyPrinter {
        private static final long serialVersionUID = 1;
        private static final int FRAME_DEPTH = 3;

        @Override
        public void writeStartObject(JsonGenerator json) throws IOException {
            json.writeRaw(json.getOutputContext().getNestingDepth() == FRAME_DEPTH ? "\n{" : "{");
        }
    }
}
