package io.roce4j.analyzer.internal.vantage;

import static io.roce4j.analyzer.internal.decode.Address.mix;

import io.roce4j.analyzer.internal.decode.Address;
import io.roce4j.codec.FrameView;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.DamagedCaptureException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads a capture file up to its end, or up to its damage. */
final class FileTap extends Tap implements Closeable {
    final CaptureReader reader;

    @Nullable
    DamagedCaptureException damage;

    private final FrameView view;
    private final PacketView bth = new PacketView();

    private FileTap(Path file, int[] rocePorts) throws IOException {
        reader = CaptureReader.open(file);
        view = new FrameView().alsoRoceOn(rocePorts);
    }

    static List<FileTap> openAll(List<Path> files, int[] rocePorts) throws IOException {
        List<FileTap> taps = new ArrayList<>();
        try {
            for (Path file : files) {
                taps.add(new FileTap(file, rocePorts));
            }
            return taps;
        } catch (IOException e) {
            closeAll(taps);
            throw e;
        }
    }

    static void closeAll(List<FileTap> taps) throws IOException {
        for (FileTap tap : taps) {
            tap.close();
        }
    }

    @Override
    boolean next() throws IOException {
        try {
            if (!reader.next()) {
                return false;
            }
        } catch (DamagedCaptureException e) {
            damage = e;
            return false;
        }
        frame++;
        time = reader.timestampNanos();
        hasBth = false;
        int captured = view.wrap(reader).hasBth() ? view.capturedTransportLength() : 0;
        if (captured >= PacketView.BTH_LENGTH) {
            bth.wrap(view.buffer(), view.transportOffset(), view.transportLength());
            opcode = bth.opcode();
            qp = bth.destinationQp();
            psn = bth.psn();
            hopLimit = view.hopLimit();
            identify(
                    mix(view.sourceHigh(), view.sourceLow()),
                    mix(view.destinationHigh(), view.destinationLow()),
                    view.transportLength(),
                    view.identification(),
                    captured < PacketView.BTH_LENGTH + Integer.BYTES
                            ? 0
                            : view.buffer().getInt(view.transportOffset() + PacketView.BTH_LENGTH));
        }
        return true;
    }

    @Override
    Address source() {
        return Address.sourceOf(view);
    }

    @Override
    Address destination() {
        return Address.destinationOf(view);
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }
}
