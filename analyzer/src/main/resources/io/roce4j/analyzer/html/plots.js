
// Throughput and PSNs over time, drawn with uPlot. Dragging zooms in, and a double click zooms out.
const PLOT_HEIGHT = 210;
const PSN_SPACE = 2 ** 24;
const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function axis(options) {
  const faint = { stroke: colour("line"), width: 1 };
  return { stroke: colour("quiet"), font: "11px system-ui, sans-serif", grid: faint, ticks: faint, ...options };
}

const showSeconds = seconds => `${Number(seconds.toFixed(9))} s`;
const unlessAbsent = show => (plot, value) => (value == null ? "" : show(value));

function dots(label, name, size, options) {
  const tone = colour(name);
  return { label, stroke: tone, fill: tone, paths: () => null, points: { show: true, space: 0, size, width: 0, fill: tone }, ...options };
}

/** Returns the plot's box. The plot is drawn, and drawn again, whenever the box gets a width. */
function plot(title, series, columns, axes, scales) {
  const box = el("div", "plot", el("h4", "", title));
  const time = axis({ space: 90, size: 28, values: (plot, ticks) => ticks.map(showSeconds) });
  let chart;
  new ResizeObserver((entries, observer) => {
    if (!box.isConnected) {
      chart?.destroy();
      observer.disconnect();
      return;
    }
    const size = { width: box.clientWidth, height: PLOT_HEIGHT };
    if (!chart) {
      chart = new uPlot({
        ...size,
        padding: [10, 24, 0, 0],
        scales: { ...scales, x: { time: false } },
        axes: [time, ...axes],
        series: [{ label: "time", value: unlessAbsent(showSeconds) }, ...series],
      }, columns, box);
    } else if (chart.width !== size.width) {
      chart.setSize(size);
    }
  }).observe(box);
  return box;
}

function throughputPlot(timeline, directions) {
  // One more point than intervals closes the last step.
  const columns = [Array.from({ length: timeline.intervals + 1 }, (_, i) => timeline.start + i * timeline.step)];
  const series = [];
  for (const [key, label, name] of directions) {
    if (!timeline[key] && series.length) continue;
    columns.push(columns[0].map((_, i) => (timeline[key]?.[Math.min(i, timeline.intervals - 1)] ?? 0) * 8 / timeline.step));
    series.push({ label, stroke: colour(name), fill: `${colour(name)}22`, width: 1.5,
      paths: uPlot.paths.stepped({ align: 1 }), points: { show: false }, value: unlessAbsent(showRate) });
  }
  const axes = [axis({ size: 84, values: (plot, ticks) => ticks.map(showRate) })];
  const events = [["resent", "resent", "amber"], ["ecn", "ECN marks", "purple"], ["cnp", "CNPs", "red"], ["pause", "pauses", "ink"]]
    .filter(([key]) => timeline[key]);
  for (const [key, label, name] of events) {
    columns.push(columns[0].map((_, i) => timeline[key][i] || null));
    series.push(dots(label, name, 7, { scale: "events", value: unlessAbsent(showCount) }));
  }
  if (events.length) axes.push(axis({ scale: "events", side: 1, grid: { show: false }, values: wholeTicks(showCount) }));
  const fromZero = { range: (plot, low, high) => [0, (high || 1) * 1.1] };
  const title = `Payload throughput${events.length ? `, and events per ${showMicros(timeline.step * 1e6)} (right axis)` : ""}`;
  return plot(title, series, columns, axes, { y: fromZero, events: fromZero });
}

const wholeTicks = show => (plot, ticks) => ticks.map(tick => (Number.isInteger(tick) ? show(tick) : ""));

/** Returns nothing for a side that sent no request. */
function psnPlot(psns, side) {
  const kinds = [["request", "request", "blue", 6], ["reply", "reply", "teal", 5], ["resent", "resent", "amber", 7],
    ["ecn", "ECN mark", "purple", 7], ["nak", "NAK", "red", 9]].filter(([key]) => psns[key]);
  if (!kinds.length) return [];
  const points = kinds.flatMap(([key], kind) => psns[key].map(([nanos, distance]) => ({ nanos, distance, kind })))
    .sort((one, other) => one.nanos - other.nanos);
  const columns = [points.map(point => point.nanos / 1e9),
    ...kinds.map((_, kind) => points.map(point => (point.kind === kind ? psns.first + point.distance : null)))];
  const showPsn = value => String(((value % PSN_SPACE) + PSN_SPACE) % PSN_SPACE);
  const series = kinds.map(([, label, name, size]) => dots(label, name, size, { value: unlessAbsent(showPsn) }));
  const padded = { range: (plot, low, high) => [low - 1 - (high - low) / 20, high + 1 + (high - low) / 20] };
  return [plot(`PSNs of requests from ${side}`, series, columns, [axis({ size: 76, values: wholeTicks(showPsn) })], { y: padded })];
}
