package io.roce4j.transport.cm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.roce4j.transport.Access;
import io.roce4j.transport.AddressVector;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionStatus;
import io.roce4j.transport.Faults;
import io.roce4j.transport.Memory;
import io.roce4j.transport.MemoryRegion;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QpType;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.Resource;
import io.roce4j.transport.SendRequest;
import io.roce4j.transport.SimulatedNetwork;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.cm.Connection.State;
import io.roce4j.transport.cm.ConnectionException.Reason;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Two of our managers on a simulated network. */
@Timeout(60)
class ConnectionManagerTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final SimulatedNetwork network = SimulatedNetwork.create(1);
    private final Side client = new Side(network);
    private final Side server = new Side(network);
    private final Listener listener = server.manager.listen(Side.PORT, 2);

    private ConnectionException failureOf(Connection connection) {
        return catchThrowableOfType(ConnectionException.class, connection::awaitEstablished);
    }

    @Test
    void negotiatesDepthsAndCarriesPrivateData() throws Exception {
        QpAttributes asked = new QpAttributes()
                .readDepth(8)
                .responderReadDepth(2)
                .pathMtu(512)
                .rnrRetry(3)
                .timeout(12);
        Connection out = client.manager.startConnect(
                client.queuePair(),
                server.service(),
                new ConnectOptions().attributes(asked).trafficClass(104).privateData(new byte[] {1, 2}));
        ConnectionRequest request = listener.take();
        assertThat(request.privateData()).hasSize(56).startsWith(1, 2, 0);
        assertThat(request.peer().getAddress()).isEqualTo(client.device.address());
        assertThat(List.of(request.peerReadDepth(), request.peerResponderReadDepth()))
                .containsExactly(8, 2);
        Connection in = request.accept(
                server.queuePair(),
                new ConnectOptions()
                        .attributes(new QpAttributes().responderReadDepth(4).rnrRetry(5))
                        .privateData(new byte[] {9}));

        assertThat(out.privateData()).hasSize(196).startsWith(9, 0);
        QpAttributes active = out.queuePair().query();
        QpAttributes passive = in.queuePair().query();
        assertThat(List.of(active.readDepth(), active.responderReadDepth(), active.rnrRetry()))
                .containsExactly(4, 2, 5);
        assertThat(List.of(passive.readDepth(), passive.responderReadDepth(), passive.rnrRetry()))
                .containsExactly(2, 4, 3);
        assertThat(List.of(passive.pathMtu(), passive.timeout(), passive.path().trafficClass()))
                .containsExactly(512, 12, 104);
    }

    @Test
    void theDefaultRightsIncludeFlush() throws Exception {
        Connection out = client.call(server);
        listener.take().accept(server.queuePair());
        MemoryRegion region = server.domain.register(Memory.allocate(8), Access.FLUSH_GLOBAL);
        out.queuePair().post(SendRequest.flush(region.remote(0), 8, false));
        assertThat(client.cq.await(MINUTE).orElseThrow().status()).isEqualTo(CompletionStatus.SUCCESS);
    }

    @Test
    void disconnectingFlushesBothSides() throws Exception {
        Connection out = client.call(server);
        Connection in = listener.take().accept(server.queuePair());
        in.close();
        assertThat(List.of(in, out))
                .allMatch(c -> c.state() == State.CLOSED && c.failure().isEmpty());
        assertThat(client.cq.drain()).extracting(Completion::status).containsExactly(CompletionStatus.FLUSHED);
        assertThat(server.cq.drain()).extracting(Completion::status).containsExactly(CompletionStatus.FLUSHED);
    }

    @Test
    void aRejectionCarriesItsReasonAndLeavesTheQueuePairFitForAnotherTry() throws Exception {
        Connection refused = client.call(server);
        listener.take().reject(new byte[] {42});
        ConnectionException failure = failureOf(refused);
        assertThat(failure).hasMessageContaining("the application refused");
        assertThat(failure.rejectCode()).hasValue(28);
        assertThat(failure.privateData()).startsWith(42);

        Connection again = client.manager.startConnect(refused.queuePair(), server.service(), new ConnectOptions());
        listener.take().accept(server.queuePair());
        assertThat(again.state()).isEqualTo(State.ESTABLISHED);
    }

    @Test
    void tellsNobodyListeningFromNobodyAnswering() throws Exception {
        listener.close();
        assertThat(failureOf(client.call(server)).reason()).isEqualTo(Reason.NOBODY_LISTENING);
        server.device.close();
        ConnectionException silence = failureOf(client.call(server));
        assertThat(silence.reason()).isEqualTo(Reason.NOBODY_ANSWERING);
        assertThat(silence).hasMessageContainingAll("8.6 s", "UDP port 4791");
        server.manager.close();
    }

    @Test
    void aSlowApplicationGetsMoreTimeThanTheRetriesGive() throws Exception {
        Connection out = client.call(server);
        network.advance(MINUTE);
        listener.take().accept(server.queuePair());
        assertThat(out.state()).isEqualTo(State.ESTABLISHED);
        assertThat(listener.poll()).isEmpty();
    }

    @Test
    void aRequestThatNobodyTakesExpires() {
        assertThat(failureOf(client.call(server)).rejectCode()).hasValue(4);
        assertThat(listener.poll()).isEmpty();
    }

    @Test
    void requestsBeyondTheBacklogGetInOnALaterTry() throws Exception {
        List<Connection> calls =
                Stream.generate(() -> client.call(server)).limit(5).toList();
        network.settle();
        List<ConnectionRequest> first =
                List.of(listener.poll().orElseThrow(), listener.poll().orElseThrow());
        assertThat(listener.poll()).isEmpty();
        for (ConnectionRequest request : first) {
            request.accept(server.queuePair());
        }
        for (int i = 0; i < 3; i++) {
            listener.await(MINUTE).orElseThrow().accept(server.queuePair());
        }
        assertThat(calls).allMatch(call -> call.state() == State.ESTABLISHED);
    }

    @Test
    void aCallerWhoGivesUpIsNotAccepted() throws Exception {
        Connection out = client.call(server);
        ConnectionRequest request = listener.take();
        out.close();
        network.settle();
        QueuePair qp = server.queuePair();
        assertThatThrownBy(() -> request.accept(qp)).isInstanceOf(ConnectionException.class);
        assertThat(qp.state()).isEqualTo(QpState.INIT);
    }

    @Test
    void aQueuePairClosedEarlyEndsTheAttemptOnBothSides() throws Exception {
        Connection out = client.call(server);
        out.queuePair().close();
        Connection in = listener.take().startAccept(server.queuePair(), new ConnectOptions());
        assertThat(failureOf(out).reason()).isEqualTo(Reason.ABORTED);
        assertThat(failureOf(in).rejectCode()).hasValue(1);
    }

    @Test
    void closingTheManagerEndsEverythingAndFreesTheDevice() throws Exception {
        Connection made = client.call(server);
        listener.take().accept(server.queuePair()).queuePair().close();
        Connection waiting = client.call(server);
        network.settle();
        server.manager.close();
        network.settle();
        assertThat(made.state()).isEqualTo(State.CLOSED);
        assertThat(failureOf(waiting).reason()).isEqualTo(Reason.REJECTED);
        assertThatThrownBy(listener::take).hasMessageContaining("closed");
        assertThat(ConnectionManager.open(server.device).listen(Side.PORT).port())
                .isEqualTo(Side.PORT);
    }

    @Test
    void misuseNamesItsCauseAndChangesNothing() throws Exception {
        QueuePair qp = client.queuePair();
        ConnectOptions tooLong = new ConnectOptions().privateData(new byte[197]);
        assertThatThrownBy(() -> client.manager.startConnect(qp, server.service(), tooLong))
                .isInstanceOf(VerbsException.class)
                .hasMessageContaining("56 bytes");
        assertThatThrownBy(() -> client.manager.connect(qp, new InetSocketAddress("2001:db8::1", 1)))
                .hasMessageContaining("both IPv4");
        assertThatThrownBy(() -> server.manager.connect(qp, client.service())).hasMessageContaining("another device");
        assertThatThrownBy(() -> server.manager.listen(Side.PORT)).hasMessageContaining("already has a listener");
        assertThatThrownBy(() -> new ConnectOptions().attributes(new QpAttributes().sendPsn(1)))
                .hasMessageContaining("SEND_PSN");

        client.manager.startConnect(qp, server.service(), new ConnectOptions());
        assertThatThrownBy(() -> client.manager.connect(qp, server.service()))
                .hasMessageContaining("already has a connection");
        ConnectionRequest request = listener.take();
        assertThatThrownBy(() -> request.accept(server.queuePair(), tooLong)).hasMessageContaining("196 bytes");
        assertThat(request.accept(server.queuePair()).state()).isEqualTo(State.ESTABLISHED);
        assertThatThrownBy(() -> request.reject(new byte[0])).hasMessageContaining("already accepted");
    }

    @Test
    void resolvesADatagramServiceUntilItIsWithdrawn() throws Exception {
        Resource published = server.manager.publish(Side.PORT, server.queuePair(QpType.UD), new byte[] {7});
        network.setFaults(Faults.NONE.withLoss(0.3));
        DatagramService service = client.manager.resolve(server.service());
        network.setFaults(Faults.NONE);
        assertThat(service.privateData()).startsWith(7);
        client.queuePair(QpType.UD)
                .post(SendRequest.sendInline(new byte[3])
                        .to(
                                client.domain.createAddressHandle(AddressVector.to(service.address())),
                                service.qpNumber(),
                                service.qkey()));
        assertThat(server.cq.await(MINUTE).orElseThrow().length()).isEqualTo(43);

        published.close();
        assertThatThrownBy(() -> client.manager.resolve(server.service())).hasMessageContaining("nobody listens");
        server.manager.close();
        assertThatThrownBy(() -> client.manager.resolve(server.service())).hasMessageContaining("no answer");
    }

    @Test
    void multicastReachesMembersUntilTheyLeave() throws Exception {
        InetAddress address = InetAddress.getByName("239.1.2.3");
        Side leaver = new Side(network);
        server.manager.join(server.queuePair(QpType.UD), address);
        leaver.manager.join(leaver.queuePair(QpType.UD), address).close();
        QueuePair sender = client.queuePair(QpType.UD);
        sender.post(client.manager.join(sender, address).address(SendRequest.sendInline(new byte[5])));
        network.advance(MINUTE);
        assertThat(server.cq.drain()).extracting(Completion::length).containsExactly(45L);
        assertThat(leaver.cq.drain()).isEmpty();
    }

    /** With a fifth of all packets lost, doubled or late, each call is accepted once, carries its message and ends. */
    @Test
    void survivesALossyNetwork() throws Exception {
        for (long seed = 0; seed < 300; seed++) {
            try (SimulatedNetwork lossy = SimulatedNetwork.create(seed)) {
                lossy.setFaults(
                        Faults.NONE.withLoss(0.2).withDuplication(0.2).withReordering(0.2, Duration.ofMillis(50)));
                playThreeCalls(lossy, seed);
            } catch (AssertionError | ConnectionException e) {
                throw new AssertionError("seed " + seed, e);
            }
        }
    }

    private static void playThreeCalls(SimulatedNetwork lossy, long seed) throws Exception {
        Side caller = new Side(lossy);
        Side callee = new Side(lossy);
        Listener port = callee.manager.listen(Side.PORT);
        List<Connection> ends = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            Connection out = caller.manager.startConnect(
                    caller.queuePair(), callee.service(), new ConnectOptions().patience(14, 15));
            Connection in = port.take().startAccept(callee.queuePair(), new ConnectOptions());
            out.awaitEstablished();
            out.queuePair().post(SendRequest.sendInline(new byte[i]));
            Completion message = callee.cq.await(MINUTE).orElseThrow();
            assertThat(message.isSuccess() && message.length() == i).isTrue();
            assertThat(in.state()).isEqualTo(State.ESTABLISHED);
            ends.addAll(List.of(out, in));
        }
        for (int i = 0; i < ends.size(); i++) {
            if (seed % 3 == 2 || i % 2 == seed % 3) { // the caller, the callee, or both at once
                ends.get(i).disconnect();
            }
        }
        lossy.advance(MINUTE);
        assertThat(ends)
                .allMatch(end -> end.state() == State.CLOSED && end.failure().isEmpty());
        assertThat(port.poll()).isEmpty();
    }
}
