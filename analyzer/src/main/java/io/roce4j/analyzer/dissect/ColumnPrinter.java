package io.roce4j.analyzer.dissect;

import java.io.IOException;
import java.io.Writer;
import java.util.List;
import java.util.StringJoiner;

/** Chosen fields as columns, like {@code tshark -T fields}. */
final class ColumnPrinter implements Printer {
    private final Writer out;
    private final List<String> names;
    private boolean header;
    private String separator = "\t";
    private String aggregator = ",";
    private String occurrence = "a";
    private String quote = "";

    ColumnPrinter(Writer out, List<String> names, List<String> options) throws IOException {
        this.out = out;
        this.names = List.copyOf(names);
        for (String name : names) {
            if (Fields.find(name) == null) {
                throw new IllegalArgumentException(Fields.unknown(name));
            }
        }
        options.forEach(this::apply);
        if (header) {
            out.write(String.join(separator, names) + "\n");
        }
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
    public void print(Dissection frame) throws IOException {
        StringJoiner line = new StringJoiner(separator, "", "\n");
        for (String name : names) {
            line.add(column(frame.find(name)));
        }
        out.write(line.toString());
    }

    private String column(List<Node> found) {
        if (found.isEmpty()) {
            return "";
        }
        List<Node> chosen = switch (occurrence) {
            case "f" -> found.subList(0, 1);
            case "l" -> found.subList(found.size() - 1, found.size());
            default -> found;
        };
        StringJoiner values = new StringJoiner(aggregator);
        for (Node node : chosen) {
            values.add(node.field.format() == Format.TEXT ? TextPrinter.printable(node.value()) : node.value());
        }
        return quote.isEmpty() ? values.toString() : quote + values.toString().replace(quote, quote + quote) + quote;
    }
}
