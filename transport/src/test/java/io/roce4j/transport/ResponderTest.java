package io.roce4j.transport;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.Operation;
import org.junit.jupiter.api.Test;

/** What a script cannot say. The rest is in the probe's cases, and in its tests' {@code transport/responder.roce}. */
class ResponderTest extends ScriptedPeer {
    @Test
    void sendsTheAckThatIsDueBeforeItCloses() {
        side.qp.postReceive(1);
        port.send(
                side.device.address(),
                Unpooled.wrappedBuffer(seal(packet(Operation.SEND_ONLY, 100), port.address(), side.device.address())));
        network.step();
        side.qp.close();
        expect("ACK 100");
    }
}
