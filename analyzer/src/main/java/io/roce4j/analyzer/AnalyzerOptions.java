package io.roce4j.analyzer;

import io.roce4j.analyzer.internal.findings.Settings;
import io.roce4j.analyzer.internal.scope.Scope;
import io.roce4j.analyzer.internal.scope.Times;
import io.roce4j.analyzer.upper.UpperLayer;
import io.roce4j.codec.Mtu;
import io.roce4j.codec.Psn;
import java.util.function.Consumer;

/** What a user can tell the analyzer. Set them before the {@link Analyzer} is made. */
public final class AnalyzerOptions {
    final Settings settings = new Settings();

    /** Raises the habits that depart from the rules from notes to violations. */
    public AnalyzerOptions strict(boolean strict) {
        settings.strict = strict;
        return this;
    }

    /** Leaves a rule out of the report. */
    public AnalyzerOptions ignore(Rule rule) {
        settings.ignored.add(rule);
        return this;
    }

    /** States the path MTU of every connection, in place of inferring it. */
    public AnalyzerOptions mtu(int bytes) {
        settings.mtu = Mtu.require(bytes);
        return this;
    }

    /** States that two QP numbers, on whichever hosts, are connected to each other. */
    public AnalyzerOptions pair(int qp, int otherQp) {
        if (((qp | otherQp) & ~Psn.MASK) != 0) {
            throw new IllegalArgumentException("a QP number is 0 to " + Psn.MASK + ", unlike " + qp + "," + otherQp);
        }
        settings.pair(qp, otherQp);
        return this;
    }

    /** Looks for one more upper layer, before NVMe-oF and RPC-over-RDMA. */
    public AnalyzerOptions upperLayer(UpperLayer layer) {
        settings.layers = settings.layers.with(layer);
        return this;
    }

    /**
     * States the upper layer, in place of recognising it: "nvme", "rpcordma", "none" or the name of one that was added.
     * After "port=N," or "qp=N," it holds only for those connections. A later statement overrides an earlier one.
     * "udp=PORT,roce" states that UDP to another port than 4791 is RoCEv2.
     */
    public AnalyzerOptions decodeAs(String statement) {
        settings.layers = settings.layers.decodeAs(statement);
        return this;
    }

    /** The UDP ports that {@link #decodeAs} has named. */
    public int[] rocePorts() {
        return settings.layers.rocePorts();
    }

    /** Lists each operation in the report, besides the sums for each connection. */
    public AnalyzerOptions listOperations(boolean list) {
        settings.listOperations = list;
        return this;
    }

    /** Tells of every operation once its result is known, on any thread but one at a time. Nothing is kept. */
    public AnalyzerOptions eachOperation(Consumer<OperationRecord> consumer) {
        settings.eachOperation = consumer;
        return this;
    }

    /** Narrows the report to the connections of a host, or of any that is named so: an IP address, a GID or "LID 5". */
    public AnalyzerOptions host(String address) {
        settings.scope.hosts.add(Scope.parseHost(address).toString());
        return this;
    }

    /** Narrows the report to the connections that have this QP, or any that is named so, at either end. */
    public AnalyzerOptions qp(int number) {
        settings.scope.qps.add(number);
        return this;
    }

    /** Narrows the report to the frames from a time on: "2023-11-14 22:13:20.7", "22:13:20Z", or "1.5s" after the first. */
    public AnalyzerOptions from(String time) {
        settings.scope.from = Times.parse(time);
        return this;
    }

    /** Narrows the report to the frames up to a time, written as for {@link #from}. */
    public AnalyzerOptions to(String time) {
        settings.scope.to = Times.parse(time);
        return this;
    }

    /**
     * Vouches that the capture missed nothing, and has everything once and in order, as a simulator's does. A skipped
     * PSN or a request without a reply is then a verdict.
     */
    public AnalyzerOptions complete(boolean complete) {
        settings.complete = complete;
        return this;
    }

    /** Tells of each finding when it becomes true, recurs and clears, also of those that compare hosts. */
    public AnalyzerOptions watch(Watcher watcher) {
        settings.watchers.add(watcher);
        return this;
    }

    /** Adds a listener.  */
    public AnalyzerOptions listener(AnalysisListener listener) {
        settings.listeners.add(listener);
        return this;
    }
}
