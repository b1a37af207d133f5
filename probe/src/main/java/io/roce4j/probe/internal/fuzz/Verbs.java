package io.roce4j.probe.internal.fuzz;

import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
import io.roce4j.transport.Access;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.WindowType;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Takes the steps that are verbs, on the target and in the model alike. Only valid calls are made. */
final class Verbs {
    private static final int MOST_RECEIVES = 16;
    private static final Set<Access> REMOTE = EnumSet.of(Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC);

    private final World world;
    private final Host host;
    private final Grants grants;
    private long nextReceive;
    private int nextProbeQp = 0x1000;

    Verbs(World world) {
        this.world = world;
        host = world.host;
        grants = world.grants;
    }

    void perform(Step step) {
        QpModel qp = world.qps[step.integer(Field.QP)];
        int region = step.integer(Field.REGION);
        switch (step.verb) {
            case OPEN_QP -> open(step, qp);
            case REGISTER, REREGISTER, RELOCATE -> register(step, region, grants.slot(region));
            case DEREGISTER -> deregister(region);
            case INVALIDATE -> invalidate(grants.window(step.integer(Field.WINDOW)));
            case DEALLOCATE -> deallocate(step.integer(Field.WINDOW));
            default -> {
                if (qp != null && !qp.closed) {
                    perform(step, qp);
                }
            }
        }
    }

    private void perform(Step step, QpModel qp) {
        if (step.verb == Verb.POST_RECEIVE && qp.receives.size() < MOST_RECEIVES && inMemory(step)) {
            int region = step.integer(Field.REGION);
            QpModel.Posted receive = new QpModel.Posted(
                    nextReceive++, grants.slot(region).key, step.integer(Field.AT), step.integer(Field.BYTES));
            host.postReceive(qp.slot, receive.id(), receive.offset(), receive.length(), region, receive.key());
            qp.receives.add(receive);
            if (qp.ended && !qp.sharesQueue) {
                world.expectFailure(qp, Wait.PATIENT, true);
            }
        } else if (step.verb == Verb.RESET_QP && !(qp.sharesQueue && qp.open != null)) {
            // What RESET does to a shared receive that is in use is open, so such a QP is left alone.
            host.moveTo(qp.slot, QpState.RESET);
            QpModel fresh =
                    new QpModel(qp.slot, qp.setup, host.connect(qp.slot, qp.setup, qp.number, qp.connection().probeQp));
            fresh.receives.addAll(qp.sharesQueue ? qp.receives : List.of());
            world.qps[qp.slot] = fresh;
        } else if (step.verb == Verb.MODIFY && step.get(Field.STATE) == QpState.ERR.ordinal() && qp.isUp()) {
            host.moveTo(qp.slot, QpState.ERR);
            world.end(qp);
        } else if (step.verb == Verb.CLOSE_QP) {
            close(qp);
        } else if (step.verb == Verb.BIND) {
            bind(step, qp);
        }
    }

    private void open(Step step, @Nullable QpModel old) {
        if (holdsOnly(step, Field.QP_ACCESS, Access.FLUSH_GLOBAL, Access.FLUSH_PERSISTENT)) {
            if (old != null && !old.closed) {
                close(old);
            }
            int slot = step.integer(Field.QP);
            Step setup = step.copy()
                    .set(Field.MTU, world.mtu)
                    .set(Field.READ_DEPTH, Math.min(step.get(Field.READ_DEPTH), QpModel.MOST_READS));
            world.qps[slot] = new QpModel(slot, setup, host.createQp(slot, setup, nextProbeQp++));
        }
    }

    private void close(QpModel qp) {
        IntStream.range(0, World.WINDOWS)
                .filter(window -> grants.window(window).qp == qp.slot)
                .forEach(this::deallocate);
        host.events();
        host.destroyQp(qp.slot);
        qp.closed = true;
    }

    /** Registers a region, or changes its PD and rights, or its range. */
    private void register(Step step, int slot, Grant region) {
        Set<Access> access = step.rights(Field.ACCESS);
        int domain = step.integer(Field.PD);
        int offset = step.integer(Field.AT);
        int length = step.integer(Field.BYTES);
        if (grants.hasWindowOn(slot)
                || (step.verb != Verb.REGISTER && !region.exists)
                || (step.verb != Verb.REREGISTER && (length == 0 || !inMemory(step)))
                || (writes(step) && !access.contains(Access.LOCAL_WRITE))
                || access.contains(Access.ZERO_BASED)
                || access.contains(Access.FLUSH_PERSISTENT)) {
            return;
        }
        if (step.verb == Verb.REGISTER) {
            deregister(slot);
            region.register(host.register(slot, domain, offset, length, access), step);
        } else if (step.verb == Verb.REREGISTER) {
            region.register(host.reregister(slot, domain, access), step);
        } else {
            host.relocate(slot, offset, length);
            region.register(region.key, step);
        }
    }

    void deregister(int region) {
        if (grants.slot(region).exists && !grants.hasWindowOn(region)) {
            host.deregister(region);
            grants.slot(region).exists = false;
        }
    }

    /** Binds a window, after allocating it if the slot holds none that can be bound so. */
    private void bind(Step step, QpModel qp) {
        Grant region = grants.slot(step.integer(Field.REGION));
        WindowType type = WindowType.values()[(int) step.get(Field.TYPE, WindowType.TYPE_2B.ordinal())];
        boolean typeOne = type == WindowType.TYPE_1;
        if (!canPost(qp)
                || !region.opensTo(qp, Access.WINDOW_BIND)
                || !step.is(Field.BYTES)
                || region.locate(Host.BASE + step.get(Field.AT), step.get(Field.BYTES)) == Grants.REFUSED
                || !holdsOnly(step, Field.ACCESS, typeOne ? Access.REMOTE_READ : Access.ZERO_BASED)
                || (writes(step) && !region.access.contains(Access.LOCAL_WRITE))) {
            return;
        }
        int slot = step.integer(Field.WINDOW);
        Grant window = grants.window(slot);
        if (!window.exists || window.type != type || window.domain != region.domain || (window.grants() && !typeOne)) {
            deallocate(slot);
            window.register(host.allocateWindow(slot, region.domain, type), step);
            window.domain = region.domain;
            window.type = type;
        }
        window.register(host.bind(qp.slot, step), step);
        window.region = step.integer(Field.REGION);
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
        if (grants.window(slot).exists) {
            host.deallocateWindow(slot);
            grants.window(slot).exists = false;
        }
    }

    private static boolean canPost(QpModel qp) {
        return qp.isUp() && qp.type != QpType.UD && !qp.setup.is(Field.RTR);
    }

    private boolean inMemory(Step step) {
        return step.get(Field.AT) >= 0 && step.get(Field.BYTES) <= world.usableMemory() - step.get(Field.AT);
    }

    /** Whether the rights are the remote ones and these at most. */
    private static boolean holdsOnly(Step step, Field rights, Access... more) {
        return (step.get(rights) & ~(Step.bitsOf(REMOTE) | Step.bitsOf(List.of(more)))) == 0;
    }

    private static boolean writes(Step step) {
        return step.lists(Field.ACCESS, Access.REMOTE_WRITE) || step.lists(Field.ACCESS, Access.REMOTE_ATOMIC);
    }
}
