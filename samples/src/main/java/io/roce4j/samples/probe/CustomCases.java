package io.roce4j.samples.probe;

import static io.roce4j.probe.Completed.received;
import static io.roce4j.probe.Key.WINDOW;
import static io.roce4j.probe.Packet.compareSwap;
import static io.roce4j.probe.Packet.send;
import static io.roce4j.probe.Packet.write;
import static io.roce4j.probe.Reply.accessError;
import static io.roce4j.probe.Reply.atomicAck;
import static io.roce4j.transport.Access.REMOTE_WRITE;

import io.roce4j.probe.CaseResult;
import io.roce4j.probe.Probe;
import io.roce4j.probe.ProbeCase;
import io.roce4j.probe.ProbeReport;
import io.roce4j.probe.Target;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes two conformance cases of one's own, and runs them together with the standard cases about duplicates.
 *
 * <p>{@code samples/run probe.CustomCases} tests this library's responder, and {@code samples/run probe.CustomCases LOCAL PEER AGENT}
 * a device of your own.
 */
public final class CustomCases {
    private static final ProbeCase SPIN_LOCK = new ProbeCase(
            "lock/retry-after-lost-reply",
            "A client whose reply was lost still learns that it took the lock, and the next attempt fails.",
            "Our lock service relies on a duplicate atomic being answered from its saved result.",
            script -> script.accept(0, write(8).filledWith(0))
                    .inject(1, compareSwap(0, 1))
                    .expect(atomicAck(1, 0))
                    .inject(1, compareSwap(0, 1))
                    .expect(atomicAck(1, 0))
                    .inject(2, compareSwap(0, 2))
                    .expect(atomicAck(2, 1))
                    .wordBecomes(0, 1));

    private static final ProbeCase LATE_WRITE = new ProbeCase(
            "storage/write-after-completion",
            "Once a command's window is invalidated, a late WRITE cannot touch the buffer.",
            "Our storage target reuses a buffer as soon as the receive completes.",
            script -> script.postReceive(16)
                    .bindWindow(0, 512, REMOTE_WRITE)
                    .accept(0, write(256).key(WINDOW))
                    .landsAt(0)
                    .accept(1, send(16).invalidate(WINDOW))
                    .landsInReceive(0, 0)
                    .expectCompletion(received(16))
                    .inject(2, write(256).at(256).key(WINDOW))
                    .expectFatal(accessError(2)));

    private CustomCases() {}

    /** Exits with 1 if a case fails, and with 2 if the target cannot be reached. */
    public static void main(String[] args) {
        if (args.length != 0 && args.length != 3) {
            System.err.println("usage: samples/run probe.CustomCases [LOCAL PEER AGENT]");
            System.exit(2);
        }
        try {
            System.exit(passes(args) ? 0 : 1);
        } catch (IOException | IllegalArgumentException e) {
            System.err.println(e.getMessage());
            System.exit(2);
        }
    }

    private static boolean passes(String[] args) throws IOException {
        Target target = args.length == 0
                ? Target.self()
                : Target.withAgent(InetAddress.getByName(args[0]), InetAddress.getByName(args[1]), args[2]);
        List<ProbeCase> cases = new ArrayList<>(List.of(SPIN_LOCK, LATE_WRITE));
        cases.addAll(Probe.select(Probe.standardCases(), List.of("duplicate"), List.of()));

        ProbeReport report = Probe.run(target, cases, System.out::println);
        report.saveCaptures(Path.of("roce-failures"));
        System.out.print(report.toText());
        return report.with(CaseResult.Outcome.FAIL).isEmpty();
    }
}
