package io.roce4j.analyzer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.netty.util.NetUtil;
import io.roce4j.analyzer.Extracts.Result;
import io.roce4j.analyzer.Extracts.Sample;
import io.roce4j.codec.capture.Frame;
import io.roce4j.codec.capture.StoredFrame;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class AnonymizerTest {
    static Stream<Sample> own() throws IOException {
        return Extracts.own();
    }

    static Stream<Sample> shared() throws IOException {
        return Extracts.shared();
    }

    static Result anonymize(Sample sample) throws IOException {
        return Extracts.cut(
                sample.file(),
                sample.options().get(),
                (extract, report) -> extract.anonymize(Extracts.anonymizer()).selection(report));
    }

    @ParameterizedTest
    @MethodSource("own")
    void theRulesOfRoceItselfGiveTheSameFindings(Sample sample) throws IOException {
        Report before = Extracts.analyze(sample.file(), sample.options().get().decodeAs("none"));
        Result result = anonymize(sample);
        Report after = sample.analyze(result.file());
        assertThat(describe(after, frame -> frame))
                .as(sample.name())
                .containsExactlyInAnyOrderElementsOf(describe(before, result.cut()::numberOf));
        assertThat(after.icrc()).isEqualTo(before.icrc());
        assertThat(after.connections()).hasSameSizeAs(before.connections());
        assertThat(hostsOf(after)).noneMatch(hostsOf(before)::contains);
    }

    @Tag("external")
    @ParameterizedTest
    @MethodSource("shared")
    void soTheyDoInTheReferenceCaptures(Sample sample) throws IOException {
        theRulesOfRoceItselfGiveTheSameFindings(sample);
    }

    /** With LIDs, which tshark does not read in pcapng. */
    private static List<String> hostsOf(Report report) {
        return report.connections().stream()
                .flatMap(connection ->
                        Stream.of(connection.a().address(), connection.b().address()))
                .filter(host -> !host.equals("LID 65535"))
                .toList();
    }

    private static int commonBits(String one, String other) {
        BigInteger a = new BigInteger(1, NetUtil.createByteArrayFromIpAddressString(one));
        BigInteger b = new BigInteger(1, NetUtil.createByteArrayFromIpAddressString(other));
        return (one.contains(":") ? 128 : 32) - a.xor(b).bitLength();
    }

    @ParameterizedTest
    @ValueSource(ints = {4, 16})
    void twoAddressesShareAsLongAPrefixAsBefore(int bytes) {
        Anonymizer anonymizer = Extracts.anonymizer();
        Random random = new Random(bytes);
        for (int i = 0; i < 500; i++) {
            byte[] address = new byte[bytes];
            random.nextBytes(address);
            String one = NetUtil.bytesToIpAddress(address);
            address[random.nextInt(bytes)] ^= (byte) (1 + random.nextInt(255));
            String other = NetUtil.bytesToIpAddress(address);
            assertThat(anonymizer.aliasOf(one)).isNotEqualTo(one);
            assertThat(commonBits(anonymizer.aliasOf(one), anonymizer.aliasOf(other)))
                    .as("%s and %s", one, other)
                    .isEqualTo(commonBits(one, other));
        }
    }

    @Test
    void anAddressKeepsItsKindAndEachRunHasItsOwnAliases() {
        Anonymizer anonymizer = new Anonymizer(new AnalyzerOptions());
        assertThat(anonymizer.aliasOf("169.254.3.4")).startsWith("169.254.").isNotEqualTo("169.254.3.4");
        assertThat(anonymizer.aliasOf("fe80::a288:c2ff:fe51:6e21")).startsWith("fe80::");
        assertThat(anonymizer.aliasOf("::ffff:10.1.2.3")).isEqualTo(anonymizer.aliasOf("10.1.2.3"));
        assertThat(anonymizer.originals()).containsEntry(anonymizer.aliasOf("10.1.2.3"), "10.1.2.3");
        assertThat(anonymizer.aliasOf("2001:db8::1"))
                .isNotEqualTo(new Anonymizer(new AnalyzerOptions()).aliasOf("2001:db8::1"));
    }

    @Test
    void onlyTheFramesThatAreNotUnderstoodLoseTheirBytes() throws IOException {
        Anonymizer anonymizer = Extracts.anonymizer();
        Extracts.constructed().forEach((name, frame) -> {
            Frame copy = anonymizer.copyOf(frame);
            assertThat(copy.capturedLength())
                    .as(name)
                    .isEqualTo(name.startsWith("unknown") ? 0 : frame.capturedLength());
            assertThat(copy.buffer().toString(0, copy.capturedLength(), StandardCharsets.ISO_8859_1))
                    .as(name)
                    .doesNotContain("secret", "example", "abcd");
        });
    }

    @Test
    void noDamagedFrameMakesItThrow() throws IOException {
        List<StoredFrame> frames = new ArrayList<>(Extracts.constructed().values());
        frames.addAll(Captures.load(Captures.SAMPLES.resolve("cm-rping.pcap")));
        damage(frames, 60_000);
    }

    @Tag("external")
    @Test
    void norDoesOneOfTheReferenceCaptures() throws IOException {
        List<StoredFrame> frames = new ArrayList<>();
        for (Sample sample : shared().toList()) {
            Extracts.frames(sample.file()).stream().limit(4).forEach(frames::add);
        }
        damage(frames, 100_000);
    }

    private static void damage(List<StoredFrame> frames, int seeds) {
        Anonymizer anonymizer = Extracts.anonymizer();
        for (int seed = 0; seed < Integer.getInteger("anonymize.frames", seeds); seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            StoredFrame frame = StoredFrame.copyOf(frames.get(seed % frames.size()));
            int length = frame.capturedLength();
            for (int left = random.nextInt(4); left > 0; left--) {
                frame.buffer()
                        .setByte(random.nextInt(Math.min(length, 200)), random.nextBoolean() ? random.nextInt() : 0);
            }
            StoredFrame cut = Captures.cut(frame, random.nextBoolean() ? length : random.nextInt(length), 0);
            assertThatCode(() -> anonymizer.copyOf(cut)).as("seed %d", seed).doesNotThrowAnyException();
        }
    }

    private static List<String> describe(Report report, LongUnaryOperator renumber) {
        return report.findings().stream()
                .filter(finding -> finding.rule() != Rule.CAPTURE_TRUNCATED && finding.rule() != Rule.CAPTURE_DROPPED)
                .map(finding -> finding.rule() + " " + finding.cause() + " " + finding.otherCauses() + " x"
                        + finding.count() + " at " + renumber.applyAsLong(finding.frame()))
                .toList();
    }
}
