// What the plots show: throughput, signs of congestion, and PSNs.

const PSN_SPACE = 2 ** 24;

/** @typedef {{ key: string, label: string, tone: string, dot?: number }} Kind */

/** @type {Kind[]} */
const EVENT_KINDS = [
  { key: "pause", label: "pauses", tone: "ink", dot: 9 },
  { key: "ecn", label: "ECN marks", tone: "purple", dot: 8 },
  { key: "cnp", label: "CNPs", tone: "red", dot: 5 },
  { key: "resent", label: "resent", tone: "amber", dot: 6 },
];

/** @type {Kind[]} */
const PSN_KINDS = [
  { key: "request", label: "request", tone: "blue", dot: 6 },
  { key: "reply", label: "reply", tone: "teal", dot: 5 },
  { key: "resent", label: "resent", tone: "amber", dot: 7 },
  { key: "ecn", label: "ECN mark", tone: "purple", dot: 7 },
  { key: "nak", label: "NAK", tone: "red", dot: 9 },
];

/** @param {Timeline} timeline @param {number} intervals may hold a fraction */
const timeOf = (timeline, intervals) => timeline.startNanos + intervals * timeline.intervalNanos;

/** @param {Timeline} timeline @param {Kind[]} directions */
function throughputPlot(timeline, directions) {
  const kinds = directions.filter(({ key }) => timeline.sums[key]);
  if (!kinds.length) return [];
  // One more point than intervals closes the last step.
  const nanos = Array.from({ length: timeline.intervals + 1 }, (_, i) => timeOf(timeline, i));
  const series = kinds.map(({ key, label, tone }) => {
    const sums = timeline.sums[key] ?? [];
    const total = sums.reduce((sum, bytes) => sum + bytes);
    const values = [...sums, 0].map((bytes) => (bytes * 8e9) / timeline.intervalNanos);
    return { label: `${label}, ${showBytes(total)}`, tone, values };
  });
  const targets = nanos.slice(1).map((_, i) => ({
    nanos: timeOf(timeline, i + 0.5),
    text: series.map(({ values }, kind) => `${kinds[kind].label} ${showRate(values[i])}`).join(", "),
  }));
  return [
    new Chart("Throughput, without repeats", { nanos, series, targets, showValue: showRate, fromZero: true }).element,
  ];
}

/** @param {Timeline} timeline @param {(interval: number) => Address} [addressOf] */
function eventPlot(timeline, addressOf) {
  const kinds = EVENT_KINDS.filter(({ key }) => timeline.sums[key]);
  if (!kinds.length) return [];
  const nanos = Array.from({ length: timeline.intervals }, (_, i) => timeOf(timeline, i + 0.5));
  const series = kinds.map((kind) => ({ ...kind, values: nanos.map((_, i) => timeline.sums[kind.key]?.[i] || null) }));
  const targets = nanos.flatMap((time, i) => {
    const counts = series.flatMap(({ label, values }) => (values[i] ? `${label} ${values[i]}` : []));
    return counts.length ? { nanos: time, text: counts.join(", "), address: addressOf?.(i) } : [];
  });
  const title = `Events per ${showDuration(timeline.intervalNanos)}`;
  return [new Chart(title, { nanos, series, targets, showValue: String, fromZero: true }).element];
}

/** @param {string} key @param {Points | undefined} points */
function absolutePoints(key, points) {
  const sum = { nanos: 0, value: 0, frame: 0 };
  return (points?.nanos ?? []).map((step, i) => ({
    key,
    nanos: (sum.nanos += step),
    value: (sum.value += points?.values[i] ?? 0),
    frame: (sum.frame += points?.frames[i] ?? 0),
  }));
}

/**
 * Points that each stand for a frame, and lead to it.
 * @param {string} title
 * @param {{ key: string, nanos: number, value: number, frame: number }[]} points
 * @param {Kind[]} allKinds
 * @param {{ showValue: (value: number) => string, fromZero: boolean }} axis
 */
function framePlot(title, points, allKinds, axis) {
  const kinds = allKinds.filter(({ key }) => points.some((point) => point.key === key));
  if (!kinds.length) return [];
  const targets = points
    .map(({ key, nanos, value, frame }) => {
      const series = kinds.findIndex((kind) => kind.key === key);
      const text = `${kinds[series].label} ${axis.showValue(value)}, frame ${frame}`;
      return { nanos, value, series, text, address: { frame } };
    })
    .sort((one, other) => one.nanos - other.nanos);
  const series = kinds.map((kind, i) => ({
    ...kind,
    values: targets.map((each) => (each.series === i ? each.value : null)),
  }));
  return [new Chart(title, { nanos: targets.map(({ nanos }) => nanos), series, targets, ...axis }).element];
}

/** @param {Plots["psns"][number]} psns @param {string} side */
function psnPlot(psns, side) {
  const points = PSN_KINDS.flatMap(({ key }) => absolutePoints(key, psns[key]));
  return framePlot(`PSNs of requests from ${side}`, points, PSN_KINDS, {
    showValue: (value) => String(((value % PSN_SPACE) + PSN_SPACE) % PSN_SPACE),
    fromZero: false,
  });
}
