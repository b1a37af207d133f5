package io.roce4j.cli;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(name = "completion")
final class CompletionCommand implements Callable<Integer> {
    @Override
    public Integer call() {
        throw new IllegalStateException("not built yet");
    }
}
