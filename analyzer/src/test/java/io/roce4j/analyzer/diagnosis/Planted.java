package io.roce4j.analyzer.diagnosis;

import io.roce4j.analyzer.Finding;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/** A fault on a network, and what a report may and must say of it. */
final class Planted {
    final String kind;

    /** The rule and cause of the finding that is right for it. */
    String rule;

    String cause;

    /** Causes that are true of it as well. */
    Set<String> alsoTrue = Set.of();

    /** A cause that is as right as that, given what a view shows. */
    Function<Seen, String> asRight = seen -> cause;

    /** A finding may hold any of these at fault. Unless there is none, the right one names some. */
    List<Host> culprits = List.of();

    /** Where it is no fault of a host, the one that does what it did not before. */
    Host doer;

    /** Whether a view holds enough to tell its culprit and cause. */
    Predicate<Seen> isShown = seen -> false;

    /** Whether it holds enough that "OK" is wrong. */
    Predicate<Seen> isFelt = seen -> false;

    Planted(String kind) {
        this.kind = kind;
    }

    Planted expect(String rightRule, String rightCause, Host... atFault) {
        rule = rightRule;
        cause = rightCause;
        culprits = List.of(atFault);
        return this;
    }

    boolean isFoundBy(Finding finding, Seen seen) {
        String given = finding.cause() == null ? null : finding.cause().id();
        return finding.rule().id().equals(rule)
                && (Objects.equals(cause, given) || Objects.equals(asRight.apply(seen), given))
                && finding.culprits().isEmpty() == culprits.isEmpty()
                && finding.culprits().stream().allMatch(this::isOf);
    }

    boolean isOf(String address) {
        return culprits.stream().anyMatch(host -> host.address.equals(address));
    }

    @Override
    public String toString() {
        return kind + culprits;
    }
}
