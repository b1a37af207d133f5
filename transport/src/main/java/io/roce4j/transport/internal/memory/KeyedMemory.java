package io.roce4j.transport.internal.memory;

import io.roce4j.transport.Access;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.RemoteMemory;
import io.roce4j.transport.internal.engine.DeviceObject;
import io.roce4j.transport.internal.engine.Engine;
import java.util.Collections;
import java.util.Locale;
import java.util.Set;

/** What regions and windows share: an entry in the key table, and a grant. */
abstract class KeyedMemory extends DeviceObject implements RemoteMemory {
    final KeyTable keys;
    volatile Grant grant;

    KeyedMemory(Engine engine, String kind, KeyTable keys, Grant grant) {
        super(engine, kind);
        this.keys = keys;
        this.grant = grant;
        use((DeviceObject) grant.domain());
    }

    /** Tells whether requests that arrive on {@code qp} may use the grant. */
    abstract boolean isReachableThrough(QueuePair qp);

    abstract String label();

    @Override
    public final ProtectionDomain domain() {
        return grant.domain();
    }

    @Override
    public final int rkey() {
        return grant.key();
    }

    @Override
    public final long address() {
        return grant.address();
    }

    @Override
    public final long length() {
        return grant.memory().length();
    }

    @Override
    public final Set<Access> access() {
        return Collections.unmodifiableSet(grant.access());
    }

    @Override
    protected void onClose() {
        keys.remove(grant.key());
    }

    @Override
    public final String toString() {
        Grant now = grant;
        return String.format(
                Locale.ROOT,
                "%s[rkey=0x%08x, address=0x%x, length=%d, access=%s]",
                label(),
                now.key(),
                now.address(),
                now.memory().length(),
                now.access());
    }
}
