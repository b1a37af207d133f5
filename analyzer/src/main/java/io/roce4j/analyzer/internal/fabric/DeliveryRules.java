package io.roce4j.analyzer.internal.fabric;

import io.roce4j.analyzer.CommandReport;
import io.roce4j.analyzer.Rule;
import io.roce4j.analyzer.internal.findings.Clue;
import io.roce4j.analyzer.internal.findings.Draft;
import io.roce4j.analyzer.internal.findings.Subjects;
import io.roce4j.analyzer.internal.findings.Words;
import io.roce4j.analyzer.internal.rules.IcmpError;
import io.roce4j.analyzer.internal.rules.Surroundings;
import io.roce4j.analyzer.internal.sequence.Vantage;
import io.roce4j.codec.Transport;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reports what ICMP, ARP and the CM say of work that no connection's own rules could see failing. */
final class DeliveryRules {
    private DeliveryRules() {}

    static void check(Hosts hosts, Surroundings surroundings, @Nullable CommandReport commands, Subjects subjects) {
        surroundings.icmpErrors().forEach(error -> explain(error, hosts, subjects));
        for (Surroundings.Questions asked : surroundings.unresolved()) {
            if (hosts.has(asked.asker()) && !hosts.has(asked.host())) {
                subjects.capture()
                        .raise(Rule.ADDRESS_UNRESOLVED, asked.firstFrame(), "%s", asked.describe())
                        .at(asked.firstTime());
            }
        }
        if (commands == null) {
            return;
        }
        Map<Integer, CommandReport.Queue> queues = new HashMap<>();
        commands.queues().forEach(queue -> queues.put(queue.connection(), queue));
        for (Leg leg : hosts.legs()) {
            CommandReport.Queue queue = queues.get(leg.connection());
            if (queue != null && queue.host().equals(leg.source().toString())) {
                checkDisconnect(leg, queue, surroundings, subjects);
            }
        }
    }

    private static void explain(IcmpError error, Hosts hosts, Subjects subjects) {
        for (Leg leg : hosts.between(error.source(), error.destination())) {
            Transport transport = leg.of().transport();
            if (!leg.hasRequests() || leg.sent().active().frame() > error.frame()) {
                continue;
            }
            if (transport == Transport.UD || transport == Transport.UC) {
                error.clue()
                        .addTo(subjects.of(error)
                                .raise(
                                        Rule.UNDELIVERABLE,
                                        error.frame(),
                                        "%s packets from %s do not reach %s.",
                                        transport,
                                        error.source(),
                                        error.destination())
                                .at(error.time()));
                return;
            }
            // The error may be about any connection of the two hosts, so it goes to those that had trouble at the time.
            Draft trouble = leg.sent().retries() > 0 ? leg.finding(Rule.RETRANSMISSION) : leg.silence();
            if (trouble != null
                    && !trouble.hasCause()
                    && !leg.has(Rule.UNANSWERED)
                    && leg.sent().active().to() + Vantage.SKEW > error.time()) {
                error.clue().addTo(trouble);
            }
        }
    }

    private static void checkDisconnect(
            Leg leg, CommandReport.Queue queue, Surroundings surroundings, Subjects subjects) {
        Integer qp = leg.side().qp();
        Surroundings.Disconnect request = qp == null
                ? null
                : surroundings.disconnect(/* source= */ leg.destination(), /* destination= */ leg.source(), qp);
        if (request == null || request.frame() < leg.sent().active().frame()) {
            return;
        }
        Clue clue = request.clue(leg.destination());
        Draft unfinished = leg.finding(Rule.COMMAND_UNFINISHED);
        long open = queue.kinds().stream()
                .filter(kind -> !kind.kind().startsWith("Async"))
                .mapToLong(CommandReport.Kind::unfinished)
                .sum();
        if (unfinished != null) {
            unfinished.suspect(List.of(clue));
        } else if (open > 0
                && leg.whole()
                && queue.maxDepth() > 0
                && !leg.has(Rule.UNANSWERED)
                && !leg.has(Rule.RESULTS_UNSEEN)) {
            clue.addTo(subjects.of(request)
                    .raise(
                            Rule.DISCONNECTED,
                            request.frame(),
                            "%s ended connection #%d with %s of %s open.",
                            leg.destination(),
                            leg.connection(),
                            Words.count(open, "command"),
                            leg.source())
                    .at(request.time()));
        }
    }
}
