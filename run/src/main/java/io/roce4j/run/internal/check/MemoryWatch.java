package io.roce4j.run.internal.check;

import io.roce4j.run.CheckRule;
import io.roce4j.run.internal.os.ProcessMemory;
import io.roce4j.run.internal.stack.Stack;
import io.roce4j.transport.Sge;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** The rules on one program's memory: send buffers that change too early, and keys that outlive what they cover. */
public final class MemoryWatch implements ProcessMemory.Observer {
    private static final int MOST_BUFFERS = 4096;
    private static final int MOST_RELEASES = 1024;
    private static final int CHUNK = 1 << 16;

    private final Checker checker;
    private final String program;
    private final Map<Post, Snapshot> buffers = new Recent<>(MOST_BUFFERS);
    private final Deque<Gone> unmapped = new ArrayDeque<>();
    private final TreeMap<Long, Gone> freed = new TreeMap<>();
    private final CRC32C checksum = new CRC32C();
    private @Nullable ByteBuffer chunk;

    private record Piece(ProcessMemory.Range pages, long offset, long length) {
        boolean overlaps(long address, int count) {
            return address < pages.start() + offset + length && pages.start() + offset < address + count;
        }
    }

    private record Snapshot(List<Piece> pieces, long checksum, BooleanSupplier mayBeAnswered) {}

    private static final class Gone {
        final long start;
        final long end;
        final Mistake.Call call;
        boolean reported;

        Gone(long start, long end, Mistake.Call call) {
            this.start = start;
            this.end = end;
            this.call = call;
        }
    }

    MemoryWatch(Checker checker, String program) {
        this.checker = checker;
        this.program = program;
    }

    /** Notes that registered memory has gone, or that a freed block is the program's again. */
    public void onRelease(ProcessMemory.Release how, long start, long end, Stack stack) {
        switch (how) {
            case FREED -> freed.put(start, new Gone(start, end, new Mistake.Call("freed", stack)));
            case REUSED -> freed.remove(start);
            case UNMAPPED, DISCARDED, UNKNOWN -> {
                unmapped.addFirst(new Gone(start, end, new Mistake.Call("released", stack)));
                if (unmapped.size() > MOST_RELEASES) {
                    unmapped.removeLast();
                }
            }
        }
    }

    @Override
    public void onAccess(ProcessMemory.Range range, long address, int count, boolean write, boolean released) {
        if (write && !buffers.isEmpty()) {
            buffers.values()
                    .removeIf(snapshot -> snapshot.pieces.stream().anyMatch(piece -> piece.overlaps(address, count)));
        }
        Map.Entry<Long, Gone> block = freed.lowerEntry(address + count);
        Gone gone = released
                ? unmapped.stream()
                        .filter(pages -> pages.start <= address && address < pages.end)
                        .findFirst()
                        .orElse(null)
                : block != null && block.getValue().end > address ? block.getValue() : null;
        if (gone != null && !gone.reported) {
            gone.reported = true;
            checker.regionOf(range)
                    .ifPresent(key -> checker.report(
                            program,
                            new Mistake(
                                    CheckRule.KEY_AFTER_FREE,
                                    String.format(
                                            "the device %s 0x%x by the key 0x%08x of %s, but the program has %s that memory",
                                            write ? "writes to" : "reads",
                                            Math.max(address, gone.start),
                                            key.memory.rkey(),
                                            key.describe(),
                                            released ? "unmapped or freed" : "freed"),
                                    gone.call,
                                    key.made)));
        }
    }

    /** Remembers what the buffers of {@code post} hold. */
    void watch(Post post, Keys keys, BooleanSupplier mayBeAnswered) {
        List<Piece> pieces = new ArrayList<>();
        for (Sge buffer : post.request.buffers()) {
            Keys.Key key = keys.at(buffer.lkey());
            long offset = key == null ? -1 : buffer.address() - key.memory.address();
            if (key == null || key.pages == null || offset < 0 || buffer.length() > key.memory.length() - offset) {
                return;
            }
            pieces.add(new Piece(key.pages, offset, buffer.length()));
        }
        if (!pieces.isEmpty()) {
            checksumOf(pieces).ifPresent(sum -> buffers.put(post, new Snapshot(pieces, sum, mayBeAnswered)));
        }
    }

    /** Tells whether the program must still leave the buffers of {@code post} alone. */
    boolean isWatched(Post post) {
        Snapshot snapshot = buffers.get(post);
        return snapshot != null && !snapshot.mayBeAnswered.getAsBoolean();
    }

    void forget(Post post) {
        buffers.remove(post);
    }

    /** Stops watching what lies in a region that is about to go. */
    void forget(ProcessMemory.@Nullable Range pages) {
        buffers.values().removeIf(snapshot -> snapshot.pieces.stream().anyMatch(piece -> piece.pages.equals(pages)));
    }

    /** The program may use the buffers of {@code post} again once {@code poll} returns. With none, it already may. */
    void release(Post post, @Nullable Stack poll) {
        Snapshot before = isWatched(post) ? buffers.get(post) : null;
        forget(post);
        if (before != null && poll != null && checksumOf(before.pieces).orElse(before.checksum) != before.checksum) {
            checker.report(
                    program,
                    new Mistake(
                            CheckRule.SEND_BUFFER_CHANGED,
                            "the buffer at 0x"
                                    + Long.toHexString(
                                            post.request.buffers().get(0).address()) + " of " + post.describe()
                                    + " has changed between its posting and its completion",
                            post.call(),
                            new Mistake.Call("polled", poll)));
        }
    }

    /** A message that the program receives may answer any of its requests. */
    void releaseAll(@Nullable Stack poll) {
        List.copyOf(buffers.keySet()).forEach(post -> release(post, poll));
    }

    private OptionalLong checksumOf(List<Piece> pieces) {
        chunk = chunk == null ? ByteBuffer.allocateDirect(CHUNK) : chunk;
        checksum.reset();
        try {
            for (Piece piece : pieces) {
                for (long done = 0; done < piece.length; done += CHUNK) {
                    int count = (int) Math.min(CHUNK, piece.length - done);
                    piece.pages.read(piece.offset + done, chunk.clear(), 0, count);
                    checksum.update(chunk.limit(count));
                }
            }
            return OptionalLong.of(checksum.getValue());
        } catch (IOException gone) {
            return OptionalLong.empty();
        }
    }
}
