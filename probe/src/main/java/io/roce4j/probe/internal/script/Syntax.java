package io.roce4j.probe.internal.script;

import io.roce4j.codec.Header;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Transport;
import io.roce4j.codec.cm.CmField;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads a line as a step, and writes a step as a line. */
public final class Syntax {
    /** The fields that mean the same when they are left out as when they are 0. */
    private static final Set<Field> QUIET = EnumSet.of(
            Field.QP,
            Field.AHEAD,
            Field.KEY_SLOT,
            Field.AT,
            Field.FLIP,
            Field.PD,
            Field.WINDOW,
            Field.CHANGES,
            Field.LENGTH_CHANGE,
            Field.STATUS);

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
        Verb verb = verbs.containsKey(first.word + " read-data") && words.take("read-data")
                ? Objects.requireNonNull(verbs.get(first.word + " read-data"))
                : first;
        Step timing = new Step(verb);
        if (verb == Verb.EXPECT) {
            Stream.of(Field.AFTER, Field.WITHIN, Field.FOR, Field.OR_EARLIER)
                    .forEach(field -> take(field, words, timing));
        }
        List<Words> parts = verb == Verb.EXPECT || verb == Verb.COMPLETION ? words.alternatives() : List.of(words);
        Step step =
                parts.stream().map(part -> read(verb, part)).reduce(Step::or).orElseThrow();
        step.line = line;
        return step.setAll(timing);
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
        Opcode opcode = step.operation() == Operation.UNDEFINED || step.operation() == Operation.CNP
                ? step.opcode(QpType.RC)
                : step.operation().on(Transport.RC);
        return fields.getOrDefault(step.verb, List.of()).stream()
                .filter(field -> !step.has(Field.OPERATION)
                        || field.fits(opcode)
                        || (step.verb == Verb.POST && field == Field.AT));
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
        Operation operation = name.choice(verb == Verb.POST ? PacketNames.POSTABLE : PacketNames.OPERATIONS);
        if (verb == Verb.EXPECT && operation == Operation.CNP) {
            throw name.error("a CNP may come at any time, and is never judged");
        }
        Step step = verb == Verb.INJECT ? Step.inject(operation) : new Step(verb).set(Field.OPERATION, operation);
        Field extra = words.has("imm") ? Field.IMM : Field.INVALIDATE;
        Optional.of(Value.nameOf(extra))
                .filter(words::has)
                .flatMap(words::field)
                .ifPresent(value -> {
                    step.set(
                            Field.OPERATION,
                            PacketNames.with(
                                    extra == Field.IMM ? Header.IMM_DT : Header.IETH, operation, value::error));
                    set(extra == Field.INVALIDATE && verb == Verb.INJECT ? Field.KEY : extra, value, step);
                });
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
        boolean packet = step.has(Field.OPERATION);
        switch (field) {
            case KEY, RKEY ->
                step.set(numeral ? Field.RKEY : Field.KEY, numeral ? value.bits(32) : value.index(Field.KEY.names));
            case ICRC ->
                step.set(
                        numeral && !fuzz ? field : Field.BAD_ICRC,
                        numeral && !fuzz ? value.bits(32) : value.index(List.of("bad")) + 1L);
            case REGION -> step.set(field, fuzz ? value.number(0, field.most) : value.index(REGIONS));
            case STATE -> step.set(field, value.choice(Map.of("reset", QpState.RESET, "err", QpState.ERR)));
            case AT -> step.set(field, packet ? value.number() : value.number(-Step.MOST_BYTES, Step.MOST_BYTES));
            case BYTES -> step.set(field, value.number(0, step.verb == Verb.INJECT ? Step.MOST_PAYLOAD : field.most));
            case DATA -> {
                step.data = value.hex();
                step.set(field, 1).set(Field.BYTES, step.data.length);
            }
            case CHANGES -> {
                step.set(field, 1).changes = new TreeMap<>();
                value.list()
                        .forEach(each -> step.changes.put(
                                each.part(0).choice(CmField.class), each.part(1).number()));
            }
            default ->
                step.set(
                        field,
                        switch (field.form) {
                            case TIME -> value.nanos();
                            case CHOICE ->
                                field == Field.TYPE && !fuzz ? value.number(1, 2) * 2 - 2 : value.index(field.names);
                            case LIST ->
                                value.list().stream()
                                        .mapToLong(each -> 1L << each.index(field.names))
                                        .reduce(0, (a, b) -> a | b);
                            default -> value.number(field.least, field.most);
                        });
        }
    }

    public String write(Step step) {
        StringJoiner line = new StringJoiner(" ").add(step.verb.word);
        Field subject = step.verb.subject;
        if (subject == Field.OPERATION) {
            line.add(step.operation() == Operation.UNDEFINED ? "packet" : PacketNames.of(step.operation()));
        } else if (subject != null) {
            line.add(
                    subject != Field.REGION
                            ? step.word(subject)
                            : fuzz ? "region=" + step.get(subject) : REGIONS.get(step.integer(subject)));
        }
        fieldsOf(step)
                .filter(field -> QUIET.contains(field) ? step.is(field) : step.has(field))
                .forEach(field -> {
                    String value = field != Field.CHANGES
                            ? field.text(step.get(field))
                            : step.changes.entrySet().stream()
                                    .map(change -> Value.nameOf(change.getKey()) + ":" + change.getValue())
                                    .collect(Collectors.joining(","));
                    line.add(field.id(step.operation()) + (field.form == Field.Form.FLAG ? "" : "=" + value));
                });
        return line + (step.is(Field.BAD_ICRC) ? " icrc=bad" : "");
    }
}
