package io.roce4j.analyzer.internal.upper;

import io.roce4j.analyzer.upper.Command;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A command from its capsule until its completion has arrived. */
final class TrackedCommand implements Command {
    /** About what one takes, with its messages. */
    static final int BYTES = 768;

    /** The most that a SEND of {@code UpperLayer.MOST_BYTES} can name. */
    private static final int MOST_OFFERS = 256;

    private static final int MOST_TRANSFERS = 8;

    final Span capsule;

    /** How many gaps each side's PSNs had when it began. */
    final long hostGaps;

    long targetGaps;

    /** A completion with its id may be another command's, so nothing is concluded from it. */
    boolean confusable;

    /** The command with the same id that was still open when this one came. */
    @Nullable
    TrackedCommand elder;

    /** From the allowance, until it is counted. */
    int drawn;

    private final long id;
    private String kind;
    private long size;
    private @Nullable Object details;
    private String status = "";
    private boolean failed;
    private boolean standing;
    private boolean ownKeys;
    private boolean open = true;
    private List<Offer> offers = List.of();
    private List<Span> transfers = List.of();
    private @Nullable Timing timing;
    private @Nullable Span completion;

    TrackedCommand(long id, String kind, Span capsule, long hostGaps, long targetGaps) {
        this.id = id;
        this.kind = kind;
        this.capsule = capsule;
        this.hostGaps = hostGaps;
        this.targetGaps = targetGaps;
    }

    @Override
    public long id() {
        return id;
    }

    @Override
    public long frame() {
        return capsule.frame;
    }

    @Override
    public String kind() {
        return kind;
    }

    @Override
    public Command kind(String name) {
        kind = name;
        return this;
    }

    @Override
    public Command size(long bytes) {
        size = bytes;
        return this;
    }

    long size() {
        return size;
    }

    @Override
    public @Nullable Object details() {
        return details;
    }

    @Override
    public Command details(Object value) {
        details = value;
        return this;
    }

    @Override
    public Command offer(int key, long address, long length) {
        return offer(key, address, length, false);
    }

    private Command offer(int key, long address, long length, boolean holdsMessage) {
        Offer last = offers.isEmpty() ? null : offers.get(offers.size() - 1);
        if (last != null && !holdsMessage && last.key == key && last.address + last.length == address) {
            last.length += length;
        } else if (offers.size() == MOST_OFFERS) {
            throw new IllegalArgumentException("a command may make " + MOST_OFFERS + " offers at most");
        } else {
            offers = last == null ? new ArrayList<>(1) : offers;
            offers.add(
                    new Offer(this, key, address, length, last == null ? 0 : last.offset + last.length, holdsMessage));
        }
        return this;
    }

    @Override
    public Command offerMessage(int key, long address, long length) {
        return offer(key, address, length, true);
    }

    @Override
    public Command ownsKeys() {
        ownKeys = true;
        return this;
    }

    @Override
    public Command standing() {
        standing = true;
        return this;
    }

    @Override
    public String status() {
        return status;
    }

    @Override
    public Command decline(String words) {
        status = words;
        return this;
    }

    @Override
    public Command fail(String words) {
        failed = true;
        return decline(words);
    }

    /** Such as "the Read in frame 12 (namespace 1, LBA 0, 8 blocks)". */
    @Override
    public String toString() {
        return "the " + kind + " in frame " + frame() + (detailsInWords() == null ? "" : " (" + detailsInWords() + ")");
    }

    @Nullable
    String detailsInWords() {
        String words = details == null ? "" : details.toString();
        return words.isEmpty() ? null : words;
    }

    boolean hasFailed() {
        return failed;
    }

    boolean isStanding() {
        return standing;
    }

    boolean hasOwnKeys() {
        return ownKeys;
    }

    boolean isOpen() {
        return open;
    }

    /** The target has done something for it, and so has got it. */
    boolean isServed() {
        return completion != null || !transfers.isEmpty();
    }

    List<Offer> offers() {
        return offers;
    }

    @Nullable
    Span completion() {
        return completion;
    }

    /** Its first transfers keep their frames. Of a long run after them, the older are only added to the time. */
    void serveWith(Span transfer) {
        transfers = transfers.isEmpty() ? new ArrayList<>(2) : transfers;
        if (transfers.size() == 2 * MOST_TRANSFERS) {
            timing = timing != null ? timing : new Timing(capsule);
            transfers.forEach(timing::add);
            transfers.subList(MOST_TRANSFERS, transfers.size()).clear();
        }
        transfers.add(transfer);
    }

    List<Long> transferFrames() {
        return transfers.stream()
                .limit(MOST_TRANSFERS)
                .map(transfer -> transfer.frame)
                .toList();
    }

    /** {@code by} is null if the capture has no completion for it. */
    void close(@Nullable Span by) {
        open = false;
        completion = by;
    }

    /** Null if the capture does not show how long it took. */
    @Nullable
    Timing time() {
        if (completion == null || standing || !completion.clocked || completion.endTime <= capsule.startTime) {
            return null;
        }
        Timing all = timing != null ? timing : new Timing(capsule);
        transfers.forEach(all::add);
        all.end(completion);
        return all;
    }
}
