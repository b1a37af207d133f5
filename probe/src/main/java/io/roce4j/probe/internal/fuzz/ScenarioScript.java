package io.roce4j.probe.internal.fuzz;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.introspect.BeanPropertyDefinition;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.roce4j.codec.Opcode;
import io.roce4j.codec.Transport;
import io.roce4j.probe.internal.Printable;
import io.roce4j.probe.internal.script.PacketNames;
import io.roce4j.probe.internal.script.SourceLine;
import io.roce4j.probe.internal.script.Value;
import io.roce4j.probe.internal.script.Words;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A scenario as a script. Its {@code fuzz} line says that the fuzzer's model states the expectations, so the lines after
 * it only inject packets, call verbs and let time pass.
 */
public final class ScenarioScript {
    /** The fields that a {@code >} line shares with any other script's. */
    private static final Map<String, String> PACKET_FIELDS =
            Map.of("payload", "bytes", "address", "va", "keyFlip", "flip");

    private static final Set<String> HEXADECIMAL =
            Set.of("address", "keyFlip", "operand", "compare", "syndrome", "opcode");
    private static final Map<String, Class<?>> STEPS = Arrays.stream(
                    Step.class.getAnnotation(JsonSubTypes.class).value())
            .collect(Collectors.toMap(type -> dashed(type.value().getSimpleName()), JsonSubTypes.Type::value));

    private ScenarioScript() {}

    public static String write(Scenario scenario) {
        StringBuilder text = new StringBuilder("# " + Printable.of(scenario.note()) + "\nfuzz "
                + Value.nameOf(scenario.campaign()) + " seed=" + scenario.seed() + " mtu=" + scenario.mtu() + "\n");
        for (Step step : scenario.steps()) {
            ObjectNode fields = Scenario.JSON.valueToTree(step);
            String name = dashed(fields.remove("step").asText());
            Opcode opcode = Opcode.of(fields.path("opcode").asInt());
            if (step instanceof Inject && opcode.isDefined() && opcode.transport() == Transport.RC) {
                fields.remove("opcode");
                name = "> " + PacketNames.of(opcode.operation());
            }
            text.append(name);
            fields.properties()
                    .forEach(field -> text.append(' ')
                            .append(nameOf(field.getKey()))
                            .append('=')
                            .append(textOf(field.getKey(), field.getValue())));
            text.append('\n');
        }
        return text.toString();
    }

    private static String textOf(String name, JsonNode value) {
        if (value.isArray()) {
            return value.isEmpty()
                    ? "none"
                    : value.valueStream().map(each -> textOf(name, each)).collect(Collectors.joining(","));
        }
        if (value.isObject()) {
            return value.isEmpty()
                    ? "none"
                    : value.propertyStream()
                            .map(each -> word(each.getKey()) + ":" + each.getValue())
                            .collect(Collectors.joining(","));
        }
        if (HEXADECIMAL.contains(name)) {
            return "0x" + (value.isInt() ? Integer.toHexString(value.asInt()) : Long.toHexString(value.asLong()));
        }
        return value.isBoolean()
                ? Integer.toString(value.asInt())
                : value.isTextual() ? word(value.asText()) : value.asText();
    }

    static Scenario read(String file, List<SourceLine> lines) {
        if (lines.isEmpty() || !lines.get(0).keyword().equals("fuzz")) {
            throw new IllegalArgumentException(
                    file + " does not start with a fuzz line: run it with roce probe --script");
        }
        Words head = Words.of(lines.get(0), Value.Variables.NONE);
        head.next("fuzz");
        Campaign campaign = head.next("the campaign").choice(Campaign.class);
        long seed = head.required("seed").number();
        int mtu = head.required("mtu").bits(16);
        head.end();
        return new Scenario(
                Scenario.VERSION,
                campaign,
                seed,
                mtu,
                "",
                lines.stream().skip(1).map(ScenarioScript::step).toList());
    }

    private static Step step(SourceLine line) {
        Words words = Words.of(line, Value.Variables.NONE);
        Value name = words.next("the first word");
        Class<?> type = name.text().equals(">") ? Inject.class : name.choice(STEPS);
        ObjectNode fields = Scenario.JSON.createObjectNode().put("step", type.getSimpleName());
        if (name.text().equals(">")) {
            fields.put(
                    "opcode",
                    words.next("the packet")
                            .choice(PacketNames.OPERATIONS)
                            .on(Transport.RC)
                            .code());
        }
        for (BeanPropertyDefinition property : Scenario.JSON
                .getDeserializationConfig()
                .introspect(Scenario.JSON.constructType(type))
                .findProperties()) {
            words.field(nameOf(property.getName()))
                    .ifPresent(value -> fields.set(property.getName(), nodeOf(property.getPrimaryType(), value)));
        }
        words.end();
        try {
            Step step = Scenario.JSON.treeToValue(fields, Step.class);
            if (step instanceof Inject inject) {
                inject.check();
            }
            return step;
        } catch (JacksonException | IllegalArgumentException e) {
            throw line.error(String.valueOf((e.getCause() != null ? e.getCause() : e).getMessage()));
        }
    }

    private static JsonNode nodeOf(JavaType type, Value value) {
        JsonNodeFactory nodes = JsonNodeFactory.instance;
        if (type.isCollectionLikeType()) {
            return nodes.arrayNode()
                    .addAll(value.list().stream()
                            .map(each -> nodeOf(type.getContentType(), each))
                            .toList());
        }
        if (type.isMapLikeType()) {
            ObjectNode map = nodes.objectNode();
            for (Value entry : value.list()) {
                String[] parts = (entry.text() + ":").split(":", -1);
                map.put(
                        nodeOf(type.getKeyType(), new Value(entry.line(), entry.column(), parts[0], entry.variables()))
                                .asText(),
                        new Value(entry.line(), entry.column() + parts[0].length() + 1, parts[1], entry.variables())
                                .number());
            }
            return map;
        }
        if (type.isEnumType()) {
            return nodes.textNode(value.choice(Arrays.stream(type.getRawClass().getEnumConstants())
                    .map(constant -> ((Enum<?>) constant).name())
                    .collect(Collectors.toMap(ScenarioScript::word, constant -> constant))));
        }
        if (type.hasRawClass(boolean.class)) {
            return nodes.booleanNode(value.bits(1) == 1);
        }
        return type.hasRawClass(int.class)
                ? nodes.numberNode((int) value.number(Integer.MIN_VALUE, 0xFFFFFFFFL))
                : nodes.numberNode(value.number());
    }

    private static String nameOf(String property) {
        return PACKET_FIELDS.getOrDefault(property, dashed(property));
    }

    private static String dashed(String camelCase) {
        return word(camelCase.replaceAll("(?<=.)(?=[A-Z])", "-"));
    }

    private static String word(String constant) {
        return constant.toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
