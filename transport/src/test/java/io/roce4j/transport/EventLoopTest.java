package io.roce4j.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.roce4j.transport.cm.ConnectOptions;
import io.roce4j.transport.cm.Connection;
import io.roce4j.transport.cm.ConnectionException;
import io.roce4j.transport.cm.ConnectionManager;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The same code on the simulator and on UDP. */
@ParameterizedClass
@ValueSource(booleans = {true, false})
@Timeout(120)
class EventLoopTest {
    @Parameter
    boolean simulated;

    private final SimulatedNetwork network = SimulatedNetwork.create(1);
    private final List<Object> seen = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Object> done = new CompletableFuture<>();
    private Side a;
    private Side b;
    private EventLoop loop;

    @BeforeEach
    void open() throws IOException {
        a = new Side(simulated ? network.openDevice() : Device.openLoopback(), QpType.RC);
        b = new Side(simulated ? network.openDevice() : Device.openLoopback(), QpType.RC);
        loop = EventLoop.start(a.device);
    }

    @AfterEach
    void close() {
        a.device.close();
        b.device.close();
    }

    @Test
    void goesOnWhateverACallbackOrItsErrorHandlerThrows() throws Exception {
        loop.execute(() -> Thread.currentThread()
                .setUncaughtExceptionHandler((thread, thrown) -> seen.add("uncaught " + thrown.getMessage())));
        loop.onError(thrown -> {
            seen.add(thrown.getCause().getClass());
            throw new AssertionError("again");
        });
        loop.execute(() -> {
            throw new StackOverflowError();
        });
        loop.execute(() -> EventLoopTest.<RuntimeException>sneak(new IOException()));
        loop.execute(() -> Thread.currentThread().setUncaughtExceptionHandler(null));
        loop.execute(() -> done.complete(1));
        loop.await(done, Side.PATIENCE);
        assertThat(seen)
                .containsExactly(StackOverflowError.class, "uncaught again", IOException.class, "uncaught again");
    }

    @SuppressWarnings("unchecked")
    private static <T extends Throwable> void sneak(Throwable thrown) throws T {
        throw (T) thrown;
    }

    @Test
    void keepsNothingOfWaitsThatTimedOutOrOfTimersOnceClosed() throws Exception {
        for (int i = 0; i < 100; i++) {
            assertThatThrownBy(() -> loop.await(done, Duration.ZERO)).isInstanceOf(TimeoutException.class);
        }
        assertThat(done.getNumberOfDependents()).isOne();

        Runnable task = seen::clear;
        WeakReference<Runnable> held = new WeakReference<>(task);
        loop.schedule(Duration.ofDays(1), task);
        task = null;
        loop.close();
        while (!held.refersTo(null)) {
            System.gc();
            Thread.sleep(10);
        }
    }

    @Test
    void aServerSeesRequestCompletionAndEndInOrder() throws Exception {
        EventLoop server = EventLoop.start(b.device);
        ConnectionManager manager = ConnectionManager.open(b.device);
        QueuePair accepting = manager.createQueuePair(b.pd, QpConfig.of(QpType.RC, b.cq));
        accepting.postReceive(1, b.region.all());
        server.onCompletion(b.cq, completion -> seen.add(completion.length()));
        manager.listen(7)
                .onRequest(
                        server,
                        request -> request.startAccept(accepting, new ConnectOptions())
                                .onStateChange(server, state -> {
                                    seen.add(state);
                                    if (state == Connection.State.CLOSED) {
                                        done.complete(state);
                                    }
                                }));

        Connection connection = await(connectTo(7));
        assertThat(await(loop.submit(
                                a.qp, SendRequest.sendInline(new byte[5]).id(9).signaled(false)))
                        .id())
                .isEqualTo(9);
        connection.disconnect();

        await(done);
        assertThat(seen).containsExactly(Connection.State.ESTABLISHED, 5L, Connection.State.CLOSED);
        assertThat(a.cq.drain()).isEmpty();
    }

    @Test
    void aRefusalFailsTheFuture() {
        ConnectionManager.open(b.device);
        assertThatThrownBy(() -> await(connectTo(8)))
                .cause()
                .isInstanceOf(ConnectionException.class)
                .hasMessageContaining("nobody listens");
    }

    @Test
    void aFailedRequestFailsItsFutureAndRaisesTheEventAtThePeer() throws Exception {
        EventLoop.start(b.device).onEvent(done::complete);
        QueuePair.connect(a.qp, b.qp, new QpAttributes().timeout(18));
        assertThatThrownBy(() -> await(loop.submit(a.qp, SendRequest.read(a.slice(0, 8), b.region.remote(-1)))))
                .cause()
                .isInstanceOfSatisfying(
                        RequestFailedException.class,
                        e -> assertThat(e.status()).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR));
        assertThat(await(done)).isEqualTo(new AsyncEvent(AsyncEvent.Type.QP_ACCESS_ERROR, b.qp));
    }

    @ParameterizedTest
    @ValueSource(strings = {"queue pair", "loop", "device"})
    void noFutureOutlivesWhatItDependsOn(String closed) {
        a.qp.connect(b.qp.endpoint(), new QpAttributes().timeout(0));
        CompletableFuture<Completion> unanswered = loop.submit(a.qp, SendRequest.send());
        Map.of("queue pair", a.qp, "loop", loop, "device", a.device).get(closed).close();
        assertThatThrownBy(() -> await(unanswered))
                .isInstanceOf(ExecutionException.class)
                .hasMessageContaining(closed.equals("queue pair") ? "FLUSHED" : "closed");
    }

    @Test
    void tasksAndTimersRunInOrderAndSurviveAnException() throws Exception {
        loop.onError(thrown -> seen.add(thrown.getMessage()));
        loop.execute(() -> {
            loop.schedule(Duration.ofMillis(1), () -> seen.add("cancelled")).close();
            loop.schedule(Duration.ofMillis(2), () -> done.complete(seen.add("timer")));
            throw new IllegalStateException("thrown");
        });
        await(done);
        assertThat(seen).containsExactly("thrown", "timer");
        assertThatThrownBy(() -> loop.await(new CompletableFuture<>(), Duration.ofMillis(1)))
                .isInstanceOf(TimeoutException.class);
        loop.close();
        assertThatThrownBy(() -> loop.execute(() -> {})).isInstanceOf(RejectedExecutionException.class);
    }

    @Test
    void aCallbackCannotWaitForItsOwnLoop() throws Exception {
        assertThat(await(CompletableFuture.supplyAsync(() -> catchThrowable(() -> await(done)), loop)))
                .hasMessageContaining("its own loop");
    }

    private CompletableFuture<Connection> connectTo(int port) {
        return ConnectionManager.open(a.device)
                .connectAsync(loop, a.qp, new InetSocketAddress(b.device.address(), port), new ConnectOptions());
    }

    private <T> T await(CompletableFuture<T> future) throws Exception {
        return loop.await(future, Side.PATIENCE);
    }
}
