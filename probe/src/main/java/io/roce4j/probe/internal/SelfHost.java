package io.roce4j.probe.internal;

import io.roce4j.tools.agent.Agent;
import io.roce4j.transport.Completion;
import io.roce4j.transport.Device;
import io.roce4j.transport.Memory;
import io.roce4j.transport.QpState;
import io.roce4j.transport.SimulatedNetwork;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The agent of a device of our own on the simulated network. What the fuzzer reads after every packet is read directly. */
public final class SelfHost extends Host {
    public final SimulatedNetwork network;
    public final Device device;
    private final Agent agent;
    private final Map<Integer, Deque<Completion>> drained = new HashMap<>();
    public byte[] bytes = {};

    private SelfHost(Settings settings, SimulatedNetwork network, Device device, Agent agent) {
        super(settings, command -> execute(agent, command));
        this.network = network;
        this.device = device;
        this.agent = agent;
    }

    /** A verb that our own device refuses is a mistake in the script, or in the device. */
    static SelfHost open(Settings settings, SimulatedNetwork network) {
        Device device = network.openDevice(settings.peer);
        return new SelfHost(settings, network, device, new Agent(device, Memory.wrap(new byte[0]), reason -> {
            throw new IllegalArgumentException(reason);
        }));
    }

    private static String execute(Agent agent, String command) {
        try {
            return agent.execute(command);
        } catch (InterruptedException e) {
            throw TargetLost.interrupted();
        }
    }

    @Override
    public ExpectedMemory fill(int length, int start) {
        origin = start;
        bytes = ExpectedMemory.background(length);
        agent.useMemory(Memory.wrap(bytes));
        return new ExpectedMemory(length, start);
    }

    @Override
    byte[] dump(long offset, int length) {
        return bytes;
    }

    @Override
    public void destroyQp(int qp) {
        drained.remove(qp);
        super.destroyQp(qp);
    }

    @Override
    public boolean hasEnded(int qp) {
        return agent.queuePair(qp).state() == QpState.ERR;
    }

    @Override
    @Nullable
    WorkDone nextCompletion(int qp, Wait wait) {
        Deque<Completion> waiting = drained.computeIfAbsent(qp, slot -> new ArrayDeque<>());
        if (waiting.isEmpty()) {
            if (wait == Wait.PATIENT) {
                network.settle();
            }
            // A poll would let the device's time pass.
            waiting.addAll(agent.queuePair(qp).config().sendCq().drain());
        }
        Completion done = waiting.poll();
        return done == null
                ? null
                : new WorkDone(done.id(), done.status().code(), done.opcode().code(), done.length(), done.extraValue());
    }
}
