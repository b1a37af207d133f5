package io.roce4j.analyzer;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Lists what a finished analyzer knows of its flows, which is much more than one report shows. */
final class TrackedState {
    /** Undefined for some packets, without meaning in some states, or not of one flow. */
    private static final Set<String> LEFT_OUT = Set.of(
            "Headers.address",
            "Headers.remoteKey",
            "Headers.operand",
            "Headers.compare",
            "SentPacket.atomicResult",
            "RecentPackets.lastId",
            "MsnRules.aheadSince",
            "Flow.requestLane",
            "Flow.responseLane",
            "Shared.settings",
            "Shared.findings",
            "TrackedConnection.sheet");

    private static final ClassValue<List<Field>> FIELDS = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            List<Field> fields = new ArrayList<>();
            for (Class<?> at = type; at.getName().startsWith("io.roce4j"); at = at.getSuperclass()) {
                for (Field field : at.getDeclaredFields()) {
                    if (!Modifier.isStatic(field.getModifiers())
                            && !LEFT_OUT.contains(at.getSimpleName() + "." + field.getName())) {
                        field.setAccessible(true);
                        fields.add(field);
                    }
                }
            }
            return fields;
        }
    };

    private final Set<Object> visited = Collections.newSetFromMap(new IdentityHashMap<>());
    private final List<Map.Entry<Field, Object>> values = new ArrayList<>();

    private TrackedState() {}

    static List<Map.Entry<Field, Object>> of(Analyzer analyzer) throws ReflectiveOperationException {
        Object table = analyzer;
        for (String name : List.of("analysis", "tracker", "connections", "table")) {
            Field field = table.getClass().getDeclaredField(name);
            field.setAccessible(true);
            table = field.get(table);
        }
        TrackedState state = new TrackedState();
        state.visit(null, table);
        return state.values;
    }

    private void visit(Field from, Object value) throws IllegalAccessException {
        if (value instanceof Number || value instanceof Boolean || value instanceof Enum) {
            values.add(Map.entry(from, value));
        } else if (value instanceof long[] numbers) {
            values.add(Map.entry(from, Arrays.hashCode(numbers)));
        } else if (value instanceof Object[] elements) {
            for (Object element : elements) {
                visit(from, element);
            }
        } else if (value != null && visited.add(value)) {
            for (Field field : FIELDS.get(value.getClass())) {
                visit(field, field.get(value));
            }
        }
    }
}
