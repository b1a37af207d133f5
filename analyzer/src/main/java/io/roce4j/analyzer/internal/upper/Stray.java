package io.roce4j.analyzer.internal.upper;

import io.roce4j.analyzer.Cause;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Words;
import org.jspecify.annotations.Nullable;

/**
 * A READ or WRITE that no open command covers.
 *
 * @param offer the one that it most likely meant
 * @param completion of that offer's command, if it came before the transfer
 */
record Stray(Span transfer, @Nullable Offer offer, @Nullable Span completion) {
    static Stray of(Span transfer, @Nullable Offer offer) {
        return new Stray(transfer, offer, offer == null ? null : offer.command.completion());
    }

    boolean isInvalidated() {
        return completion != null && completion.invalidates && completion.invalidatedKey == transfer.key;
    }

    /** Whether it comes too late, rather than goes to the wrong place. */
    boolean isLate() {
        return offer != null
                && completion != null
                && (offer.covers(transfer) || offer.command.hasOwnKeys() || isInvalidated());
    }

    Rule rule() {
        return isLate() ? Rule.TRANSFER_AFTER_COMPLETION : Rule.TRANSFER_OUTSIDE_COMMAND;
    }

    Cause cause() {
        return isInvalidated() ? Cause.KEY_INVALIDATED : isLate() ? Cause.COMMAND_COMPLETED : Cause.OUTSIDE_COMMAND;
    }

    String describeTransfer() {
        return "The target's " + transfer.kind + " of " + range(transfer.address, transfer.length) + " with R_Key "
                + Words.hex32(transfer.key);
    }

    /** The rest of a sentence about the transfer. */
    String describeFault() {
        if (offer == null) {
            return "uses a key that no open command offers.";
        }
        if (completion != null && isLate()) {
            return "serves " + offer.command + ", which the target had completed in frame " + completion.frame
                    + (isInvalidated() ? ", invalidating that key." : ".");
        }
        return "lies outside the " + range(offer.address, offer.length) + " that " + offer.command + " offered.";
    }

    private static String range(long address, long length) {
        return Words.count(length, "byte") + " at " + Words.address(address);
    }
}
