package io.roce4j.probe.internal.fuzz;

import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.QpSetup;
import io.roce4j.probe.internal.Wait;
import io.roce4j.transport.Access;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.WindowType;
import java.util.EnumSet;
import java.util.Set;

/** Takes the steps that are verbs, on the target and in the model alike. Only valid calls are made. */
final class Verbs {
    static final int MOST_RECEIVES = 16;

    private static final Set<Access> WINDOW_RIGHTS =
            EnumSet.of(Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC, Access.ZERO_BASED);
    private static final Set<Access> QP_RIGHTS = EnumSet.of(
            Access.REMOTE_WRITE,
            Access.REMOTE_READ,
            Access.REMOTE_ATOMIC,
            Access.FLUSH_GLOBAL,
            Access.FLUSH_PERSISTENT);

    private final World world;
    private final Host host;
    private final Grants grants;
    private long nextReceive;
    private int nextProbeQp = 0x1000;

    Verbs(World world) {
        this.world = world;
        host = world.session.host();
        grants = world.grants;
    }

    void perform(Step step) {
        if (step instanceof Step.Receive receive) {
            post(receive);
        } else if (step instanceof Step.OpenQp open) {
            open(open);
        } else if (step instanceof Step.ResetQp reset) {
            reset(reset.qp());
        } else if (step instanceof Step.FailQp fail) {
            fail(fail.qp());
        } else if (step instanceof Step.CloseQp close) {
            close(close.qp());
        } else if (step instanceof Step.Register register) {
            register(register);
        } else if (step instanceof Step.Reregister change) {
            reregister(change);
        } else if (step instanceof Step.Relocate move) {
            relocate(move);
        } else if (step instanceof Step.Deregister deregister) {
            deregister(deregister.region());
        } else if (step instanceof Step.Bind bind) {
            bind(bind);
        } else if (step instanceof Step.Invalidate invalidate) {
            invalidate(grants.window(invalidate.window()));
        } else if (step instanceof Step.Deallocate deallocate) {
            deallocate(deallocate.window());
        }
    }

    private void post(Step.Receive step) {
        QpModel qp = world.qps[step.qp()];
        if (qp == null || qp.closed || qp.receives.size() >= MOST_RECEIVES || !inMemory(step.offset(), step.length())) {
            return;
        }
        QpModel.Posted receive =
                new QpModel.Posted(nextReceive++, grants.slot(step.region()).key, step.offset(), step.length());
        host.postReceive(qp.slot, receive.id(), receive.offset(), receive.length(), step.region(), receive.key());
        qp.receives.add(receive);
        if (qp.ended && !qp.setup.sharedQueue()) {
            world.expectFailure(qp, Wait.PATIENT, true);
        }
    }

    private void open(Step.OpenQp step) {
        if (!QP_RIGHTS.containsAll(step.access())) {
            return;
        }
        close(step.qp());
        QpSetup setup = new QpSetup(
                step.type(),
                step.domain(),
                step.sharedQueue(),
                2 * MOST_RECEIVES,
                world.mtu,
                nextProbeQp++,
                step.firstPsn(),
                step.access(),
                step.readDepth(),
                step.rnrTimer(),
                step.stayInRtr());
        world.qps[step.qp()] = new QpModel(step.qp(), setup, host.createQp(step.qp(), setup));
    }

    /** What RESET does to a shared receive that is in use is open, so such a QP is left alone. */
    private void reset(int slot) {
        QpModel qp = world.qps[slot];
        if (qp == null || qp.closed || (qp.setup.sharedQueue() && qp.open != null)) {
            return;
        }
        host.moveTo(slot, QpState.RESET);
        host.connect(slot, qp.setup);
        QpModel fresh = new QpModel(slot, qp.setup, qp.number);
        if (qp.setup.sharedQueue()) {
            fresh.receives.addAll(qp.receives);
        }
        world.qps[slot] = fresh;
    }

    private void fail(int slot) {
        QpModel qp = world.qps[slot];
        if (qp != null && qp.isUp()) {
            host.moveTo(slot, QpState.ERR);
            world.end(qp);
        }
    }

    private void close(int slot) {
        QpModel qp = world.qps[slot];
        if (qp == null || qp.closed) {
            return;
        }
        for (int window = 0; window < Step.WINDOWS; window++) {
            if (grants.window(window).qp == slot) {
                deallocate(window);
            }
        }
        host.events();
        host.destroyQp(slot);
        qp.closed = true;
    }

    private void register(Step.Register step) {
        Grant region = grants.slot(step.region());
        if (step.length() == 0
                || !inMemory(step.offset(), step.length())
                || !suitRegion(step.access())
                || grants.hasWindowOn(step.region())) {
            return;
        }
        deregister(step.region());
        region.rekey(host.register(step.region(), step.domain(), step.offset(), step.length(), step.access()));
        region.exists = true;
        region.domain = step.domain();
        region.access = step.access();
        region.offset = step.offset();
        region.length = step.length();
    }

    private void reregister(Step.Reregister step) {
        if (isChangeable(step.region()) && suitRegion(step.access())) {
            int key = host.reregister(step.region(), step.domain(), step.access());
            if (key != grants.slot(step.region()).key) {
                grants.slot(step.region()).rekey(key);
            }
            grants.slot(step.region()).domain = step.domain();
            grants.slot(step.region()).access = step.access();
        }
    }

    private void relocate(Step.Relocate step) {
        if (isChangeable(step.region()) && step.length() > 0 && inMemory(step.offset(), step.length())) {
            host.relocate(step.region(), step.offset(), step.length());
            grants.slot(step.region()).offset = step.offset();
            grants.slot(step.region()).length = step.length();
        }
    }

    void deregister(int region) {
        if (isChangeable(region)) {
            host.deregister(region);
            grants.slot(region).exists = false;
        }
    }

    private void bind(Step.Bind step) {
        QpModel qp = world.qps[step.qp()];
        Grant region = grants.slot(step.region());
        boolean typeOne = step.type() == WindowType.TYPE_1;
        if (qp == null
                || !canPost(qp)
                || !region.opensTo(qp, Access.WINDOW_BIND)
                || step.length() <= 0
                || region.locate(Host.BASE + step.offset(), step.length()) == Grants.REFUSED
                || !WINDOW_RIGHTS.containsAll(step.access())
                || (writes(step.access()) && !region.access.contains(Access.LOCAL_WRITE))
                || (typeOne && step.access().contains(Access.ZERO_BASED))) {
            return;
        }
        Grant window = grants.window(step.window());
        if (!window.exists
                || window.type != step.type()
                || window.domain != region.domain
                || (window.grants() && !typeOne)) {
            deallocate(step.window());
            window.rekey(host.allocateWindow(step.window(), region.domain, step.type()));
            window.exists = true;
            window.type = step.type();
            window.domain = region.domain;
        }
        window.rekey(host.bind(qp.slot, step.window(), step.region(), step.offset(), step.length(), step.access()));
        window.access = step.access();
        window.offset = step.offset();
        window.length = step.length();
        window.region = step.region();
        window.qp = typeOne ? Grant.ANY_QP : qp.slot;
    }

    private void invalidate(Grant window) {
        QpModel qp = window.grants() && window.isTypeTwo() ? world.qps[window.qp] : null;
        if (qp != null && canPost(qp)) {
            host.invalidate(qp.slot, window.key);
            window.length = 0;
        }
    }

    private void deallocate(int slot) {
        Grant window = grants.window(slot);
        if (window.exists) {
            host.deallocateWindow(slot);
            window.exists = false;
            window.length = 0;
        }
    }

    private static boolean canPost(QpModel qp) {
        return qp.isUp() && qp.setup.type() != QpType.UD && !qp.setup.stayInRtr();
    }

    private boolean isChangeable(int region) {
        return grants.slot(region).exists && !grants.hasWindowOn(region);
    }

    private boolean inMemory(int offset, int length) {
        return offset >= 0 && length >= 0 && length <= world.usableMemory() - offset;
    }

    private static boolean suitRegion(Set<Access> access) {
        return (!writes(access) || access.contains(Access.LOCAL_WRITE))
                && !access.contains(Access.ZERO_BASED)
                && !access.contains(Access.FLUSH_PERSISTENT);
    }

    private static boolean writes(Set<Access> access) {
        return access.contains(Access.REMOTE_WRITE) || access.contains(Access.REMOTE_ATOMIC);
    }
}
