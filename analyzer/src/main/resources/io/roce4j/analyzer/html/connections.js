// The table of connections, and the chosen one with its figures, plots and packets.

const LADDER_WINDOW = 60;

/** @type {Table<Row>} */
const connectionTable = new Table(
  "Connections",
  [
    { title: "Id", cell: ({ id }) => link({ connection: id }, `#${id}`), text: ({ id }) => String(id) },
    { title: "Worst", cell: ({ worst }) => badge(worst), text: ({ worst }) => String(8 - rankOf(worst)) },
    { title: "Type", cell: (row) => row.transport },
    { title: "Side A", cell: (row) => showSide(row.a, row.qpA) },
    { title: "Side B", cell: (row) => showSide(row.b, row.qpB) },
    ...(rows.some((row) => row.service)
      ? [{ title: "Service", cell: (/** @type {Row} */ row) => row.service ?? "" }]
      : []),
    numberColumn("Packets", (row) => row.packets),
    numberColumn("Resent", (row) => row.resent),
    numberColumn("ECN + CNP", (row) => row.congestion),
    numberColumn("Duration", (row) => row.durationNanos, showDuration),
    numberColumn("Goodput", (row) => row.goodput, showRate),
    ...drawnColumn("Drawn", rows, ({ id }) =>
      [directoryOf("plots").has(id) && "plots", directoryOf("packets").has(id) && "ladder"].filter(Boolean).join(", "),
    ),
  ],
  /** @type {Row[]} */ ([]),
);

/** @param {Side} side */
function showTrafficClass({ trafficClass }) {
  if (!trafficClass) return "";
  const { dscp, ecnCapable, vlan, priority, vni } = trafficClass;
  const numbers = Object.entries({ DSCP: dscp, VLAN: vlan, priority, VNI: vni }).filter(
    ([, value]) => value !== undefined,
  );
  return [...numbers.map((each) => each.join(" ")), ecnCapable ? "ECN" : "no ECN"].join(", ");
}

/** @param {Connection} connection */
function sideTable({ a, b }) {
  return titledTable(
    "What each side sent",
    [
      { title: "Side", cell: (side) => `${side === a ? "A" : "B"}: ${showSide(side.address, side.qp)}` },
      numberColumn("Packets", (side) => side.packets),
      numberColumn("Resent", (side) => side.resentPackets),
      numberColumn("ECN marks", (side) => side.ecnMarked),
      numberColumn("CNPs", (side) => side.cnps),
      { title: "Traffic class", cell: showTrafficClass },
    ],
    [a, b],
  );
}

/** @param {Connection} connection */
function operationTable({ a, b }) {
  const operations = [a, b].flatMap((side) =>
    side.operations.map((each) => ({ ...each, requester: side === a ? "A" : "B" })),
  );
  /** @param {string} title @param {"p50" | "p90" | "p99" | "max"} key */
  const latency = (title, key) =>
    numberColumn(title, (/** @type {Operations} */ each) => each.latencyMicros?.[key] ?? NaN, showMicros);
  return titledTable(
    "Operations",
    [
      { title: "Operation", cell: (each) => `${each.kind} from ${each.requester}` },
      numberColumn("Completed", (each) => each.completed),
      numberColumn("Failed", (each) => each.failed),
      numberColumn("Unfinished", (each) => each.unfinished),
      numberColumn("Bytes", (each) => each.bytes, showBytes),
      {
        title: "Size: min / mean / max",
        cell: (each) =>
          [each.minSize, each.meanSize, each.maxSize]
            .filter((size) => size !== undefined)
            .map(showBytes)
            .join(" / "),
        number: (each) => each.meanSize ?? 0,
      },
      latency("Latency p50", "p50"),
      latency("p90", "p90"),
      latency("p99", "p99"),
      latency("max", "max"),
    ],
    operations,
  );
}

/** @param {Plots["terms"]} terms */
function handshakeTable(terms) {
  return titledTable(
    "Terms of the CM handshake",
    [
      { title: "Term", cell: (term) => term.name },
      { title: "In the REQ", cell: (term) => term.request },
      { title: "In the REP", cell: (term) => term.reply },
    ],
    terms,
  );
}

/** @param {Row} row @param {Plots} plots */
function connectionPlots(row, plots) {
  const margin = row.durationNanos / 50;
  const zoomToLife = () => timeAxis.zoom(row.startNanos - margin, row.startNanos + row.durationNanos + margin);
  const drawn = [
    ...psnPlot(plots.psns[0], "A"),
    ...psnPlot(plots.psns[1], "B"),
    ...throughputPlot(plots.timeline, [
      { key: "forward", label: "A to B", tone: "blue" },
      { key: "backward", label: "B to A", tone: "teal" },
    ]),
    ...(row.congestion ? eventPlot(plots.timeline) : []),
  ];
  const sample = plots.thinned
    ? [el("p", "hint", "The PSN plots show a sample of the packets, spread evenly over time.")]
    : [];
  return drawn.length ? [zoomControls(button("Zoom to this connection", zoomToLife)), ...drawn, ...sample] : [];
}

class ConnectionCard {
  /** @param {number} id */
  constructor(id) {
    this.id = id;
    this.row = rowById.get(id);
    this.packets = stored("packets", id) ?? [];
    /** @type {Exchange | undefined} */
    this.exchange = undefined;
    this.place = el("div", "");
    connectionTable.choose(this.row);
    const connection = stored("connection", id);
    const plots = stored("plots", id);
    const another = `--html-connection ${id}`;
    if (!this.row || !connection) {
      byId("connection").replaceChildren(
        cardTitle(`Connection ${id}`),
        howToGet(another, "The page does not list it."),
      );
      return;
    }
    const { a, b, firstFrame, lastFrame, mtu, pairing } = connection;
    const findings = briefsOf(id).flatMap(({ number, rule }, i) => [
      i ? ", " : " Findings: ",
      link({ finding: number }, rule),
    ]);
    byId("connection").replaceChildren(
      cardTitle(
        `Connection ${id} `,
        el("small", "", `${showSide(a.address, a.qp)} \u21c4 ${showSide(b.address, b.qp)}`),
      ),
      el(
        "p",
        "",
        ...withLinks(
          `From frame ${firstFrame} to frame ${lastFrame}. MTU: ${mtu ?? "not seen"}. Paired by: ${pairing}.`,
        ),
        ...findings,
      ),
      el(
        "div",
        "columns",
        el("div", "", ...sideTable(connection), ...sideTimeTable(connection)),
        el("div", "", ...handshakeTable(plots?.terms ?? [])),
      ),
      ...operationTable(connection),
      ...(plots
        ? connectionPlots(this.row, plots)
        : [howToGet(another, "The page has no room for this connection's plots.")]),
      this.packets.length || !plots
        ? this.place
        : howToGet(another, "The page has no room for this connection's ladder."),
    );
  }

  /** Returns the step of the frame. @param {number | undefined} frame */
  show(frame) {
    if (!this.packets.length) return undefined;
    if (!this.exchange?.frames.some(({ number }) => number === (frame ?? this.packets[0]))) {
      const start = Math.max(0, this.packets.indexOf(frame ?? 0) - LADDER_WINDOW / 2);
      this.drawPackets((each, i) => (i >= start && i < start + LADDER_WINDOW) || each.place?.index === 0);
    }
    return this.exchange?.show(frame);
  }

  /** @param {(frame: Frame, index: number) => boolean} isShown */
  drawPackets(isShown) {
    const frames = storedFrames(this.packets).filter(isShown);
    this.exchange = new Exchange({ frames, row: this.row, address: { connection: this.id } });
    const showAll = () => {
      this.drawPackets(() => true);
      this.exchange?.show(Number(currentAddress().frame)).focus();
    };
    const more = [
      `${frames.length} of the ${this.packets.length} frames that the page holds of it. `,
      button("Show all", showAll),
    ];
    this.place.replaceChildren(
      el("h4", "", "Packets"),
      this.exchange.element,
      el("p", "more", ...(frames.length < this.packets.length ? more : [])),
    );
  }
}

/** For a frame that is in no connection's ladder. @param {number} number */
function showLoneFrame(number) {
  const frame = stored("frame", number);
  const card = byId("frame");
  card.replaceChildren(cardTitle(`Frame ${number}`));
  if (frame) {
    const exchange = new Exchange({ frames: [frame], row: undefined, subject: frame, address: {} });
    card.append(exchange.element);
    exchange.show(number);
  } else if (number >= 1 && number <= summary.frames) {
    const why = "This frame is not near a finding, nor among the first or last packets of a connection that is drawn.";
    card.append(el("p", "", `${why} This prints it: `, el("code", "", dissectCommand(number))));
  } else {
    card.append(el("p", "", `The capture has ${showCounted(summary.frames, "frame")}.`));
  }
}
