package io.roce4j.probe.internal.script;

import io.roce4j.codec.Header;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Position;
import io.roce4j.codec.Syndrome;
import io.roce4j.codec.Transport;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** What scripts call packets. */
public final class PacketNames {
    /** The NAKs that have a name of their own, by syndrome. */
    public static final Map<String, Integer> NAKS = Map.of(
            "nak-sequence", Syndrome.NAK_SEQUENCE,
            "nak-invalid", Syndrome.NAK_INVALID_REQUEST,
            "nak-access", Syndrome.NAK_REMOTE_ACCESS,
            "nak-operational", Syndrome.NAK_REMOTE_OPERATION);

    public static final Map<String, Operation> OPERATIONS = operations();

    static final List<String> POSTABLE =
            List.of("send write read compare-swap fetch-add atomic-write flush".split(" "));

    private PacketNames() {}

    public static List<Operation> operations(String names) {
        return Stream.of(names.split(" ")).map(OPERATIONS::get).toList();
    }

    public static String of(Operation operation) {
        return Value.nameOf(operation).replaceAll("-only|-request", "").replace("acknowledge", "ack");
    }

    /** The form of an operation that has this header too: an immediate, or a key to invalidate. */
    public static Operation with(Header header, Operation operation, Function<String, RuntimeException> error) {
        return Arrays.stream(Operation.values())
                .filter(form -> form.kind() == operation.kind()
                        && form.position() == operation.position()
                        && form.on(Transport.RC).has(header))
                .findFirst()
                .orElseThrow(() -> error.apply(operation.text() + " has no form with this field"));
    }
    /** The packet at a position of a message, which is named by the operation of its Only. */
    public static Operation at(Position position, Operation only) {
        if (position == Position.ONLY) {
            return only;
        }
        return Operation.valueOf(position.ends() ? only.name().replace("ONLY", "LAST") : only.kind() + "_" + position);
    }

    private static Map<String, Operation> operations() {
        Map<String, Operation> names = new HashMap<>();
        for (Operation operation : EnumSet.complementOf(EnumSet.of(Operation.UNDEFINED))) {
            names.put(of(operation), operation);
            if (operation.name().endsWith("_ONLY")) {
                names.put(Value.nameOf(operation), operation);
            }
        }
        NAKS.keySet().forEach(name -> names.put(name, Operation.ACKNOWLEDGE));
        names.put("rnr-nak", Operation.ACKNOWLEDGE);
        return Map.copyOf(names);
    }
}
