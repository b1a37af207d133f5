package io.roce4j.probe;

import io.roce4j.codec.Psn;
import io.roce4j.probe.internal.FixedDevice;
import io.roce4j.probe.internal.Hazard;
import io.roce4j.probe.internal.Host;
import io.roce4j.probe.internal.Recording;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Unavailable;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.Violation.Harm;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.Wiring;
import io.roce4j.transport.QpType;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Runs case after case on the one QP of a fixed device. Its region is filled before each, and read back after. */
final class SingleQpBench implements Bench {
    private final Session session;
    private final FixedDevice device;
    private int cases;

    SingleQpBench(Session session) {
        this.session = session;
        device = session.fixed();
    }

    @Override
    public void run(Plan plan, List<String> trace, Recording recording) {
        Set<Need> needs = plan.needs();
        needs.remove(Need.RESET);
        device.require(needs);
        for (Hazard hazard : Hazard.values()) {
            if (needs.contains(hazard.need())) {
                session.wire().require(hazard);
            }
        }
        device.revive();
        session.recordTo(recording);
        try {
            play(plan, needs, trace);
        } catch (Violation | Unavailable e) {
            device.distrust();
            if (needs.contains(Need.REQUESTER)) {
                // Requests may be left over, and only a reset takes them back.
                device.markEnded();
            }
            throw e;
        } finally {
            session.recordTo(null);
        }
    }

    private void play(Plan plan, Set<Need> needs, List<String> trace) {
        Wiring wiring = device.wiring();
        long address =
                wiring.address() + (needs.contains(Need.REGION_END) ? wiring.length() - device.regionLength() : 0);
        boolean responder = needs.contains(Need.RESPONDER);
        if (responder) {
            int end = Plan.REGION_OFFSET + device.regionLength();
            device.prepare(address, Arrays.copyOfRange(Host.background(end), Plan.REGION_OFFSET, end));
        }
        Connection connection = new Connection(
                QpType.RC,
                wiring.qpNumber(),
                Connection.UNKNOWN_QP,
                device.psn(),
                device.msn(),
                address,
                Map.of(Key.REGION, wiring.rkey()));
        CaseRun run = new CaseRun(session, plan, connection, trace, ++cases << 16);
        run.play();
        if (!responder) {
            if (plan.fate != Plan.Fate.SURVIVES) {
                device.markEnded();
            }
            return;
        }
        boolean resetIsDue = plan.fate != Plan.Fate.SURVIVES && device.meets(Need.RESET);
        boolean alive =
                device.answers(Psn.add(connection.firstPsn(), run.psnsUsed()), resetIsDue ? Wait.QUIET : Wait.PATIENT);
        if (plan.fate == (alive ? Plan.Fate.ENDS : Plan.Fate.SURVIVES)) {
            throw new Violation(
                    Harm.WRONG_STATE,
                    alive
                            ? "the QP still answers, and should be in ERR"
                            : "the QP no longer answers, and should have stayed up");
        }
        if (device.meets(Need.READ) && (alive || device.showsMemoryAfterReset())) {
            trace.add(alive ? "read the region back" : "reset, and read the region back");
            device.awaken();
            run.memory().checkAll(Plan.REGION_OFFSET, device.readBack(address), device.regionLength());
        }
    }

    @Override
    public List<String> notes() {
        if (!device.meets(Need.READ) && device.meets(Need.RESPONDER)) {
            return List.of("memory was not judged, since the device has no READ");
        }
        return device.losesMemoryInReset()
                ? List.of("the region read back differently after a reset, so memory was not judged where the QP ended")
                : List.of();
    }
}
