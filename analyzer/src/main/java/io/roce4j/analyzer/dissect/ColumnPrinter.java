package io.roce4j.analyzer.dissect;

import java.io.IOException;
import java.io.Writer;
import java.util.List;

/** Chosen fields as columns, like {@code tshark -T fields}. */
final class ColumnPrinter extends FramePrinter {
    private final Field[] columns;
    private boolean header;
    private String separator = "\t";
    private String aggregator = ",";
    private String occurrence = "a";
    private String quote = "";

    ColumnPrinter(Writer out, List<String> names, List<String> options) throws IOException {
        super(out);
        columns = names.stream().map(ColumnPrinter::field).toArray(Field[]::new);
        options.forEach(this::apply);
        if (header) {
            out.write(String.join(separator, names) + "\n");
        }
    }

    private static Field field(String name) {
        Field field = Fields.find(name);
        if (field == null) {
            throw new IllegalArgumentException(Fields.unknown(name));
        }
        return field;
    }

    private void apply(String option) {
        String value = option.substring(option.indexOf('=') + 1);
        String character = value.equals("/t") ? "\t" : value.equals("/s") ? " " : value;
        if (option.matches("header=[yn]")) {
            header = value.equals("y");
        } else if (option.matches("separator=.+")) {
            separator = character;
        } else if (option.matches("aggregator=.+")) {
            aggregator = character;
        } else if (option.matches("occurrence=[fla]")) {
            occurrence = value;
        } else if (option.matches("quote=[dsn]")) {
            quote = value.equals("d") ? "\"" : value.equals("s") ? "'" : "";
        } else {
            throw new IllegalArgumentException(
                    "-E " + option
                            + " is none of header=y|n, separator=/t|/s|CHAR, aggregator=/s|CHAR, occurrence=f|l|a, quote=d|s|n");
        }
    }

    @Override
    List<Field> fields() {
        return List.of(columns);
    }

    @Override
    void render(Dissection frame, StringBuilder text) {
        List<Node> nodes = frame.nodes;
        int[] ids = new int[nodes.size()];
        for (int i = 0; i < ids.length; i++) {
            ids[i] = nodes.get(i).field.id();
        }
        for (int i = 0; i < columns.length; i++) {
            if (i > 0) {
                text.append(separator);
            }
            int start = text.length();
            if (appendValues(nodes, ids, columns[i].id(), text) && !quote.isEmpty()) {
                text.replace(start, text.length(), quote + text.substring(start).replace(quote, quote + quote) + quote);
            }
        }
        text.append('\n');
    }

    /** Returns whether the frame has the field. */
    private boolean appendValues(List<Node> nodes, int[] ids, int id, StringBuilder text) {
        int start = text.length();
        boolean found = false;
        for (int i = 0; i < ids.length; i++) {
            if (ids[i] != id || (found && occurrence.equals("f"))) {
                continue;
            }
            if (found && occurrence.equals("l")) {
                text.setLength(start);
            } else if (found) {
                text.append(aggregator);
            }
            found = true;
            Node node = nodes.get(i);
            if (node.field.format() == Format.TEXT) {
                text.append(TextPrinter.printable(node.value()));
            } else {
                node.appendValue(text);
            }
        }
        return found;
    }
}
