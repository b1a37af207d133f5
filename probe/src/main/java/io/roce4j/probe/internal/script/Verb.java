package io.roce4j.probe.internal.script;

import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The kinds of line, and the fields of each. A field is required in a case if "!" follows it, and belongs to a fuzz
 * sequence alone if "~" does, and to a case alone if "^" does.
 */
public enum Verb {
    INJECT(
            ">",
            Field.OPERATION,
            "qp~ psn^ ahead at va length key^ rkey^ key-slot~ previous-key~ flip bytes fill data pattern imm operand"
                    + " compare value credits syndrome msn transport opcode ackreq se migreq fecn becn version pkey reserved pad padcnt"
                    + " qkey source-qp selectivity placement cut icrc qpn stranger~ tos^ ttl^ ip-id^ sport^ vlan^ lands^ may-land^ receive^"),
    INJECT_READ_DATA("> read-data", null, "psn continued"),
    EXPECT(
            "<",
            Field.OPERATION,
            "psn msn credits syndrome value bytes data at length imm operand compare ackreq se migreq pad pkey"),
    EXPECT_READ_DATA("< read-data", null, "psn at bytes! resumed"),
    SET(
            null,
            "transport mtu first-psn qp-access read-depth rnr-timer cq-size region-length region-access ack-timeout"
                    + " retry-count rnr-retry srq rtr region-in-other-pd bind-through-other-qp"),
    NEEDS(Field.NEED, ""),
    WAIT(Field.TIME, ""),
    POST(Field.OPERATION, "bytes local at imm operand compare unsignaled fence solicited"),
    POST_RECEIVE(null, "qp~ region~ at~ bytes"),
    BIND(null, "window~ qp~ region~ type at bytes! access!"),
    INVALIDATE(null, "window~"),
    DEALLOCATE(null, "window~"),
    REREGISTER(Field.REGION, "pd~ access!"),
    MOVE_TO_OTHER_PD(Field.REGION, ""),
    DEREGISTER(Field.REGION, ""),
    MODIFY(Field.STATE, "qp~"),
    COMPLETION(null, "request none received written failed status bytes imm invalidated"),
    OUTSTANDING(null, "psn none"),
    EVENT(Field.EVENT, ""),
    MAY_CHANGE(null, "at bytes!"),
    WORD(null, "at value!"),
    QP_ENDS(null, ""),
    QP_MAY_END(null, ""),
    IGNORE_REST(null, ""),
    /** What the Java builder says of the packet before, where a line has fields for it. */
    LANDING(null, "lands may-land receive"),
    // The rest are the fuzzer's alone.
    OPEN_QP(null, "qp transport pd first-psn qp-access read-depth rnr-timer srq rtr"),
    RESET_QP(null, "qp"),
    CLOSE_QP(null, "qp"),
    REGISTER(Field.REGION, "pd at bytes access"),
    RELOCATE(Field.REGION, "at bytes"),
    BURST(null, "qp region count repeats turns"),
    ANSWER(null, ""),
    MAD(Field.MESSAGE, "conversation changes length-change"),
    DECIDE(Field.ACTION, "choice");

    private static final Set<Verb> SHARED =
            EnumSet.of(INJECT, WAIT, POST, POST_RECEIVE, BIND, INVALIDATE, DEALLOCATE, REREGISTER, DEREGISTER, MODIFY);

    final String word;

    /** The field whose value follows the first word without its name. */
    final @Nullable Field subject;

    private final String fields;

    Verb(@Nullable Field subject, String fields) {
        this("", subject, fields);
    }

    Verb(String word, @Nullable Field subject, String fields) {
        this.word = word.isEmpty() ? Value.nameOf(this) : word;
        this.subject = subject;
        this.fields = fields;
    }

    /** The verbs of a fuzz sequence or of a case, by their words. */
    static Map<String, Verb> named(boolean fuzz) {
        return Stream.of(values())
                .filter(verb -> verb != LANDING && (SHARED.contains(verb) || fuzz == verb.compareTo(OPEN_QP) >= 0))
                .collect(Collectors.toMap(verb -> verb.word, verb -> verb));
    }

    List<Field> fields(boolean fuzz) {
        return Stream.of(fields.split(" "))
                .filter(name -> !name.isEmpty() && !name.endsWith(fuzz ? "^" : "~"))
                .flatMap(name -> Field.named(name.replaceAll("[!~^]", "")).stream())
                .toList();
    }

    boolean requires(Field field) {
        return fields.contains(Value.nameOf(field) + "!");
    }
}
