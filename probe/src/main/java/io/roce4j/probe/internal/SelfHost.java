package io.roce4j.probe.internal;

import io.roce4j.probe.internal.script.Step;
import io.roce4j.tools.agent.Agent;
import io.roce4j.tools.agent.Command;
import io.roce4j.transport.Completion;
import io.roce4j.transport.CompletionQueue;
import io.roce4j.transport.Device;
import io.roce4j.transport.Memory;
import io.roce4j.transport.QpState;
import io.roce4j.transport.QueuePair;
import io.roce4j.transport.SimulatedNetwork;
import io.roce4j.transport.VerbsException;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** The agent of a device of our own on the simulated network. What the fuzzer reads after every packet is read directly. */
public final class SelfHost extends Host {
    private record Queues(QueuePair qp, CompletionQueue completions, Deque<Completion> drained) {}

    public final SimulatedNetwork network;
    public final Device device;
    private final Agent agent;
    private final Queues[] slots = new Queues[SLOTS];
    public byte[] bytes = {};

    private SelfHost(Settings settings, SimulatedNetwork network, Device device, Agent agent) {
        super(settings, command -> execute(agent, command));
        this.network = network;
        this.device = device;
        this.agent = agent;
    }

    static SelfHost open(Settings settings, SimulatedNetwork network) {
        Device device = network.openDevice(settings.peer);
        return new SelfHost(settings, network, device, new Agent(device, Memory.wrap(new byte[0]), reason -> {}));
    }

    /** A verb that our own device refuses is a mistake in the script, or in the device. */
    private static String execute(Agent agent, Command command) {
        try {
            return agent.run(command);
        } catch (VerbsException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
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
    public Connection createQp(int slot, Step setup, int probeQp) {
        Connection connection = super.createQp(slot, setup, probeQp);
        QueuePair qp = agent.queuePair(slot);
        slots[slot] = new Queues(qp, qp.config().sendCq(), new ArrayDeque<>());
        return connection;
    }

    @Override
    public boolean hasEnded(int qp) {
        return slots[qp].qp().state() == QpState.ERR;
    }

    @Override
    @Nullable
    WorkDone nextCompletion(int qp, Wait wait) {
        Queues queues = slots[qp];
        Deque<Completion> waiting = queues.drained();
        if (waiting.isEmpty()) {
            if (wait == Wait.PATIENT) {
                network.settle();
            }
            // A poll would let the device's time pass.
            waiting.addAll(queues.completions().drain());
        }
        Completion done = waiting.poll();
        return done == null
                ? null
                : new WorkDone(done.id(), done.status().code(), done.opcode().code(), done.length(), done.extraValue());
    }
}
