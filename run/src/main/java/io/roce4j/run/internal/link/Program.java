package io.roce4j.run.internal.link;

import io.roce4j.run.internal.os.ProcessMemory;
import io.roce4j.run.internal.stack.Stacks;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A process that uses the device.
 *
 * @param name its command and PID, for messages
 */
public record Program(int pid, String name, ProcessMemory memory, Stacks stacks) {
    static Program of(int pid, ProcessMemory memory) {
        String command;
        try {
            command = new String(Files.readAllBytes(Path.of("/proc/" + pid + "/comm")), StandardCharsets.UTF_8).strip();
        } catch (IOException e) {
            command = "process";
        }
        return new Program(pid, command + "[" + pid + "]", memory, new Stacks(pid));
    }
}
