package io.roce4j.probe.internal;

import io.roce4j.codec.Kind;
import io.roce4j.codec.Operation;
import io.roce4j.codec.PacketView;
import io.roce4j.codec.Position;
import io.roce4j.codec.Psn;
import io.roce4j.codec.Syndrome;
import io.roce4j.probe.Key;
import io.roce4j.probe.Need;
import io.roce4j.probe.internal.script.Field;
import io.roce4j.probe.internal.script.Step;
import io.roce4j.tools.agent.Command;
import io.roce4j.transport.QpType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A device with one QP. It is known through its packets, and through what its bench or the user's commands can do. */
public final class FixedDevice extends Host {
    /** Part of the message about a responder that has never answered. */
    public static final String DEAF = " does not acknowledge a WRITE of 8 bytes to QP ";

    private static final int ATTEMPTS = 4;
    private static final int SILENCES = 2;
    private static final int COMMAND_MINUTES = 10;

    /** The WRITEs that ask for the PSN store again the word that lies this far before the region's end. */
    private static final int SCRATCH = 72;

    private final Wire wire;
    private final List<String> abilities;

    public final int regionLength;

    /** Where the responder stands, and the region in use. */
    private final Connection responder;

    /** The messages that the requester has sent since its reset, which the MSN of our responses has to count. */
    int messagesSent;

    /** Whether the last reset chose the PSN or the transport. */
    boolean customised;

    /** The time after which the requester sends again, or 0 if that is not known. */
    public long timerNanos;

    private @Nullable Boolean keepsMemory;
    private ExpectedMemory memory;

    /** The bytes that the region was last seen to hold. */
    private byte @Nullable [] held;

    private boolean ended;
    private boolean synchronised;
    private boolean everAnswered;

    FixedDevice(Settings settings, Wire wire, UnaryOperator<String> bench, List<String> abilities) {
        super(settings, command -> bench.apply(command.toString()));
        this.wire = wire;
        this.abilities = abilities;

        regionLength = Settings.REGION_MTUS * settings.mtu;
        responder = connection(QpType.RC, settings.psn, settings.address);
        memory = new ExpectedMemory(regionLength, 0);
        timerNanos = meets(Need.ACK_TIMEOUT) ? Syndrome.timeoutNanos(settings.retries.integer(Field.ACK_TIMEOUT)) : 0;
    }

    private Connection connection(QpType type, int psn, long address) {
        Connection connection = new Connection(type, settings.qpNumber, Connection.UNKNOWN_QP, psn, address);
        connection.keys.put(Key.REGION, settings.rkey);
        return connection;
    }

    @Override
    public boolean meets(Need need) {
        boolean benchResets = abilities.contains("reset") && settings.resetCommand == null;
        return !settings.without.contains(need)
                && switch (need) {
                    case AGENT -> false;
                    case RESET -> benchResets || settings.resetCommand != null;
                    case REQUESTER -> abilities.contains("post") || settings.sendCommand != null;
                    case REGION_START, REGION_END -> settings.keyLength > 0;
                    case ACK_TIMEOUT -> settings.retries.is(Field.ACK_TIMEOUT) && super.meets(need);
                    case RETRY_COUNT -> settings.retries.has(Field.RETRY_COUNT) && super.meets(need);
                    case RNR_RETRY -> settings.retries.has(Field.RNR_RETRY) && super.meets(need);
                    case START_PSN -> benchResets && abilities.contains("psn");
                    case UC -> benchResets && abilities.contains("uc");
                    case RECEIVES -> meets(Need.RESET) && abilities.contains("recv");
                    case COMPLETIONS -> abilities.contains("poll") && settings.sendCommand == null;
                    case MEMORY -> showsMemory() || !wire.lacks.contains(Need.READ);
                    case TIMER_OR_COMPLETIONS -> timerNanos > 0 || meets(Need.COMPLETIONS);
                    default -> super.meets(need);
                };
    }

    @Override
    public List<String> notes() {
        if (Objects.equals(keepsMemory, false)) {
            return List.of(
                    "the region read back differently after a reset, so memory was not judged where the QP ended");
        }
        return everAnswered && !meets(Need.MEMORY)
                ? List.of("memory was not judged, since the device has no READ")
                : List.of();
    }

    /** Whether the bench reads and writes the device's memory. */
    public boolean showsMemory() {
        return abilities.contains("memory");
    }

    /** Later than this, the requester's timer may be the cause of a packet. */
    @Override
    public long promptNanos() {
        return timerNanos == 0 ? super.promptNanos() : Math.min(super.promptNanos(), timerNanos / 2);
    }

    /**
     * Brings the QP to what a {@code set} step says, and the region to the bytes that are expected, as far as that can be done.
     *
     * @param atEnd whether the region lies at the end of the key's range
     */
    public Connection open(Step setup, ExpectedMemory expected, boolean asResponder, boolean atEnd) {
        long address = settings.address + (atEnd ? settings.keyLength - regionLength : 0);
        held = address == responder.address ? held : null;
        responder.address = address;
        memory = expected;
        revive();
        boolean known = showsMemory();
        if (asResponder) {
            awaken();
            known = known || (meets(Need.MEMORY) && fillByPackets());
        }
        if (setup.has(Field.FIRST_PSN) || setup.is(Field.TRANSPORT)) {
            int psn = (int) setup.get(Field.FIRST_PSN, settings.psn);
            Command reset = setup.has(Field.FIRST_PSN) ? new Command("reset").with("psn", psn) : new Command("reset");
            reset(setup.is(Field.TRANSPORT) ? reset.with("type", "uc") : reset);
            responder.firstPsn = psn;
            customised = true;
            known &= showsMemory() || Objects.equals(keepsMemory, true);
        }
        if (showsMemory()) {
            load(0, regionLength);
        } else if (!known) {
            expected.forget(0, regionLength);
        }
        held = null;
        Connection connection = connection(setup.type(QpType.RC), responder.firstPsn, address);
        connection.firstMsn = responder.firstMsn;
        return connection;
    }

    @Override
    Command range(Command command, int offset, int length) {
        return command.with("off", responder.address - settings.address + offset)
                .with("len", length);
    }

    private void load(int offset, int length) {
        String hex = HexFormat.of().formatHex(memory.read(offset, length));
        call(range(new Command("load"), offset, length).with("hex", hex));
    }

    @Override
    public void postReceive(int qp, long id, int offset, int length, int region, int staleKey) {
        if (showsMemory() && length > 0) {
            load(offset, length);
        }
        call(range(new Command("recv").with("id", id), offset, length));
    }

    @Override
    void post(long id, Step work) {
        held = null;
        if (settings.sendCommand != null) {
            run("--send", settings.sendCommand, commandOf(id, work).toString());
        } else {
            super.post(id, work);
        }
        messagesSent++;
    }

    @Override
    @Nullable
    WorkDone nextCompletion(int qp, Wait wait) {
        long deadline = wire.nanoTime() + settings.nanos(wait);
        while (meets(Need.COMPLETIONS)) {
            Optional<WorkDone> done = Dialogue.valueOf(call(new Command("poll")), "wc", WorkDone::parse)
                    .flatMap(found -> found);
            if (done.isPresent() || wire.nanoTime() >= deadline) {
                return done.orElse(null);
            }
            wire.pause(settings.nanos(Wait.QUIET));
        }
        return null;
    }

    /** Compares a range, if the bench shows it. */
    public void checkShown(int offset, int length) {
        if (showsMemory() && length > 0) {
            memory.check(offset, dump(responder.address - settings.address + offset, length));
        }
    }

    /** READs the region back, after a reset if the QP has ended, and tells whether that could be done. */
    public boolean checkByReading(List<String> trace) {
        boolean possible = !showsMemory() && meets(Need.MEMORY) && (synchronised || Objects.equals(keepsMemory, true));
        if (possible) {
            trace.add(synchronised ? "read the region back" : "reset, and read the region back");
            awaken();
            memory.check(0, readBack());
        }
        return possible;
    }

    /** Notes that the QP has ended, or holds something that only a reset takes back. */
    public void markEnded() {
        ended = true;
        synchronised = false;
    }

    /** After a failure nothing is known, and a reset is the surest way on. */
    @Override
    public void releaseAll() {
        ended |= meets(Need.RESET);
        synchronised = false;
        held = null;
    }

    /** Notes the PSN that the responder is thought to expect. */
    public void expects(int psn) {
        responder.firstPsn = psn;
    }

    private void revive() {
        if (ended || customised) {
            require(Need.RESET);
            reset(new Command("reset"));
        }
    }

    private void reset(Command reset) {
        try {
            if (settings.resetCommand != null) {
                run("--reset", settings.resetCommand, "");
            } else {
                call(reset);
            }
        } catch (Unavailable e) {
            throw new TargetLost(e.reason());
        }
        wire.discardPending(Wait.NONE);
        ended = false;
        customised = false;
        synchronised = false;
        held = null;
        responder.firstPsn = settings.psn;
        responder.firstMsn = 0;
        messagesSent = 0;
    }

    /** Brings the responder to a known PSN and MSN. */
    private void awaken() {
        revive();
        if (synchronised || answers(Wait.PATIENT)) {
            return;
        }
        if (!everAnswered) {
            String text = settings.peer.getHostAddress() + DEAF + settings.qpNumber
                    + ": check --rkey and --va, that the QP is up and connected to " + settings.local.getHostAddress()
                    + ", and that UDP port 4791 is open both ways";
            // A device that can send may be a requester alone.
            throw meets(Need.REQUESTER) ? Harm.MISSING_REPLY.of(text) : new UncheckedIOException(new IOException(text));
        }
        require(Need.RESET);
        throw new TargetLost("after a reset the QP does not acknowledge a WRITE");
    }

    /** Sends plain WRITEs. A wrong PSN draws a sequence NAK or a duplicate's ACK, and either tells the right one. */
    public boolean answers(Wait wait) {
        int at = regionLength - SCRATCH;
        byte[] word = memory.read(at, Long.BYTES);
        int silences = wait == Wait.PATIENT ? SILENCES : 1;
        for (int attempt = 0; attempt < ATTEMPTS && silences > 0; attempt++) {
            wire.send(responder, Step.inject(Operation.WRITE_ONLY).set(Field.AT, at), word);
            PacketView reply = wire.receive(wait);
            if (reply == null || reply.opcode().kind() != Kind.ACKNOWLEDGE) {
                silences--;
                continue;
            }
            boolean acknowledged = Syndrome.isAck(reply.syndrome());
            synchronised = acknowledged && reply.psn() == responder.firstPsn;
            responder.firstPsn = Psn.add(reply.psn(), acknowledged ? 1 : 0);
            if (synchronised) {
                responder.firstMsn = reply.msn();
                wire.discardPending(attempt == 0 ? Wait.NONE : Wait.QUIET);
                memory.store(at, word);
                everAnswered = true;
                held = null;
                return true;
            }
        }
        markEnded();
        return false;
    }

    /** The first time, this also tries whether the bytes outlast a reset. */
    private boolean fillByPackets() {
        byte[] bytes = memory.read(0, regionLength);
        // One packet to a message, so that a fault in longer ones is left for its own case.
        for (int at = 0, mtu = settings.mtu; at < regionLength; at += mtu) {
            if (held == null || !Arrays.equals(held, at, at + mtu, bytes, at, at + mtu)) {
                Step write = Step.inject(Operation.WRITE_ONLY).set(Field.AT, at);
                Step ack = Step.expect(Operation.ACKNOWLEDGE, 0);
                responder.firstMsn = exchange(write, memory.read(at, mtu), ack, "filling the region")
                        .msn();
            }
        }
        if (keepsMemory == null && meets(Need.RESET)) {
            markEnded();
            awaken();
            keepsMemory = Arrays.equals(readBack(), bytes);
            fillByPackets();
        }
        return true;
    }

    private byte[] readBack() {
        ByteBuffer bytes = ByteBuffer.allocate(regionLength);
        Step read = Step.inject(Operation.READ_REQUEST).set(Field.LENGTH, settings.mtu);
        Step answer = Expectation.readResponse(0, Position.ONLY, settings.mtu, false);
        while (bytes.hasRemaining()) {
            PacketView response =
                    exchange(read.set(Field.AT, bytes.position()), new byte[0], answer, "reading the region back");
            bytes.put(response.payload());
            responder.firstMsn = Psn.add(responder.firstMsn, 1);
        }
        held = bytes.array();
        return held;
    }

    private PacketView exchange(Step request, byte[] payload, Step answer, String purpose) {
        wire.send(responder, request, payload);
        PacketView reply = wire.receive(Wait.PATIENT);
        try {
            Expectation.check(answer, reply, responder);
        } catch (Violation e) {
            throw e.harm.of("in " + purpose + ", " + e.text);
        }
        responder.firstPsn = Psn.add(responder.firstPsn, 1);
        return Objects.requireNonNull(reply);
    }

    /** The words become variables. The command's output goes to stderr, where it cannot spoil a report. */
    private static void run(String option, String command, String words) {
        ProcessBuilder builder = new ProcessBuilder("sh", "-c", "exec </dev/null >&2\n" + command)
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        for (Matcher word = Pattern.compile("(\\w+)=(\\w+)").matcher(words); word.find(); ) {
            builder.environment().put("ROCE_" + word.group(1).toUpperCase(Locale.ROOT), word.group(2));
        }
        try {
            Process process = builder.start();
            if (!process.waitFor(COMMAND_MINUTES, TimeUnit.MINUTES)) {
                process.descendants().forEach(ProcessHandle::destroy);
                process.destroy();
                throw new TargetLost("the " + option + " command did not end in " + COMMAND_MINUTES + " minutes");
            }
            if (process.exitValue() != 0) {
                throw new Unavailable("the " + option + " command ended with status " + process.exitValue());
            }
        } catch (IOException e) {
            throw new TargetLost("the " + option + " command cannot be run: " + e.getMessage());
        } catch (InterruptedException e) {
            throw TargetLost.interrupted();
        }
    }
}
