package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.tuple;

import io.netty.buffer.ByteBuf;
import io.roce4j.analyzer.upper.Conversation;
import io.roce4j.analyzer.upper.Queue;
import io.roce4j.analyzer.upper.UpperLayer;
import io.roce4j.codec.Operation;
import io.roce4j.codec.Transport;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Recognition, causes and timing of upper layers, on constructed traffic. */
class UpperLayerTest {
    private final Wire wire = new Wire();
    private final StorageWire queue = new StorageWire(wire);

    @Test
    void aCommandAloneIsOnlyAGuess() {
        queue.read(1);
        assertThat(wire.analyze().commands()).isNull();
        queue.complete(1, 0);
        assertThat(wire.analyze().commands().queues())
                .extracting(CommandReport.Queue::protocol, CommandReport.Queue::recognisedBy)
                .containsExactly(tuple("nvme", "content"));
    }

    @Test
    void aGuessThatLaterMessagesRefuteLeavesNoTrace() {
        queue.read(1).complete(1, 0x281).fromHost(new byte[64]);
        assertThat(wire.analyze().commands()).isNull();
        assertThat(wire.analyze().findings()).isEmpty();
    }

    @Test
    void theUsualPortAloneProvesNothing() {
        wire.connect(1);
        queue.fromHost(new byte[64]).fromTarget(new byte[16]);
        assertThat(wire.analyze().commands()).isNull();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "nvme;true",
                " QP = 0x12 , NVMe;true",
                "qp=17,nvme;true",
                "qp=99,nvme;false",
                "port=4420,nvme;false"
            })
    void aStatementTakesThePlaceOfEvidence(String statement, boolean holds) {
        for (int id = 1; id <= 2; id++) {
            queue.fromHost(StorageWire.readCapsule(id).setLongLE(8, 1).array());
        }
        wire.options.decodeAs(statement);
        assertThat(wire.analyze().commands() != null).isEqualTo(holds);
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "qp=18,none", "qp=17,none", "rpcordma"})
    void aStatementOverridesRecognition(String statement) {
        queue.warmUp();
        wire.options.decodeAs(statement);
        assertThat(wire.analyze().commands()).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "iscsi", "port=70000,nvme", "qp=,nvme", "nvme,qp=1"})
    void aWrongStatementIsRefused(String statement) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> wire.options.decodeAs(statement))
                .withMessageStartingWith("--decode-as");
    }

    @Test
    void aRefusedKeyNamesTheCommandThatWasOverrun() {
        queue.warmUp().read(1).refusedData(1, 8);
        assertRefusal(Cause.OUTSIDE_COMMAND);
    }

    @Test
    void aRefusedKeyNamesTheCommandThatInvalidatedIt() {
        queue.warmUp().read(1).complete(1, 0).refusedData(1, 0);
        assertRefusal(Cause.KEY_INVALIDATED);
        assertThat(Captures.rules(wire.analyze())).contains(Rule.TRANSFER_AFTER_COMPLETION);
    }

    @Test
    void aRefusedKeyNamesTheCommandThatStillOffersIt() {
        queue.warmUp().read(1).refusedData(1, 0);
        assertRefusal(Cause.OFFER_NOT_HONOURED);
        assertThat(Captures.atLeast(Severity.VIOLATION, wire.analyze())).isEmpty();
    }

    private void assertRefusal(Cause cause) {
        Finding refusal = wire.finding(Rule.NAK_REMOTE_ACCESS);
        assertThat(refusal.cause()).isEqualTo(cause);
        assertThat(refusal.causeEvidence()).contains("the Read in frame 19 (namespace 1, LBA 1, 1 block)");
        assertThat(refusal.evidence()).contains(19L);
    }

    @Test
    void aCompletionThatIsRecordedBeforeItsCommandIsStillItsOwn() {
        queue.warmUp().read(1).complete(1, 0);
        Collections.rotate(wire.steps.subList(18, 21), -1);
        assertThat(wire.analyze().commands().queues().get(0).kinds())
                .extracting(CommandReport.Kind::succeeded, CommandReport.Kind::unfinished)
                .containsExactly(tuple(4L, 0L));
    }

    /** The last 16 bits of a completion, less the phase bit: 0x4000 is Do Not Retry, and 0x800 a retry delay. */
    @ParameterizedTest
    @CsvSource({
        "0x303, false",
        "0x4303, true",
        "0x082, false",
        "0x4082, true",
        "0x806, false",
        "0x006, true",
        "0x281, true",
        "0x4009, false"
    })
    void aStatusThatTheHostExpectsOrRetriesIsNoFailure(String status, boolean fails) {
        queue.warmUp().read(1).complete(1, Integer.decode(status));
        assertThat(Captures.rules(wire.analyze()).contains(Rule.COMMAND_FAILED)).isEqualTo(fails);
    }

    @Test
    void oneDirectionAloneGivesNoDepthAndNoOk() {
        queue.warmUp().read(1).read(2);
        for (int i = 0; i < 2; i++) {
            int kept = i;
            Report report = Captures.analyze(
                    wire.frames().stream()
                            .filter(frame -> frame.buffer().getByte(frame.offset() + 29) == 1 + kept)
                            .toList(),
                    wire.options);
            assertThat(report.verdict()).startsWith("UNCONFIRMED");
            assertThat(
                            report.commands() == null
                                    ? 0
                                    : report.commands().queues().get(0).maxDepth())
                    .isZero();
        }
    }

    @Test
    void aCommandInFlightWhenTheCaptureEndsIsNoFailureAndNotOk() {
        queue.warmUp().read(1);
        wire.waitMillis(900);
        queue.read(2);
        assertThat(Captures.rules(wire.analyze())).containsExactly(Rule.STILL_WAITING);
        assertThat(wire.analyze().verdict()).startsWith("UNCONFIRMED").contains("900 ms");
    }

    @Test
    void aMissedReplyDoesNotCountAgainstTheCredits() {
        for (int xid = 1; xid <= 6; xid++) {
            queue.call(xid).reply(xid, 1, 0);
            if (xid == 4) {
                queue.missLast();
            }
        }
        assertThat(Captures.atLeast(Severity.WARNING, wire.analyze())).isEmpty();
    }

    @Test
    void theResendOfAMissedCommandExplainsItsTransfer() {
        wire.connect(1);
        queue.warmUp().read(1).missLast().data(1, 0).complete(1, 0);
        wire.waitMillis(500)
                .fromA(Operation.SEND_ONLY.on(Transport.RC), 103)
                .payload(StorageWire.readCapsule(1).array());
        wire.ack(103, 4);
        wire.waitMillis(2000);
        queue.read(2).data(2, 0).complete(2, 0);
        assertThat(Captures.atLeast(Severity.ERROR, wire.analyze())).isEmpty();
    }

    @Test
    void aLateReplyMayBeTheResendOfOneThatFreedACredit() {
        queue.call(1).reply(1, 1, 0).call(2).reply(2, 1, 0).call(3).call(4);
        wire.waitMillis(500);
        queue.reply(3, 1, 0).reply(4, 1, 0);
        assertThat(Captures.rules(wire.analyze())).containsExactly(Rule.COMMAND_SUSPECT);
        wire.options.complete(true);
        assertThat(Captures.rules(wire.analyze())).containsExactly(Rule.QUEUE_DEPTH_EXCEEDED);
    }

    @Test
    void aMissingFileIsDeclinedButAnIoErrorFails() {
        queue.call(1).reply(1, 8, 2).call(2).reply(2, 8, 5);
        assertThat(wire.analyze().commands().queues().get(0).kinds())
                .extracting(CommandReport.Kind::kind, CommandReport.Kind::declined, CommandReport.Kind::failed)
                .containsExactly(tuple("GETATTR", 1L, 1L));
        assertThat(wire.finding(Rule.COMMAND_FAILED).message()).endsWith("NFS3ERR_IO.");
    }

    @Test
    void timeGoesToTheTargetOrToRecoveryByWhoHadTheNextMove() {
        queue.warmUp().read(1);
        wire.steps.remove(19); // The command is lost after the capture point.
        wire.waitMillis(70)
                .fromA(Operation.SEND_ONLY.on(Transport.RC), 103)
                .payload(StorageWire.readCapsule(1).array());
        wire.ack(103, 4);
        wire.waitMillis(5);
        queue.data(1, 0).complete(1, 0);
        CommandReport.Command slowest = wire.analyze().commands().slowest().get(0);
        assertThat(slowest.splitMicros()).isEqualTo(new CommandReport.Split(5040, 0, 70_020));
        assertThat(List.of(slowest.frame(), slowest.transferFrames().get(0), slowest.completionFrame()))
                .containsExactly(19L, 22L, 24L);
    }

    @Test
    void aRejectionIsGivenInTheTargetsWords() {
        wire.cm(true, wire.req());
        wire.cm(
                false,
                CmMessage.of(CmType.REJ)
                        .set(CmField.REJ_REMOTE_ID, 1)
                        .set(CmField.REJ_REASON, 28)
                        .privateData(new byte[] {0, 0, 3, 0}));
        assertThat(wire.finding(Rule.CM_REJECT).message()).endsWith("The nvme target says: invalid queue id.");
    }

    @Test
    void aLayerThatThrowsIsNamed() {
        queue.read(1);
        wire.options.upperLayer(new UpperLayer() {
            @Override
            public String name() {
                return "mine";
            }

            @Override
            public boolean isCommand(ByteBuf bytes) {
                return bytes.getByte(1000) == 0;
            }

            @Override
            public Conversation open(Queue commands) {
                throw new AssertionError();
            }
        });
        assertThatIllegalArgumentException()
                .isThrownBy(wire::analyze)
                .withMessageStartingWith("the upper layer 'mine' failed at frame 1");
    }
}
