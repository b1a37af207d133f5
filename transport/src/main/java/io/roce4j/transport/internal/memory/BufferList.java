package io.roce4j.transport.internal.memory;

import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.Sge;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The scatter/gather list of one request, read as one run of bytes. Its keys are checked on every use. */
public final class BufferList {
    private final KeyTable keys;
    private final ProtectionDomain domain;
    private List<Sge> entries = List.of();
    private long length;

    /** Creates an empty list whose keys must belong to {@code domain}. */
    public BufferList(KeyTable keys, ProtectionDomain domain) {
        this.keys = keys;
        this.domain = domain;
    }

    /** Returns the bytes in {@code entries}. */
    public static long lengthOf(List<Sge> entries) {
        long total = 0;
        for (int i = 0; i < entries.size(); i++) {
            total += entries.get(i).length();
        }
        return total;
    }

    /** Replaces the entries with an immutable list. */
    public void set(List<Sge> immutableEntries) {
        entries = immutableEntries;
        length = lengthOf(entries);
    }

    /** Returns the bytes in all entries. */
    public long length() {
        return length;
    }

    /** Tells whether every entry can be read, or written. */
    public boolean isValid(boolean write) {
        for (int i = 0; i < entries.size(); i++) {
            Sge entry = entries.get(i);
            if (entry.length() > 0
                    && keys.local(domain, entry.lkey(), entry.address(), entry.length(), write) == null) {
                return false;
            }
        }
        return true;
    }

    /** Copies from {@code offset} of the list to {@code target}; false if a key fails. */
    public boolean gather(long offset, ByteBuffer target, int index, int count) {
        return copy(offset, target, index, count, null, false);
    }

    /** Returns a range as a loan, if it lies in one direct buffer under a good key. */
    public @Nullable Loan lend(long offset, int count) {
        long skip = offset;
        int i = 0;
        while (skip >= entries.get(i).length()) {
            skip -= entries.get(i++).length();
        }
        Sge entry = entries.get(i);
        Grant grant = skip + count <= entry.length()
                ? keys.local(domain, entry.lkey(), entry.address(), skip + count, false)
                : null;
        return grant == null
                ? null
                : MemoryInsides.get().lend(grant.memory(), grant.offsetOf(entry.address()) + skip, count);
    }

    /** Copies from {@code source} to {@code offset} of the list; false if a key fails. See {@link Staging.Writer#write}. */
    public boolean scatter(Staging.Writer writer, long offset, ByteBuffer source, int index, int count, boolean more) {
        return copy(offset, source, index, count, writer, more);
    }

    private boolean copy(
            long offset, ByteBuffer packet, int index, int count, Staging.@Nullable Writer writer, boolean more) {
        long skip = offset;
        for (int i = 0, done = 0; done < count; i++) {
            Sge entry = entries.get(i);
            if (skip >= entry.length()) {
                skip -= entry.length();
                continue;
            }
            int piece = (int) Math.min(count - done, entry.length() - skip);
            Grant grant = keys.local(domain, entry.lkey(), entry.address(), skip + piece, writer != null);
            if (grant == null) {
                return false;
            }
            long at = grant.offsetOf(entry.address()) + skip;
            if (writer != null) {
                writer.write(grant.memory(), at, packet, index + done, piece, more);
            } else {
                long following = Math.min(entry.length() - skip, grant.memory().length() - at) - piece;
                keys.staging().gather(grant.memory(), at, packet, index + done, piece, following);
            }
            done += piece;
            skip = 0;
        }
        return true;
    }
}
