package io.roce4j.analyzer.internal.findings;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Finding;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.Severity;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A finding that later frames may still add to. It is put into words only when it is read. */
public final class Draft {
    /** Stands in for an occurrence that nobody will read, and takes nothing. */
    static final Draft UNREAD = new Draft(Rule.CAPTURE_LIMIT, 0, "");

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Sentence(String pattern, Object... arguments) {
        /** Without a locale, no number makes Java look up its digits. */
        @Override
        public String toString() {
            return arguments.length == 0 ? pattern : String.format((Locale) null, pattern, arguments);
        }
    }

    private final Rule rule;
    private final long frame;
    private final Sentence opening;
    private long count = 1;
    private long time = FrameTimes.UNKNOWN;
    private List<String> culprits = List.of();
    private List<Clue> suspects = List.of();
    private boolean restsOnPairing;
    private @Nullable Sentence ifUnpaired;
    private List<Sentence> further = List.of();
    private List<Long> evidence = List.of();
    private List<Cause> causes = List.of();
    private @Nullable String causeEvidence;
    /** Names and values in turn. */
    private List<Object> details = List.of();

    private @Nullable Total totals;
    private @Nullable Total discounts;
    private @Nullable Function<Map<String, Long>, String> conclusion;

    Draft(Rule rule, long frame, String pattern, Object... arguments) {
        this.rule = rule;
        this.frame = frame;
        opening = new Sentence(pattern, arguments);
    }

    public Rule rule() {
        return rule;
    }

    public long frame() {
        return frame;
    }

    public long count() {
        return count;
    }

    /** False where working out more about this occurrence would be wasted. */
    public boolean isRead() {
        return this != UNREAD;
    }

    public boolean hasCause() {
        return !causes.isEmpty();
    }

    /** Its first sentences, as it was raised. */
    public String opening() {
        return opening.toString();
    }

    public long time() {
        return time;
    }

    /** Gives the time of its frame, unless that is known. */
    public Draft at(long nanos) {
        if (isRead() && time == FrameTimes.UNKNOWN) {
            time = nanos;
        }
        return this;
    }

    /** Holds a host at fault. */
    public Draft blame(Object address) {
        if (isRead() && !culprits.contains(address.toString())) {
            culprits = with(culprits, address.toString());
        }
        return this;
    }

    public boolean hasCulprits() {
        return !culprits.isEmpty();
    }

    /** The likeliest cause, if any. */
    public @Nullable Cause likelyCause() {
        return causes.isEmpty() ? null : causes.get(0);
    }

    /** A sum of {@link #total} less its {@link #discount}, or 0. */
    public long totalOf(String name) {
        return wholeTotalOf(name) - Total.of(discounts, name);
    }

    public long wholeTotalOf(String name) {
        return Total.of(totals, name);
    }

    /** Keeps a part of a sum from the rules that build on this finding. Its own words still give the whole. */
    public Draft discount(String name, long amount) {
        discounts = Total.add(discounts, name, amount);
        return this;
    }

    /** One that can be changed by itself. */
    public Draft copy() {
        Draft copy = new Draft(rule, frame, opening.pattern(), opening.arguments());
        copy.count = count;
        copy.time = time;
        copy.culprits = copyOf(culprits);
        copy.suspects = suspects;
        copy.restsOnPairing = restsOnPairing;
        copy.ifUnpaired = ifUnpaired;
        copy.further = copyOf(further);
        copy.evidence = copyOf(evidence);
        copy.causes = copyOf(causes);
        copy.causeEvidence = causeEvidence;
        copy.details = copyOf(details);
        copy.totals = Total.addAll(null, totals);
        copy.discounts = Total.addAll(null, discounts);
        copy.conclusion = conclusion;
        return copy;
    }

    /** Adds a supporting frame; 0 stands for none. */
    public Draft evidence(long otherFrame) {
        if (isRead() && otherFrame > 0 && otherFrame != frame) {
            evidence = with(evidence, otherFrame);
        }
        return this;
    }

    /** Adds a cause. The first added is the likeliest. */
    public Draft cause(Cause cause, String why) {
        if (isRead()) {
            causeEvidence = causeEvidence == null ? why : causeEvidence + " Or " + cause.id() + ": " + why;
            causes = with(causes, cause);
        }
        return this;
    }

    /** Gives it the first of some causes, and keeps the others for when the rest of the capture refutes that. */
    public Draft suspect(List<Clue> likeliestFirst) {
        if (isRead()) {
            if (!suspects.isEmpty() && !evidence.isEmpty()) {
                evidence.remove(suspects.get(0).frame());
            }
            suspects = likeliestFirst;
            causes = List.of();
            causeEvidence = null;
            culprits = List.of();
            suspects.stream().findFirst().ifPresent(clue -> clue.addTo(this));
        }
        return this;
    }

    public List<Clue> suspects() {
        return suspects;
    }

    /** Replaces the likely causes with one that is proven. */
    public Draft onlyCause(Cause cause, String why) {
        if (isRead()) {
            causes = List.of();
            causeEvidence = null;
        }
        return cause(cause, why);
    }

    public Draft detail(String name, Object value) {
        if (isRead()) {
            details = with(with(details, name), value);
        }
        return this;
    }

    public @Nullable Object detailOf(String name) {
        int index = details.indexOf(name);
        return index < 0 ? null : details.get(index + 1);
    }

    /** Adds to a detail that is summed when findings merge. */
    public Draft total(String name, long amount) {
        if (isRead()) {
            totals = Total.add(totals, name, amount);
        }
        return this;
    }

    /** Gives it a last sentence, made from the totals. */
    public Draft sumUp(Function<Map<String, Long>, String> sentence) {
        if (isRead()) {
            conclusion = sentence;
        }
        return this;
    }

    /** Adds a sentence, as a {@link String#format} pattern whose arguments will not change. */
    public Draft append(String pattern, Object... arguments) {
        if (isRead()) {
            further = with(further, new Sentence(pattern, arguments));
        }
        return this;
    }

    /** For a finding that is raised once for many occurrences. */
    public Draft times(long occurrences) {
        if (isRead()) {
            count = occurrences;
        }
        return this;
    }

    /** Withdraws the finding if the pairing of the two QPs ends up in doubt. */
    public Draft ifPairedRight() {
        if (isRead()) {
            restsOnPairing = true;
        }
        return this;
    }

    /** Cuts the finding down to one sentence if the pairing ends up in doubt. */
    public Draft ifPairedRightElse(String pattern, Object... arguments) {
        if (isRead()) {
            ifUnpaired = new Sentence(pattern, arguments);
        }
        return ifPairedRight();
    }

    /** Whether it holds one flow to have broken a rule in answer to the other. */
    boolean isMisfit() {
        return restsOnPairing && rule.severity() == Severity.VIOLATION;
    }

    /** What is left of it where the pairing is in doubt, if anything. */
    @Nullable
    Draft withoutPairing() {
        if (!restsOnPairing) {
            return this;
        }
        if (ifUnpaired == null) {
            return null;
        }
        Draft rest = new Draft(rule, frame, ifUnpaired.pattern(), ifUnpaired.arguments()).times(count);
        rest.time = time;
        rest.culprits = culprits;
        rest.totals = totals;
        rest.conclusion = conclusion;
        Object psn = detailOf("psn");
        return psn == null ? rest : rest.detail("psn", psn);
    }

    /** Whether it already stands for, or is part of, a finding about several connections. */
    public boolean isMerged() {
        return wholeTotalOf("connections") > 0;
    }

    /** The earlier of two findings of one rule, which now counts the occurrences of both. */
    public Draft merge(Draft other) {
        Draft earlier = frame <= other.frame ? this : other;
        Draft later = frame <= other.frame ? other : this;
        earlier.totals = Total.addAll(earlier.totals, later.totals);
        later.culprits.forEach(earlier::blame);
        return earlier.times(count + other.count);
    }

    public Finding toFinding(Severity severity, int connection) {
        Map<String, Long> sums = Total.toMap(totals);
        StringBuilder message = new StringBuilder(opening.toString());
        further.forEach(sentence -> message.append(' ').append(sentence));
        if (conclusion != null) {
            message.append(' ').append(conclusion.apply(sums));
        }
        if (severity == Severity.NOTE) {
            message.append(Harmless.remarkOn(rule));
        }
        Map<String, Object> named = new LinkedHashMap<>();
        for (int i = 0; i < details.size(); i += 2) {
            named.put((String) details.get(i), details.get(i + 1));
        }
        named.putAll(sums);
        return new Finding(
                rule,
                severity,
                frame,
                count,
                List.copyOf(new TreeSet<>(evidence)),
                connection == 0 ? null : connection,
                time == FrameTimes.UNKNOWN
                        ? null
                        : Instant.ofEpochSecond(0, time).toString(),
                List.copyOf(culprits),
                message.toString().strip(),
                likelyCause(),
                causes.isEmpty() ? List.of() : List.copyOf(causes.subList(1, causes.size())),
                causeEvidence,
                Collections.unmodifiableMap(named));
    }

    private static <T> List<T> with(List<T> list, T item) {
        List<T> longer = list.isEmpty() ? new ArrayList<>(2) : list;
        longer.add(item);
        return longer;
    }

    private static <T> List<T> copyOf(List<T> list) {
        return list.isEmpty() ? List.of() : new ArrayList<>(list);
    }
}
