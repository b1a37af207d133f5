package io.roce4j.probe.internal.fuzz;

import io.roce4j.codec.PacketView;
import io.roce4j.codec.cm.CmField;
import io.roce4j.codec.cm.CmMessage;
import io.roce4j.codec.cm.CmType;
import io.roce4j.probe.internal.Harm;
import io.roce4j.probe.internal.Session;
import io.roce4j.probe.internal.Wait;
import io.roce4j.probe.internal.Wire;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.probe.internal.script.Verb;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Holds a few conversations with a connection manager, out of turn and with spoiled fields. Addresses and GIDs are never
 * spoiled, so that the target has no cause to talk to anybody else.
 */
final class CmEpisode implements Episode {
    private static final int CONVERSATIONS = 4;

    /** On our own device this conversation uses the IDs of the healthy connection. */
    private static final int IMPOSTOR = CONVERSATIONS - 1;

    private static final int MOST_ANSWERS = 4;
    private static final List<CmType> TYPES = List.of(CmType.values());

    private final Session session;
    private final Wire wire;
    private final int port;
    private final Bystander bystander;
    private final @Nullable CmApplication application;
    private final Conversation[] conversations = new Conversation[CONVERSATIONS];
    private int serial;

    CmEpisode(Session session, int remotePort) {
        this.session = session;
        wire = session.wire;
        port = session.isSelf() ? CmApplication.PORT : remotePort;
        bystander = new Bystander(session, session.host.fill(Bystander.MEMORY, 0), new Grant());
        application = session.isSelf() ? new CmApplication(session) : null;
        Arrays.setAll(conversations, slot -> new Conversation(wire, port, ++serial));
    }

    @Override
    public Step invent(SplittableRandom random) {
        if (application != null && Dice.chance(random, 25)) {
            int action = Dice.chance(random, 30) ? 0 : random.nextInt(CmApplication.Action.values().length);
            Step decision = new Step(Verb.DECIDE).set(Field.ACTION, action).set(Field.CHOICE, random.nextInt(8));
            return Dice.chance(random, 15)
                    ? new Step(Verb.WAIT).set(Field.TIME, 1000L << random.nextInt(28))
                    : decision;
        }
        int slot = random.nextInt(CONVERSATIONS);
        CmType type = random.nextBoolean() ? conversations[slot].due : Dice.pick(random, TYPES);
        Map<CmField, Long> changes = new TreeMap<>();
        while (Dice.chance(random, 35)) {
            CmField field = Dice.pick(random, Dice.chance(random, 85) ? type.fields() : CmField.madHeader());
            if (isSpoilable(field, type)) {
                long value = random.nextBoolean() ? random.nextLong() : random.nextInt(-1, 3);
                changes.put(field, value & (-1L >>> (Long.SIZE - field.width())));
            }
        }
        Step mad = new Step(Verb.MAD)
                .set(Field.CONVERSATION, slot)
                .set(Field.MESSAGE, type)
                .set(Field.CHANGES, !changes.isEmpty());
        mad.changes = changes;
        return mad.set(Field.LENGTH_CHANGE, Dice.chance(random, 3) ? random.nextInt(-CmMessage.LENGTH, 64) : 0);
    }

    /** Our own ID stays, since it is how answers are told from inventions. So does the service, which the user chose. */
    private boolean isSpoilable(CmField field, CmType type) {
        boolean service = field == CmField.REQ_SERVICE_ID
                || field == CmField.SIDR_REQ_SERVICE_ID
                || field == CmField.MAD_CLASS
                || field == CmField.MAD_ATTRIBUTE_ID;
        return field.isNumber()
                && field != type.fields().get(0)
                && (session.isSelf() || !service)
                && (type.fields().contains(field) || CmField.madHeader().contains(field));
    }

    @Override
    public void perform(Step step) {
        if (step.verb == Verb.MAD) {
            send(step, step.integer(Field.CONVERSATION), TYPES.get(step.integer(Field.MESSAGE)));
        } else if (step.verb == Verb.DECIDE && application != null) {
            application.act(CmApplication.Action.values()[step.integer(Field.ACTION)], step.integer(Field.CHOICE));
            listen(Wait.NONE);
        } else if (step.verb == Verb.WAIT) {
            session.self().network.advance(Duration.ofNanos(step.get(Field.TIME)));
            listen(Wait.NONE);
        }
        if (application != null) {
            application.check();
        }
    }

    private void send(Step step, int slot, CmType type) {
        Conversation conversation = conversations[slot];
        if (type == CmType.REQ && conversation.due == CmType.REQ && conversation.remoteId != 0) {
            conversation = new Conversation(wire, port, ++serial);
            conversations[slot] = conversation;
        }
        if (slot == IMPOSTOR && application != null) {
            application.leakInto(conversation);
        }
        CmMessage message = conversation.message(type);
        step.changes.forEach((field, value) -> {
            if (isSpoilable(field, type)) {
                message.set(field, value & (-1L >>> (Long.SIZE - field.width())));
            }
        });
        wire.send(Conversation.packet(
                Arrays.copyOf(message.toBytes(), CmMessage.LENGTH + step.integer(Field.LENGTH_CHANGE))));
        if (type == CmType.RTU) {
            conversation.due = CmType.DREQ;
        } else if (type == CmType.REJ || type == CmType.DREP) {
            conversation.due = CmType.REQ;
        }
        int answers = listen(session.isSelf() ? Wait.NONE : Wait.QUIET);
        if (session.isSelf() && answers > MOST_ANSWERS) {
            throw Harm.ILLEGAL_REPLY.of("one " + type + " drew " + answers + " messages");
        }
    }

    private int listen(Wait wait) {
        int heard = 0;
        for (PacketView packet = wire.receiveAny(wait); packet != null; packet = wire.receiveAny(Wait.NONE)) {
            CmMessage message = Conversation.read(packet);
            // A peer may hand back a spoiled MAD header with an error status.
            if (message.hasStandardHeader() || session.isSelf()) {
                follow(message);
            }
            heard++;
        }
        return heard;
    }

    private void follow(CmMessage message) {
        if (!message.hasStandardHeader()) {
            throw Harm.ILLEGAL_REPLY.of("a " + message.type() + " has a wrong MAD header");
        }
        if (session.isSelf()
                && message.type() != CmType.REQ
                && !Arrays.equals(message.privateData(), new byte[message.privateData().length])) {
            throw Harm.MEMORY_DISCLOSED.of("a " + message.type() + " has private data that the application never gave");
        }
        if (message.type() == CmType.REQ) {
            boolean known =
                    Arrays.stream(conversations).anyMatch(conversation -> conversation.remoteId == message.localId());
            if (!known) {
                conversations[++serial % IMPOSTOR] = new Conversation(wire, port, serial);
                conversations[serial % IMPOSTOR].hear(message);
            }
            return;
        }
        int ours = message.type() == CmType.SIDR_REP ? message.localId() : message.remoteId();
        if ((ours & 0xFFFF0000) != Conversation.ID_TAG && (ours != 0 || message.type() != CmType.REJ)) {
            throw Harm.ILLEGAL_REPLY.of("a " + message.type() + " answers the ID 0x" + Integer.toHexString(ours)
                    + ", which was never sent");
        }
        for (Conversation conversation : conversations) {
            if (conversation.localId == ours) {
                conversation.hear(message);
            }
        }
    }

    @Override
    public void finish() {
        if (application != null) {
            application.outwait();
            listen(Wait.NONE);
            application.close();
        }
        bystander.check();
    }
}
