package io.roce4j.probe.internal.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.probe.Need;
import io.roce4j.probe.internal.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ScenarioTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @EnumSource(names = {"RESPONDER", "REQUESTER", "CM", "RESENDS"})
    void aSavedSequenceSendsThePacketsThatItWasMadeOf(Campaign campaign) throws IOException {
        Settings self = new Settings();
        self.allowed.addAll(List.of(Need.DANGEROUS, Need.EXTENDED));
        Scenario scenario = new Scenario(campaign, -5, 256, new ArrayList<>());
        try (Player player = new Player(self, scenario.seed(), 0)) {
            player.explore(
                    scenario, new SplittableRandom(1), sent -> scenario.steps().size() < campaign.steps);
            Scenario again = Scenario.read(Files.writeString(directory.resolve("a.roce"), scenario.toScript()));

            assertThat(again.steps()).hasSize(campaign.steps);
            assertThat(captureOf(player, again)).hasSizeGreaterThan(10_000).isEqualTo(captureOf(player, scenario));
        }
    }

    private byte[] captureOf(Player player, Scenario scenario) throws IOException {
        assertThat(player.replay(scenario, true)).isNull();
        player.recording.write(directory.resolve("a.pcapng"), "");
        return Files.readAllBytes(directory.resolve("a.pcapng"));
    }
}
