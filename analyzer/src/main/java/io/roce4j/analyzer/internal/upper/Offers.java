package io.roce4j.analyzer.internal.upper;

import io.roce4j.analyzer.internal.sequence.Allowance;
import java.util.ArrayDeque;
import java.util.Iterator;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The memory that a queue's open commands offer, and that its last completed ones did. */
final class Offers {
    private static final int MOST_COMPLETED = 128;
    private static final int FREE_COMPLETED = 2;

    private final Allowance allowance;
    private final Int2ObjectHashMap<Offer> newestByKey = new Int2ObjectHashMap<>();
    private final ArrayDeque<TrackedCommand> completed = new ArrayDeque<>(FREE_COMPLETED);

    Offers(Allowance allowance) {
        this.allowance = allowance;
    }

    void open(TrackedCommand command) {
        for (Offer offer : command.offers()) {
            offer.older = newestByKey.put(offer.key, offer);
        }
    }

    void close(TrackedCommand command) {
        command.offers().forEach(this::unlink);
        if (command.completion() != null && !command.offers().isEmpty()) {
            if (completed.size() >= FREE_COMPLETED
                    && (completed.size() == MOST_COMPLETED || !allowance.drawIfPlenty(TrackedCommand.BYTES))) {
                completed.remove();
            }
            completed.add(command);
        }
    }

    void trim() {
        while (completed.size() > FREE_COMPLETED) {
            completed.remove();
            allowance.giveBack(TrackedCommand.BYTES);
        }
    }

    @Nullable
    Offer covering(Span transfer) {
        Offer offer = newestByKey.get(transfer.key);
        while (offer != null && !offer.covers(transfer)) {
            offer = offer.older;
        }
        return offer;
    }

    /** For a transfer that nothing open covers, the offer that it most likely meant. */
    @Nullable
    Offer nearest(Span transfer) {
        Offer nearest = null;
        for (Offer offer = newestByKey.get(transfer.key); offer != null; offer = offer.older) {
            if (nearest == null
                    || Math.abs(transfer.address - offer.address) < Math.abs(transfer.address - nearest.address)) {
                nearest = offer;
            }
        }
        if (nearest != null && nearest.command.hasOwnKeys()) {
            return nearest;
        }
        for (Iterator<TrackedCommand> newestFirst = completed.descendingIterator(); newestFirst.hasNext(); ) {
            for (Offer offer : newestFirst.next().offers()) {
                if (offer.covers(transfer)) {
                    return offer;
                }
                nearest = nearest == null && offer.key == transfer.key ? offer : nearest;
            }
        }
        return nearest;
    }

    private void unlink(Offer offer) {
        Offer newer = newestByKey.get(offer.key);
        if (newer == offer && offer.older == null) {
            newestByKey.remove(offer.key);
        } else if (newer == offer) {
            newestByKey.put(offer.key, offer.older);
        }
        for (; newer != null && newer != offer; newer = newer.older) {
            if (newer.older == offer) {
                newer.older = offer.older;
                break;
            }
        }
        offer.older = null;
    }
}
