package io.roce4j.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.codec.Syndrome;
import org.junit.jupiter.api.Test;

/** What a script cannot say. The rest is in the probe's cases, and in its tests' {@code transport/requester.roce}. */
class RequesterTest extends ScriptedPeer {
    @Test
    void psnsWrap() {
        connect(QpType.RC, new QpAttributes().sendPsn(0xFFFFFF));
        write(1, 2 * MTU);
        expect("WRITE First 16777215", "WRITE Last 0");
        inject(acknowledge(0, Syndrome.ACK));
        assertThat(side.drained()).containsExactly("1 SUCCESS");
        assertThat(side.qp.query().sendPsn()).isEqualTo(1);
    }

    @Test
    void aLocalInvalidateWaitsForAllBeforeIt() {
        MemoryWindow window = side.pd.allocateWindow(WindowType.TYPE_2B);
        write(1, 8);
        side.qp.post(
                SendRequest.bind(window, 0, WindowBinding.of(side.region, 0, 8)).id(2));
        side.qp.post(SendRequest.localInvalidate(window.rkey()).id(3));
        assertThat(window.isBound()).isTrue();
        inject(acknowledge(100, Syndrome.ACK));
        assertThat(side.drained()).containsExactly("1 SUCCESS", "2 SUCCESS", "3 SUCCESS");
    }

    private void write(long id, int length) {
        side.qp.post(SendRequest.write(side.slice(0, length), REMOTE).id(id));
    }
}
