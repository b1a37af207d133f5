package io.roce4j.run.internal.link;

import io.roce4j.run.internal.os.Errno;
import io.roce4j.transport.internal.os.Libc;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The commands of {@code enum ib_uverbs_write_cmds} that the device has, each named after the call that writes it. */
public enum Verb {
    OPEN_DEVICE(0),
    QUERY_DEVICE(1),
    QUERY_PORT(2),
    ALLOC_PD(3),
    DEALLOC_PD(4),
    CREATE_AH(5),
    DESTROY_AH(8),
    REG_MR(9),
    REREG_MR(11),
    DEREG_MR(13),
    ALLOC_MW(14),
    DEALLOC_MW(16),
    CREATE_COMP_CHANNEL(17),
    CREATE_CQ(18),
    RESIZE_CQ(19),
    DESTROY_CQ(20),
    POLL_CQ(21),
    REQ_NOTIFY_CQ(23),
    CREATE_QP(24),
    QUERY_QP(25),
    MODIFY_QP(26),
    DESTROY_QP(27),
    POST_SEND(28),
    POST_RECV(29),
    ATTACH_MCAST(30),
    DETACH_MCAST(31),
    CREATE_SRQ(32),
    MODIFY_SRQ(33),
    QUERY_SRQ(34),
    DESTROY_SRQ(35),
    POST_SRQ_RECV(36);

    private static final @Nullable Verb[] BY_COMMAND = new Verb[POST_SRQ_RECV.command + 1];

    static {
        for (Verb verb : values()) {
            BY_COMMAND[verb.command] = verb;
        }
    }

    private final int command;
    private final String function = "ibv_" + name().toLowerCase(Locale.ROOT);

    Verb(int command) {
        this.command = command;
    }

    /** Returns the verb of a command, or throws EOPNOTSUPP. */
    public static Verb of(int command) {
        Verb verb = command >= 0 && command < BY_COMMAND.length ? BY_COMMAND[command] : null;
        if (verb == null) {
            throw new Errno(Libc.EOPNOTSUPP, "the device lacks this verb");
        }
        return verb;
    }

    /** Returns its name in libibverbs. */
    public String function() {
        return function;
    }

    /** Tells whether the provider does it in shared memory, so that a command only announces it. */
    public boolean usesRings() {
        return this == POST_SEND || this == POST_RECV || this == POST_SRQ_RECV || this == POLL_CQ;
    }

    /** Tells whether it frees an object, which a failed device still does. */
    public boolean frees() {
        return name().matches("(DEALLOC|DESTROY|DEREG|DETACH)_.*");
    }
}
