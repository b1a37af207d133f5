package io.roce4j.tools.agent;

import io.roce4j.codec.Psn;
import io.roce4j.transport.AddressHandle;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.DeviceLimits;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.RemoteAddress;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.Sge;
import io.roce4j.transport.SharedReceiveQueue;
import io.roce4j.transport.VerbsException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;

/** The commands that act on a queue pair. Their defaults are those of verbs-shell. */
final class QueuePairCommands {
    static final int QUEUE_DEPTH = 1024;

    private static final int DEFAULT_QKEY = 0x11111111;

    private record Route(ProtectionDomain domain, AddressVector path) {}

    private final Resources resources;
    private final Map<Route, AddressHandle> handles = new HashMap<>();

    QueuePairCommands(Resources resources) {
        this.resources = resources;
    }

    QueuePair create(Command command) {
        QpType type = switch (command.text("type", "rc")) {
            case "rc" -> QpType.RC;
            case "uc" -> QpType.UC;
            case "ud" -> QpType.UD;
            default -> throw new IllegalArgumentException("type must be rc, uc or ud");
        };
        Optional<SharedReceiveQueue> shared =
                command.has("srq") ? Optional.of(resources.sharedQueues.get(command)) : Optional.empty();
        ProtectionDomain domain = resources.domain(command);
        CompletionQueue cq = resources.device.createCompletionQueue(command.integer("cqe", 4096));
        try {
            QpConfig config = QpConfig.of(type, cq).sendDepth(QUEUE_DEPTH).receiveDepth(QUEUE_DEPTH);
            shared.ifPresent(config::sharedReceiveQueue);
            if (command.has("qpn")) {
                config.number(command.upTo(QueuePair.MULTICAST_QP, "qpn", 0));
            }
            return resources.queuePairs.put(command, () -> domain.createQueuePair(config));
        } catch (RuntimeException e) {
            cq.close();
            throw e;
        }
    }

    void destroy(Command command, QueuePair qp) {
        CompletionQueue cq = qp.config().sendCq();
        resources.queuePairs.close(command);
        cq.close();
    }

    void connect(Command command, QueuePair qp) {
        QpType type = qp.config().type();
        QpAttributes init = new QpAttributes();
        QpAttributes receiving = new QpAttributes();
        QpAttributes sending = new QpAttributes().sendPsn(command.integer("sq_psn", 0) & Psn.MASK);
        if (type == QpType.UD) {
            init.qkey(command.integer("qkey", DEFAULT_QKEY));
        } else {
            init.access(command.access("wra"));
            receiving
                    .path(command.path())
                    .pathMtu(command.integer("mtu", 1024))
                    .destinationQp(command.integer("dqpn", 0))
                    .receivePsn(command.integer("rq_psn", 0) & Psn.MASK);
        }
        if (type == QpType.RC) {
            receiving
                    .responderReadDepth(command.integer("dest_rd_atomic", 16))
                    .minRnrTimer(command.integer("rnr_timer", 12));
            sending.timeout(command.integer("timeout", 17))
                    .retryCount(command.integer("retry", 7))
                    .rnrRetry(command.integer("rnr_retry", 7))
                    .readDepth(command.integer("rd_atomic", 16));
        }
        qp.modify(QpState.INIT, init);
        qp.modify(QpState.RTR, receiving);
        if (command.flag("rts", true)) {
            qp.modify(QpState.RTS, sending);
        }
    }

    void receive(Command command, QueuePair qp) {
        Sge buffer = resources.segment(command);
        Optional<SharedReceiveQueue> shared = qp.config().sharedReceiveQueue();
        long firstId = command.number("id", 0);
        for (int i = 0, count = count(command); i < count; i++) {
            long id = firstId + i;
            shared.ifPresentOrElse(queue -> queue.postReceive(id, buffer), () -> qp.postReceive(id, buffer));
        }
    }

    void post(Command command, QueuePair qp) {
        SendRequest request = request(command)
                .signaled(command.flag("signaled", true))
                .fenced(command.flag("fence", false))
                .solicited(command.flag("solicited", false));
        if (qp.config().type() == QpType.UD) {
            AddressHandle handle = handles.computeIfAbsent(
                    new Route(qp.domain(), command.path()),
                    route -> route.domain().createAddressHandle(route.path()));
            request.to(handle, command.integer("dqpn", 0), command.integer("qkey", DEFAULT_QKEY));
        }
        long firstId = command.number("id", 0);
        for (int i = 0, count = count(command); i < count; i++) {
            qp.post(request.id(firstId + i));
        }
    }

    String poll(Command command, QueuePair qp) throws InterruptedException {
        CompletionQueue cq = qp.config().sendCq();
        long deadline = resources.device.nanoTime()
                + Duration.ofMillis(command.upTo(Integer.MAX_VALUE, "ms", 5000)).toNanos();
        StringJoiner completions = new StringJoiner(",");
        for (int left = count(command); left > 0; left--) {
            Optional<Completion> next = next(cq, deadline);
            if (next.isEmpty()) {
                break;
            }
            completions.add(format(next.get()));
        }
        return completions.toString();
    }

    /** Like libibverbs, it shows an overflow only among the events. */
    private Optional<Completion> next(CompletionQueue cq, long deadline) throws InterruptedException {
        try {
            return cq.await(Duration.ofNanos(Math.max(0, deadline - resources.device.nanoTime())));
        } catch (VerbsException e) {
            if (e.reason() != VerbsException.Reason.FULL) {
                throw e;
            }
            return Optional.empty();
        }
    }

    private SendRequest request(Command command) {
        Sge buffer = resources.segment(command);
        List<Sge> buffers = buffer.length() == 0 ? List.of() : List.of(buffer);
        RemoteAddress remote = new RemoteAddress(command.number("va", Resources.BASE), command.integer("rkey", 0));
        SendRequest send = SendRequest.send(buffers.toArray(Sge[]::new));
        return switch (command.text("op", "send")) {
            case "send" -> send;
            case "send_imm" -> send.immediate(command.integer("imm", 0));
            case "send_inv" -> send.invalidate(command.integer("inv", 0));
            case "write" -> SendRequest.write(buffers, remote);
            case "write_imm" -> SendRequest.write(buffers, remote).immediate(command.integer("imm", 0));
            case "read" -> SendRequest.read(buffers, remote);
            case "cas" ->
                SendRequest.compareSwap(buffer, remote, command.number("value", 0), command.number("swap", 0));
            case "faa" -> SendRequest.fetchAdd(buffer, remote, command.number("value", 0));
            case "atomic_write" -> SendRequest.atomicWrite(remote, command.number("value", 0));
            case "flush" -> SendRequest.flush(remote, buffer.length(), false);
            case "bind" -> SendRequest.bind(resources.windows.get(command), remote.rkey(), resources.binding(command));
            case "local_inv" -> SendRequest.localInvalidate(command.integer("inv", 0));
            default -> throw new IllegalArgumentException("there is no op=" + command.text("op", ""));
        };
    }

    private static int count(Command command) {
        return command.upTo(DeviceLimits.MAX_QUEUE_DEPTH, "count", 1);
    }

    /** After a failure libibverbs defines only the id and the status, and rxe leaves the rest 0. */
    private static String format(Completion completion) {
        String rest = completion.isSuccess()
                ? completion.opcode().code() + ":" + completion.length() + ":"
                        + Integer.toUnsignedString(completion.extraValue())
                : "0:0:0";
        return Long.toUnsignedString(completion.id()) + ":"
                + completion.status().code() + ":" + rest;
    }
}
