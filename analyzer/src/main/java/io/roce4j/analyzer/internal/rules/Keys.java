package io.roce4j.analyzer.internal.rules;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.sequence.Message;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Explains refusals from the ledger of R_Keys, and lists it. */
public final class Keys {
    private static final int MOST_REPORTED = 1000;

    private record Refusal(Address responder, int key, long frame) {}

    /** The keys to list, and how many there are in all. */
    public record Listing(List<Report.Key> keys, long seen) {
        public Listing only(Predicate<String> responders) {
            List<Report.Key> kept = keys.stream()
                    .filter(key -> responders.test(key.responder()))
                    .toList();
            return new Listing(kept, seen - keys.size() + kept.size());
        }
    }

    private final KeyLedger ledger = new KeyLedger();
    private final List<Refusal> refusals = new ArrayList<>();

    KeyLedger ledger() {
        return ledger;
    }

    void noteRefusal(Address responder, int key, long frame) {
        if (refusals.size() < MOST_REPORTED) {
            refusals.add(new Refusal(responder, key, frame));
        }
    }

    void explainRefusal(Address responder, Message request, Draft finding) {
        KeyHistory key = ledger.history(responder, request.remoteKey());
        KeyHistory otherTag = ledger.tagsOf(responder, key.key()).stream()
                .filter(other -> other.key() != key.key())
                .max(Comparator.comparingLong(KeyHistory::lastWorkedFrame))
                .orElse(null);
        KeyHistory swapped = ledger.history(responder, Integer.reverseBytes(key.key()));
        long lastWorked = key.lastWorkedFrame();
        long sameOperation = key.frameOf(request.kind());
        if (key.invalidatedFrame() > lastWorked) {
            finding.cause(
                            Cause.KEY_INVALIDATED,
                            "The SEND in frame " + key.invalidatedFrame() + " invalidated this key.")
                    .evidence(key.invalidatedFrame());
        } else if (otherTag != null && otherTag.lastWorkedFrame() > lastWorked) {
            long worked = otherTag.lastWorkedFrame();
            String why = lastWorked == 0
                    ? "; this tag never did, so it may be derived from the wrong key, or not be bound yet."
                    : ", after this tag last did, so the window was bound again.";
            finding.cause(
                            Cause.KEY_TAG_DIFFERS,
                            "R_Key " + Words.hex32(otherTag.key()) + ", of the same index, worked in frame " + worked
                                    + why)
                    .evidence(worked);
        } else if (lastWorked != 0 && !key.covers(request)) {
            finding.cause(Cause.OUTSIDE_KNOWN_RANGE, "This key worked, but only within " + key.describeSpan() + ".")
                    .evidence(lastWorked);
        } else if (sameOperation != 0) {
            finding.cause(
                            Cause.KEY_CHANGED,
                            "This key worked for this operation and range, last in frame " + sameOperation
                                    + ", so it was re-registered, deregistered or rebound since.")
                    .evidence(sameOperation);
        } else if (lastWorked != 0) {
            finding.cause(
                            Cause.RIGHT_NOT_GRANTED,
                            "This key worked for this range, but never for a " + Phrases.nameOf(request.kind()) + ".")
                    .evidence(lastWorked);
        } else if (swapped.lastWorkedFrame() != 0) {
            long worked = swapped.lastWorkedFrame();
            finding.cause(
                            Cause.KEY_BYTE_SWAPPED,
                            "R_Key " + Words.hex32(swapped.key()) + " worked in frame " + worked + ".")
                    .evidence(worked);
        }
    }

    /** The refused keys, then their other tags, then the rest, the most recently used first. */
    public Listing list() {
        refusals.sort(Comparator.comparingLong(Refusal::frame));
        Map<List<Object>, Long> refusedIn = new LinkedHashMap<>();
        refusals.forEach(
                refusal -> refusedIn.putIfAbsent(List.of(refusal.responder(), refusal.key()), refusal.frame()));
        Set<List<Object>> shown = new LinkedHashSet<>(refusedIn.keySet());
        for (Refusal refusal : refusals) {
            ledger.tagsOf(refusal.responder(), refusal.key())
                    .forEach(tag -> shown.add(List.of(tag.responder(), tag.key())));
        }
        long neverWorked = refusedIn.keySet().stream()
                .filter(name -> !ledger.has((Address) name.get(0), (Integer) name.get(1)))
                .count();
        ledger.latest(MOST_REPORTED).forEach(shown::add);
        Map<Long, List<String>> tagsByIndex = new HashMap<>();
        List<Report.Key> listed = shown.stream()
                .limit(MOST_REPORTED)
                .map(name -> describe((Address) name.get(0), (Integer) name.get(1), refusedIn.get(name), tagsByIndex))
                .toList();
        return new Listing(listed, ledger.keys() + neverWorked);
    }

    private Report.Key describe(
            Address responder, int key, @Nullable Long refusedFrame, Map<Long, List<String>> tagsByIndex) {
        KeyHistory history = ledger.history(responder, key);
        String name = Words.hex32(key);
        List<String> others = new ArrayList<>(
                tagsByIndex.computeIfAbsent(KeyLedger.idOf(responder, key & ~0xFF), index -> nameTags(responder, key)));
        others.remove(name);
        return new Report.Key(
                responder.toString(),
                name,
                history.describeUses(),
                Collections.unmodifiableList(others),
                history.invalidatedFrame() == 0 ? null : history.invalidatedFrame(),
                refusedFrame);
    }

    /** All keys with the same index as one, those that worked last first. */
    private List<String> nameTags(Address responder, int key) {
        Set<Integer> tags = new LinkedHashSet<>();
        ledger.tagsOf(responder, key).stream()
                .sorted(Comparator.comparingLong(tag -> -tag.lastWorkedFrame()))
                .forEach(tag -> tags.add(tag.key()));
        for (Refusal refusal : refusals) {
            if (refusal.key() >>> Byte.SIZE == key >>> Byte.SIZE
                    && refusal.responder().equals(responder)) {
                tags.add(refusal.key());
            }
        }
        return tags.stream().map(Words::hex32).toList();
    }
}
