package io.roce4j.run.internal.fault;

import io.roce4j.analyzer.dissect.Dissector;
import io.roce4j.analyzer.dissect.Filter;
import io.roce4j.analyzer.dissect.FrameNotes;
import io.roce4j.transport.PacketFault;
import io.roce4j.transport.QueuePair;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A fault as the user wrote it: {@code KIND[,NAME=VALUE...]}. */
public final class Fault {
    private static final Pattern TIME = Pattern.compile("(\\d{1,9}(?:\\.\\d{1,9})?|\\.\\d{1,9}) ?(ns|us|ms|s|m)");
    private static final Map<String, Long> NANOS =
            Map.of("ns", 1L, "us", 1_000L, "ms", 1_000_000L, "s", 1_000_000_000L, "m", 60_000_000_000L);
    private static final Pattern FILTER = Pattern.compile(",\\s*filter\\s*=");
    private static final List<String> COMMON = List.of("device", "at", "for");

    /** The kinds, each with the names that it takes beside the common ones. */
    enum Kind {
        DROP("nth percent filter"),
        DELAY("nth percent by filter"),
        DUPLICATE("nth percent by filter"),
        REORDER("nth percent by filter"),
        CORRUPT("nth percent filter"),
        MARK("nth percent filter"),
        PORT_DOWN(""),
        PORT_UP(""),
        QP_ERROR("qp"),
        DEVICE_FATAL(""),
        VERB_FAILS("verb nth errno");

        private final String names;

        Kind(String names) {
            this.names = names;
        }

        String id() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    final String text;
    final Kind kind;
    private final Map<String, String> values = new HashMap<>();

    private Fault(String text) {
        this.text = text.strip();
        String[] filterApart = FILTER.split(this.text, 2);
        List<String> parts =
                Arrays.stream(filterApart[0].split(",", -1)).map(String::strip).toList();
        kind = Arrays.stream(Kind.values())
                .filter(known -> known.id().equalsIgnoreCase(parts.get(0)))
                .findFirst()
                .orElseThrow(() -> refusal("there is no kind '" + parts.get(0) + "'. The kinds are "
                        + Arrays.stream(Kind.values()).map(Kind::id).collect(Collectors.joining(", "))));
        parts.subList(1, parts.size()).forEach(this::take);
        if (filterApart.length > 1) {
            take("filter=" + filterApart[1]);
        }
    }

    /**
     * Reads a fault for a run with so many devices.
     *
     * @throws IllegalArgumentException with a message that names the mistake
     */
    public static Fault parse(String text, int devices) {
        Fault fault = new Fault(text);
        if (fault.device().orElse(0) >= devices) {
            throw fault.refusal("the run has " + (devices == 1 ? "only rxe0" : "rxe0 to rxe" + (devices - 1)));
        }
        fault.time("at");
        fault.time("for");
        fault.number("qp", 0, QueuePair.MULTICAST_QP);
        if (fault.kind == Kind.VERB_FAILS) {
            VerbFaults.check(fault);
        }
        if (fault.befallsPackets()) {
            fault.packets();
        }
        return fault;
    }

    boolean befallsPackets() {
        return kind.compareTo(Kind.PORT_DOWN) < 0;
    }

    /** Returns a new fault for the packets, with a filter of its own. */
    PacketFault packets() {
        PacketFault fault = PacketFault.of(PacketFault.Kind.valueOf(kind.name()));
        if (values.containsKey("nth") && values.containsKey("percent")) {
            throw refusal("give nth or percent, not both");
        }
        number("nth", 1, Long.MAX_VALUE).ifPresent(fault::nth);
        time("by").ifPresent(nanos -> fault.by(Duration.ofNanos(nanos)));
        value("percent").ifPresent(share -> {
            String digits = share.replaceFirst("%$", "");
            if (!digits.matches("\\d+\\.?\\d*|\\.\\d+") || Double.parseDouble(digits) > 100) {
                throw refusal("percent must be from 0 to 100, not " + share);
            }
            fault.percent(Double.parseDouble(digits));
        });
        value("filter").map(Filter::parse).ifPresent(filter -> {
            if (filter.needsAnalysis()) {
                throw refusal("the filter has a field that only a whole analysis gives");
            }
            Dissector dissector = new Dissector();
            AtomicLong frames = new AtomicLong();
            fault.matching(frame -> filter.test(dissector.dissect(frames.incrementAndGet(), frame, FrameNotes.NONE)));
        });
        return fault;
    }

    Optional<String> value(String name) {
        return Optional.ofNullable(values.get(name));
    }

    Optional<Integer> device() {
        return value("device").map(name -> {
            if (!name.matches("rxe\\d{1,4}")) {
                throw refusal("a device is named as rxe0, not " + name);
            }
            return Integer.valueOf(name.substring("rxe".length()));
        });
    }

    /** Returns a number that may be decimal or start with 0x. */
    Optional<Long> number(String name, long least, long most) {
        return value(name).map(digits -> {
            long number = digits.matches("\\d{1,18}")
                    ? Long.parseLong(digits)
                    : digits.matches("0[xX]\\p{XDigit}{1,15}") ? Long.decode(digits) : -1;
            if (number < least || number > most) {
                throw refusal(name + " must be a number from " + least
                        + (most == Long.MAX_VALUE ? " on" : " to " + most) + ", not " + digits);
            }
            return number;
        });
    }

    /** Returns a time in nanoseconds. */
    Optional<Long> time(String name) {
        return value(name).map(time -> {
            Matcher parts = TIME.matcher(time.equals("0") ? "0s" : time);
            if (!parts.matches()) {
                throw refusal(name + " must be a time with its unit, such as 2s, 500ms or 50us, not " + time);
            }
            return Math.round(Double.parseDouble(parts.group(1)) * NANOS.getOrDefault(parts.group(2), 1L));
        });
    }

    IllegalArgumentException refusal(String why) {
        return new IllegalArgumentException("the fault '" + text + "': " + why);
    }

    private void take(String part) {
        List<String> names = Stream.concat(
                        Arrays.stream(kind.names.split(" ", -1)).filter(name -> !name.isEmpty()), COMMON.stream())
                .toList();
        int equals = part.indexOf('=');
        String name = part.substring(0, Math.max(equals, 0)).strip().toLowerCase(Locale.ROOT);
        if (!names.contains(name)) {
            throw refusal("'" + part + "' is not NAME=VALUE with a name that " + kind.id() + " takes: "
                    + String.join(", ", names));
        }
        if (values.put(name, part.substring(equals + 1).strip()) != null) {
            throw refusal(name + " is given twice");
        }
    }
}
