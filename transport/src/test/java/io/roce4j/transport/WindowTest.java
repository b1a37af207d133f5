package io.roce4j.transport;

import static io.roce4j.transport.CompletionStatus.LOCAL_PROTECTION_ERROR;
import static io.roce4j.transport.CompletionStatus.LOCAL_QP_OPERATION_ERROR;
import static io.roce4j.transport.CompletionStatus.REMOTE_ACCESS_ERROR;
import static io.roce4j.transport.CompletionStatus.SUCCESS;
import static io.roce4j.transport.CompletionStatus.WINDOW_BIND_ERROR;
import static io.roce4j.transport.VerbsException.Reason.BUSY;
import static io.roce4j.transport.VerbsException.Reason.INVALID_ARGUMENT;
import static io.roce4j.transport.VerbsException.Reason.UNSUPPORTED;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class WindowTest extends TwoSides {
    @ParameterizedTest
    @EnumSource(names = {"TYPE_2A", "TYPE_2B"})
    void isBoundUsedInvalidatedAndThenRefused(WindowType type) {
        MemoryWindow window = b.pd.allocateWindow(type);
        int key = window.nextKey();
        assertThat(key >>> 8).isEqualTo(window.rkey() >>> 8);
        assertThat((key - window.rkey()) & 0xFF).isEqualTo(1);
        assertThat(b.run(SendRequest.bind(window, key, writable(64, 128)))).isEqualTo(SUCCESS);
        RemoteAddress place = new RemoteAddress(b.region.address() + 64, key);
        byte[] data = a.fill(0, 8);
        assertThat(write(place)).isEqualTo(SUCCESS);
        assertThat(b.memory.read(64, 8)).isEqualTo(data);
        assertThat(b.run(SendRequest.localInvalidate(key))).isEqualTo(SUCCESS);
        assertThat(window.isBound()).isFalse();
        assertThat(write(place)).isEqualTo(REMOTE_ACCESS_ERROR);
    }

    @Test
    void aSendInvalidatesIt() {
        RemoteAddress place = bound(WindowType.TYPE_2B).remote(0);
        b.qp.postReceive(1);
        assertThat(a.run(send().invalidate(place.rkey()))).isEqualTo(SUCCESS);
        assertThat(b.next().invalidatedKey()).hasValue(place.rkey());
        assertThat(write(place)).isEqualTo(REMOTE_ACCESS_ERROR);
    }

    @Test
    void onlyABoundType2WindowCanBeInvalidatedAndOnlyByItsExactKey() {
        MemoryWindow type1 = b.pd.allocateWindow(WindowType.TYPE_1);
        b.qp.bind(0, type1, writable(0, 64));
        b.next();
        MemoryWindow type2 = bound(WindowType.TYPE_2B);
        for (int key : List.of(
                type1.rkey(),
                b.region.rkey(),
                type2.nextKey(),
                b.pd.allocateWindow(WindowType.TYPE_2B).rkey())) {
            assertThat(b.run(SendRequest.localInvalidate(key))).isEqualTo(LOCAL_QP_OPERATION_ERROR);
            reconnect();
            b.qp.postReceive(1);
            assertThat(a.run(send().invalidate(key))).isEqualTo(REMOTE_ACCESS_ERROR);
            assertThat(b.drained()).containsExactly("1 REMOTE_INVALID_REQUEST");
            reconnect();
        }
        assertThat(List.of(type1, type2)).allMatch(MemoryWindow::isBound);
    }

    @Test
    void everyTagLeadsToAWorkingNextKeyAndMayBeBoundAgain() {
        MemoryWindow window = b.pd.allocateWindow(WindowType.TYPE_2B);
        int index = window.rkey() & ~0xFF;
        for (int tag = 0; tag < 256; tag++) {
            useOnce(window, tag, index | tag);
            useOnce(window, window.rkey(), index | tag);
            useOnce(window, window.nextKey(), index | ((tag + 1) & 0xFF));
        }
    }

    @Test
    void startsWithARandomTag() {
        assertThat(IntStream.range(0, 4000)
                        .map(i -> b.pd.allocateWindow(WindowType.TYPE_2B).rkey() & 0xFF)
                        .distinct())
                .hasSize(256);
    }

    @Test
    void aKeyDerivedFromTheRegionsGivesNoAccess() {
        MemoryWindow window = b.pd.allocateWindow(WindowType.TYPE_2B);
        int derived = (b.region.rkey() & ~0xFF) | ((b.region.rkey() + 1) & 0xFF);
        assertThat(b.run(SendRequest.bind(window, derived, writable(0, 64)))).isEqualTo(SUCCESS);
        assertThat(write(window.remote(0))).isEqualTo(SUCCESS);
        assertThat(write(new RemoteAddress(window.address(), derived))).isEqualTo(REMOTE_ACCESS_ERROR);
    }

    @Test
    void aBindThatBreaksARuleIsABindError() {
        List<WindowBinding> bindings = List.of(
                WindowBinding.of(b.pd.register(b.memory, Access.readWrite()), 0, 8, Access.REMOTE_READ),
                WindowBinding.of(b.pd.register(b.memory, Access.WINDOW_BIND), 0, 8, Access.REMOTE_WRITE),
                WindowBinding.of(b.pd.register(b.memory, Access.WINDOW_BIND, Access.ZERO_BASED), 0, 8),
                WindowBinding.of(b.device.allocateDomain().register(b.memory, Side.allRights()), 0, 8),
                writable(Side.SIZE - 7, 8),
                writable(0, 0),
                WindowBinding.NONE);
        MemoryWindow window = b.pd.allocateWindow(WindowType.TYPE_2B);
        int key = window.rkey();
        for (WindowBinding binding : bindings) {
            assertThat(b.run(SendRequest.bind(window, window.nextKey(), binding)))
                    .as("%s", binding)
                    .isEqualTo(WINDOW_BIND_ERROR);
            assertThat(window.rkey()).isEqualTo(key);
            reconnect();
        }
        assertThat(b.run(SendRequest.bind(bound(WindowType.TYPE_2B), 0, writable(0, 8))))
                .as("not free")
                .isEqualTo(WINDOW_BIND_ERROR);
        reconnect();
        assertThat(b.run(SendRequest.bind(
                        b.device.allocateDomain().allocateWindow(WindowType.TYPE_2B), 0, writable(0, 8))))
                .isEqualTo(WINDOW_BIND_ERROR);
    }

    @Test
    void accessIsJudgedByTheWindowsOwnBoundsAndRights() {
        b.region.reregister(Set.of(Access.LOCAL_WRITE, Access.WINDOW_BIND));
        MemoryWindow window = b.pd.allocateWindow(WindowType.TYPE_2B);
        b.run(SendRequest.bind(window, 0, WindowBinding.of(b.region, 100, 16, Access.REMOTE_WRITE, Access.ZERO_BASED)));
        byte[] data = a.fill(0, 8);
        assertThat(write(new RemoteAddress(8, window.rkey()))).isEqualTo(SUCCESS);
        assertThat(b.memory.read(108, 8)).isEqualTo(data);
        for (SendRequest refused : List.of(
                SendRequest.write(a.slice(0, 8), window.remote(9)),
                SendRequest.write(a.slice(0, 8), window.remote(-1)),
                SendRequest.read(a.slice(0, 8), window.remote(0)))) {
            assertThat(a.run(refused)).isEqualTo(REMOTE_ACCESS_ERROR);
            reconnect();
        }
        assertThat(b.run(SendRequest.send(new Sge(0, 8, window.rkey()))))
                .as("no local key")
                .isEqualTo(LOCAL_PROTECTION_ERROR);
    }

    @Test
    void type1WorksThroughEveryQueuePairOfItsDomainAndType2ThroughOne() {
        MemoryWindow type2 = bound(WindowType.TYPE_2B);
        MemoryWindow type1 = b.pd.allocateWindow(WindowType.TYPE_1);
        b.qp.bind(0, type1, writable(0, 64));
        assertThat(throughNewQueuePair(b.pd, SendRequest.write(a.slice(0, 8), type1.remote(0))))
                .isEqualTo(SUCCESS);
        assertThat(throughNewQueuePair(b.device.allocateDomain(), SendRequest.write(a.slice(0, 8), type1.remote(0))))
                .isEqualTo(REMOTE_ACCESS_ERROR);
        assertThat(throughNewQueuePair(b.pd, SendRequest.write(a.slice(0, 8), type2.remote(0))))
                .isEqualTo(REMOTE_ACCESS_ERROR);
        assertThat(throughNewQueuePair(b.pd, send().invalidate(type2.rkey()))).isEqualTo(REMOTE_ACCESS_ERROR);
        assertThat(type2.isBound()).isTrue();
    }

    @Test
    void aBoundWindowHoldsItsRegionAndType2AItsQueuePair() {
        MemoryWindow type2a = bound(WindowType.TYPE_2A);
        MemoryWindow type2b = bound(WindowType.TYPE_2B);
        RemoteAddress place = type2a.remote(0);
        assertRefused(BUSY, "2 memory windows", b.region::close);
        assertRefused(BUSY, "re-registered", () -> b.region.reregister(Set.of()));
        assertRefused(BUSY, "1 memory window", b.qp::close);
        type2a.close();
        assertThat(write(place)).isEqualTo(REMOTE_ACCESS_ERROR);
        b.qp.close();
        QueuePair successor = b.pd.createQueuePair(QpConfig.of(QpType.UC, b.cq));
        successor.connect(a.qp.endpoint());
        successor.post(SendRequest.localInvalidate(type2b.rkey()));
        assertThat(b.next().status()).isEqualTo(SUCCESS);
        b.region.close();
    }

    @ParameterizedTest
    @EnumSource(names = {"RC", "UC"})
    void rebindingType1EndsTheOldKey(QpType type) {
        connect(type);
        MemoryWindow window = b.pd.allocateWindow(WindowType.TYPE_1);
        b.qp.modify(QpState.SQD);
        int first = b.qp.bind(1, window, writable(0, 64));
        int second = b.qp.bind(2, window, writable(64, 64));
        b.qp.modify(QpState.RTS);
        assertThat(b.drained()).containsExactly("1 SUCCESS", "2 SUCCESS");
        assertThat(window.rkey()).isEqualTo(second).isNotEqualTo(first);
        byte[] data = a.fill(0, 8);
        write(window.remote(0));
        write(new RemoteAddress(b.region.address() + 72, first));
        network.settle();
        assertThat(b.memory.read(64, 16)).isEqualTo(Arrays.copyOf(data, 16));
        reconnect();
        b.qp.bind(3, window, WindowBinding.NONE);
        assertThat(window.isBound()).isFalse();
    }

    @Test
    void aFailedType1BindLeavesTheKeyThatWorks() {
        MemoryWindow window = b.pd.allocateWindow(WindowType.TYPE_1);
        int key = b.qp.bind(0, window, writable(0, 64));
        MemoryRegion foreign = b.device.allocateDomain().register(b.memory, Side.allRights());
        assertRefused(
                INVALID_ARGUMENT,
                "without a region",
                () -> b.qp.bind(0, window, new WindowBinding(null, 8, 0, Set.of())));
        assertRefused(
                INVALID_ARGUMENT,
                "without a region",
                () -> b.qp.bind(0, window, new WindowBinding(null, 0, 8, Set.of())));
        assertRefused(
                INVALID_ARGUMENT,
                "zero-based",
                () -> b.qp.bind(0, window, WindowBinding.of(b.region, 0, 8, Access.ZERO_BASED)));
        assertRefused(
                INVALID_ARGUMENT,
                "different protection domains",
                () -> b.qp.bind(0, window, WindowBinding.of(foreign, 0, 8)));
        b.qp.bind(1, window, writable(Side.SIZE, 8));
        assertThat(b.drained()).containsExactly("0 SUCCESS", "1 WINDOW_BIND_ERROR");
        reconnect();
        assertThat(window.rkey()).isEqualTo(key);
        assertThat(write(new RemoteAddress(b.region.address(), key))).isEqualTo(SUCCESS);
    }

    @Test
    void eachTypeHasItsOwnWayToBindAndUdHasNone() {
        assertRefused(
                INVALID_ARGUMENT,
                "SendRequest.bind",
                () -> b.qp.bind(0, b.pd.allocateWindow(WindowType.TYPE_2A), writable(0, 8)));
        assertRefused(
                INVALID_ARGUMENT,
                "QueuePair.bind",
                () -> b.qp.post(SendRequest.bind(b.pd.allocateWindow(WindowType.TYPE_1), 0, writable(0, 8))));
        connect(QpType.UD);
        assertRefused(UNSUPPORTED, "UD", () -> b.qp.bind(0, b.pd.allocateWindow(WindowType.TYPE_1), writable(0, 8)));
    }

    @Test
    void regionsAndWindowsPrintAlike() {
        b.region.reregister(b.pd, b.memory, 0x1000, Set.of(Access.LOCAL_WRITE, Access.WINDOW_BIND));
        MemoryWindow window = bound(WindowType.TYPE_2B);
        assertThat(b.region)
                .hasToString(
                        "MemoryRegion[rkey=0x%08x, address=0x1000, length=65536, access=[LOCAL_WRITE, WINDOW_BIND]]",
                        b.region.rkey());
        assertThat(window)
                .hasToString(
                        "MemoryWindow[rkey=0x%08x, address=0x1000, length=64, access=[REMOTE_WRITE]]", window.rkey());
    }

    private void useOnce(MemoryWindow window, int given, int expectedKey) {
        assertThat(b.run(SendRequest.bind(window, given, writable(0, 8)))).isEqualTo(SUCCESS);
        assertThat(write(new RemoteAddress(b.region.address(), expectedKey))).isEqualTo(SUCCESS);
        assertThat(b.run(SendRequest.localInvalidate(expectedKey))).isEqualTo(SUCCESS);
    }

    private CompletionStatus throughNewQueuePair(ProtectionDomain domain, SendRequest request) {
        QueuePair from = a.pd.createQueuePair(QpConfig.of(QpType.RC, a.cq));
        QueuePair to = domain.createQueuePair(QpConfig.of(QpType.RC, b.cq));
        QueuePair.connect(from, to);
        to.postReceive(0);
        from.post(request);
        return a.next().status();
    }

    private MemoryWindow bound(WindowType type) {
        MemoryWindow window = b.pd.allocateWindow(type);
        assertThat(b.run(SendRequest.bind(window, window.nextKey(), writable(0, 64))))
                .isEqualTo(SUCCESS);
        return window;
    }

    private WindowBinding writable(long offset, long length) {
        return WindowBinding.of(b.region, offset, length, Access.REMOTE_WRITE);
    }

    private CompletionStatus write(RemoteAddress place) {
        return a.run(SendRequest.write(a.slice(0, 8), place));
    }
}
