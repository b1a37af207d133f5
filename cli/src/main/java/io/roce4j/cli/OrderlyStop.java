package io.roce4j.cli;

import io.roce4j.transport.Resource;
import java.util.Deque;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedDeque;

/** Closes a command's device and connections at its end or at Ctrl-C, so that peers are told and recordings are whole. */
final class OrderlyStop {
    private final Deque<Resource> resources = new ConcurrentLinkedDeque<>();
    private volatile boolean interrupted;

    <T extends Resource> T own(T resource) {
        resources.push(resource);
        return resource;
    }

    /** Runs the command. What it throws because Ctrl-C closed its device is no news to the user. */
    int run(Callable<Integer> command, Runnable lastWords) throws Exception {
        Thread hook = new Thread(() -> {
            interrupted = true;
            resources.forEach(Resource::close);
            lastWords.run();
        });
        Runtime.getRuntime().addShutdownHook(hook);
        Resource all = () -> resources.forEach(Resource::close);
        try (all) {
            return command.call();
        } catch (Exception e) {
            if (interrupted) {
                return ExitStatus.DONE;
            }
            throw e;
        } finally {
            if (!interrupted) {
                Runtime.getRuntime().removeShutdownHook(hook);
                lastWords.run();
            }
        }
    }

    int run(Callable<Integer> command) throws Exception {
        return run(command, () -> {});
    }
}
