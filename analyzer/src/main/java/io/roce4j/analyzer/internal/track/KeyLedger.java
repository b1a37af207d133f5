package io.roce4j.analyzer.internal.track;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Report;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Words;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The R_Keys of each responder, across its connections. Registrations never show, so this is all that is known. */
final class KeyLedger {
    private static final int MOST_KEPT = 65_536;
    private static final int MOST_REPORTED = 1000;

    /** By responder and 24-bit index; the other tags of an index hang off the newest. */
    private final Long2ObjectHashMap<KeyHistory> byIndex = new Long2ObjectHashMap<>();

    private final ArrayDeque<Long> oldestFirst = new ArrayDeque<>();
    private final Set<KeyHistory> refused = new LinkedHashSet<>();
    private int kept;
    private long seen;

    /** The history of a key at the destination of a route, begun if there is none. */
    KeyHistory history(Route toResponder, int key) {
        KeyHistory history = find(toResponder, key);
        if (history != null) {
            return history;
        }
        while (kept >= MOST_KEPT) {
            for (KeyHistory old = byIndex.remove(oldestFirst.remove().longValue()); old != null; old = old.sibling) {
                kept--;
            }
        }
        history = new KeyHistory(toResponder.destinationText, key);
        history.sibling = byIndex.put(slot(toResponder, key), history);
        if (history.sibling == null) {
            oldestFirst.add(slot(toResponder, key));
        }
        kept++;
        seen++;
        return history;
    }

    void explainRefusal(Route toResponder, SentPacket request, Draft finding) {
        KeyHistory key = history(toResponder, request.remoteKey);
        key.firstRefusedFrame = key.firstRefusedFrame == 0 ? request.frame : key.firstRefusedFrame;
        if (refused.size() < MOST_REPORTED) {
            refused.add(key);
        }
        KeyHistory otherTag = lastWorkingOtherTag(toResponder, key);
        KeyHistory swapped = find(toResponder, Integer.reverseBytes(key.key));
        long lastWorked = key.lastWorkedFrame();
        long otherTagWorked = otherTag == null ? 0 : otherTag.lastWorkedFrame();
        long swappedWorked = swapped == null ? 0 : swapped.lastWorkedFrame();
        long sameOperation = key.frameOf(request.kind());
        if (key.invalidatedFrame > lastWorked) {
            finding.cause(Cause.KEY_INVALIDATED, "The SEND in frame " + key.invalidatedFrame + " invalidated this key.")
                    .evidence(key.invalidatedFrame);
        } else if (otherTag != null && otherTagWorked > lastWorked) {
            String why = lastWorked == 0
                    ? "; this tag never did, so it may be derived from the wrong key, or not be bound yet."
                    : ", after this tag last did, so the window was bound again.";
            finding.cause(
                            Cause.KEY_TAG_DIFFERS,
                            "R_Key " + Words.hex32(otherTag.key) + ", of the same index, worked in frame "
                                    + otherTagWorked + why)
                    .evidence(otherTagWorked);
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
                            "This key worked for this range, but never for a " + OperationLog.nameOf(request.kind())
                                    + ".")
                    .evidence(lastWorked);
        } else if (swapped != null && swappedWorked != 0) {
            finding.cause(
                            Cause.KEY_BYTE_SWAPPED,
                            "R_Key " + Words.hex32(swapped.key) + " worked in frame " + swappedWorked + ".")
                    .evidence(swappedWorked);
        }
    }

    /** The refused keys with their other tags, then the rest, the most recently used first. */
    List<Report.Key> report() {
        Map<KeyHistory, KeyHistory> firstOfIndex = new HashMap<>();
        for (KeyHistory first : byIndex.values()) {
            for (KeyHistory key = first; key != null; key = key.sibling) {
                firstOfIndex.put(key, first);
            }
        }
        Set<KeyHistory> shown = new LinkedHashSet<>(refused);
        for (KeyHistory key : refused) {
            shown.addAll(tagsOf(firstOfIndex.getOrDefault(key, key)));
        }
        List<KeyHistory> rest = new ArrayList<>(firstOfIndex.keySet());
        rest.sort(Comparator.comparingLong(key -> -Math.max(key.lastWorkedFrame(), key.invalidatedFrame)));
        shown.addAll(rest);
        List<Report.Key> report = new ArrayList<>();
        for (KeyHistory key : List.copyOf(shown).subList(0, Math.min(shown.size(), MOST_REPORTED))) {
            List<String> otherTags = new ArrayList<>();
            for (KeyHistory tag : tagsOf(firstOfIndex.getOrDefault(key, key))) {
                if (tag != key) {
                    otherTags.add(Words.hex32(tag.key));
                }
            }
            report.add(new Report.Key(
                    key.responder,
                    Words.hex32(key.key),
                    key.describeUses(),
                    otherTags,
                    orNull(key.invalidatedFrame),
                    orNull(key.firstRefusedFrame)));
        }
        return report;
    }

    long seen() {
        return seen;
    }

    private static List<KeyHistory> tagsOf(KeyHistory first) {
        List<KeyHistory> tags = new ArrayList<>();
        for (KeyHistory key = first; key != null; key = key.sibling) {
            tags.add(key);
        }
        return tags;
    }

    private @Nullable KeyHistory lastWorkingOtherTag(Route toResponder, KeyHistory key) {
        KeyHistory latest = null;
        for (KeyHistory other = byIndex.get(slot(toResponder, key.key)); other != null; other = other.sibling) {
            if (other != key && (latest == null || other.lastWorkedFrame() > latest.lastWorkedFrame())) {
                latest = other;
            }
        }
        return latest;
    }

    private @Nullable KeyHistory find(Route toResponder, int key) {
        KeyHistory history = byIndex.get(slot(toResponder, key));
        while (history != null && history.key != key) {
            history = history.sibling;
        }
        return history;
    }

    private static long slot(Route toResponder, int key) {
        return (toResponder.destination.hash() & ~0xFF_FFFFL) | (key >>> Byte.SIZE);
    }

    private static @Nullable Long orNull(long frame) {
        return frame == 0 ? null : frame;
    }
}
