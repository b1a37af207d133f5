package io.roce4j.probe.internal.fuzz;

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
import java.util.SplittableRandom;

/** Keeps the responder's connections alive and changes what is granted. In between it asks for packets. */
final class VerbInventor {
    private static final List<Access> REMOTE = List.of(Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC);
    private static final List<QpType> TYPES =
            List.of(QpType.RC, QpType.RC, QpType.RC, QpType.RC, QpType.UC, QpType.UC, QpType.UD);
    private static final List<WindowType> WINDOW_TYPES = List.of(WindowType.values());

    private final World world;
    private final PacketInventor packets;
    private int focus;

    VerbInventor(World world) {
        this.world = world;
        packets = new PacketInventor(world);
    }

    Step invent(SplittableRandom random) {
        int region = random.nextInt(World.REGIONS);
        if (!world.grants.slot(region).exists && Dice.chance(random, 40)) {
            return register(random, region);
        }
        // Staying with one QP for a while makes its history deep, and shrunk sequences short.
        focus = Dice.chance(random, 10) ? random.nextInt(World.QPS) : focus;
        QpModel qp = world.qps[focus];
        if (qp == null || (!qp.isUp() && Dice.chance(random, 80))) {
            return qp == null || qp.closed || Dice.chance(random, 15) ? open(random) : onQp(Verb.RESET_QP);
        }
        if (Dice.chance(random, qp.receives.isEmpty() ? 25 : 3)) {
            return receive(random, qp);
        }
        return Dice.chance(random, 6) ? change(random, region) : packets.invent(random, qp);
    }

    private Step change(SplittableRandom random, int region) {
        int window = random.nextInt(World.WINDOWS);
        Step other = register(random, region);
        return switch (random.nextInt(24)) {
            case 0 -> onQp(Verb.MODIFY).set(Field.STATE, QpState.ERR);
            case 1 -> onQp(Verb.CLOSE_QP);
            case 2 -> onQp(Verb.RESET_QP);
            case 3, 4, 5 -> new Step(Verb.REREGISTER).setAll(other);
            case 6, 7 -> new Step(Verb.RELOCATE).setAll(other).unset(Field.ACCESS);
            case 8, 9 -> new Step(Verb.DEREGISTER).set(Field.REGION, region);
            case 10, 11, 12 -> new Step(Verb.INVALIDATE).set(Field.WINDOW, window);
            case 13, 14, 15, 16 -> new Step(Verb.DEALLOCATE).set(Field.WINDOW, window);
            case 17 ->
                onQp(Verb.BURST)
                        .set(Field.REGION, region)
                        .set(Field.COUNT, 1L + Dice.upTo(random, 20))
                        .set(Field.REPEATS, random.nextBoolean())
                        .set(Field.TURNS, random.nextBoolean() ? -1 : random.nextInt(40));
            default -> bind(random, window, region);
        };
    }

    private Step onQp(Verb verb) {
        return new Step(verb).set(Field.QP, focus);
    }

    private Step open(SplittableRandom random) {
        Set<Access> access = rights(random, 95);
        if (world.session.isSelf() && Dice.chance(random, 90)) {
            access.add(Access.FLUSH_GLOBAL);
            access.add(random.nextBoolean() ? Access.FLUSH_GLOBAL : Access.FLUSH_PERSISTENT);
        }
        int depth = Dice.chance(random, 4) ? 0 : 1 << random.nextInt(5);
        return onQp(Verb.OPEN_QP)
                .set(Field.TRANSPORT, Dice.pick(random, TYPES))
                .set(Field.PD, domain(random))
                .set(Field.SRQ, Dice.chance(random, 20))
                .set(Field.FIRST_PSN, Dice.psn(random))
                .set(Field.QP_ACCESS, access)
                .set(Field.READ_DEPTH, depth)
                .set(Field.RNR_TIMER, random.nextInt(32))
                .set(Field.RTR, Dice.chance(random, 8));
    }

    private Step register(SplittableRandom random, int region) {
        int memory = world.usableMemory();
        int offset = random.nextInt(memory / 2) & (random.nextBoolean() ? -1 : -8);
        int length = 1 + random.nextInt(Dice.chance(random, 15) ? 64 : memory - offset);
        Set<Access> access = rights(random, 85);
        if (access.isEmpty()) {
            // Linux 6.1 gives a region without remote rights the R_Key 0, and the model knows regions by their keys.
            access.add(Access.REMOTE_READ);
        }
        if (access.contains(Access.REMOTE_WRITE) || access.contains(Access.REMOTE_ATOMIC) || random.nextBoolean()) {
            access.add(Access.LOCAL_WRITE);
        }
        access.add(Access.WINDOW_BIND);
        if (world.session.isSelf() && Dice.chance(random, 80)) {
            access.add(Access.FLUSH_GLOBAL);
        }
        return Step.of(Verb.REGISTER, offset, length)
                .set(Field.REGION, region)
                .set(Field.PD, domain(random))
                .set(Field.ACCESS, Dice.chance(random, 4) ? Set.of(Access.REMOTE_READ) : access);
    }

    private Step bind(SplittableRandom random, int window, int slot) {
        Grant region = world.grants.slot(slot);
        int skipped = Dice.upTo(random, region.length / 2);
        WindowType type = Dice.pick(random, WINDOW_TYPES);
        Set<Access> access = rights(random, 80);
        if (type != WindowType.TYPE_1 && Dice.chance(random, 30)) {
            access.add(Access.ZERO_BASED);
        }
        Step bind =
                Step.of(Verb.BIND, region.offset + skipped, 1 + random.nextInt(Math.max(1, region.length - skipped)));
        bind.set(Field.QP, focus).set(Field.REGION, slot).set(Field.WINDOW, window);
        return bind.set(Field.TYPE, type).set(Field.ACCESS, access);
    }

    private Step receive(SplittableRandom random, QpModel qp) {
        int slot = random.nextInt(World.REGIONS);
        for (int tries = Dice.chance(random, 95) ? World.REGIONS : 0;
                tries > 0 && !world.grants.slot(slot).opensTo(qp, Access.LOCAL_WRITE);
                tries--) {
            slot = (slot + 1) % World.REGIONS;
        }
        Grant region = world.grants.slot(slot);
        int length = Dice.upTo(random, region.length);
        int offset = region.offset + Dice.upTo(random, region.length - length);
        long slip = Dice.chance(random, 3) ? Dice.nudge(random) % 16 : 0;
        return Step.of(Verb.POST_RECEIVE, offset + slip, length)
                .set(Field.QP, focus)
                .set(Field.REGION, slot);
    }

    private static int domain(SplittableRandom random) {
        return Dice.chance(random, 85) ? 0 : 1;
    }

    private static Set<Access> rights(SplittableRandom random, int percent) {
        Set<Access> rights = EnumSet.noneOf(Access.class);
        for (Access right : REMOTE) {
            if (Dice.chance(random, percent)) {
                rights.add(right);
            }
        }
        return rights;
    }
}
