package io.roce4j.analyzer.dissect;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.roce4j.codec.capture.CaptureReader;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Dissects files and frames for tests, and runs the programs that they compare with. */
public final class Captures {
    static final Path ROOT = Path.of(System.getProperty("roce4j.root"));

    private Captures() {}

    static Path sample(String name) {
        return ROOT.resolve("samples/captures/" + name + ".pcap");
    }

    static List<Dissection> dissect(Path file) throws IOException {
        List<Dissection> frames = new ArrayList<>();
        Dissector dissector = new Dissector();
        try (CaptureReader reader = CaptureReader.open(file)) {
            while (reader.next()) {
                frames.add(dissector.dissect(frames.size() + 1, reader, FrameNotes.NONE));
            }
        }
        return frames;
    }

    static Dissection dissect(byte[] frame) {
        return new Dissector()
                .dissect(1, StoredFrame.of(LinkType.ETHERNET, 0, Unpooled.wrappedBuffer(frame)), FrameNotes.NONE);
    }

    static String value(Dissection frame, String field) {
        return String.join(",", frame.find(field).stream().map(Node::value).toList());
    }

    static String run(Object... command) throws IOException, InterruptedException {
        List<String> words = new ArrayList<>();
        for (Object word : command) {
            (word instanceof List<?> list ? list : List.of(word)).forEach(each -> words.add(each.toString()));
        }
        Process process = new ProcessBuilder(words)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).as("exit status of %s", words).isZero();
        return output;
    }

    /** Both of these dissectors mistake RoCE packets for their own. */
    public static String tshark(Path file, Object... arguments) throws IOException, InterruptedException {
        List<Object> command = new ArrayList<>(
                List.of("tshark", "-n", "--disable-protocol", "tftp", "--disable-protocol", "rpcordma", "-r", file));
        command.addAll(List.of(arguments));
        return run(command.toArray());
    }
}
