package io.roce4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The scripts of the samples and the lab refuse a mistake before they build or boot anything. They need bash and root. */
@Tag("external")
class ScriptsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            samples/run FileTransfer | peers.FileTransfer
            lab/record | usage: lab/record
            lab/rxe-lab run b | usage: rxe-lab
            lab/rxe-lab up c | a, b or both, not 'c'
            RXE_LAB_KERNEL=5.4 lab/rxe-lab up | no kernel '5.4'
            RXE_LAB_MTU=big lab/rxe-lab up | from 1280 to 65520, not 'big'
            lab/rxe-lab host true | the lab 'never-up' is not up
            """)
    void aMistakeIsNamed(String command, String words) {
        ProcessBuilder shell = new ProcessBuilder("bash", "-c", command).directory(Lab.ROOT.toFile());
        shell.environment().put("RXE_LAB_NAME", "never-up");
        Program program = new Program(shell);
        assertThat(program.exitStatus()).isEqualTo(2);
        assertThat(program.output()).contains(words);
    }
}
