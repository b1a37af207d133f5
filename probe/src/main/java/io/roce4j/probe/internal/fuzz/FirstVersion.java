package io.roce4j.probe.internal.fuzz;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Transport;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.fuzz.PacketInventor.Flaw;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.PacketNames;
import io.roce4j.probe.internal.script.SourceLine;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Syntax;
import io.roce4j.probe.internal.script.Value;
import io.roce4j.probe.internal.script.Verb;
import io.roce4j.probe.internal.script.Words;
import io.roce4j.transport.QpType;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the sequences of version 1, in JSON or as a script. There {@code psn} is a distance, and a field of 0 is left out. */
final class FirstVersion {
    /** What turns a line that sends no packet into one of today's: a pattern and its replacement, in turn. */
    private static final List<String> REWRITES = List.of(
            " *= *", "=",
            " (shared-queue|stay-in-rtr|unsignaled|fenced|repeats)=0\\b", "",
            "\\b(unsignaled|repeats)=1", "$1",
            "\\bfenced=1", "fence",
            "\\bshared-queue=1", "srq",
            "\\bstay-in-rtr=1", "rtr",
            "\\bdomain=", "pd=",
            "\\boffset=", "at=",
            "\\blength=", "bytes=",
            "(?<=[=,])(remote|window)-(?=write|read|atomic|bind)", "",
            "\\btype=type-2b", "type=2",
            "\\btype=type-", "type=",
            "^(open-qp.*) type=", "$1 transport=",
            "^(open-qp.*) access=", "$1 qp-access=",
            "^(mad.*) type=", "$1 message=",
            "^(register|reregister|relocate|deregister)\\b(?!.* region=)", "$1 region=0",
            "^receive\\b", "post-receive",
            "^fail-qp\\b", "modify err",
            "^elapse(?: micros=(\\d+))?$", "wait 0$1us",
            "^post(.*) kind=(\\S+)", "post $2$1",
            "^post atomic(?!-)", "post fetch-add");

    private FirstVersion() {}

    static SourceLine head(SourceLine line) {
        return new SourceLine(line.file(), line.number(), line.text().replaceFirst("(?i)fixed-requester", "resends"));
    }

    static Step step(SourceLine line) {
        Words words = Words.of(line, Value.Variables.NONE);
        String verb = words.next("the first word").word();
        if (List.of(">", "inject", "respond").contains(verb)) {
            return packet(verb, words);
        }
        String text = line.text().strip().toLowerCase(Locale.ROOT);
        for (int i = 0; i < REWRITES.size(); i += 2) {
            text = text.replaceAll(REWRITES.get(i), REWRITES.get(i + 1));
        }
        return Syntax.SEQUENCES.read(new SourceLine(line.file(), line.number(), text), Value.Variables.NONE);
    }

    private static Step packet(String verb, Words words) {
        Operation named =
                verb.equals(">") ? words.next("the packet").choice(PacketNames.OPERATIONS) : Operation.SEND_FIRST;
        Opcode opcode =
                words.field("opcode").map(code -> Opcode.of(code.bits(8))).orElse(named.on(Transport.RC));
        Step step = new Step(Verb.INJECT).opcode(opcode, QpType.RC);
        step.set(Field.TRANSPORT, step.type(QpType.RC))
                .set(Field.AHEAD, number(words, "psn", Integer.MIN_VALUE, 0xFFFFFFFFL))
                .set(Field.BYTES, number(words, "bytes", 0, Step.MOST_PAYLOAD));
        if (verb.equals("respond")) {
            step.set(Field.SYNDROME, number(words, "syndrome", 0, 0xFF));
        } else {
            long flush = number(words, "flush", 0, 0x3F);
            step.set(Field.QP, number(words, "qp", 0, World.QPS - 1))
                    .set(Field.ACKREQ, 1 - number(words, "no-ack-request", 0, 1))
                    .set(Field.KEY_SLOT, number(words, "key", 0, Grants.SLOTS - 1))
                    .set(Field.PREVIOUS_KEY, number(words, "previous-key", 0, 1) == 1)
                    .set(Field.FLIP, number(words, "flip", Integer.MIN_VALUE, 0xFFFFFFFFL))
                    .set(Field.AT, number(words, "va", Long.MIN_VALUE, Long.MAX_VALUE) - Host.BASE)
                    .set(Field.LENGTH, number(words, "length", 0, 0xFFFFFFFFL))
                    .set(Field.OPERAND, number(words, "operand", Long.MIN_VALUE, Long.MAX_VALUE))
                    .set(Field.COMPARE, number(words, "compare", Long.MIN_VALUE, Long.MAX_VALUE))
                    .set(Field.SELECTIVITY, flush >> 4)
                    .set(Field.PLACEMENT, flush & 0xF);
            int noise = (int) number(words, "noise", Integer.MIN_VALUE, 0xFFFFFFFFL);
            Optional<Flaw> flaw = words.field("flaw").map(name -> name.choice(Flaw.class));
            PacketInventor.complete(step, QpType.RC, noise, flaw.orElse(null));
        }
        words.end();
        return step;
    }

    private static long number(Words words, String name, long least, long most) {
        return words.field(name).map(value -> value.number(least, most)).orElse(0L);
    }

    /** The script that says the same as a JSON file. A step's line is numbered as if each had a line of its own. */
    static List<SourceLine> linesOfJson(Path file) throws IOException {
        JsonNode root;
        try {
            ObjectMapper json = new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
            root = json.readTree(SourceLine.bytesOf(file));
        } catch (JacksonException e) {
            String place =
                    e.getLocation() == null ? "" : ", line " + e.getLocation().getLineNr();
            throw new IOException(file + place + ": " + e.getOriginalMessage(), e);
        }
        if (root.path("version").intValue() != 1 || !root.path("steps").isArray()) {
            throw new IOException(file + " is not a saved sequence: it needs version 1 and steps");
        }
        StringBuilder script = new StringBuilder("fuzz " + text(root.path("campaign")));
        script.append(" seed=" + root.path("seed").asText("0") + " mtu=" + text(root.path("mtu")));
        Map<String, String> renamed = Map.of("payload", "bytes", "address", "va", "keyFlip", "flip");
        for (JsonNode step : root.path("steps")) {
            script.append("\n" + text(step.path("step")));
            step.forEachEntry((name, value) -> {
                if (!name.equals("step") && !value.isNull()) {
                    script.append(" " + dashed(renamed.getOrDefault(name, name)) + "=" + text(value));
                }
            });
        }
        return SourceLine.split(file.toString(), script.toString());
    }

    private static String text(JsonNode value) {
        if (!value.isContainerNode()) {
            return value.isBoolean()
                    ? Integer.toString(value.asInt())
                    : dashed(value.isMissingNode() ? "missing" : value.asText());
        }
        Stream<String> parts = value.isArray()
                ? value.valueStream().map(FirstVersion::text)
                : value.propertyStream().map(each -> each.getKey() + ":" + each.getValue());
        return value.isEmpty() ? "none" : parts.collect(Collectors.joining(","));
    }

    private static String dashed(String name) {
        return name.replaceAll("(?<=[a-z])(?=[A-Z])|_", "-").toLowerCase(Locale.ROOT);
    }
}
