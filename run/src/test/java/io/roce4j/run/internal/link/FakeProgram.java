package io.roce4j.run.internal.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.roce4j.run.internal.explain.Explainer;
import io.roce4j.run.internal.kernel.SoftKernel;
import io.roce4j.run.internal.os.Epoll;
import io.roce4j.run.internal.os.Errno;
import io.roce4j.run.internal.os.ProcessMemory;
import io.roce4j.run.internal.stack.Stack;
import io.roce4j.transport.Device;
import io.roce4j.transport.SimulatedNetwork;
import io.roce4j.transport.VerbsException;
import io.roce4j.transport.internal.host.Host;
import io.roce4j.transport.internal.os.Libc;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.List;

/**
 * This process as a program on a simulated device: it writes the kernel's structures, as libibverbs and librdmacm would. The
 * numbers and offsets in these tests are those of Linux's {@code ib_user_verbs.h}, {@code rdma_user_rxe.h} and {@code rdma_user_cm.h}.
 */
public final class FakeProgram implements AutoCloseable {
    private static final int O_RDWR = 2;

    public final SimulatedNetwork network = SimulatedNetwork.create(1);
    public final Device device = network.openDevice();
    public final Kernel kernel;
    public final ProcessMemory memory;

    private final Epoll epoll = new Epoll();
    private final OpenFiles files = new OpenFiles();
    private final ByteBuffer sentinel = Libc.struct(1);
    private final Program program;
    private long serial;

    public FakeProgram(Path root) throws IOException {
        Adapter adapter = new Adapter(
                device, new Port(0, device.address(), "eth0", device.activeMtu(), true, List.of(device.address())));
        kernel = new SoftKernel(List.of(adapter), epoll, new Explainer(adapter.host(), null), null, root);
        int pid = (int) ProcessHandle.current().pid();
        memory = new ProcessMemory(pid, Libc.open("/proc/self/mem", O_RDWR), Libc.addressOf(sentinel), () -> {});
        memory.retain();
        program = Program.of(pid, memory);
    }

    /** Returns room for a C structure. */
    public static ByteBuffer struct(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.nativeOrder());
    }

    /** Asserts that {@code call} fails with {@code errno}. */
    public static void assertErrno(int errno, Runnable call) {
        assertThatThrownBy(call::run)
                .satisfies(thrown -> assertThat(
                                thrown instanceof VerbsException refusal
                                        ? Client.errnoOf(refusal)
                                        : ((Errno) thrown).code())
                        .isEqualTo(errno));
    }

    public DeviceFile open(DeviceFile file) {
        return files.add(file);
    }

    /** Writes a command, and returns its response. */
    public ByteBuffer write(DeviceFile file, int command, int out, ByteBuffer body) {
        ByteBuffer bytes = struct(8 + body.capacity())
                .putInt(command)
                .putShort((short) 0)
                .putShort((short) out)
                .put(body.clear());
        Response response = new Response();
        Host.of(device)
                .run(() -> file.execute(new Command(bytes.clear(), program, ++serial, Stack.NONE, false), response));
        network.settle();
        return response.fields();
    }

    public long lastRequest() {
        return serial;
    }

    @Override
    public void close() {
        files.close();
        memory.release();
        epoll.close();
        network.close();
    }
}
