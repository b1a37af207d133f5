package io.roce4j.cli;

import io.roce4j.run.ProgramDevice;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The launcher's small C program, which starts the command of {@code roce run} and {@code roce exec}. It talks to us on stdin. */
final class Supervisor {
    private Supervisor() {}

    /** Returns the library to preload, or throws if there is no supervisor. */
    static Path library(String ownName) {
        String library = System.getProperty("roce4j.run.library");
        if (library == null) {
            throw new IllegalArgumentException(ownName + " must be started by the roce script, not by java -jar");
        }
        return Path.of(library);
    }

    /** Has the last arguments started as a command with more variables, and tells whether it runs. */
    static boolean start(List<String> command, Map<String, String> environment, PrintWriter err) throws IOException {
        ProgramDevice.obstacle(command.get(0))
                .ifPresent(obstacle -> err.println(
                        "roce: " + command.get(0) + " " + obstacle + ", so it cannot see the device itself"));
        new FileOutputStream(FileDescriptor.out).close(); // Its reader should see the command close it.
        StringBuilder settings = new StringBuilder();
        environment.forEach((name, value) -> settings.append(name + "=" + value + "\0"));
        settings.append(command.size() + "\0");
        new FileOutputStream(FileDescriptor.in).write(settings.toString().getBytes(Charset.defaultCharset()));
        return System.in.read() >= 0;
    }

    static void awaitEnd() throws IOException {
        System.in.transferTo(OutputStream.nullOutputStream());
    }
}
