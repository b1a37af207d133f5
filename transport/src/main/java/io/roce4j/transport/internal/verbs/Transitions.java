package io.roce4j.transport.internal.verbs;

import static io.roce4j.transport.QpAttributes.Name.ACCESS;
import static io.roce4j.transport.QpAttributes.Name.DESTINATION_QP;
import static io.roce4j.transport.QpAttributes.Name.MIN_RNR_TIMER;
import static io.roce4j.transport.QpAttributes.Name.NOTIFY_DRAINED;
import static io.roce4j.transport.QpAttributes.Name.PATH;
import static io.roce4j.transport.QpAttributes.Name.PATH_MTU;
import static io.roce4j.transport.QpAttributes.Name.QKEY;
import static io.roce4j.transport.QpAttributes.Name.READ_DEPTH;
import static io.roce4j.transport.QpAttributes.Name.RECEIVE_PSN;
import static io.roce4j.transport.QpAttributes.Name.RESPONDER_READ_DEPTH;
import static io.roce4j.transport.QpAttributes.Name.RETRY_COUNT;
import static io.roce4j.transport.QpAttributes.Name.RNR_RETRY;
import static io.roce4j.transport.QpAttributes.Name.SEND_PSN;
import static io.roce4j.transport.QpAttributes.Name.TIMEOUT;

import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpAttributes.Name;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.Checks;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** The state machine of a queue pair: its transitions, and the attributes that each requires and allows. */
public final class Transitions {
    private static final Set<Name> NONE = Set.of();
    private static final Set<Name> RIGHTS = Set.of(ACCESS, QKEY);
    private static final Set<Name> WHILE_SENDING = Set.of(ACCESS, QKEY, MIN_RNR_TIMER);

    /** For all types at once; {@link #has} says which attributes a type has. */
    private static final List<Transition> TABLE = List.of(
            new Transition(QpState.RESET, QpState.INIT, RIGHTS, NONE),
            new Transition(QpState.INIT, QpState.INIT, NONE, RIGHTS),
            new Transition(
                    QpState.INIT,
                    QpState.RTR,
                    Set.of(PATH, PATH_MTU, DESTINATION_QP, RECEIVE_PSN, RESPONDER_READ_DEPTH, MIN_RNR_TIMER),
                    RIGHTS),
            new Transition(
                    QpState.RTR,
                    QpState.RTS,
                    Set.of(SEND_PSN, TIMEOUT, RETRY_COUNT, RNR_RETRY, READ_DEPTH),
                    WHILE_SENDING),
            new Transition(QpState.RTS, QpState.RTS, NONE, WHILE_SENDING),
            new Transition(QpState.RTS, QpState.SQD, NONE, Set.of(NOTIFY_DRAINED)),
            new Transition(QpState.SQD, QpState.RTS, NONE, WHILE_SENDING),
            new Transition(
                    QpState.SQD,
                    QpState.SQD,
                    NONE,
                    Set.of(
                            ACCESS,
                            QKEY,
                            PATH,
                            TIMEOUT,
                            RETRY_COUNT,
                            RNR_RETRY,
                            READ_DEPTH,
                            RESPONDER_READ_DEPTH,
                            MIN_RNR_TIMER)),
            new Transition(QpState.SQE, QpState.RTS, NONE, RIGHTS));

    private record Transition(QpState from, QpState to, Set<Name> required, Set<Name> optional) {}

    private Transitions() {}

    /** Throws unless {@code attributes} take a queue pair of {@code type} from one state to the other. */
    static void check(QpType type, QpState from, QpState to, QpAttributes attributes) {
        Transition transition = find(from, to);
        List<Name> missing = new ArrayList<>();
        List<Name> refused = new ArrayList<>();
        for (Name name : Name.values()) {
            boolean required = has(type, name) && transition.required.contains(name);
            boolean optional = has(type, name) && transition.optional.contains(name);
            if (required && !attributes.has(name)) {
                missing.add(name);
            } else if (!required && !optional && attributes.has(name)) {
                refused.add(name);
            }
        }
        if (!missing.isEmpty() || !refused.isEmpty()) {
            throw Checks.invalid(from + " to " + to + " on " + type
                    + (refused.isEmpty() ? " needs " + missing : " does not take " + refused));
        }
    }

    /** Returns those of {@code attributes} that the step to {@code to} on the way from RESET to RTS requires. */
    public static QpAttributes requiredFor(QpType type, QpState to, QpAttributes attributes) {
        Set<Name> required = find(QpState.values()[to.ordinal() - 1], to).required;
        return attributes.only(name -> has(type, name) && required.contains(name));
    }

    /** Tells whether queue pairs of {@code type} have an attribute. */
    static boolean has(QpType type, Name name) {
        return switch (name) {
            case SEND_PSN, NOTIFY_DRAINED -> true;
            case QKEY -> type == QpType.UD;
            case ACCESS, PATH, PATH_MTU, DESTINATION_QP, RECEIVE_PSN -> type != QpType.UD;
            case RESPONDER_READ_DEPTH, READ_DEPTH, MIN_RNR_TIMER, TIMEOUT, RETRY_COUNT, RNR_RETRY -> type == QpType.RC;
        };
    }

    private static Transition find(QpState from, QpState to) {
        if (to == QpState.RESET || (to == QpState.ERR && from != QpState.RESET)) {
            return new Transition(from, to, NONE, NONE);
        }
        return TABLE.stream()
                .filter(transition -> transition.from == from && transition.to == to)
                .findFirst()
                .orElseThrow(() -> new VerbsException(
                        VerbsException.Reason.INVALID_STATE, "a queue pair cannot go from " + from + " to " + to));
    }
}
