package io.roce4j.transport.cm;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.DatagramIcrc;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketBuilder;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Transport;
import io.roce4j.codec.cm.AddressHeader;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.codec.cm.ServiceId;
import io.roce4j.transport.QpAttributes;
import io.roce4j.transport.QpState;
import io.roce4j.transport.RawPort;
import io.roce4j.transport.SimulatedNetwork;
import io.roce4j.transport.cm.Connection.State;
import io.roce4j.transport.internal.cm.Messages;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Our manager against hand-made messages. The expected answers are those of Linux's CM. */
class CmWireTest {
    private static final int PEER_ID = 0x1111;
    private static final int PEER_QP = 0x22;

    private final SimulatedNetwork network = SimulatedNetwork.create(2);
    private final Side side = new Side(network);
    private final Listener listener = side.manager.listen(Side.PORT);
    private final RawPort peer = network.openRawPort(new InetSocketAddress("10.9.9.9", 0).getAddress());

    private CmMessage request(int id) {
        return new AddressHeader(peer.address(), 5000, side.device.address())
                .writeTo(CmMessage.of(CmType.REQ), new byte[0])
                .set(CmField.MAD_TRANSACTION_ID, 77)
                .set(CmField.REQ_LOCAL_ID, id)
                .set(
                        CmField.REQ_SERVICE_ID,
                        ServiceId.of(ServiceId.CONNECTED, Side.PORT).value())
                .set(CmField.REQ_QPN, PEER_QP)
                .set(CmField.REQ_STARTING_PSN, 1000)
                .set(CmField.REQ_MTU, 3)
                .set(CmField.REQ_LOCAL_CM_TIMEOUT, 18)
                .set(CmField.REQ_MAX_CM_RETRIES, 3)
                .set(CmField.REQ_PRIMARY_ACK_TIMEOUT, 17)
                .setGid(CmField.REQ_PRIMARY_LOCAL_GID, peer.address())
                .setGid(CmField.REQ_PRIMARY_REMOTE_GID, side.device.address());
    }

    private static CmMessage message(CmType type, CmMessage theirs) {
        return Messages.addressed(CmMessage.of(type), 77, PEER_ID, theirs.localId());
    }

    private void send(RawPort from, PacketBuilder packet) {
        InetAddress to = side.device.address();
        ByteBuf bytes = Unpooled.buffer().writeBytes(packet.toBytes());
        new DatagramIcrc(new InetSocketAddress(from.address(), 4791), new InetSocketAddress(to, 4791))
                .append(bytes, 0, 0);
        from.send(to, bytes);
    }

    private List<CmMessage> send(CmMessage message) {
        send(peer, mad(message));
        return answers(Duration.ofMillis(1));
    }

    private static PacketBuilder mad(CmMessage message) {
        return PacketBuilder.of(Operation.SEND_ONLY.on(Transport.UD))
                .destinationQp(1)
                .deth(CmMessage.QKEY, 1)
                .payload(message.toBytes());
    }

    private List<CmMessage> answers(Duration time) {
        network.advance(time);
        List<CmMessage> answers = new ArrayList<>();
        for (RawPort.Datagram datagram; (datagram = peer.poll()) != null; ) {
            PacketView packet =
                    new PacketView().wrap(datagram.bytes(), 0, datagram.bytes().readableBytes());
            CmMessage.read(packet.buffer(), packet.payloadOffset(), packet.payloadLength())
                    .ifPresent(answers::add);
        }
        return answers;
    }

    private static List<String> kinds(List<CmMessage> messages) {
        return messages.stream()
                .map(m -> m.type() == CmType.REJ
                        ? "REJ " + m.get(CmField.REJ_REASON)
                        : m.type().name())
                .toList();
    }

    private record Accepted(Connection connection, CmMessage reply) {}

    private Accepted accept() {
        send(request(PEER_ID));
        Connection connection = listener.poll().orElseThrow().startAccept(side.queuePair(), new ConnectOptions());
        return new Accepted(connection, answers(Duration.ofMillis(1)).get(0));
    }

    private Accepted establish() {
        Accepted accepted = accept();
        send(message(CmType.RTU, accepted.reply));
        return accepted;
    }

    private static CmMessage goodbye(Accepted accepted) {
        return message(CmType.DREQ, accepted.reply).set(CmField.DREQ_REMOTE_QPN, accepted.reply.get(CmField.REP_QPN));
    }

    @ParameterizedTest
    @CsvSource({
        "REQ_SERVICE_ID, 5, 8",
        "IP_VERSION, 5, 8",
        "REQ_TRANSPORT, 1, 9",
        "REQ_MTU, 0, 26",
        "REQ_MTU, 6, 26",
        "MAD_CLASS_VERSION, 1, 31"
    })
    void aBadRequestDrawsItsReason(CmField field, long value, int reason) {
        assertThat(kinds(send(request(PEER_ID).set(field, value)))).containsExactly("REJ " + reason);
        assertThat(listener.poll()).isEmpty();
    }

    @Test
    void aRequestCannotPointTrafficAtAThirdAddress() {
        InetAddress third = new InetSocketAddress("10.8.8.8", 0).getAddress();
        assertThat(kinds(send(request(PEER_ID).setGid(CmField.REQ_PRIMARY_LOCAL_GID, third))))
                .containsExactly("REJ 12");
    }

    @Test
    void aRepeatedRequestIsQueuedOnceAndDrawsAnMraThenTheSameRejection() {
        assertThat(send(request(PEER_ID))).isEmpty();
        assertThat(kinds(send(request(PEER_ID)))).containsExactly("MRA");
        listener.poll().orElseThrow().reject(new byte[] {3});
        List<CmMessage> rejection = answers(Duration.ofMillis(1));
        assertThat(kinds(rejection)).containsExactly("REJ 28");
        assertThat(send(request(PEER_ID))).isEqualTo(rejection);
        assertThat(listener.poll()).isEmpty();
    }

    @Test
    void theReplyIsResentAsOftenAsTheRequestAllows() {
        Accepted accepted = accept();
        assertThat(accepted.reply.transactionId()).isEqualTo(77);
        assertThat(kinds(answers(Duration.ofMinutes(1)))).containsExactly("REP", "REP", "REP", "REJ 4");
        assertThat(accepted.connection.queuePair().state()).isEqualTo(QpState.ERR);
    }

    @Test
    void theFirstPacketStandsInForALostRtu() {
        Accepted accepted = accept();
        send(
                peer,
                PacketBuilder.of(Operation.SEND_ONLY.on(Transport.RC))
                        .destinationQp(accepted.reply.getInt(CmField.REP_QPN))
                        .psn(accepted.reply.getInt(CmField.REP_STARTING_PSN)));
        assertThat(answers(Duration.ofMinutes(1))).isEmpty();
        assertThat(accepted.connection.state()).isEqualTo(State.ESTABLISHED);
        assertThat(accepted.connection.queuePair().query().sendPsn()).isEqualTo(1000);
        assertThat(side.cq.drain()).singleElement().matches(completion -> completion.isSuccess());
    }

    @Test
    void aNewRequestForAQueuePairInUseIsStaleAndEndsTheOldConnection() {
        Accepted old = establish();
        assertThat(kinds(send(request(PEER_ID + 1)))).containsExactly("DREQ", "REJ 10");
        send(message(CmType.DREP, old.reply));
        assertThat(old.connection.state()).isEqualTo(State.CLOSED);
    }

    @Test
    void timeWaitRefusesTheQueuePairAndTheOldRequestForAWhile() {
        Accepted old = establish();
        assertThat(kinds(send(goodbye(old)))).containsExactly("DREP");
        assertThat(kinds(send(goodbye(old)))).containsExactly("DREP");
        assertThat(kinds(send(request(PEER_ID + 1)))).containsExactly("REJ 10");
        network.advance(Duration.ofSeconds(2));
        assertThat(kinds(send(request(PEER_ID)))).containsExactly("REJ 10");
        assertThat(send(request(PEER_ID + 2))).isEmpty();
        assertThat(listener.poll()).isPresent();
        network.advance(Duration.ofSeconds(10));
        assertThat(kinds(send(goodbye(old)))).containsExactly("DREP");
    }

    @Test
    void onlyThePeerCanDisconnectAndOnlyWithTheRightQueuePair() {
        Accepted accepted = establish();
        assertThat(send(goodbye(accepted).set(CmField.DREQ_REMOTE_QPN, 5))).isEmpty();
        send(network.openRawPort(new InetSocketAddress("10.8.8.8", 0).getAddress()), mad(goodbye(accepted)));
        assertThat(send(message(CmType.LAP, accepted.reply)))
                .singleElement()
                .matches(apr -> apr.get(CmField.APR_STATUS) == 2);
        assertThat(accepted.connection.state()).isEqualTo(State.ESTABLISHED);
    }

    /** The expected codes are those of cm_ack_timeout in Linux's cm.c. */
    @ParameterizedTest
    @CsvSource({"17,15,17", "17,16,18", "14,15,16", "15,15,16", "10,20,20", "31,31,31", "0,15,0"})
    void theRepliesAckDelayRaisesTheTimeout(int asked, int delay, int expected) {
        Connection out = side.manager.startConnect(
                side.queuePair(),
                new InetSocketAddress(peer.address(), 1),
                new ConnectOptions().attributes(new QpAttributes().timeout(asked)));
        send(message(CmType.REP, answers(Duration.ofMillis(1)).get(0))
                .set(CmField.REP_QPN, PEER_QP)
                .set(CmField.REP_TARGET_ACK_DELAY, delay));
        assertThat(out.queuePair().query().timeout()).isEqualTo(expected);
    }

    @Test
    void aRefusalForAVendorsOptionIsNamed() {
        Connection out = side.manager.startConnect(
                side.queuePair(), new InetSocketAddress(peer.address(), 1), new ConnectOptions());
        send(message(CmType.REJ, answers(Duration.ofMillis(1)).get(0)).set(CmField.REJ_REASON, 35));
        assertThat(out.failure().orElseThrow()).hasMessageContaining("vendor's option is not supported (reason 35)");
    }

    @Test
    void aRepeatedReplyDrawsTheRtuAgainAndAnUnansweredDreqStillEnds() {
        Connection out = side.manager.startConnect(
                side.queuePair(), new InetSocketAddress(peer.address(), 1), new ConnectOptions().patience(14, 2));
        CmMessage reply =
                message(CmType.REP, answers(Duration.ofMillis(1)).get(0)).set(CmField.REP_QPN, PEER_QP);
        assertThat(kinds(send(reply))).containsExactly("RTU");
        assertThat(kinds(send(reply))).containsExactly("RTU");
        out.disconnect();
        List<CmMessage> goodbyes = answers(Duration.ofMinutes(1));
        assertThat(goodbyes).hasSize(3).allMatch(dreq -> dreq.get(CmField.DREQ_REMOTE_QPN) == PEER_QP);
        assertThat(out.state()).isEqualTo(State.CLOSED);
    }

    @Test
    void endlessMrasDoNotHoldACallerForEver() {
        Connection out = side.manager.startConnect(
                side.queuePair(), new InetSocketAddress(peer.address(), 1), new ConnectOptions());
        CmMessage mra =
                message(CmType.MRA, answers(Duration.ofMillis(1)).get(0)).set(CmField.MRA_SERVICE_TIMEOUT, 31);
        for (int second = 0; second < 90; second++) {
            send(mra);
            assertThat(out.state() == State.CONNECTING || second > 60).isTrue();
            network.advance(Duration.ofSeconds(1));
        }
        assertThat(out.state()).isEqualTo(State.CLOSED);
    }
}
