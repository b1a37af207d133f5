package io.roce4j.transport.internal.memory;

import io.roce4j.transport.Access;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.MemoryWindow;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.WindowBinding;
import io.roce4j.transport.WindowType;
import io.roce4j.transport.internal.Checks;
import io.roce4j.transport.internal.engine.DeviceObject;
import io.roce4j.transport.internal.engine.Engine;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A memory window. Every comparison of domains and queue pairs here is by identity. */
public final class Window extends KeyedMemory implements MemoryWindow {
    private static final Memory NOTHING = Memory.wrap();
    private static final Set<Access> WINDOW_RIGHTS =
            Set.of(Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC, Access.ZERO_BASED);

    private final WindowType type;
    private @Nullable Region region;
    private @Nullable QueuePair boundThrough;
    private int queuedBinds;
    private int lastQueuedKey;

    Window(Engine engine, KeyTable keys, ProtectionDomain domain, int key, WindowType type) {
        super(engine, "memory window", keys, unbound(domain, key));
        this.type = type;
    }

    /** Checks what can be checked when a bind is posted. The rest is judged when it runs. */
    public void checkPosted(WindowBinding binding, boolean byVerb) {
        MemoryRegion target = binding.region();
        if (target != null) {
            of(engine, Region.class, target);
        }
        if (!byVerb) {
            Checks.argument(type != WindowType.TYPE_1, "a type 1 window is bound by QueuePair.bind, not by a request");
            return;
        }
        Checks.argument(type == WindowType.TYPE_1, "a type 2 window is bound by SendRequest.bind, not by the verb");
        Checks.argument(
                target != null || (binding.address() == 0 && binding.length() == 0),
                "a binding without a region must have no address and no length");
        Checks.argument(!binding.access().contains(Access.ZERO_BASED), "a type 1 window cannot be zero-based");
        Checks.argument(
                target == null || target.domain().equals(domain()),
                "the region and the window are in different protection domains");
    }

    /** Returns the key for a type 1 bind that is posted now, behind any that have not ended. */
    public int keyAfterQueuedBinds() {
        return withTag(queuedBinds == 0 ? rkey() + 1 : lastQueuedKey + 1);
    }

    /** Notes that a bind to {@code key} entered a send queue. */
    public void bindQueued(int key) {
        queuedBinds++;
        lastQueuedKey = key;
    }

    /** Notes that a bind left its send queue. */
    public void bindEnded() {
        queuedBinds--;
    }

    /** Runs a bind that was posted on {@code qp}, and tells whether it succeeded. If not, nothing has changed. */
    public boolean bind(QueuePair qp, int key, WindowBinding binding) {
        if (isClosed() || !qp.domain().equals(domain())) {
            return false;
        }
        if (type != WindowType.TYPE_1 && (region != null || binding.length() == 0)) {
            return false;
        }
        if (binding.length() == 0) {
            unbind(withTag(key));
            return true;
        }
        if (!(binding.region() instanceof Region target) || !allows(target, binding)) {
            return false;
        }
        unbind(withTag(key));
        Set<Access> rights = EnumSet.noneOf(Access.class);
        binding.access().stream().filter(WINDOW_RIGHTS::contains).forEach(rights::add);
        Memory part = target.memory().slice(target.grant.offsetOf(binding.address()), binding.length());
        grant = new Grant(domain(), rkey(), part, rights.contains(Access.ZERO_BASED) ? 0 : binding.address(), rights);
        region = target;
        boundThrough = qp;
        use(target);
        if (type == WindowType.TYPE_2A) {
            use((DeviceObject) qp);
        }
        return true;
    }

    /** Frees a bound type 2 window on behalf of {@code qp}, and tells whether that was allowed. */
    boolean invalidate(QueuePair qp, boolean local) {
        if (type == WindowType.TYPE_1 || boundThrough == null || !qp.domain().equals(domain())) {
            return false;
        }
        // A type 2B window outlives its queue pair, and could otherwise never be bound again.
        boolean allowed = qp.equals(boundThrough) || (local && ((DeviceObject) boundThrough).isClosed());
        if (allowed) {
            unbind(rkey());
        }
        return allowed;
    }

    @Override
    public WindowType type() {
        return type;
    }

    @Override
    public boolean isBound() {
        return length() > 0;
    }

    @Override
    public int nextKey() {
        return withTag(rkey() + 1);
    }

    @Override
    protected void onClose() {
        unbind(rkey());
        super.onClose();
    }

    @Override
    boolean isReachableThrough(QueuePair qp) {
        return type == WindowType.TYPE_1 || qp.equals(boundThrough);
    }

    @Override
    String label() {
        return "MemoryWindow";
    }

    private boolean allows(Region target, WindowBinding binding) {
        Set<Access> rights = target.grant.access();
        return !target.isClosed()
                && target.domain().equals(domain())
                && rights.contains(Access.WINDOW_BIND)
                && !rights.contains(Access.ZERO_BASED)
                && (rights.contains(Access.LOCAL_WRITE) || !Region.changesMemory(binding.access()))
                && target.grant.covers(binding.address(), binding.length());
    }

    private void unbind(int key) {
        if (region != null && boundThrough != null) {
            stopUsing(region);
            stopUsing((DeviceObject) boundThrough);
        }
        region = null;
        boundThrough = null;
        grant = unbound(domain(), key);
    }

    private int withTag(int key) {
        return (rkey() & ~KeyTable.TAG_MASK) | (key & KeyTable.TAG_MASK);
    }

    private static Grant unbound(ProtectionDomain domain, int key) {
        return new Grant(domain, key, NOTHING, 0, EnumSet.noneOf(Access.class));
    }
}
