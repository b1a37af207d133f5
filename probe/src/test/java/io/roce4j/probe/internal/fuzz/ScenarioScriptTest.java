package io.roce4j.probe.internal.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.script.SourceLine;
import java.io.IOException;
import java.util.ArrayList;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ScenarioScriptTest {
    @ParameterizedTest
    @EnumSource(names = {"RESPONDER", "REQUESTER", "CM"})
    void everyStepSurvivesBeingWrittenAndRead(Campaign campaign) throws IOException {
        Scenario scenario = new Scenario(Scenario.VERSION, campaign, -5, 256, "", new ArrayList<>());
        try (Player player = new Player(Session::self, 1, 0)) {
            player.explore(
                    scenario, new SplittableRandom(1), sent -> scenario.steps().size() < campaign.steps);
        }
        Scenario again = ScenarioScript.read("a", SourceLine.split("a", ScenarioScript.write(scenario)));
        assertThat(again.steps()).hasSize(campaign.steps);
        assertThat(Scenario.JSON.writeValueAsString(again)).isEqualTo(Scenario.JSON.writeValueAsString(scenario));
    }
}
