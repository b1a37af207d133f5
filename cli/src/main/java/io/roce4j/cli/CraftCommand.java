package io.roce4j.cli;

import io.roce4j.codec.capture.CaptureWriter;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.LinkType;
import io.roce4j.probe.Craft;
import io.roce4j.probe.Probe;
import io.roce4j.probe.ProbeCase;
import java.io.BufferedOutputStream;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.math.BigInteger;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "craft",
        description = "Write the frames of a script, or one packet, as pcap, hex or AXI-stream words.",
        footer = {
            "",
            "Examples:",
            "  roce craft write bytes=64 va=0x1000 rkey=0x1234 --qpn 17",
            "  roce craft mine.roce -w stimulus.pcap",
            "  roce craft mine.roce -w stimulus.mem --width 512"
        })
final class CraftCommand implements Callable<Integer> {
    private static final Map<String, Format> EXTENSIONS = Map.of(
            "pcap",
            Format.PCAP,
            "pcapng",
            Format.PCAPNG,
            "hex",
            Format.HEX,
            "txt",
            Format.HEX,
            "mem",
            Format.AXIS,
            "memh",
            Format.AXIS,
            "axis",
            Format.AXIS);

    enum Format {
        PCAP,
        PCAPNG,
        HEX,
        AXIS
    }

    @Spec
    CommandSpec spec;

    @Parameters(
            arity = "1..*",
            paramLabel = "SCRIPT|PACKET",
            description = "A script file, or one packet as a script has it after '>'.")
    List<String> source = new ArrayList<>();

    @Option(
            names = {"-w", "--write"},
            paramLabel = "OUT",
            description = "The file to write (default: stdout).")
    @Nullable
    Path output;

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            description = "pcap, pcapng, hex, or axis for $readmemh (default: by the file's extension; hex on stdout).")
    @Nullable
    Format format;

    @Option(names = "--width", paramLabel = "BITS", description = "The width of tdata (default: 64).")
    int width = 64;

    @Option(names = "--case", paramLabel = "NAME", description = "The case to take from a script that has several.")
    @Nullable
    String name;

    @Option(names = "--src", paramLabel = "ADDRESS", description = "The source IP address (default: 192.0.2.1).")
    InetAddress from = Converters.address("192.0.2.1");

    @Option(names = "--dst", paramLabel = "ADDRESS", description = "The destination IP address (default: 192.0.2.2).")
    InetAddress to = Converters.address("192.0.2.2");

    @Option(
            names = "--src-mac",
            paramLabel = "ADDRESS",
            converter = TargetValues.Mac.class,
            description = "The source MAC address (default: 02:00:00:00:00:01).")
    long fromMac = 0x0200_0000_0001L;

    @Option(
            names = "--dst-mac",
            paramLabel = "ADDRESS",
            converter = TargetValues.Mac.class,
            description = "The destination MAC address (default: 02:00:00:00:00:02).")
    long toMac = 0x0200_0000_0002L;

    @Option(
            names = "--qpn",
            paramLabel = "N",
            converter = Converters.Unsigned.class,
            description = "The destination QP (default: 2).")
    long qpn = 2;

    @Option(
            names = "--psn",
            paramLabel = "N",
            converter = Converters.Unsigned.class,
            description = "The PSN behind the script's 0 (default: 0).")
    long psn;

    @Option(
            names = "--rkey",
            paramLabel = "N",
            converter = Converters.Unsigned.class,
            description = "The region's key (default: 0).")
    long rkey;

    @Option(
            names = "--va",
            paramLabel = "N",
            converter = Converters.Unsigned.class,
            description = "The region's first byte (default: 0).")
    long va;

    @Option(names = "--mtu", paramLabel = "BYTES", description = "The script's mtu (default: 1024).")
    int mtu = 1024;

    @Override
    public Integer call() throws IOException {
        if (width < Byte.SIZE || width > 4096 || width % Byte.SIZE != 0) {
            throw new IllegalArgumentException("--width must be a multiple of 8 from 8 to 4096, not " + width);
        }
        Format chosen = format != null ? format : formatOfOutput();
        Craft craft = new Craft(from, to)
                .macs(fromMac, toMac)
                .queuePair(TargetValues.bits("--qpn", qpn, 24), TargetValues.bits("--psn", psn, 24))
                .region(TargetValues.bits("--rkey", rkey, 32), va)
                .mtu(mtu);
        String words = String.join(" ", source);
        Path script = source.size() == 1 && (words.matches("[^=]*[./][^=]*") || new File(words).isFile())
                ? Converters.path(words)
                : null;

        List<Frame> frames = script == null ? craft.frames(words) : craft.frames(caseOf(script));
        if (frames.isEmpty()) {
            throw new IllegalArgumentException(words + " has no '>' line");
        }
        try (OutputStream out = new BufferedOutputStream(
                output == null ? new FileOutputStream(FileDescriptor.out) : new OutputFile(output))) {
            write(frames, chosen, out);
        }
        return ExitStatus.DONE;
    }

    private Format formatOfOutput() {
        Format known = output == null
                ? Format.HEX
                : EXTENSIONS.get(output.toString().replaceFirst(".*\\.", "").toLowerCase(Locale.ROOT));
        return Objects.requireNonNullElse(known, Format.PCAP);
    }

    private ProbeCase caseOf(Path script) throws IOException {
        List<ProbeCase> cases =
                Probe.select(Probe.readScript(script), name == null ? List.of() : List.of(name), List.of());
        if (cases.size() > 1) {
            throw new IllegalArgumentException(script + " has " + cases.size()
                    + " cases: choose one with --case, such as " + cases.get(0).name());
        }
        return cases.get(0);
    }

    private void write(List<Frame> frames, Format chosen, OutputStream out) throws IOException {
        if (chosen == Format.PCAP || chosen == Format.PCAPNG) {
            try (CaptureWriter writer =
                    chosen == Format.PCAP ? CaptureWriter.pcap(out, LinkType.ETHERNET) : CaptureWriter.pcapng(out)) {
                for (Frame frame : frames) {
                    writer.write(frame);
                }
            }
            return;
        }
        Writer text = new OutputStreamWriter(out, StandardCharsets.UTF_8);
        int lanes = width / Byte.SIZE;
        if (chosen == Format.AXIS) {
            int beats = frames.stream()
                    .mapToInt(frame -> (frame.capturedLength() + lanes - 1) / lanes)
                    .sum();
            text.write("// " + beats + " words of {tlast, tkeep[" + (lanes - 1) + ":0], tdata[" + (width - 1)
                    + ":0]}, first byte in tdata[7:0]\n");
        }
        for (Frame frame : frames) {
            byte[] bytes = new byte[frame.capturedLength()];
            frame.buffer().getBytes(frame.offset(), bytes);
            text.write(chosen == Format.HEX ? HexFormat.of().formatHex(bytes) + "\n" : beatsOf(bytes, lanes));
        }
        text.flush();
    }

    private String beatsOf(byte[] frame, int lanes) {
        StringBuilder text = new StringBuilder();
        for (int start = 0; start < frame.length; start += lanes) {
            int kept = Math.min(lanes, frame.length - start);
            BigInteger word = start + lanes >= frame.length ? BigInteger.ONE.shiftLeft(lanes) : BigInteger.ZERO;
            word = word.add(BigInteger.ONE.shiftLeft(kept).subtract(BigInteger.ONE));
            for (int lane = lanes - 1; lane >= 0; lane--) {
                word = word.shiftLeft(Byte.SIZE).add(BigInteger.valueOf(lane < kept ? frame[start + lane] & 0xFF : 0));
            }
            text.append(String.format("%0" + (width + lanes + 4) / 4 + "x\n", word));
        }
        return text.toString();
    }
}
