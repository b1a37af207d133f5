package io.roce4j.run.internal.check;

import io.roce4j.run.CheckRule;
import io.roce4j.run.internal.link.Command;
import io.roce4j.run.internal.stack.Stack;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.Endpoint;
import io.roce4j.transport.ProtectionDomain;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.Sge;
import io.roce4j.transport.internal.host.Host;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows one queue pair's calls and completions. Without {@code --check} it only knows enough to explain a failure. */
public final class QpWatch {
    final QueuePair qp;
    /** Its device and number. */
    final Endpoint endpoint;

    final Stack created;
    /** The calls that set its rights, that took it to RTR, and that took it to RTS. */
    Stack permitted = Stack.NONE;

    Stack connected = Stack.NONE;
    Stack started = Stack.NONE;
    int firstSendPsn;
    int firstReceivePsn;

    private final Checker checker;
    private final String program;
    private final Keys keys;
    private final MemoryWatch memory;
    private final Queues queues;
    private final QpType type;
    /** The requests that hold a place in an adapter's send queue, and those of them that have not completed. */
    private final Deque<Post> unpolled = new ArrayDeque<>();

    private final Deque<Post> running = new ArrayDeque<>();

    private QpState state = QpState.RESET;
    private boolean hasSent;
    private boolean hasRead;
    private @Nullable Stack reset;
    private @Nullable Stall stall;

    /**
     * A queue pair's queues.
     *
     * @param usesKey tells whether a posted receive has a key, and returns the stack of its posting
     */
    public record Queues(int sendDepth, CqWatch sendCq, CqWatch receiveCq, IntFunction<Optional<Stack>> usesKey) {}

    /** A receive that was taken. */
    public record Receive(long id, List<Sge> buffers, Stack posted, ProtectionDomain domain) {}

    /** Follows the queue pair that {@code call} has created. */
    public QpWatch(Checker checker, Command call, QueuePair qp, Queues queues) {
        this.checker = checker;
        this.qp = qp;
        this.queues = queues;
        type = qp.config().type();
        endpoint = new Endpoint(qp.domain().device().address(), qp.number(), 0);
        created = call.stack();
        program = call.program().name();
        keys = checker.keysAt(endpoint.address());
        memory = checker.memoryOf(call.program());
        checker.queuePairs.put(endpoint, this);
    }

    /** The program is about to modify it, and so may give up a request that waits. */
    public void beforeModify(QpState next) {
        if (next == QpState.RESET || next == QpState.ERR) {
            endStall(Stall::giveUp);
        }
    }

    /** The program has modified it. */
    public void onModified(Stack call, boolean rights) {
        QpState before = state;
        state = qp.state();
        permitted = rights ? call : permitted;
        if (state == QpState.RESET) {
            dropPosts();
            hasSent = false;
            hasRead = false;
            reset = checker.isOn() ? call : null;
        } else if (before == QpState.INIT && state == QpState.RTR && type != QpType.UD) {
            connected = call;
            firstReceivePsn = qp.query().receivePsn();
        } else if (before == QpState.RTR && state == QpState.RTS) {
            started = call;
            firstSendPsn = qp.query().sendPsn();
        }
    }

    /** Under {@code --check}, a send request is about to be given to the device. */
    public void onPost(SendRequest request, long id, boolean signaled, Stack call) {
        onUse(call);
        Post post = new Post(request, id, signaled, number(), call);
        queues.sendCq.catchUp(null);
        if (unpolled.size() >= queues.sendDepth) {
            overflow(post);
        }
        unpolled.add(post);
        running.add(post);
        if (qp.state() == QpState.ERR) {
            return;
        }
        if (request.operands() instanceof SendRequest.Operands.Bind bind) {
            report(new KeyRules(keys, post.describe(), call).judgeNextKey(bind));
            Objects.requireNonNull(keys.at(bind.window().rkey())).onBind(call);
        } else if (!post.fillsBuffers()) {
            post.writesReceived = writesReceived();
            memory.watch(post, keys, () -> writesReceived() != post.writesReceived);
        }
        if (type != QpType.UD && !post.isLocal()) {
            judgePeer(post);
        }
        if (stall == null) {
            startStall();
        }
    }

    /** Under {@code --check}, a request of either kind is posted. */
    public void onUse(Stack call) {
        Stack resetBy = reset;
        reset = null;
        long stale = resetBy == null
                ? 0
                : Stream.of(queues.sendCq, queues.receiveCq)
                        .distinct()
                        .mapToLong(cq -> cq.failuresOf(this))
                        .sum();
        if (resetBy != null && stale > 0) {
            checker.report(
                    program,
                    new Mistake(
                            CheckRule.STALE_COMPLETIONS,
                            "QP " + number() + " was reset and is used again, but " + stale
                                    + " of its failed or flushed completions have not been polled",
                            new Mistake.Call("posted", call),
                            new Mistake.Call("reset", resetBy)));
        }
    }

    /**
     * Returns why the oldest send request has failed, unless {@code --check} says so.
     *
     * @param request reads it again, or gives nothing if it is not valid
     */
    public Optional<String> explainSend(Supplier<Optional<SendRequest>> request, long id, CompletionStatus status) {
        Post post = running.peek();
        if (status == CompletionStatus.FLUSHED) {
            return Optional.empty();
        }
        return tell((post != null
                        ? Optional.of(post)
                        : request.get().map(again -> new Post(again, id, true, number(), Stack.NONE)))
                .flatMap(failed -> judge(failed, status)));
    }

    /** Returns why a receive has failed, unless {@code --check} says so. */
    public Optional<String> explainReceive(Receive receive, CompletionStatus status) {
        String name = "the receive with wr_id " + Long.toUnsignedString(receive.id) + " of QP " + number();
        if (status == CompletionStatus.LOCAL_LENGTH_ERROR) {
            long room = receive.buffers.stream().mapToLong(Sge::length).sum();
            return tell(Optional.of(new Mistake(
                    CheckRule.RECEIVE_TOO_SMALL,
                    "a message is longer than the " + room + " bytes of " + name,
                    new Mistake.Call("posted", receive.posted))));
        }
        return status != CompletionStatus.LOCAL_QP_OPERATION_ERROR
                ? Optional.empty()
                : tell(new KeyRules(keys, name, receive.posted).judgeLocal(receive.buffers, receive.domain, true));
    }

    /**
     * Under {@code --check}, a request ends.
     *
     * @param capacity that of the completion queue, or 0 if no completion goes there
     * @param add adds the completion, and tells whether there was room
     */
    public boolean complete(boolean send, boolean success, int capacity, BooleanSupplier add) {
        Post post = send ? running.poll() : null;
        if (post != null) {
            post.finished = true;
            endStall(success ? Stall::end : Stall::dismiss);
            if (!running.isEmpty() && success) {
                startStall();
            }
        }
        CqWatch cq = send ? queues.sendCq : queues.receiveCq;
        if (capacity == 0) {
            return true;
        }
        cq.beforeCompletion(this, capacity, post == null ? Stack.NONE : post.stack);
        boolean added = add.getAsBoolean();
        if (added) {
            cq.add(this, post, success);
        }
        return added;
    }

    /** The program calls an ibv_wr_ function that the queue pair lacks, and is about to crash. Returns why, unless {@code --check} says so. */
    public Optional<String> onMissingOperation(String function, String flag, Stack call) {
        return tell(Optional.of(new Mistake(
                CheckRule.SEND_OP_NOT_ENABLED,
                function + " is called on QP " + number() + ", whose send_ops_flags lack " + flag,
                new Mistake.Call("called", call),
                new Mistake.Call("created", created))));
    }

    /** It is about to be destroyed. */
    public void close(Stack call) {
        endStall(Stall::giveUp);
        dropPosts();
        checker.queuePairs.remove(endpoint);
        checker.destroyed.put(endpoint, call);
    }

    int number() {
        return endpoint.qpNumber();
    }

    /** Returns the queue pair that it is connected to, or null. */
    @Nullable
    Endpoint target() {
        QpAttributes now = qp.query();
        return now.has(QpAttributes.Name.PATH) ? new Endpoint(now.path().destination(), now.destinationQp(), 0) : null;
    }

    /** A completion frees the places of its request and all before it. Without a {@code poll}, that call may have returned. */
    void onPolled(@Nullable Post post, @Nullable Stack poll) {
        if (post == null) {
            memory.releaseAll(poll);
        }
        for (boolean due = post != null && unpolled.contains(post); due; ) {
            Post oldest = unpolled.remove();
            memory.release(oldest, poll);
            due = !oldest.equals(post);
        }
    }

    void onDeregistering(Keys.Key region, Command call) {
        if (!region.memory.domain().equals(qp.domain()) || qp.state() == QpState.ERR) {
            return;
        }
        int key = region.memory.rkey();
        queues.sendCq.catchUp(null);
        Mistake.Call deregistered = new Mistake.Call("deregistered", call.stack());
        report(unpolled.stream()
                .filter(post -> !post.finished || (post.signaled && (post.fillsBuffers() || memory.isWatched(post))))
                .filter(post -> post.request.buffers().stream().anyMatch(buffer -> buffer.lkey() == key))
                .findFirst()
                .map(post -> new Mistake(
                        CheckRule.DEREGISTERED_IN_USE,
                        region.describe() + " is deregistered before the completion of " + post.describe()
                                + " has been polled",
                        deregistered,
                        post.call())));
        if (qp.state().compareTo(QpState.RTR) >= 0) {
            report(queues.usesKey
                    .apply(key)
                    .map(posted -> new Mistake(
                            CheckRule.DEREGISTERED_UNDER_RECEIVES,
                            region.describe() + " is deregistered while QP " + number() + " has receives in it",
                            deregistered,
                            new Mistake.Call("posted", posted))));
        }
    }

    private Optional<Mistake> judge(Post post, CompletionStatus status) {
        KeyRules own = new KeyRules(keys, post.describe(), post.stack);
        return switch (status) {
            case LOCAL_PROTECTION_ERROR -> own.judgeLocal(post.request.buffers(), qp.domain(), post.fillsBuffers());
            case WINDOW_BIND_ERROR ->
                post.request.operands() instanceof SendRequest.Operands.Bind bind
                        ? own.judgeBind(bind, qp.domain())
                        : Optional.empty();
            case REMOTE_ACCESS_ERROR, REMOTE_INVALID_REQUEST, BAD_RESPONSE -> {
                PeerRules peer = new PeerRules(checker, this);
                yield peer.judgeAccess(post)
                        .or(() -> peer.judgeTerms(post, false))
                        .or(() -> peer.judgeReadDepth(post));
            }
            case RETRY_EXCEEDED -> new PeerRules(checker, this).judgeSilence(post);
            case RNR_RETRY_EXCEEDED -> Optional.of(new PeerRules(checker, this).noReceive(post));
            default -> Optional.empty();
        };
    }

    /** UC has no answers, so whatever is wrong with a request must be seen now. */
    private void judgePeer(Post post) {
        if (hasSent && type == QpType.RC && (hasRead || !post.fillsBuffers())) {
            return;
        }
        PeerRules peer = new PeerRules(checker, this);
        if (!hasSent) {
            report(peer.judgeTerms(post, true));
        }
        report(
                type == QpType.RC
                        ? peer.judgeReadDepth(post)
                        : peer.judgeAccess(post).or(() -> peer.judgeSilence(post)));
        hasSent = true;
        hasRead |= post.fillsBuffers();
    }

    private void overflow(Post post) {
        Post oldest = unpolled.remove();
        memory.forget(oldest);
        boolean signaled = oldest.signaled || unpolled.stream().anyMatch(other -> other.signaled);
        checker.report(
                program,
                new Mistake(
                        CheckRule.SEND_QUEUE_OVERFLOW,
                        post.describe() + " finds its send queue of " + queues.sendDepth + " full, since "
                                + (signaled
                                        ? "no completion of the requests in it has been polled"
                                        : "no request in it is signalled"),
                        post.call(),
                        new Mistake.Call("created", created)));
    }

    private void startStall() {
        Post oldest = running.element();
        stall = type != QpType.RC
                ? null
                : new Stall(checker, program, () -> switch (Host.of(qp.domain().device())
                        .inspect(qp)
                        .waitsFor()) {
                    case A_RECEIVE_AT_THE_PEER -> Optional.of(new PeerRules(checker, this).noReceive(oldest));
                    case AN_ANSWER, AN_ANSWER_TO_A_RESEND -> new PeerRules(checker, this).judgeSilence(oldest);
                    case NOTHING, ITS_TURN -> Optional.empty();
                });
    }

    private void endStall(Consumer<Stall> how) {
        if (stall != null) {
            how.accept(stall);
        }
        stall = null;
    }

    private void dropPosts() {
        unpolled.forEach(memory::forget);
        unpolled.clear();
        running.clear();
    }

    /** A queue pair that is connected to itself gets its own WRITEs, which answer nothing. */
    private long writesReceived() {
        long count = Host.of(qp.domain().device()).inspect(qp).writesReceived();
        return count > 0 && endpoint.equals(target()) ? 0 : count;
    }

    private void report(Optional<Mistake> mistake) {
        mistake.ifPresent(found -> checker.report(program, found));
    }

    private Optional<String> tell(Optional<Mistake> mistake) {
        report(mistake);
        return mistake.filter(found -> !checker.isOn()).map(Mistake::message);
    }
}
