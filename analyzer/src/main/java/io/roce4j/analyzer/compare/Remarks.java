package io.roce4j.analyzer.compare;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Says what two runs do not have in common, and so was not compared. */
final class Remarks {
    private static final int MOST_NAMES = 6;

    private Remarks() {}

    static List<String> on(Run good, Run bad) {
        List<String> remarks = new ArrayList<>();
        add(remarks, "good", good, bad);
        add(remarks, "bad", bad, good);
        return List.copyOf(remarks);
    }

    private static void add(List<String> remarks, String name, Run run, Run other) {
        addOwn(remarks, "Hosts only in the " + name + " run: ", run.hosts, other.hosts);
        addOwn(remarks, "Work only in the " + name + " run: ", workOf(run), workOf(other));
        if (run.report.capture().durationNanos() == 0) {
            remarks.add("The " + name + " capture has no clock, so times and rates are not compared.");
        } else if (!run.isWhole()) {
            remarks.add("The " + name + " run's report lacks much of its traffic, so goodput is not compared.");
        }
        if (run.report.time() == null) {
            remarks.add("An earlier release wrote the " + name
                    + " run's report, with fewer rules and figures. Its capture would tell more.");
        }
    }

    private static Set<String> workOf(Run run) {
        Set<String> work = new TreeSet<>();
        run.readings.keySet().forEach(topic -> work.add(topic.work()));
        work.remove("");
        return work;
    }

    private static void addOwn(List<String> remarks, String start, Set<String> own, Set<String> others) {
        List<String> only = own.stream().filter(each -> !others.contains(each)).toList();
        if (!only.isEmpty()) {
            remarks.add(start
                    + String.join(", ", only.subList(0, Math.min(MOST_NAMES, only.size())))
                    + (only.size() > MOST_NAMES ? " and " + (only.size() - MOST_NAMES) + " more." : "."));
        }
    }
}
