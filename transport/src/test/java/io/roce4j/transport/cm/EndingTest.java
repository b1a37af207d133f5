package io.roce4j.transport.cm;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.Counter;
import io.roce4j.transport.Faults;
import io.roce4j.transport.QpConfig;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.SharedReceiveQueue;
import io.roce4j.transport.SimulatedNetwork;
import io.roce4j.transport.cm.Connection.State;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways in which a connection ends without a call to disconnect. */
class EndingTest {
    private static final Duration LONG = Duration.ofMinutes(1);

    private final SimulatedNetwork network = SimulatedNetwork.create(1);
    private final Side client = new Side(network);
    private final Side server = new Side(network);
    private final Listener listener = server.manager.listen(Side.PORT);
    private Connection outgoing;
    private Connection incoming;

    @ParameterizedTest
    @ValueSource(strings = {"close", "reset", "error", "device"})
    void endingAQueuePairOrDeviceEndsTheConnectionOnBothSides(String how) throws Exception {
        connect(server.queuePair(), new ConnectOptions());
        switch (how) {
            case "close" -> outgoing.queuePair().close();
            case "reset" -> outgoing.queuePair().modify(QpState.RESET);
            case "error" -> outgoing.queuePair().modify(QpState.ERR);
            default -> client.device.close();
        }
        network.settle();

        assertThat(List.of(outgoing, incoming))
                .allMatch(side -> side.state() == State.CLOSED && side.failure().isEmpty());
        assertThat(outgoing.awaitClosed(LONG)).isTrue();
        assertThat(server.cq.poll().status()).isEqualTo(CompletionStatus.FLUSHED);
    }

    @Test
    @Timeout(60)
    void nothingKeepsAClosedQueuePairAlive() throws Exception {
        connect(sharing(), new ConnectOptions());
        incoming.queuePair().modify(QpState.ERR);
        incoming.queuePair().close();
        WeakReference<QueuePair> closed = new WeakReference<>(incoming.queuePair());
        incoming = null;
        network.settle();

        while (!closed.refersTo(null)) {
            System.gc();
            Thread.sleep(10);
        }
        assertThat(server.device.drainEvents()).isEmpty();
    }

    @Test
    void aQueuePairThatFailsClosesItsConnectionAtOnceAndSaysWhy() throws Exception {
        connect(server.queuePair(), new ConnectOptions());
        outgoing.queuePair().post(SendRequest.writeInline(new byte[1], server.inbox.remote(0)));
        network.settle();

        assertThat(client.cq.poll().status()).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
        assertThat(outgoing.failure().orElseThrow()).hasMessageContaining("REMOTE_ACCESS_ERROR");
        assertThat(incoming.failure().orElseThrow()).hasMessageContaining("R_Key does not grant the operation");
        assertThat(List.of(outgoing.state(), incoming.state())).containsOnly(State.CLOSED);
    }

    @Test
    void aDisconnectWakesWhoeverWaitsForASharedReceive() throws Exception {
        connect(sharing(), new ConnectOptions());
        outgoing.disconnect();

        assertThat(server.cq.await(LONG)).isEmpty();
        assertThat(network.nanoTime()).isZero();
        assertThat(incoming.state()).isEqualTo(State.CLOSED);
        assertThat(server.cq.await(LONG)).isEmpty();
        assertThat(network.nanoTime()).as("only once").isEqualTo(LONG.toNanos());
    }

    @Test
    void aKeepAliveIsUnseenUntilThePeerDies() throws Exception {
        connect(
                server.manager.createQueuePair(
                        server.domain,
                        QpConfig.of(QpType.RC, server.cq).sendDepth(1).signalAll(true)),
                new ConnectOptions().keepAlive(Duration.ofSeconds(1)));
        network.advance(LONG);
        assertThat(incoming.state()).isEqualTo(State.ESTABLISHED);
        assertThat(server.device.counters().get(Counter.PACKETS_SENT)).isBetween(30L, 62L);

        network.setFaults(client.device.address(), Faults.NONE.withLoss(1));
        network.advance(Duration.ofSeconds(2));
        incoming.queuePair().post(SendRequest.sendInline(new byte[1]).id(5));

        assertThat(incoming.awaitClosed(Duration.ofSeconds(5))).isTrue();
        assertThat(incoming.failure().orElseThrow().reason()).isEqualTo(ConnectionException.Reason.NOBODY_ANSWERING);
        assertThat(server.cq.drain()).extracting(Completion::id).containsExactly(5L);
    }

    /** The manual promises two intervals and the retries: 6.3 s. */
    @Test
    void aDeadPeerIsNoticedAsSoonWithTenThousandConnections() throws Exception {
        List<Connection> all = new ArrayList<>();
        for (int i = 0; i < 10_000; i++) {
            client.call(server);
            all.add(listener.take()
                    .accept(
                            server.manager.createQueuePair(server.domain, QpConfig.of(QpType.RC, server.cq)),
                            new ConnectOptions().keepAlive(Duration.ofSeconds(1))));
        }
        network.advance(Duration.ofMillis(1001));
        network.setFaults(client.device.address(), Faults.NONE.withLoss(1));
        network.advance(Duration.ofMillis(4000));
        assertThat(all).allMatch(connection -> connection.state() == State.ESTABLISHED);
        network.advance(Duration.ofMillis(2300));
        assertThat(all.stream()
                        .filter(connection -> connection.state() != State.CLOSED)
                        .count())
                .isZero();
    }

    private QueuePair sharing() {
        SharedReceiveQueue shared = server.domain.createSharedReceiveQueue(4, 1);
        shared.postReceive(1, server.inbox.all());
        return server.manager.createQueuePair(
                server.domain, QpConfig.of(QpType.RC, server.cq).sharedReceiveQueue(shared));
    }

    private void connect(QueuePair accepting, ConnectOptions options) throws Exception {
        outgoing = client.call(server);
        incoming = listener.take().accept(accepting, options);
    }
}
