// Where the time went: the answer to "is it the network?", and the split for each host and connection.

/** @type {{ key: keyof TimeSplit, label: string, tone: string }[]} */
const TIME_USES = [
  { key: "sendingNanos", label: "sending", tone: "teal" },
  { key: "idleNanos", label: "idle", tone: "line" },
  { key: "waitingForPeerNanos", label: "waiting for the peer", tone: "blue" },
  { key: "recoveringNanos", label: "recovering from loss", tone: "red" },
  { key: "waitingForReceiveNanos", label: "waiting for a receive", tone: "amber" },
  { key: "pausedNanos", label: "paused", tone: "purple" },
  { key: "unknownNanos", label: "unknown", tone: "quiet" },
];

/** @param {TimeSplit} split @param {keyof TimeSplit} part */
const timeShare = (split, part) => split[part] / TIME_USES.reduce((sum, { key }) => sum + split[key], 0);

/** Whole numbers, since the split is no finer. @param {number} share */
const showTimeShare = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

/** @param {string} tone @param {number} share */
function timePart(tone, share) {
  const part = el("i", "");
  Object.assign(part.style, { background: `var(--${tone})`, flexGrow: String(100 * share) });
  return part;
}

/** The words beside it say the same. @param {TimeSplit} split */
function timeBar(split) {
  const parts = TIME_USES.map(({ key, tone }) => timePart(tone, timeShare(split, key)));
  return Object.assign(el("div", "time-bar", ...parts), { ariaHidden: "true" });
}

/**
 * @template {{ time?: TimeSplit }} T
 * @param {string} title
 * @param {Column<T>} name
 * @param {T[]} items
 */
function timeTable(title, name, items) {
  const timed = items.filter(({ time }) => time);
  const splitOf = (/** @type {T} */ item) => /** @type {TimeSplit} */ (item.time);
  const uses = TIME_USES.filter(({ key }) => timed.some((item) => splitOf(item)[key]));
  return titledTable(
    title,
    [
      name,
      { title: "Split", cell: (item) => timeBar(splitOf(item)), text: () => "" },
      ...uses.map(({ key, label }) =>
        numberColumn(label, (/** @type {T} */ item) => timeShare(splitOf(item), key), showTimeShare),
      ),
      numberColumn("outstanding", (item) => splitOf(item).outstanding),
    ],
    timed,
  );
}

/** @param {Connection} connection */
const sideTimeTable = ({ a, b }) =>
  timeTable("Where its time went", { title: "Requester", cell: (side) => (side === a ? "A" : "B") }, [a, b]);

/** @param {string} title @param {string} tone @param {(each: TimeInterval) => number} valueOf @param {(value: number) => string} showValue */
function progressPlot(title, tone, valueOf, showValue) {
  const { timeline } = summary.time;
  const last = timeline[timeline.length - 1];
  // One more point than intervals closes the last step.
  const nanos = [...timeline.map(({ startNanos }) => startNanos), last.startNanos + last.durationNanos];
  const series = [{ label: "all connections", tone, values: [...timeline.map(valueOf), 0] }];
  const targets = timeline.map((each) => ({
    nanos: each.startNanos + each.durationNanos / 2,
    text: showValue(valueOf(each)),
  }));
  return new Chart(title, { nanos, series, targets, showValue, fromZero: true }).element;
}

/** @param {TimeSplit} split */
function timeDetails(split) {
  const legend = TIME_USES.filter(({ key }) => split[key]).map(({ key, label, tone }) =>
    el("li", "", timePart(tone, 0), `${label} ${showTimeShare(timeShare(split, key))}`),
  );
  const details = el("details", "", el("summary", "", "By host, and over time"));
  const fill = () =>
    details.append(
      ...timeTable("Time by host", { title: "Host", cell: ({ address, vni }) => showHost(address, vni) }, hosts),
      zoomControls(),
      progressPlot("Goodput", "teal", (each) => each.goodputBitsPerSecond, showRate),
      progressPlot("Operations outstanding", "blue", (each) => each.outstanding, String),
    );
  details.addEventListener("toggle", fill, { once: true });
  return [timeBar(split), el("ul", "time-legend", ...legend), details];
}

function drawTime() {
  const { answer, split } = summary.time;
  if (!rows.length) return;
  const card = el("div", "card", el("p", "", el("b", "", "Is it the network? "), answer));
  card.append(...(split ? timeDetails(split) : []));
  const section = el("section", "", el("h2", "unseen", "Where the time went"), card);
  document.querySelector("main")?.prepend(Object.assign(section, { id: "time" }));
}
