package io.roce4j.probe.internal.script;

import io.roce4j.codec.Header;
import io.roce4j.codec.Operation;
import io.roce4j.codec.cm.CmField;
import io.roce4j.transport.QpState;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Reads a line as a step, and writes a step as a line. */
public final class Syntax {
    /** The fields that mean the same when they are left out as when they are 0. */
    private static final List<Field> QUIET =
            Field.named("qp ahead key-slot at flip pd window changes length-change status");

    private static final List<String> REGIONS = List.of("region", "receive-region");

    public static final Syntax CASES = new Syntax(false);

    /** A fuzz sequence names objects by slot, and leaves the expectations to the fuzzer's model. */
    public static final Syntax SEQUENCES = new Syntax(true);

    private final boolean fuzz;
    private final Map<String, Verb> verbs;
    private final Map<Verb, List<Field>> fields = new EnumMap<>(Verb.class);

    private Syntax(boolean fuzz) {
        this.fuzz = fuzz;
        verbs = Verb.named(fuzz);
        verbs.values().forEach(verb -> fields.put(verb, verb.fields(fuzz)));
    }

    public Step read(SourceLine line, Value.Variables variables) {
        Words words = Words.of(line, variables);
        Verb first = words.next("the first word").choice(verbs);
        Verb ofRead = verbs.get(first.word + " read-data");
        Verb verb = ofRead != null && words.take("read-data") ? ofRead : first;
        Step timing = new Step(verb);
        if (verb == Verb.EXPECT) {
            Field.named("after within for or-earlier").forEach(field -> take(field, words, timing));
        }
        List<Words> parts = verb == Verb.EXPECT || verb == Verb.COMPLETION ? words.alternatives() : List.of(words);
        Step step =
                parts.stream().map(part -> read(verb, part)).reduce(Step::or).orElseThrow();
        step.line = line;
        return step.setAll(timing);
    }

    /** A step of the program's own. */
    public Step read(String line) {
        return read(new SourceLine("", 1, line), Value.Variables.NONE);
    }

    private Step read(Verb verb, Words words) {
        Field subject = verb.subject;
        Step step = subject == Field.OPERATION ? packet(verb, words) : new Step(verb);
        if (subject != null && subject != Field.OPERATION) {
            String name = Value.nameOf(subject);
            set(subject, words.field(name).orElseGet(() -> words.next("the " + name)), step);
        }
        if (subject != Field.OPERATION || step.has(Field.OPERATION)) {
            fieldsOf(step).forEach(field -> take(field, words, step));
        }
        words.end();
        return step;
    }

    /** A field of a header that the packet lacks is a mistake. */
    private Stream<Field> fieldsOf(Step step) {
        Field always = step.verb == Verb.POST ? Field.AT : null;
        return fields.getOrDefault(step.verb, List.of()).stream()
                .filter(field -> !step.has(Field.OPERATION) || field == always || field.fits(step.reliableOpcode()));
    }

    private Step packet(Verb verb, Words words) {
        Value name = words.next(verb == Verb.POST ? "the operation" : "the packet");
        if (verb == Verb.EXPECT && name.word().equals("silence")) {
            return new Step(verb);
        }
        if (verb == Verb.INJECT && name.word().equals("packet")) {
            return Step.inject(Operation.UNDEFINED)
                    .set(Field.OPCODE, words.required("opcode").bits(8));
        }
        if (verb == Verb.POST) {
            name.index(PacketNames.POSTABLE);
        }
        Operation operation = name.choice(PacketNames.OPERATIONS);
        if (verb == Verb.EXPECT && operation == Operation.CNP) {
            throw name.error("a CNP may come at any time, and is never judged");
        }
        Step step = verb == Verb.INJECT ? Step.inject(operation) : new Step(verb).set(Field.OPERATION, operation);
        Field extra = words.has("imm") ? Field.IMM : Field.INVALIDATE;
        if (words.has(Value.nameOf(extra))) {
            Value value = words.required(Value.nameOf(extra));
            Header header = extra == Field.IMM ? Header.IMM_DT : Header.IETH;
            step.set(Field.OPERATION, PacketNames.with(header, operation, value::error));
            set(extra == Field.INVALIDATE && verb == Verb.INJECT ? Field.KEY : extra, value, step);
        }
        Optional.ofNullable(PacketNames.NAKS.get(name.word())).ifPresent(nak -> step.set(Field.SYNDROME, nak));
        if (name.word().equals("rnr-nak")) {
            take(Field.TIMER, words, step.set(Field.RNR, true));
        }
        return step;
    }

    private void take(Field field, Words words, Step step) {
        String name = field.id(step.operation());
        if (field.form == Field.Form.FLAG) {
            step.set(field, words.flag(name));
        } else if (!fuzz && step.verb.requires(field)) {
            set(field, words.required(name), step);
        } else {
            words.field(name).ifPresent(value -> set(field, value, step));
        }
    }

    private void set(Field field, Value value, Step step) {
        boolean numeral = value.text().matches("\\d.*");
        Field meant = switch (field) {
            case KEY, RKEY -> numeral ? Field.RKEY : Field.KEY;
            case ICRC -> numeral && !fuzz ? field : Field.BAD_ICRC;
            default -> field;
        };
        if (field == Field.DATA) {
            step.data = value.hex();
            step.set(Field.BYTES, step.data.length);
        } else if (field == Field.CHANGES) {
            step.changes = new TreeMap<>();
            for (Value change : value.list()) {
                step.changes.put(
                        change.part(0).choice(CmField.class), change.part(1).number());
            }
        }
        step.set(meant, numberOf(meant, value, step));
    }

    private long numberOf(Field field, Value value, Step step) {
        return switch (field) {
            case BAD_ICRC -> value.index(List.of("bad")) + 1L;
            case REGION -> fuzz ? value.number(0, field.most) : value.index(REGIONS);
            case TYPE -> fuzz ? value.index(field.names) : value.number(1, 2) * 2 - 2;
            case STATE ->
                value.choice(Map.of("reset", QpState.RESET, "err", QpState.ERR)).ordinal();
            case AT -> step.has(Field.OPERATION) ? value.number() : value.number(-Step.MOST_BYTES, Step.MOST_BYTES);
            case BYTES -> value.number(0, step.verb == Verb.INJECT ? Step.MOST_PAYLOAD : field.most);
            default -> field.numberOf(value);
        };
    }

    public String write(Step step) {
        StringJoiner line = new StringJoiner(" ").add(step.verb.word);
        Field subject = step.verb.subject;
        if (subject == Field.OPERATION) {
            line.add(step.operation() == Operation.UNDEFINED ? "packet" : PacketNames.of(step.operation()));
        } else if (subject == Field.REGION) {
            line.add(fuzz ? "region=" + step.get(subject) : REGIONS.get(step.integer(subject)));
        } else if (subject != null) {
            line.add(step.word(subject));
        }
        StringJoiner changes = new StringJoiner(",");
        step.changes.forEach((field, value) -> changes.add(Value.nameOf(field) + ":" + value));
        fieldsOf(step)
                .filter(field -> QUIET.contains(field) ? step.is(field) : step.has(field))
                .forEach(field -> {
                    String value = "=" + (field == Field.CHANGES ? changes : step.word(field));
                    line.add(field.id(step.operation()) + (field.form == Field.Form.FLAG ? "" : value));
                });
        return line + (step.is(Field.BAD_ICRC) ? " icrc=bad" : "");
    }
}
