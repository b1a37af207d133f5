package io.roce4j.probe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FuzzerTest {
    private static final String HEAD = "{\"version\":1,\"campaign\":\"RESPONDER\",\"seed\":1,\"mtu\":256,\"steps\":[\n";

    @TempDir
    Path directory;

    @Test
    void aSeedRepeatsARun() throws IOException {
        assertThat(packetsAfterEachEpisode(7))
                .isEqualTo(packetsAfterEachEpisode(7))
                .isNotEqualTo(packetsAfterEachEpisode(8));
    }

    private static List<Long> packetsAfterEachEpisode(long seed) throws IOException {
        List<Long> counts = new ArrayList<>();
        new Fuzzer(Target.self()).seed(seed).packets(20_000).run(counts::add);
        return counts;
    }

    /** Earlier releases wrote the files, and sent this many packets when they replayed them. */
    @ParameterizedTest
    @CsvSource({
        "responder.json, 26",
        "requester.json, 21",
        "cm.json, 34",
        "responder.roce, 224",
        "requester.roce, 38",
        "cm.roce, 54"
    })
    void replaysWhatAReleaseSaved(String name, int packets) throws Exception {
        FuzzReport report = new Fuzzer(Target.self())
                .replay(Path.of(getClass().getResource("released/" + name).toURI()));

        assertThat(report.failures()).isEmpty();
        assertThat(report.packets()).isEqualTo(packets);
    }

    @Test
    void aScriptsExtensionMayBeInCapitals() throws IOException {
        Path file = Files.writeString(
                directory.resolve("SAVED.ROCE"), "fuzz responder seed=2 mtu=256\nopen-qp type=rc\n> read length=8\n");

        assertThat(new Fuzzer(Target.self()).replay(file).packets()).isEqualTo(2);
    }

    @Test
    void replaysASequenceThatAWindowsEditorSaved() throws IOException {
        String steps = "{\"step\":\"OpenQp\",\"type\":\"RC\"},\n\n{\"step\":\"Inject\",\"opcode\":12,\"length\":8}]}\n";

        FuzzReport report = replay(("\uFEFF" + HEAD + steps).replace("\n", "\r\n"));

        assertThat(report.failures()).isEmpty();
        assertThat(report.packets()).as("the READ, and the bystander's WRITE").isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            {"step":"ResetQp","qp":9}]}      | :2:13: the value must be from 0 to 3, not 9
            {"step":"Inject","key":-1}]}     | must be from 0 to 7, not -1
            {"step":"Inject","opcod":4}]}    | 'opcod=' has no place here
            {"step":"Inject","opcode":256}]} | must be from 0 to 255, not 256
            {"step":"Inject","length":-1}]}  | must be from 0 to 4294967295, not -1
            {"step":"Respond","syndrome":256}]}    | must be from 0 to 255, not 256
            {"step":"Register","access":[null]}]}  | 'null' is none of
            {"step":"Explode"}]}             | 'explode' is none of
            null]}                           | 'missing' is none of
            {"step":"ResetQp"},              | line 2
            """)
    void aBadSequenceIsRefusedWithItsCause(String steps, String cause) {
        assertThatThrownBy(() -> replay(HEAD + steps))
                .isInstanceOf(IOException.class)
                .hasMessageContaining("sequence.json")
                .hasMessageContaining(cause);
    }

    @Test
    void aBadScriptIsRefusedWithItsPlace() throws IOException {
        Path script = Files.writeString(directory.resolve("a.roce"), "fuzz responder seed=1 mtu=256\nreset-qp qp=9");
        assertThatThrownBy(() -> new Fuzzer(Target.self()).replay(script))
                .hasMessageEndingWith("a.roce:2:13: the value must be from 0 to 3, not 9");
    }

    @Test
    void otherVersionsAndOtherFilesAreRefused() {
        assertThatThrownBy(() -> replay("{\"version\":2}")).hasMessageContaining("it needs version 1");
        assertThatThrownBy(() -> replay("")).hasMessageContaining("is not a saved sequence");
    }

    private FuzzReport replay(String text) throws IOException {
        return new Fuzzer(Target.self()).replay(Files.writeString(directory.resolve("sequence.json"), text));
    }
}
