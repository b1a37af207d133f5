package io.roce4j.run.internal.link;

import io.roce4j.run.internal.os.Descriptors;
import io.roce4j.run.internal.os.ProcessMemory;
import java.util.HashMap;
import java.util.Map;

/** The processes by the random token of each, since one that closes all its descriptors comes back on a new connection. */
final class Programs {
    private final Map<Long, Program> byToken = new HashMap<>();

    /** Returns the program, whose memory the caller releases. It takes over {@code mem}. */
    Program introduce(int pid, int mem, long token, long sentinel) {
        Program program = byToken.get(token);
        if (program == null) {
            program = Program.of(pid, new ProcessMemory(pid, mem, sentinel, () -> byToken.remove(token)));
            byToken.put(token, program);
        } else {
            Descriptors.close(mem);
        }
        program.memory().retain();
        return program;
    }
}
