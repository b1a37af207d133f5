package io.roce4j.analyzer.dissect;

import static io.roce4j.analyzer.dissect.Field.bytes;
import static io.roce4j.analyzer.dissect.Field.decimal;
import static io.roce4j.analyzer.dissect.Field.flag;
import static io.roce4j.analyzer.dissect.Field.hex;
import static io.roce4j.analyzer.dissect.Field.text;

import io.roce4j.analyzer.internal.nvme.NvmeCommand;
import io.roce4j.analyzer.internal.nvme.NvmeLayer;
import io.roce4j.analyzer.internal.nvme.NvmeStatus;
import io.roce4j.analyzer.internal.nvme.Sgl;
import io.roce4j.analyzer.internal.upper.FrameRole;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** NVMe over Fabrics, with tshark's names and types. */
final class NvmeFields {
    private static final Field TRANSPORT = Field.protocol("nvme-rdma", "NVMe over RDMA");
    private static final Field QUEUE = hex("nvme-rdma.cmd.qid", "Queue", 16);
    private static final Field NVME = Field.protocol("nvme", "NVM Express");
    private static final Field FABRICS_COMMAND = flag("nvme.fabrics.cmd", "Fabrics Command");
    private static final Field FABRICS_COMPLETION = flag("nvme.fabrics.cqe", "Fabrics Completion");
    private static final Field COMMAND_FRAME = decimal("nvme.cmd_pkt", "Command in frame", 32);
    private static final Field LATENCY = Field.of("nvme.cmd_latency", "Latency in ms", Format.MILLISECONDS);
    private static final Field FABRICS_LATENCY =
            Field.of("nvme.fabrics.cmd_latency", "Latency in ms", Format.MILLISECONDS);

    /** tshark gives it also to the data of any command. */
    private static final Field FABRICS_FRAME = decimal("nvme.fabrics.cmd_pkt", "Command in frame", 32);

    /** One more than the wire says, as in tshark. */
    private static final Field BLOCK_COUNT = decimal("nvme.cmd.nlb", "Blocks", 32);

    private static final Field STATUS = hex("nvme.cqe.status", "Status", 16);
    private static final Field IO_STATUS = STATUS.explained(field -> NvmeStatus.describe(NvmeStatus.of(field), false));
    private static final Field FABRICS_STATUS =
            STATUS.explained(field -> NvmeStatus.describe(NvmeStatus.of(field), true));

    private static final LittleEndianLayout REQUEST = new LittleEndianLayout()
            .at(0, 2, decimal("nvme-rdma.cm.req.recfmt", "Record format", 16))
            .at(2, 2, decimal("nvme-rdma.cm.req.qid", "Queue", 16))
            .at(4, 2, decimal("nvme-rdma.cm.req.hrqsize", "Host's receive queue size", 16))
            .at(6, 2, decimal("nvme-rdma.cm.req.hsqsize", "Host's send queue size, less 1", 16))
            .at(8, 2, hex("nvme-rdma.cm.req.cntlid", "Controller", 16));
    private static final LittleEndianLayout REPLY = new LittleEndianLayout()
            .at(0, 2, decimal("nvme-rdma.cm.rsp.recfmt", "Record format", 16))
            .at(2, 2, decimal("nvme-rdma.cm.rsp.crqsize", "Controller's receive queue size", 16));
    private static final LittleEndianLayout REJECT = new LittleEndianLayout()
            .at(0, 2, decimal("nvme-rdma.cm.rej.recfmt", "Record format", 16))
            .at(2, 2, hex("nvme-rdma.cm.rej.status", "Status", 16).explained(NvmeLayer::describeRejection));

    private static final LittleEndianLayout COMMAND = new LittleEndianLayout()
            .at(0, 1, hex("nvme.cmd.opc", "Opcode", 8))
            .at(1, 1, 0x03, hex("nvme.cmd.fuse_op", "Fused", 8))
            .at(1, 1, 0xC0, hex("nvme.cmd.psdt", "PRP or SGL", 8))
            .at(2, 2, hex("nvme.cmd.cid", "Command id", 16))
            .at(4, 4, hex("nvme.cmd.nsid", "Namespace", 32))
            .at(16, 8, hex("nvme.cmd.mptr", "Metadata pointer", 64));
    private static final LittleEndianLayout SGL = new LittleEndianLayout()
            .at(15, 1, 0xF0, hex("nvme.cmd.sgl.type", "SGL type", 8))
            .at(15, 1, 0x0F, hex("nvme.cmd.sgl.subtype", "SGL subtype", 8))
            .at(0, 8, hex("nvme.cmd.sgl1.addr", "Address or offset", 64));
    private static final Field SGL_LENGTH = decimal("nvme.cmd.sgl1.len", "Length", 32);
    private static final LittleEndianLayout KEYED =
            new LittleEndianLayout().at(8, 3, SGL_LENGTH).at(11, 4, hex("nvme.cmd.sgl1.key", "R_Key", 32));
    private static final LittleEndianLayout UNKEYED = new LittleEndianLayout().at(8, 4, SGL_LENGTH);
    private static final LittleEndianLayout BLOCKS = new LittleEndianLayout()
            .at(40, 8, hex("nvme.cmd.slba", "First block", 64))
            .at(50, 2, 0x4000, hex("nvme.cmd.fua", "Force unit access", 16))
            .at(50, 2, 0x8000, hex("nvme.cmd.lr", "Limited retry", 16));
    private static final LittleEndianLayout IDENTIFY = new LittleEndianLayout()
            .at(40, 4, 0xFF, hex("nvme.cmd.identify.dword10.cns", "What to identify (CNS)", 32))
            .at(40, 4, 0xFFFF_0000L, hex("nvme.cmd.identify.dword10.cntid", "Controller", 32));
    private static final LittleEndianLayout LOG_PAGE = new LittleEndianLayout()
            .at(40, 1, decimal("nvme.cmd.get_logpage.dword10.id", "Log page", 32))
            .at(42, 4, decimal("nvme.cmd.get_logpage.numd", "Words, less 1", 32))
            .at(48, 8, decimal("nvme.cmd.get_logpage.lpo", "Offset in the page", 64));
    private static final LittleEndianLayout WORDS = new LittleEndianLayout()
            .at(40, 4, hex("nvme.cmd.dword10", "Word 10", 32))
            .at(44, 4, hex("nvme.cmd.dword11", "Word 11", 32));

    private static final LittleEndianLayout FABRICS = new LittleEndianLayout()
            .at(0, 1, bytes("nvme.fabrics.cmd.opc", "Opcode"))
            .at(2, 2, hex("nvme.fabrics.cmd.cid", "Command id", 16))
            .at(4, 1, hex("nvme.fabrics.cmd.fctype", "Type", 8).explained(NvmeCommand::fabricsName));
    private static final LittleEndianLayout CONNECT = new LittleEndianLayout()
            .at(40, 2, decimal("nvme.fabrics.cmd.connect.recfmt", "Record format", 16))
            .at(42, 2, decimal("nvme.fabrics.cmd.connect.qid", "Queue", 16))
            .at(44, 2, decimal("nvme.fabrics.cmd.connect.sqsize", "Queue size, less 1", 16))
            .at(46, 1, hex("nvme.fabrics.cmd.connect.cattr", "Attributes", 8))
            .at(48, 4, decimal("nvme.fabrics.cmd.connect.kato", "Keep-alive timeout in ms", 32));
    private static final LittleEndianLayout CONNECT_DATA = new LittleEndianLayout()
            .at(0, 16, bytes("nvme.fabrics.cmd.connect.data.hostid", "Host id"))
            .at(16, 2, hex("nvme.fabrics.cmd.connect.data.cntrlid", "Controller", 16))
            .at(256, 256, text("nvme.fabrics.cmd.connect.data.subnqn", "Subsystem"))
            .at(512, 256, text("nvme.fabrics.cmd.connect.data.hostnqn", "Host"));
    private static final LittleEndianLayout PROPERTY = new LittleEndianLayout()
            .at(40, 1, 0x07, hex("nvme.fabrics.cmd.prop_get_set.attrib.size", "Has 8 bytes", 8))
            .at(
                    44,
                    4,
                    hex("nvme.fabrics.cmd.prop_get_set.offset", "Property", 32).explained(NvmeCommand::propertyName));
    private static final LittleEndianLayout VALUE =
            new LittleEndianLayout().at(0, 8, bytes("nvme.fabrics.prop_get_set.data", "Value"));

    private static final LittleEndianLayout CONNECTED = new LittleEndianLayout()
            .at(0, 2, hex("nvme.fabrics.cqe.connect.cntrlid", "Controller", 16))
            .at(2, 2, hex("nvme.fabrics.cqe.connect.authreq", "Authentication required", 16));
    private static final LittleEndianLayout RESULT = new LittleEndianLayout()
            .at(0, 4, hex("nvme.cqe.dword0", "Word 0", 32))
            .at(4, 4, hex("nvme.cqe.dword1", "Word 1", 32));
    private static final LittleEndianLayout COMPLETION = new LittleEndianLayout()
            .at(8, 2, hex("nvme.cqe.sqhd", "Head of the queue", 16))
            .at(10, 2, hex("nvme.cqe.sqid", "Queue", 16))
            .at(12, 2, hex("nvme.cqe.cid", "Command id", 16))
            .at(14, 2, 0x01FE, hex("nvme.cqe.status.sc", "Status code", 16))
            .at(14, 2, 0x0E00, hex("nvme.cqe.status.sct", "Its type", 16))
            .at(14, 2, 0x3000, hex("nvme.cqe.status.crd", "Retry delay", 16))
            .at(14, 2, 0x4000, flag("nvme.cqe.status.m", "More in the log"))
            .at(14, 2, 0x8000, flag("nvme.cqe.status.dnr", "Do not retry"));

    private NvmeFields() {}

    static Stream<Field> fields() {
        return Stream.concat(
                Stream.of(
                        TRANSPORT,
                        QUEUE,
                        NVME,
                        FABRICS_COMMAND,
                        FABRICS_COMPLETION,
                        COMMAND_FRAME,
                        LATENCY,
                        FABRICS_LATENCY,
                        FABRICS_FRAME,
                        BLOCK_COUNT,
                        STATUS),
                Stream.of(
                                REQUEST,
                                REPLY,
                                REJECT,
                                COMMAND,
                                SGL,
                                KEYED,
                                BLOCKS,
                                IDENTIFY,
                                LOG_PAGE,
                                WORDS,
                                FABRICS,
                                CONNECT,
                                CONNECT_DATA,
                                PROPERTY,
                                VALUE,
                                CONNECTED,
                                RESULT,
                                COMPLETION)
                        .flatMap(LittleEndianLayout::fields));
    }

    static void dissect(Dissection out, LayerNote note, int at, int length) {
        NvmeCommand command = note.details() instanceof NvmeCommand known ? known : null;
        int end = at + length;
        out.heading(TRANSPORT, at, length);
        if (command != null && command.queueId() >= 0) {
            out.computed(QUEUE, command.queueId());
        }
        switch (note.part()) {
            case CONNECT_REQUEST -> REQUEST.dissect(out, at, end);
            case CONNECT_REPLY -> REPLY.dissect(out, at, end);
            case CONNECT_REJECT -> REJECT.dissect(out, at, end);
            case FROM_HOST -> {
                if (command != null && note.offset() == 0 && length >= NvmeCommand.LENGTH) {
                    dissectCommand(out, command, at, end);
                }
            }
            case FROM_TARGET -> {
                if (note.startsMessage() && length >= 16) {
                    dissectCompletion(out, note, command, at, end);
                }
            }
            case READ_REQUEST, READ_RESPONSE, WRITE -> {
                if (command != null) {
                    dissectTransfer(out, note, command, at, end);
                }
            }
        }
    }

    private static void dissectCommand(Dissection out, NvmeCommand command, int at, int end) {
        if (command.opcode() != NvmeCommand.FABRICS) {
            out.heading(NVME, at, NvmeCommand.LENGTH);
            COMMAND.dissect(out, at, end);
            dissectSgl(out, at, end);
            LittleEndianLayout rest = command.hasBlocks()
                    ? BLOCKS
                    : command.isAdmin(NvmeCommand.IDENTIFY)
                            ? IDENTIFY
                            : command.isAdmin(NvmeCommand.GET_LOG_PAGE) ? LOG_PAGE : WORDS;
            rest.dissect(out, at, end);
            if (command.hasBlocks()) {
                out.computed(BLOCK_COUNT, command.blocks(), at + 48, 2);
            }
            return;
        }
        out.heading(FABRICS_COMMAND, at, NvmeCommand.LENGTH);
        FABRICS.dissect(out, at, end);
        if (command.isFabrics(NvmeCommand.CONNECT)) {
            dissectSgl(out, at, end);
            CONNECT.dissect(out, at, end);
            CONNECT_DATA.dissect(out, at + NvmeCommand.LENGTH, end);
        } else if (command.isFabrics(NvmeCommand.PROPERTY_GET)) {
            PROPERTY.dissect(out, at, end);
        } else if (command.isFabrics(NvmeCommand.PROPERTY_SET)) {
            PROPERTY.dissect(out, at, end);
            VALUE.dissect(out, at + 48, end);
        }
    }

    private static void dissectSgl(Dissection out, int command, int end) {
        int at = command + NvmeCommand.SGL;
        SGL.dissect(out, at, end);
        (Sgl.isKeyed(out.buffer(), at) ? KEYED : UNKEYED).dissect(out, at, end);
    }

    private static void dissectCompletion(
            Dissection out, LayerNote note, @Nullable NvmeCommand command, int at, int end) {
        boolean fabrics = command != null && command.opcode() == NvmeCommand.FABRICS;
        out.heading(fabrics ? FABRICS_COMPLETION : NVME, at, end - at);
        if (command != null) {
            out.computed(fabrics ? FABRICS_FRAME : COMMAND_FRAME, note.commandFrame());
            out.computed(fabrics ? FABRICS_LATENCY : LATENCY, note.nanosSinceCommand());
        }
        if (command == null || !fabrics) {
            RESULT.dissect(out, at, end);
        } else if (command.isFabrics(NvmeCommand.CONNECT)) {
            CONNECTED.dissect(out, at, end);
        } else if (command.isFabrics(NvmeCommand.PROPERTY_GET)) {
            VALUE.dissect(out, at, end);
        }
        out.computed(fabrics ? FABRICS_STATUS : IO_STATUS, LittleEndianLayout.read(out.frame, at + 14, 2), at + 14, 2);
        COMPLETION.dissect(out, at, end);
    }

    private static void dissectTransfer(Dissection out, LayerNote note, NvmeCommand command, int at, int end) {
        out.computed(FABRICS_FRAME, note.commandFrame());
        if (command.isFabrics(NvmeCommand.CONNECT) && note.startsMessage()) {
            CONNECT_DATA.dissect(out, at, end);
        } else if (command.opcode() != NvmeCommand.FABRICS && note.part() != FrameRole.Part.READ_REQUEST) {
            out.heading(NVME, at, end - at);
        }
    }
}
