package io.roce4j.run.internal.fault;

import io.roce4j.run.internal.explain.Explainer;
import io.roce4j.run.internal.link.Command;
import io.roce4j.run.internal.link.Port;
import io.roce4j.run.internal.link.Verb;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.internal.os.Libc;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Fails the calls that {@code verb-fails} chooses. */
public final class VerbFaults {
    /** By their commands in {@code rdma_user_cm.h}. */
    public static final Map<Integer, String> CM_CALLS = Map.ofEntries(
            Map.entry(0, "rdma_create_id"),
            Map.entry(2, "rdma_bind_addr"),
            Map.entry(3, "rdma_resolve_addr"),
            Map.entry(4, "rdma_resolve_route"),
            Map.entry(6, "rdma_connect"),
            Map.entry(7, "rdma_listen"),
            Map.entry(8, "rdma_accept"),
            Map.entry(9, "rdma_reject"),
            Map.entry(10, "rdma_disconnect"),
            Map.entry(14, "rdma_set_option"),
            Map.entry(16, "rdma_join_multicast"));

    private static final Map<String, Integer> ERRNOS = new TreeMap<>(Map.ofEntries(
            Map.entry("EPERM", 1),
            Map.entry("ENOENT", 2),
            Map.entry("EINTR", 4),
            Map.entry("EIO", 5),
            Map.entry("ENXIO", 6),
            Map.entry("E2BIG", 7),
            Map.entry("EBADF", 9),
            Map.entry("EAGAIN", 11),
            Map.entry("ENOMEM", 12),
            Map.entry("EACCES", 13),
            Map.entry("EFAULT", 14),
            Map.entry("EBUSY", 16),
            Map.entry("EEXIST", 17),
            Map.entry("ENODEV", 19),
            Map.entry("EINVAL", 22),
            Map.entry("ENFILE", 23),
            Map.entry("EMFILE", 24),
            Map.entry("ENOSPC", 28),
            Map.entry("ERANGE", 34),
            Map.entry("ENOSYS", 38),
            Map.entry("EPROTO", 71),
            Map.entry("EOVERFLOW", 75),
            Map.entry("EMSGSIZE", 90),
            Map.entry("EOPNOTSUPP", 95),
            Map.entry("ENOTSUP", 95),
            Map.entry("EADDRINUSE", 98),
            Map.entry("EADDRNOTAVAIL", 99),
            Map.entry("ENETDOWN", 100),
            Map.entry("ENETUNREACH", 101),
            Map.entry("ECONNRESET", 104),
            Map.entry("ENOBUFS", 105),
            Map.entry("ENOTCONN", 107),
            Map.entry("ETIMEDOUT", 110),
            Map.entry("ECONNREFUSED", 111),
            Map.entry("EHOSTUNREACH", 113),
            Map.entry("EREMOTEIO", 121)));
    private static final int HIGHEST_ERRNO = 4095;

    /** In the order of their bits in {@code enum asking} of the preloaded library. */
    private static final List<Verb> IN_RINGS =
            List.of(Verb.POST_SEND, Verb.POST_RECV, Verb.POST_SRQ_RECV, Verb.POLL_CQ);

    private final Explainer explainer;
    private final List<Active> faults = new ArrayList<>();

    private static final class Active {
        final Fault fault;
        final long nth;
        long calls;

        Active(Fault fault) {
            this.fault = fault;
            nth = fault.number("nth", 1, Long.MAX_VALUE).orElse(0L);
        }

        /** How often a program polls depends on timing, so a fault on every verb leaves polls out. */
        boolean names(String function) {
            return fault.value("verb").map(function::equals).orElse(!function.equals(Verb.POLL_CQ.function()));
        }

        boolean isSpent() {
            return nth > 0 && calls >= nth;
        }
    }

    public VerbFaults(Explainer explainer) {
        this.explainer = explainer;
    }

    /** Throws the errno of a fault that strikes this call on {@code port}, or with none on any device. */
    public void beforeCall(String function, @Nullable Port port, Command call) {
        Active striking = null;
        for (Active active : faults) {
            boolean here = port == null || active.fault.device().orElse(port.index()) == port.index();
            if (here && active.names(function) && (++active.calls == active.nth || active.nth == 0)) {
                striking = active;
            }
        }
        if (striking != null) {
            int errno = errnoOf(striking.fault);
            explainer.say(call.program().name() + ": " + function + " fails with '" + Libc.strerror(errno)
                    + "', by the fault " + striking.fault.text);
            throw new Errno(errno, "a fault was injected");
        }
    }

    /** Returns a bit for each verb in shared memory that must ask before it runs. */
    public int asking() {
        return IntStream.range(0, IN_RINGS.size())
                .filter(bit -> faults.stream()
                        .anyMatch(active -> active.names(IN_RINGS.get(bit).function())))
                .map(bit -> 1 << bit)
                .sum();
    }

    /** Says which faults have waited in vain for their call, which is how a sweep knows that it is through. */
    public void finish() {
        faults.stream()
                .filter(active -> active.nth == 0 ? active.calls == 0 : !active.isSpent())
                .forEach(active -> explainer.say("the fault " + active.fault.text + " did not strike: there were "
                        + active.calls + " such calls"));
    }

    static void check(Fault fault) {
        List<String> known = Stream.concat(Arrays.stream(Verb.values()).map(Verb::function), CM_CALLS.values().stream())
                .sorted()
                .toList();
        if (!fault.value("verb").map(known::contains).orElse(true)) {
            throw fault.refusal("that verb cannot be failed. These can: " + String.join(", ", known));
        }
        fault.number("nth", 1, Long.MAX_VALUE);
        errnoOf(fault);
    }

    Runnable add(Fault fault) {
        Active active = new Active(fault);
        faults.add(active);
        return () -> faults.remove(active);
    }

    private static int errnoOf(Fault fault) {
        String name = fault.value("errno").orElse("ENOMEM").toUpperCase(Locale.ROOT);
        Integer known = ERRNOS.get(name);
        if (known == null && name.startsWith("E")) {
            throw fault.refusal("give errno as a number, or as one of " + String.join(", ", ERRNOS.keySet()));
        }
        return known != null
                ? known
                : fault.number("errno", 1, HIGHEST_ERRNO).orElseThrow().intValue();
    }
}
