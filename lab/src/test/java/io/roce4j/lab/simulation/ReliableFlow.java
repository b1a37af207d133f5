package io.roce4j.lab.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.transport.Access;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionOpcode;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.MemoryWindow;
import io.roce4j.transport.QpState;
import io.roce4j.transport.RemoteAddress;
import io.roce4j.transport.SendOpcode;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.Sge;
import io.roce4j.transport.WindowBinding;
import io.roce4j.transport.WindowType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;

/**
 * Random requests of every kind on an RC queue pair. The model runs them one after the other on a plain array. If the
 * connection fails, memory must equal the model at some packet after the last request that succeeded.
 */
final class ReliableFlow implements Flow {
    private static final SendOpcode[] OPCODES = SendOpcode.values();

    private final SplittableRandom random;
    private final Station from;
    private final Station to;
    private final int mtu;
    private final boolean faulty;
    private final byte[] target;
    private final byte[] initialTarget;
    private final MemoryRegion targetRegion;
    private final List<Step> steps = new ArrayList<>();
    private final List<Step> arrivals = new ArrayList<>();
    private final List<Completion> sendCompletions = new ArrayList<>();
    private final List<Completion> receiveCompletions = new ArrayList<>();
    private final List<Step> unfencedReads = new ArrayList<>();
    private final int forbiddenStep;
    private MemoryWindow localWindow;
    private ReliableFlow reverse;
    private int posted;
    private int receivesPosted;

    /** One request. {@code local} is its source or its result, and {@code inbox} the buffer of the receive it takes. */
    private record Step(SendRequest request, int offset, byte[] local, byte[] inbox, long value, long compare) {
        boolean writesBytes() {
            return request.opcode().completion() == CompletionOpcode.WRITE;
        }
    }

    ReliableFlow(SplittableRandom random, Station from, Station to, int mtu, boolean faulty) {
        this.random = random;
        this.from = from;
        this.to = to;
        this.mtu = mtu;
        this.faulty = faulty;
        target = bytes(mtu * (mtu == 256 && random.nextInt(8) == 0 ? 400 : 6));
        initialTarget = target.clone();
        targetRegion = to.register(target);
        int count = random.nextInt(1, 25);
        forbiddenStep = random.nextInt(20) == 0 ? random.nextInt(count) : -1;
        byte[] model = target.clone();
        for (int i = 0; i < count; i++) {
            Step step = i == forbiddenStep ? forbiddenWrite() : plan(OPCODES[random.nextInt(OPCODES.length)], model);
            step.request.id(i).signaled(i == count - 1 || random.nextInt(4) > 0);
            steps.add(step);
            apply(step, model, Integer.MAX_VALUE);
        }
    }

    void pairWith(ReliableFlow other) {
        reverse = other;
        other.reverse = this;
    }

    @Override
    public void act() {
        for (int burst = random.nextInt(12); burst > 0 && posted < steps.size(); burst--) {
            from.qp().post(steps.get(posted++).request);
        }
        for (int burst = random.nextInt(4); burst > 0 && receivesPosted < arrivals.size(); burst--) {
            to.qp()
                    .postReceive(
                            receivesPosted,
                            scatter(to.register(arrivals.get(receivesPosted++).inbox))
                                    .toArray(Sge[]::new));
        }
        sendCompletions.addAll(from.sendCq().drain());
        receiveCompletions.addAll(to.receiveCq().drain());
    }

    @Override
    public boolean isDone() {
        return sendCompletions.stream().anyMatch(completion -> completion.id() == steps.size() - 1);
    }

    @Override
    public boolean verify() {
        int succeeded = verifySendCompletions();
        byte[] model = initialTarget.clone();
        for (Step step : steps.subList(0, succeeded)) {
            byte[] result = apply(step, model, Integer.MAX_VALUE);
            assertThat(result == null || Arrays.equals(step.local, result))
                    .as("result of request %d", step.request.id())
                    .isTrue();
        }
        assertThat(matchesLaterState(model, succeeded))
                .as("memory equals the model")
                .isTrue();
        verifyReceives(succeeded);
        return sendCompletions.stream().anyMatch(completion -> completion.status() == CompletionStatus.RETRY_EXCEEDED)
                && faultIsOnlyLoss();
    }

    private boolean faultIsOnlyLoss() {
        return forbiddenStep < 0 && reverse.forbiddenStep < 0;
    }

    /** Returns how many requests succeeded. */
    private int verifySendCompletions() {
        int firstFailure = sendCompletions.stream()
                .filter(completion -> !completion.isSuccess())
                .mapToInt(completion -> (int) completion.id())
                .findFirst()
                .orElse(steps.size());
        List<Long> expectedIds = steps.stream()
                .map(Step::request)
                .filter(request -> request.signaled() || request.id() >= firstFailure)
                .map(SendRequest::id)
                .toList();
        assertThat(sendCompletions.stream().map(Completion::id).toList())
                .as("completions, once and in order")
                .isEqualTo(expectedIds);
        for (Completion completion : sendCompletions) {
            if (completion.id() > firstFailure) {
                assertThat(completion.status()).isEqualTo(CompletionStatus.FLUSHED);
            } else if (completion.id() == firstFailure) {
                assertThat(from.qp().state()).isEqualTo(QpState.ERR);
                assertThat(completion.status()).isIn(possibleFailures(firstFailure));
            }
        }
        if (forbiddenStep >= 0) {
            assertThat(firstFailure).isLessThanOrEqualTo(forbiddenStep);
        }
        return firstFailure;
    }

    private Set<CompletionStatus> possibleFailures(int step) {
        Set<CompletionStatus> possible = EnumSet.noneOf(CompletionStatus.class);
        if (step == forbiddenStep) {
            possible.add(CompletionStatus.REMOTE_ACCESS_ERROR);
        }
        if (reverse.forbiddenStep >= 0) {
            possible.add(CompletionStatus.FLUSHED);
        }
        if (faulty || reverse.forbiddenStep >= 0) {
            possible.add(CompletionStatus.RETRY_EXCEEDED);
        }
        return possible;
    }

    private boolean matchesLaterState(byte[] model, int succeeded) {
        for (Step step : steps.subList(succeeded, forbiddenStep < 0 ? steps.size() : forbiddenStep)) {
            for (int placed = 0; placed <= (step.writesBytes() ? step.local.length : 0); placed += mtu) {
                if (step.writesBytes()) {
                    apply(step, model, placed);
                }
                if (Arrays.equals(model, target)) {
                    return true;
                }
            }
            apply(step, model, Integer.MAX_VALUE);
        }
        return Arrays.equals(model, target);
    }

    private void verifyReceives(int succeeded) {
        int delivered = 0;
        for (int i = 0; i < receiveCompletions.size(); i++) {
            Completion completion = receiveCompletions.get(i);
            Step step = arrivals.get(i);
            assertThat(completion.id()).as("receives, once and in order").isEqualTo(i);
            if (!completion.isSuccess()) {
                assertThat(completion.status()).isEqualTo(CompletionStatus.FLUSHED);
                continue;
            }
            assertThat(delivered++).as("no receive succeeds after one failed").isEqualTo(i);
            assertThat(completion.length()).isEqualTo(step.local.length);
            assertThat(completion.extraValue()).isEqualTo(step.request.extraValue());
            byte[] expected = Arrays.copyOf(step.writesBytes() ? new byte[0] : step.local, step.inbox.length);
            assertThat(Arrays.equals(step.inbox, expected))
                    .as("bytes of receive %d", i)
                    .isTrue();
        }
        assertThat((long) delivered)
                .isGreaterThanOrEqualTo(arrivals.stream()
                        .filter(step -> step.request.id() < succeeded)
                        .count());
    }

    /** Runs a step on {@code model}, a WRITE only up to {@code limit} bytes, and returns what it should bring back. */
    private static byte[] apply(Step step, byte[] model, int limit) {
        if (step.offset < 0) {
            return null;
        }
        ByteBuffer numbers = ByteBuffer.wrap(model).order(ByteOrder.nativeOrder());
        byte[] before = Arrays.copyOfRange(model, step.offset, step.offset + step.local.length);
        switch (step.request.opcode()) {
            case WRITE, WRITE_WITH_IMMEDIATE ->
                System.arraycopy(step.local, 0, model, step.offset, Math.min(limit, step.local.length));
            case ATOMIC_WRITE -> numbers.putLong(step.offset, step.value);
            case FETCH_ADD -> numbers.putLong(step.offset, numbers.getLong(step.offset) + step.value);
            case COMPARE_SWAP ->
                numbers.putLong(
                        step.offset,
                        numbers.getLong(step.offset) == step.compare ? step.value : numbers.getLong(step.offset));
            default -> {}
        }
        return step.writesBytes() || step.request.opcode() == SendOpcode.ATOMIC_WRITE ? null : before;
    }

    private Step plan(SendOpcode opcode, byte[] model) {
        boolean atomic = Set.of(SendOpcode.FETCH_ADD, SendOpcode.COMPARE_SWAP, SendOpcode.ATOMIC_WRITE)
                .contains(opcode);
        int length = atomic ? Long.BYTES : randomLength();
        int offset = atomic ? Long.BYTES * random.nextInt(4) : random.nextInt(target.length - length + 1);
        byte[] local = bytes(length);
        MemoryRegion region = from.register(local);
        RemoteAddress remote = targetRegion.remote(offset);
        long value = random.nextLong();
        long compare = atomic && random.nextBoolean() ? Memory.wrap(model).getLong(offset) : 0;
        SendRequest request = switch (opcode) {
            case SEND -> length <= 64 ? SendRequest.sendInline(local) : send(region);
            case SEND_WITH_IMMEDIATE -> send(region).immediate(random.nextInt());
            case SEND_WITH_INVALIDATE -> send(region).invalidate(grantWindow().rkey());
            case WRITE ->
                SendRequest.write(
                        scatter(region), random.nextInt(4) == 0 ? grantWindow().remote(offset) : remote);
            case WRITE_WITH_IMMEDIATE ->
                SendRequest.write(scatter(region), remote).immediate(random.nextInt());
            case READ -> SendRequest.read(scatter(region), remote);
            case COMPARE_SWAP -> SendRequest.compareSwap(region.all(), remote, compare, value);
            case FETCH_ADD -> SendRequest.fetchAdd(region.all(), remote, value);
            case ATOMIC_WRITE -> SendRequest.atomicWrite(remote, value);
            case FLUSH -> SendRequest.flush(remote, length, false);
            case BIND_WINDOW, LOCAL_INVALIDATE -> bindOrInvalidate();
        };
        boolean touchesTarget = atomic || opcode == SendOpcode.READ || opcode.completion() == CompletionOpcode.WRITE;
        Step step = new Step(
                request, touchesTarget ? offset : -1, local, new byte[length + random.nextInt(9)], value, compare);
        if (opcode.completion() == CompletionOpcode.SEND || opcode == SendOpcode.WRITE_WITH_IMMEDIATE) {
            arrivals.add(step);
        }
        fenceIfNeeded(step);
        return step;
    }

    /** Without a fence, a READ may see what a later request writes. */
    private void fenceIfNeeded(Step step) {
        if (step.request.opcode() == SendOpcode.READ) {
            unfencedReads.add(step);
        } else if (step.offset >= 0
                && unfencedReads.stream()
                        .anyMatch(read -> read.offset < step.offset + step.local.length
                                && step.offset < read.offset + read.local.length)) {
            step.request.fenced(true);
            unfencedReads.clear();
        }
    }

    private Step forbiddenWrite() {
        byte[] local = bytes(2);
        return new Step(
                SendRequest.write(from.register(local).all(), targetRegion.remote(target.length - 1)),
                -1,
                local,
                local,
                0,
                0);
    }

    private SendRequest bindOrInvalidate() {
        if (localWindow != null) {
            SendRequest invalidate = SendRequest.localInvalidate(localWindow.nextKey());
            localWindow = null;
            return invalidate;
        }
        localWindow = from.domain().allocateWindow(WindowType.TYPE_2B);
        return SendRequest.bind(
                localWindow,
                localWindow.nextKey(),
                WindowBinding.of(from.register(new byte[8]), 0, 8, Access.REMOTE_READ));
    }

    private MemoryWindow grantWindow() {
        MemoryWindow window = to.domain().allocateWindow(WindowType.TYPE_2B);
        to.qp()
                .post(SendRequest.bind(
                                window,
                                window.nextKey(),
                                WindowBinding.of(targetRegion, 0, target.length, Access.REMOTE_WRITE))
                        .signaled(false));
        return window;
    }

    private SendRequest send(MemoryRegion region) {
        return SendRequest.send(scatter(region).toArray(Sge[]::new));
    }

    private List<Sge> scatter(MemoryRegion region) {
        long cut = random.nextLong(region.length() + 1);
        return List.of(region.slice(0, cut), region.slice(cut, region.length() - cut));
    }

    private int randomLength() {
        return switch (random.nextInt(4)) {
            case 0 -> random.nextInt(5);
            case 1 -> mtu * random.nextInt(1, 4) + random.nextInt(-1, 2);
            default -> random.nextInt(target.length + 1);
        };
    }

    private byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }
}
