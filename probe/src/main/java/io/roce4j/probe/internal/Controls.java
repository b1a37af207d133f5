package io.roce4j.probe.internal;

import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The ways to reset a fixed device and to make it send: the user's commands, or else those of its simulation. */
record Controls(@Nullable Runnable reset, @Nullable Consumer<Work> post) {
    private static final int COMMAND_MINUTES = 10;

    static Controls of(Wiring wiring, @Nullable FrameStream simulation) {
        List<String> abilities = simulation == null ? List.of() : simulation.greet();
        String resetCommand = wiring.resetCommand();
        String sendCommand = wiring.sendCommand();
        Runnable reset = null;
        Consumer<Work> post = null;
        if (resetCommand != null) {
            reset = () -> run("--reset", resetCommand, Map.of());
        } else if (simulation != null && abilities.contains("reset")) {
            reset = () -> simulation.call("reset");
        }
        if (sendCommand != null) {
            post = work -> run("--send", sendCommand, work.arguments(0));
        } else if (simulation != null && abilities.contains("post")) {
            post = work -> simulation.call("post " + work.text(0));
        }
        return new Controls(reset, post);
    }

    /** The command's output goes to stderr, where it cannot spoil a report. */
    private static void run(String option, String command, Map<String, String> arguments) {
        ProcessBuilder builder = new ProcessBuilder("sh", "-c", "exec </dev/null >&2\n" + command)
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        arguments.forEach((name, value) -> builder.environment().put("ROCE_" + name.toUpperCase(Locale.ROOT), value));
        try {
            Process process = builder.start();
            if (!process.waitFor(COMMAND_MINUTES, TimeUnit.MINUTES)) {
                process.descendants().forEach(ProcessHandle::destroy);
                process.destroy();
                throw new TargetLost("the " + option + " command did not end in " + COMMAND_MINUTES + " minutes");
            }
            if (process.exitValue() != 0) {
                throw new Unavailable("the " + option + " command ended with status " + process.exitValue());
            }
        } catch (IOException e) {
            throw new TargetLost("the " + option + " command cannot be run: " + e.getMessage());
        } catch (InterruptedException e) {
            throw TargetLost.interrupted();
        }
    }
}
