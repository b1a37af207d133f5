package io.roce4j.probe;

import io.roce4j.codec.Syndrome;
import io.roce4j.probe.internal.Retries;
import io.roce4j.probe.internal.script.ScriptError;
import io.roce4j.probe.internal.script.SourceLine;
import io.roce4j.probe.internal.script.Value;
import io.roce4j.probe.internal.script.Words;
import io.roce4j.transport.Access;
import io.roce4j.transport.AsyncEvent;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Turns the lines of a case into the calls of a {@link Script}. */
final class ScriptCompiler {
    private static final int MOST_REPEATS = 100_000;
    private static final int MOST_BYTES = 1 << 20;
    private static final Map<String, Key> REGIONS = Map.of("region", Key.REGION, "receive-region", Key.RECEIVE_REGION);
    private static final Map<String, Access> RIGHTS = Arrays.stream(Access.values())
            .collect(
                    Collectors.toMap(right -> Value.nameOf(right).replaceFirst("remote-|window-", ""), right -> right));

    private final Script script;
    private final Plan plan;
    private final PacketLines packets;
    private final Map<String, Consumer<Words>> statements = new HashMap<>();
    private @Nullable Long round;

    ScriptCompiler(Script script) {
        this.script = script;
        plan = script.plan();
        packets = new PacketLines(script);
        statements.put(">", packets::inject);
        statements.put("<", packets::expect);
        statements.put("set", this::set);
        statements.put("needs", this::needs);
        statements.put("wait", this::pause);
        statements.put("post", packets::post);
        statements.put("post-receive", words -> script.postReceive(words.integer("bytes", 0, MOST_BYTES, 0)));
        statements.put("bind", this::bind);
        statements.put("invalidate", words -> script.invalidateWindow());
        statements.put("deallocate", words -> script.deallocateWindow());
        statements.put("reregister", words -> script.reregister(region(words), rights(words.required("access"))));
        statements.put("move-to-other-pd", words -> script.moveToOtherPd(region(words)));
        statements.put("deregister", words -> script.deregister(region(words)));
        statements.put(
                "modify",
                words -> script.moveTo(
                        words.next("the state").choice(Map.of("reset", QpState.RESET, "err", QpState.ERR))));
        statements.put("completion", this::completion);
        statements.put(
                "event", words -> script.expectEvent(words.next("the event").choice(AsyncEvent.Type.class)));
        statements.put(
                "may-change",
                words -> script.mayChange(offset(words), words.required("bytes").integer(0, MOST_BYTES)));
        statements.put(
                "word",
                words -> script.wordBecomes(
                        offset(words), words.required("value").number()));
        statements.put("qp-ends", words -> script.expectQpError());
        statements.put("qp-may-end", words -> script.mayEndQp());
        statements.put("ignore-rest", words -> script.ignoreTheRest());
    }

    void compile(List<SourceLine> lines) {
        for (Iterator<SourceLine> each = lines.iterator(); each.hasNext(); ) {
            SourceLine line = each.next();
            if (line.keyword().equals("repeat")) {
                repeat(line, each);
            } else {
                compile(line);
            }
        }
    }

    private void repeat(SourceLine head, Iterator<SourceLine> rest) {
        Words words = Words.of(head, this::variable);
        words.next("repeat");
        int count = words.next("the count").integer(0, MOST_REPEATS);
        words.end();
        List<SourceLine> body = new ArrayList<>();
        while (rest.hasNext()) {
            SourceLine line = rest.next();
            if (line.keyword().equals("repeat")) {
                throw line.error("a repeat cannot be inside another");
            }
            if (line.text().strip().equalsIgnoreCase("end")) {
                for (long i = 0; i < count; i++) {
                    round = i;
                    body.forEach(this::compile);
                }
                round = null;
                return;
            }
            body.add(line);
        }
        throw head.error("this repeat has no end");
    }

    private void compile(SourceLine line) {
        plan.line = line;
        Words words = Words.of(line, this::variable);
        try {
            words.next("the first word").choice(statements).accept(words);
        } catch (ScriptError e) {
            throw e;
        } catch (IllegalArgumentException | IllegalStateException e) {
            throw line.error(String.valueOf(e.getMessage()));
        }
        words.end();
    }

    private @Nullable Long variable(String name) {
        return switch (name) {
            case "mtu" -> Long.valueOf(plan.mtu);
            case "i" -> round;
            case "timeout" ->
                needing(
                        Need.ACK_TIMEOUT,
                        Syndrome.timeoutNanos(Math.max(1, plan.retries().timeout())));
            case "retries" -> needing(Need.RETRY_COUNT, plan.retries().count());
            case "rnr_retries" -> needing(Need.RNR_RETRY, plan.retries().rnrCount());
            default -> null;
        };
    }

    private Long needing(Need need, long value) {
        plan.need(need);
        return value;
    }

    private void set(Words words) {
        words.field("transport").ifPresent(value -> script.transport(value.choice(QpType.class)));
        words.field("mtu").ifPresent(value -> script.pathMtu(value.bits(16)));
        words.field("first-psn").ifPresent(value -> script.firstPsn(value.bits(24)));
        words.field("qp-access").ifPresent(value -> script.qpAccess(rights(value)));
        words.field("read-depth").ifPresent(value -> script.readDepth(value.bits(8)));
        words.field("rnr-timer").ifPresent(value -> script.rnrTimer(value.bits(5)));
        words.field("cq-size").ifPresent(value -> script.completionQueueSize(value.bits(16)));
        words.field("region-length").ifPresent(value -> script.regionLength(value.integer(1, MOST_BYTES)));
        words.field("region-access").ifPresent(value -> script.regionAccess(rights(value)));
        Retries retries = new Retries(
                words.integer("ack-timeout", 0, 31, Retries.UNKNOWN),
                words.integer("retry-count", 0, 7, Retries.UNKNOWN),
                words.integer("rnr-retry", 0, 7, Retries.UNKNOWN));
        if (!retries.equals(Retries.NOT_GIVEN)) {
            script.setUp(() -> plan.retries = retries.or(plan.retries));
        }
        if (words.flag("srq")) {
            script.sharedReceiveQueue();
        }
        if (words.flag("rtr")) {
            script.stayInRtr();
        }
        if (words.flag("region-in-other-pd")) {
            script.regionInOtherPd();
        }
        if (words.flag("bind-through-other-qp")) {
            script.bindThroughOtherQp();
        }
    }

    private void needs(Words words) {
        for (Value name : words.next("the need").list()) {
            Need need = name.choice(Need.class);
            plan.need(need);
            if (need == Need.DANGEROUS) {
                script.endangersKernel();
            }
        }
    }

    private void pause(Words words) {
        long nanos = words.next("the time").nanos();
        plan.waited += nanos;
        plan.add(run -> run.pause(nanos));
    }

    private void bind(Words words) {
        int offset = offset(words);
        int length = words.required("bytes").integer(0, MOST_BYTES);
        Access[] rights = rights(words.required("access"));
        if (words.integer("type", 1, 2, 2) == 1) {
            script.bindType1Window(offset, length, rights);
        } else {
            script.bindWindow(offset, length, rights);
        }
    }

    private void completion(Words words) {
        Optional<Value> request = words.field("request");
        if (request.isPresent()) {
            int number = request.get().integer(0, Integer.MAX_VALUE);
            if (number >= plan.posted) {
                throw request.get().error("no request " + number + " has been posted; they count from 0");
            }
            List<CompletionStatus> statuses =
                    words.flag("failed") ? statuses(words) : List.of(CompletionStatus.SUCCESS);
            plan.add(run -> run.expectRequestDone(number, statuses));
        } else if (words.flag("none")) {
            plan.add(CaseRun::expectNoCompletion);
        } else {
            script.expectCompletion(words.alternatives().stream()
                    .map(ScriptCompiler::receiveCompletion)
                    .reduce(Completed::or)
                    .orElseThrow());
        }
    }

    private static Completed receiveCompletion(Words words) {
        Map<String, Supplier<Completed>> kinds = Map.of(
                "received", () -> Completed.received(words.required("bytes").bits(31)),
                "written", () -> Completed.written(words.required("bytes").bits(31)),
                "failed", () -> Completed.failed(statuses(words).toArray(CompletionStatus[]::new)));
        Completed kind = words.next("the kind of completion").choice(kinds).get();
        Completed immediate =
                words.field("imm").map(value -> kind.immediate(value.bits(32))).orElse(kind);
        Completed whole = words.field("invalidated")
                .map(value -> immediate.invalidated(value.choice(Key.class)))
                .orElse(immediate);
        words.end();
        return whole;
    }

    private static List<CompletionStatus> statuses(Words words) {
        return words.field("status").stream()
                .flatMap(value -> value.list().stream())
                .map(name -> name.choice(CompletionStatus.class))
                .toList();
    }

    private static Key region(Words words) {
        return words.next("the region").choice(REGIONS);
    }

    private static int offset(Words words) {
        return words.integer("at", -MOST_BYTES, MOST_BYTES, 0);
    }

    private static Access[] rights(Value names) {
        return names.list().stream().map(name -> name.choice(RIGHTS)).toArray(Access[]::new);
    }
}
