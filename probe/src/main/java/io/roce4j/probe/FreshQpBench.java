package io.roce4j.probe;

import io.roce4j.probe.internal.Recording;
import io.roce4j.probe.internal.Retries;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.TargetLost;
import io.roce4j.probe.internal.Unavailable;
import io.roce4j.probe.internal.Violation;
import io.roce4j.probe.internal.Wait;
import io.roce4j.transport.VerbsException;
import java.util.List;

/** Gives each case new objects, made through the target's verbs. */
final class FreshQpBench implements Bench {
    private final Session session;
    private int probeQp = 0x100;

    FreshQpBench(Session session) {
        this.session = session;
    }

    @Override
    public void run(Plan plan, List<String> trace, Recording recording) {
        probeQp += 2;
        if (plan.needs().contains(Need.ACK_TIMEOUT) && plan.retries().timeout() == 0) {
            throw new Unavailable(Need.ACK_TIMEOUT.reason());
        }
        if (plan.needs().contains(Need.RNR_RETRY) && plan.retries().rnrCount() == Retries.UNLIMITED_RNR) {
            throw new Unavailable(Need.RNR_RETRY.reason());
        }
        try {
            Connection connection = CaseRun.setUp(session.host(), plan, probeQp);
            session.wire().recordTo(recording);
            new CaseRun(session, plan, connection, trace, 0).play();
        } catch (Violation | Unavailable e) {
            session.wire().discardPending(Wait.QUIET);
            session.host().releaseAll();
            throw e;
        } catch (RuntimeException e) {
            if (!session.isSelf() || e instanceof IllegalArgumentException || e instanceof VerbsException) {
                throw e;
            }
            throw new TargetLost("the device threw " + e);
        } finally {
            session.wire().recordTo(null);
        }
        session.host().releaseAll();
    }
}
