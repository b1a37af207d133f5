package io.roce4j.tools.ping;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.tools.ping.PingChannel.Offer;
import io.roce4j.transport.Device;
import io.roce4j.transport.cm.ConnectOptions;
import io.roce4j.transport.cm.ConnectionManager;
import io.roce4j.transport.cm.Listener;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(120)
class PingTest {
    @ParameterizedTest
    @CsvSource({"1, true", "65535, true", "1, false", "64, false"})
    void theClientKnowsWhetherItsBytesCameBack(int size, boolean honestServer) throws Exception {
        try (Device near = Device.openLoopback();
                Device far = Device.openLoopback();
                ConnectionManager nearManager = ConnectionManager.open(near);
                ConnectionManager farManager = ConnectionManager.open(far)) {
            Listener listener = farManager.listen(0);
            FutureTask<Long> served = new FutureTask<>(() -> honestServer
                    ? new Ping(far, farManager).serve(listener.take())
                    : serveWithoutCopying(far, farManager, listener));
            new Thread(served).start();
            List<Ping.Echo> echoes = new ArrayList<>();
            new Ping(near, nearManager)
                    .send(
                            new InetSocketAddress(far.address(), listener.port()),
                            new ConnectOptions(),
                            3,
                            size,
                            echoes::add);
            assertThat(echoes).extracting(Ping.Echo::intact).containsExactly(honestServer, honestServer, honestServer);
            assertThat(served.get()).isEqualTo(3);
        }
    }

    private static long serveWithoutCopying(Device device, ConnectionManager manager, Listener listener)
            throws Exception {
        PingChannel channel = new PingChannel(device, manager);
        listener.take().accept(channel.qp);
        for (int i = 0; i < 6; i++) {
            channel.receive();
            channel.send(Offer.GO_AHEAD);
        }
        return 3;
    }
}
