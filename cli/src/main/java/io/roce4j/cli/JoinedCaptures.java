package io.roce4j.cli;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufOutputStream;
import io.netty.buffer.Unpooled;
import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.DamagedCaptureException;
import io.roce4j.codec.capture.FrameSource;
import java.io.IOException;
import java.io.InputStream;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Several captures, one after another, as the bytes of one pcapng file. After a damaged one, the next follows. */
final class JoinedCaptures extends InputStream {
    interface Opener {
        FrameSource open() throws IOException;
    }

    private final Iterator<Opener> rest;
    private final Consumer<DamagedCaptureException> onDamage;
    private final ByteBuf ready = Unpooled.buffer();
    private final CaptureWriter writer = CaptureWriter.pcapng(new ByteBufOutputStream(ready));
    private @Nullable FrameSource current;

    JoinedCaptures(List<Opener> captures, Consumer<DamagedCaptureException> onDamage) {
        rest = captures.iterator();
        this.onDamage = onDamage;
    }

    @Override
    public int read() throws IOException {
        return fill() ? ready.readUnsignedByte() : -1;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
        if (!fill()) {
            return -1;
        }
        int count = Math.min(length, ready.readableBytes());
        ready.readBytes(bytes, offset, count);
        return count;
    }

    private boolean fill() throws IOException {
        while (!ready.isReadable() && (current != null || rest.hasNext())) {
            ready.clear();
            try {
                current = current != null ? current : rest.next().open();
                if (!copySome(current)) {
                    close();
                }
            } catch (DamagedCaptureException e) {
                onDamage.accept(e);
                close();
            }
            writer.flush();
        }
        return ready.isReadable();
    }

    /** Stops when the writer's buffer spills or a pipe would keep it waiting, and returns false at the end. */
    private boolean copySome(FrameSource source) throws IOException {
        do {
            if (!source.next()) {
                return false;
            }
            writer.write(source);
        } while (!ready.isReadable() && source.hasBufferedFrame());
        return true;
    }

    @Override
    public void close() throws IOException {
        if (current != null) {
            current.close();
            current = null;
        }
    }
}
