package io.roce4j.codec.cm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.netty.buffer.Unpooled;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The bytes are Linux's, from the sample captures cm-rping, cm-no-listener and cm-udaddy. */
class CmMessageTest {
    private static final String REQ = "010702030000000000000002aaa6fdf40010000000000000"
            + "f4fda6aa000000000000000001061c06000000fffe000011000000000000000000001c0100000001000000a0fbd33fa7ffff57f0"
            + "ffffffff00000000000000000000ffffc633640b00000000000000000000ffffc633640cb066100000400088"
            + "00".repeat(44)
            + "0040de45000000000000000000000000c633640b000000000000000000000000c633640c";
    private static final String REP = "010702030000000000000002aaa6fdf40013000000000000"
            + "91c1b1faf4fda6aa0000000000001c000000000025dba000010178e0000000fffe000012";
    private static final String REJ = "010702030000000000000002aaa6fdf6001200000000000000000000f6fda6aa00000008";
    private static final String SIDR_REP =
            "010702030000000000000002aaa6fdf50018000000000000" + "f5fda6aa0000000000001d000000000001111c0601234567";

    private static byte[] bytes(String hex) {
        return Arrays.copyOf(HexFormat.of().parseHex(hex), CmMessage.LENGTH);
    }

    private static CmMessage read(byte[] bytes) {
        return CmMessage.read(Unpooled.wrappedBuffer(bytes), 0, bytes.length).orElseThrow();
    }

    @Test
    void buildsLinuxsRequest() throws Exception {
        InetAddress a = InetAddress.getByName("198.51.100.11");
        InetAddress b = InetAddress.getByName("198.51.100.12");
        CmMessage built = CmMessage.of(CmType.REQ)
                .set(CmField.MAD_TRANSACTION_ID, 0x2aaa6fdf4L)
                .set(CmField.REQ_LOCAL_ID, 0xf4fda6aa)
                .set(
                        CmField.REQ_SERVICE_ID,
                        ServiceId.of(ServiceId.CONNECTED, 7174).value())
                .set(CmField.REQ_CA_GUID, 0xfffe000011L)
                .set(CmField.REQ_QPN, 0x1c)
                .set(CmField.REQ_RESPONDER_RESOURCES, 1)
                .set(CmField.REQ_INITIATOR_DEPTH, 1)
                .set(CmField.REQ_REMOTE_CM_TIMEOUT, 20)
                .set(CmField.REQ_STARTING_PSN, 0xfbd33f)
                .set(CmField.REQ_LOCAL_CM_TIMEOUT, 20)
                .set(CmField.REQ_RETRY_COUNT, 7)
                .set(CmField.REQ_PKEY, 0xffff)
                .set(CmField.REQ_MTU, 5)
                .set(CmField.REQ_RNR_RETRY, 7)
                .set(CmField.REQ_MAX_CM_RETRIES, 15)
                .set(CmField.REQ_PRIMARY_LOCAL_LID, 0xffff)
                .set(CmField.REQ_PRIMARY_REMOTE_LID, 0xffff)
                .setGid(CmField.REQ_PRIMARY_LOCAL_GID, a)
                .setGid(CmField.REQ_PRIMARY_REMOTE_GID, b)
                .set(CmField.REQ_PRIMARY_FLOW_LABEL, 0xb0661)
                .set(CmField.REQ_PRIMARY_HOP_LIMIT, 64)
                .set(CmField.REQ_PRIMARY_ACK_TIMEOUT, 17);
        AddressHeader header = new AddressHeader(a, 0xde45, b);
        header.writeTo(built, new byte[0]);

        assertThat(built.toBytes()).isEqualTo(bytes(REQ));
        assertThat(AddressHeader.from(read(bytes(REQ)))).contains(header);
        assertThat(read(bytes(REQ)).getGid(CmField.REQ_PRIMARY_REMOTE_GID)).isEqualTo(b);
    }

    @Test
    void readsLinuxsAnswers() {
        CmMessage reply = read(bytes(REP));
        assertThat(reply.localId()).isEqualTo(0x91c1b1fa);
        assertThat(reply.remoteId()).isEqualTo(0xf4fda6aa);
        assertThat(reply.get(CmField.REP_STARTING_PSN)).isEqualTo(0x25dba0);
        assertThat(reply.get(CmField.REP_TARGET_ACK_DELAY)).isEqualTo(15);
        assertThat(reply.get(CmField.REP_RNR_RETRY)).isEqualTo(7);
        assertThat(reply.get(CmField.REP_CA_GUID)).isEqualTo(0xfffe000012L);
        assertThat(RejectReason.describe(read(bytes(REJ)).getInt(CmField.REJ_REASON)))
                .contains("nobody listens", "reason 8");
        assertThat(read(bytes(SIDR_REP)).get(CmField.SIDR_REP_QPN)).isEqualTo(0x1d);
        assertThat(read(bytes(SIDR_REP)).get(CmField.SIDR_REP_QKEY)).isEqualTo(0x01234567);
    }

    @ParameterizedTest
    @EnumSource
    void fieldsAscendWithoutOverlapToTheLastByte(CmType type) {
        CmMessage message = CmMessage.of(type);
        int end = CmMessage.HEADER_LENGTH * 8;
        for (CmField field : type.fields()) {
            assertThat(message.bitOffset(field)).as(field.name()).isGreaterThanOrEqualTo(end);
            end = message.bitOffset(field) + field.width();
        }
        assertThat(end).isEqualTo(CmMessage.LENGTH * 8);
    }

    @ParameterizedTest
    @EnumSource
    void flippingAFieldChangesExactlyItsBits(CmType type) {
        byte[] noise = new byte[CmMessage.LENGTH];
        new Random(type.attributeId()).nextBytes(noise);
        System.arraycopy(CmMessage.of(type).toBytes(), 0, noise, 0, CmMessage.HEADER_LENGTH);
        for (CmField field : type.fields().stream().filter(CmField::isNumber).toList()) {
            CmMessage message = read(noise);
            long flipped = ~message.get(field) & -1L >>> (64 - field.width());
            BitSet changed = BitSet.valueOf(message.set(field, flipped).toBytes());
            changed.xor(BitSet.valueOf(noise));
            assertThat(message.get(field)).as(field.name()).isEqualTo(flipped);
            assertThat(changed.cardinality()).as(field.name()).isEqualTo(field.width());
        }
    }

    @Test
    void refusesWhatDoesNotFit() {
        CmMessage request = CmMessage.of(CmType.REQ);
        InetAddress self = InetAddress.getLoopbackAddress();
        assertThatIllegalArgumentException().isThrownBy(() -> request.set(CmField.REQ_RETRY_COUNT, 8));
        assertThatIllegalArgumentException().isThrownBy(() -> request.get(CmField.REP_QPN));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new AddressHeader(self, 1, self).writeTo(request, new byte[57]))
                .withMessageContaining("56 bytes");
    }

    @Test
    void otherPayloadsAreNoMessage() {
        assertThat(CmMessage.read(Unpooled.wrappedBuffer(bytes(REP)), 0, 255)).isEmpty();
        assertThat(CmMessage.read(Unpooled.wrappedBuffer(bytes("0104" + REP.substring(4))), 0, 256))
                .isEmpty();
        assertThat(CmMessage.read(Unpooled.wrappedBuffer(bytes("01070203")), 0, 256))
                .isEmpty();
    }
}
