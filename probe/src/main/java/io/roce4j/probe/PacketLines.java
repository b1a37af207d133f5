package io.roce4j.probe;

import io.roce4j.codec.Header;
import io.roce4j.codec.Kind;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Psn;
import io.roce4j.probe.internal.Needs;
import io.roce4j.probe.internal.QpSetup;
import io.roce4j.probe.internal.Work;
import io.roce4j.probe.internal.script.PacketNames;
import io.roce4j.probe.internal.script.Value;
import io.roce4j.probe.internal.script.Words;
import io.roce4j.transport.QpType;
import java.util.EnumSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The lines that inject a packet, expect one, or post a request. A line without a PSN goes on from those before it. */
final class PacketLines {
    private static final int MOST_BYTES = 1 << 20;
    private static final Map<String, Operation> POSTABLE = Stream.of(
                    Operation.SEND_ONLY,
                    Operation.WRITE_ONLY,
                    Operation.READ_REQUEST,
                    Operation.COMPARE_SWAP,
                    Operation.FETCH_ADD)
            .collect(Collectors.toMap(PacketNames::of, operation -> operation));

    /** The PSNs of one direction of requests. */
    private static final class Sequence {
        int newest;
        int next;

        int take(Words words, boolean request) {
            int psn = words.integer("psn", -Psn.MASK, Psn.MASK, request ? next : newest);
            if (request) {
                newest = psn;
                next = psn + 1;
            }
            return psn;
        }
    }

    private final Script script;
    private final Plan plan;
    private final Sequence ours = new Sequence();
    private final Sequence theirs = new Sequence();
    private final TreeMap<Integer, Integer> postedEnds = new TreeMap<>(Map.of(Integer.MIN_VALUE, 0));

    PacketLines(Script script) {
        this.script = script;
        plan = script.plan();
    }

    void inject(Words words) {
        Value name = words.next("the packet");
        if (name.word().equals("read-data")) {
            int psn = theirs.take(words, false);
            boolean continued = words.flag("continued");
            plan.need(Need.REQUESTER);
            plan.add(run -> run.answerRead(psn, continued));
            return;
        }
        Packet packet = PacketFields.packet(name, words);
        boolean request = packet.operation().kind().isRequest();
        int psn = (request ? ours : theirs).take(words, request);
        if (request) {
            ours.next = psn + packet.psnCount(plan.mtu);
        }
        script.inject(psn, packet);
        int receive = words.integer("receive", 0, Integer.MAX_VALUE, -1);
        words.field("lands").map(PacketLines::offset).ifPresent(at -> {
            if (receive < 0) {
                script.landsAt(at);
            } else {
                script.landsInReceive(receive, at);
            }
        });
        words.field("may-land").map(PacketLines::offset).ifPresent(at -> {
            if (receive < 0) {
                script.mayLandAt(at);
            } else {
                script.mayLandInReceive(receive, at);
            }
        });
    }

    void expect(Words words) {
        if (words.flag("read-data")) {
            int psn = ours.take(words, false);
            int at = words.field("at").map(PacketLines::offset).orElse(0);
            int length = words.required("bytes").integer(0, MOST_BYTES);
            boolean resumed = words.flag("resumed");
            plan.add(run -> run.expectRead(psn, at, length, resumed));
            return;
        }
        Timing timing = new Timing(
                words.field("after").map(Value::nanos).orElse(0L),
                words.field("within")
                        .or(() -> words.field("for"))
                        .map(Value::nanos)
                        .orElse(Timing.OPEN),
                words.flag("or-earlier"));
        int next = theirs.next;
        Reply reply = words.alternatives().stream()
                .map(each -> {
                    theirs.next = next;
                    return alternative(each);
                })
                .reduce(Reply::or)
                .orElseThrow();
        plan.add(run -> run.expect(reply, timing));
    }

    private Reply alternative(Words words) {
        Value name = words.next("the packet");
        Reply reply = Reply.silence();
        if (!name.word().equals("silence")) {
            Operation operation = name.choice(PacketNames.OPERATIONS);
            boolean request = operation.kind().isRequest();
            int psn = (request ? theirs : ours).take(words, request);
            if (operation == Operation.READ_REQUEST) {
                theirs.next = postedEnds.floorEntry(psn).getValue();
            }
            reply = ReplyFields.reply(name, words, QpSetup.transportOf(plan.type), psn);
        }
        words.end();
        return reply;
    }

    void post(Words words) {
        Value name = words.next("the operation");
        Operation plain = name.choice(POSTABLE);
        if (plan.type == QpType.UD) {
            throw name.error("a script cannot post on a UD QP");
        }
        Optional<Value> immediate = words.field("imm");
        Optional<Value> extra = immediate.or(() -> words.field("invalidate"));
        Operation operation = extra.map(
                        value -> PacketNames.with(immediate.isPresent() ? Header.IMM_DT : Header.IETH, plain, value))
                .orElse(plain);
        boolean atomic = plain.kind() == Kind.ATOMIC;
        int length = atomic ? Long.BYTES : words.integer("bytes", 0, plan.regionLength(), 0);
        Set<Work.Flag> flags = EnumSet.allOf(Work.Flag.class);
        flags.removeIf(flag -> !words.flag(Value.nameOf(flag)));
        Work work = new Work(
                operation,
                words.integer("local", 0, plan.regionLength() - length, 0),
                length,
                Work.REMOTE_ADDRESS + words.field("at").map(Value::number).orElse(0L),
                extra.map(value -> value.bits(32)).orElse(0),
                atomic
                        ? words.required(plain == Operation.FETCH_ADD ? "add" : "swap")
                                .number()
                        : 0,
                plain == Operation.COMPARE_SWAP ? words.required("compare").number() : 0,
                flags);
        int first = postedEnds.lastEntry().getValue();
        postedEnds.put(first, first + work.psnCount(plan.mtu));
        plan.need(Need.REQUESTER);
        Needs.of(operation).forEach(plan::need);
        int number = plan.posted++;
        plan.add(run -> run.post(number, work));
    }

    private static int offset(Value value) {
        return value.integer(-MOST_BYTES, MOST_BYTES);
    }
}
