// Commands of NVMe-oF, NFS and the like: their latency over time, their totals, and their part in ladders.

const [storage] = storedList("storage");
const KIND_TONES = ["blue", "teal", "purple"];

/** @param {Command} command */
const nameOfCommand = ({ kind, details }) => (details ? `${kind} (${details})` : kind);

/** What frames are to their commands. @type {Map<number, { text: string, failed?: boolean }>} */
const commandParts = new Map();
for (const command of storage.commands) {
  const { protocol, kind, frame, status, failed } = command;
  const outcome = `${status ?? "done"} after ${showMicros(command.latencyMicros)}`;
  commandParts.set(frame, { text: `${protocol} ${nameOfCommand(command)}` });
  for (const transfer of command.transferFrames)
    commandParts.set(transfer, { text: `data of the ${kind} in #${frame}` });
  commandParts.set(command.completionFrame, { text: `${kind} of #${frame}: ${outcome}`, failed });
}

/** @param {{ connection: number }} item */
const connectionLink = ({ connection }) => link({ connection }, `#${connection}`);

/** @type {Table<QueueKind>} */
const queueTable = new Table(
  "Commands by queue",
  [
    { title: "Connection", cell: connectionLink, text: ({ connection }) => String(connection) },
    { title: "Queue", cell: ({ protocol, queue }) => (queue ? `${protocol}, ${queue}` : protocol) },
    { title: "Command", cell: ({ totals }) => totals.kind },
    numberColumn("Done", ({ totals }) => totals.succeeded),
    numberColumn("Declined", ({ totals }) => totals.declined),
    numberColumn("Failed", ({ totals }) => totals.failed),
    numberColumn("Unfinished", ({ totals }) => totals.unfinished),
    numberColumn("Bytes", ({ totals }) => totals.bytes),
    numberColumn("Latency p50", ({ totals }) => totals.latencyMicros?.p50 ?? NaN, showMicros),
    numberColumn("p99", ({ totals }) => totals.latencyMicros?.p99 ?? NaN, showMicros),
  ],
  storage.kinds,
);

/** @type {Table<Command>} */
const slowestTable = new Table(
  "Slowest commands",
  [
    { title: "At", cell: ({ frame }) => frameLink(frame), text: ({ frame }) => String(frame) },
    { title: "Connection", cell: connectionLink, text: ({ connection }) => String(connection) },
    { title: "Command", cell: (each) => nameOfCommand(each) + (each.status ? `: ${each.status}` : ""), wraps: true },
    numberColumn("Latency", (each) => each.latencyMicros, showMicros),
    numberColumn("Waiting for the target", (each) => each.splitMicros.waiting, showMicros),
    numberColumn("Transfer", (each) => each.splitMicros.transfer, showMicros),
    numberColumn("Loss recovery", (each) => each.splitMicros.recovery, showMicros),
  ],
  /** @type {Command[]} */ ([]),
);

/** The commonest kinds get a colour each. @param {Command[]} commands */
function latencyPlot(commands) {
  const common = [...countBy(commands, ({ kind }) => kind)]
    .sort((one, other) => other[1] - one[1])
    .slice(0, KIND_TONES.length)
    .map(([kind]) => kind);
  const kinds = [
    ...common.map((kind, i) => ({ key: kind, label: kind, tone: KIND_TONES[i], dot: 6 })),
    { key: "other", label: "other", tone: "quiet", dot: 5 },
    { key: "failed", label: "failed", tone: "red", dot: 9 },
  ];
  const points = commands.map((command) => ({
    key: command.failed ? "failed" : common.includes(command.kind) ? command.kind : "other",
    nanos: command.startNanos,
    value: command.latencyMicros * 1000,
    frame: command.frame,
  }));
  return framePlot("Latency of commands", points, kinds, { showValue: showDuration, fromZero: true });
}

/** @param {Row[]} passed the connections that pass the filter */
function filterStorage(passed) {
  const ids = new Set(passed.map(({ id }) => id));
  /** @param {{ connection: number }} item */
  const passes = ({ connection }) => ids.has(connection) || passed.length === rows.length;
  queueTable.setItems(storage.kinds.filter(passes));
  slowestTable.setItems(storage.commands.slice(0, storage.slowest).filter(passes));
  const plot = latencyPlot(storage.commands.filter(passes));
  byId("latency").replaceChildren(...(plot.length ? [zoomControls(), ...plot] : []));
}

function drawStorage() {
  const { timed, commands, slowest, kinds } = storage;
  const sample = `The plot shows the ${slowest} slowest of ${showCounted(timed, "command")}, and a random sample.`;
  byId("storage").hidden = !kinds.length;
  byId("latency").after(
    commands.length < timed ? el("p", "hint", sample) : "",
    el("h4", "", "By queue"),
    queueTable.element,
    el("h4", "", "The slowest"),
    slowestTable.element,
  );
}
