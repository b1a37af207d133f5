package io.roce4j.transport.internal.memory;

import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.roce4j.transport.Access;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.MemoryWindow;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.WindowType;
import io.roce4j.transport.internal.engine.Engine;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A device's regions and windows by key. Every packet looks its key up afresh, so revoking one acts at once. */
public final class KeyTable {
    static final int TAG_MASK = 0xFF;
    private static final int TAG_BITS = 8;
    private static final long PAGE = 4096;

    private final Engine engine;
    private final IntObjectMap<KeyedMemory> byIndex = new IntObjectHashMap<>();
    private long nextAddress = 0x7000_0000_0000L;

    /** What stands between a request and a grant. */
    public enum Obstacle {
        UNKNOWN,
        DOMAIN,
        RIGHTS,
        RANGE
    }

    /** Creates an empty table. */
    public KeyTable(Engine engine) {
        this.engine = engine;
    }

    /** Returns a page-aligned address for {@code length} bytes that no earlier call has covered. */
    public long chooseAddress(long length) {
        long address = nextAddress;
        nextAddress += (length / PAGE + 2) * PAGE;
        return address;
    }

    /** Creates a region, under {@code key} or else a random one. */
    public MemoryRegion register(
            ProtectionDomain domain, Memory memory, long address, Set<Access> access, OptionalInt key) {
        if (key.isPresent() && byIndex.containsKey(key.getAsInt() >>> TAG_BITS)) {
            throw new VerbsException(
                    VerbsException.Reason.BUSY,
                    "another key has the upper 24 bits of 0x" + Integer.toHexString(key.getAsInt()));
        }
        return add(
                new Region(engine, this, Region.grant(domain, key.orElseGet(this::freeKey), memory, address, access)));
    }

    /** Creates a window. */
    public MemoryWindow allocateWindow(ProtectionDomain domain, WindowType type) {
        return add(new Window(engine, this, domain, freeKey(), type));
    }

    /** Returns the grant under which the device itself may touch a range, or null. */
    public @Nullable Grant local(ProtectionDomain domain, int lkey, long address, long length, boolean write) {
        if (!(find(lkey) instanceof Region region)) {
            return null;
        }
        Grant grant = region.grant;
        boolean allowed =
                grant.domain().equals(domain) && (!write || grant.access().contains(Access.LOCAL_WRITE));
        return allowed && grant.covers(address, length) ? grant : null;
    }

    /** Returns the grant under which the peer of {@code qp} has {@code right} on a range, or null. */
    public @Nullable Grant remote(QueuePair qp, int rkey, long address, long length, Access right) {
        KeyedMemory entry = find(rkey);
        if (entry == null || !entry.isReachableThrough(qp)) {
            return null;
        }
        Grant grant = entry.grant;
        boolean allowed = grant.domain().equals(qp.domain()) && grant.access().contains(right);
        return allowed && grant.covers(address, length) ? grant : null;
    }

    /** Tells why {@link #remote} returned null. */
    public Obstacle whyNot(QueuePair qp, int rkey, Access right) {
        KeyedMemory entry = find(rkey);
        if (entry == null || (entry instanceof Window window && !window.isBound())) {
            return Obstacle.UNKNOWN;
        }
        if (!entry.isReachableThrough(qp) || !entry.domain().equals(qp.domain())) {
            return Obstacle.DOMAIN;
        }
        return entry.grant.access().contains(right) ? Obstacle.RANGE : Obstacle.RIGHTS;
    }

    /** Frees the window with exactly this key, for {@code qp} or its peer, and tells whether that was allowed. */
    public boolean invalidate(QueuePair qp, int key, boolean local) {
        return find(key) instanceof Window window && window.invalidate(qp, local);
    }

    Staging staging() {
        return engine.staging;
    }

    void remove(int key) {
        engine.staging.finish();
        byIndex.remove(key >>> TAG_BITS);
    }

    private @Nullable KeyedMemory find(int key) {
        KeyedMemory entry = byIndex.get(key >>> TAG_BITS);
        return entry != null && entry.grant.key() == key ? entry : null;
    }

    private <T extends KeyedMemory> T add(T entry) {
        byIndex.put(entry.rkey() >>> TAG_BITS, entry);
        return entry;
    }

    /** The index is random too, so that a key is hard to guess and a stale one all but never comes back. */
    private int freeKey() {
        int key;
        do {
            key = engine.random.nextInt();
        } while (key >>> TAG_BITS == 0 || byIndex.containsKey(key >>> TAG_BITS));
        return key;
    }
}
