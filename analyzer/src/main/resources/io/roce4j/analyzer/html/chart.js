// Plots over the page's one time axis, drawn with uPlot and worked by mouse or keyboard.

const PLOT_HEIGHT = 170;
const REACH_PIXELS = 14;
const SHORTEST_VIEW_NANOS = 20;

/**
 * @typedef {object} Series
 * @property {string} label
 * @property {string} tone
 * @property {number} [dot] the size of its points; without it, the series is drawn as steps
 * @property {(number | null)[]} values
 */

/**
 * What the pointer or the arrow keys can pick: a point, or without a value all that stands at a time.
 * @typedef {{ nanos: number, value?: number, series?: number, text: string, address?: Address }} Target
 */

/** @type {Set<Chart>} */
const charts = new Set();

const timeAxis = {
  whole: { min: -summary.durationNanos / 100, max: Math.max(summary.durationNanos * 1.01, SHORTEST_VIEW_NANOS) },
  min: 0,
  max: 0,

  /** @param {number} min @param {number} max */
  zoom(min, max) {
    const span = clamp(max - min, SHORTEST_VIEW_NANOS, this.whole.max - this.whole.min);
    this.min = clamp(min, this.whole.min, this.whole.max - span);
    this.max = this.min + span;
    for (const chart of charts) chart.followTimeAxis();
  },

  /** @param {number} factor @param {number} [middle] */
  stretch(factor, middle) {
    const half = ((this.max - this.min) * factor) / 2;
    middle ??= (this.min + this.max) / 2;
    this.zoom(middle - half, middle + half);
  },

  reset() {
    this.zoom(this.whole.min, this.whole.max);
  },
};
timeAxis.reset();

/** @param {...HTMLElement} more buttons */
function zoomControls(...more) {
  return el(
    "p",
    "controls",
    button("Zoom in", () => timeAxis.stretch(0.5)),
    button("Zoom out", () => timeAxis.stretch(2)),
    ...more,
    button("Reset zoom", () => timeAxis.reset()),
    el(
      "span",
      "hint",
      "Drag across a plot to zoom all of them, and click a point to follow it. Keys: \u2190 \u2192 Enter + \u2212 0",
    ),
  );
}

class Chart {
  /**
   * @param {string} title
   * @param {{ nanos: number[], series: Series[], targets: Target[], showValue: (value: number) => string, fromZero: boolean }} data
   */
  constructor(title, data) {
    this.data = data;
    /** @type {import("uplot") | undefined} */
    this.plot = undefined;
    /** @type {Target | undefined} */
    this.target = undefined;
    this.area = Object.assign(group(el("div", "area"), `Plot: ${title}`), { tabIndex: 0 });
    this.area.onkeydown = (event) => this.onKey(event);
    this.readout = el("output", "");
    const legend = data.series.map(({ label, tone }, i) => {
      const box = Object.assign(el("input", ""), { type: "checkbox", checked: true });
      box.style.accentColor = `var(--${tone})`;
      box.onchange = () => this.plot?.setSeries(i + 1, { show: box.checked });
      return el("label", "", box, label);
    });
    this.element = el("div", "plot", el("div", "legend", el("h4", "", title), ...legend, this.readout), this.area);
    new ResizeObserver((entries, observer) => {
      if (this.area.isConnected) {
        this.fit();
      } else {
        this.plot?.destroy();
        charts.delete(this);
        observer.disconnect();
      }
    }).observe(this.area);
  }

  fit() {
    const size = { width: this.area.clientWidth, height: PLOT_HEIGHT };
    if (this.plot) {
      this.plot.setSize(size);
      return;
    }
    const { nanos, series } = this.data;
    this.plot = new uPlot({ ...size, ...this.options() }, [nanos, ...series.map(({ values }) => values)], this.area);
    charts.add(this);
    this.plot.over.onmousemove = (event) => this.pick(this.nearest(event));
    this.plot.over.onclick = (event) => this.follow(this.nearest(event));
    this.plot.over.ondblclick = () => timeAxis.reset();
    this.followTimeAxis();
  }

  /** @returns {Omit<import("uplot").Options, "width" | "height">} */
  options() {
    const { series, showValue, fromZero } = this.data;
    const faint = { stroke: () => colour("line"), width: 1 };
    const axis = { stroke: () => colour("quiet"), font: "11px system-ui, sans-serif", grid: faint, ticks: faint };
    const wholeSteps = Array.from({ length: 15 }, (_, power) => [1, 2, 5].map((n) => n * 10 ** power)).flat();
    return {
      padding: [10, 28, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { setScale: false, dist: 4 } },
      hooks: { setSelect: [(plot) => this.zoomToSelection(plot)] },
      scales: {
        x: { time: false, range: () => [timeAxis.min, timeAxis.max] },
        y: {
          range: (plot, low, high) =>
            fromZero
              ? [0, (Math.max(high ?? 0, highestAtLeftEdge(plot)) || 1) * 1.1]
              : [low - 1 - (high - low) / 20, high + 1 + (high - low) / 20],
        },
      },
      axes: [
        { ...axis, space: 80, size: 28, incrs: wholeSteps, values: (plot, ticks) => ticks.map(showTime) },
        { ...axis, size: 84, incrs: wholeSteps, values: (plot, ticks) => ticks.map(showValue) },
      ],
      series: [
        {},
        ...series.map(({ tone, dot }) => {
          const stroke = () => colour(tone);
          return dot
            ? { stroke, paths: () => null, points: { show: true, size: dot, width: 0, fill: stroke } }
            : {
                stroke,
                fill: () => `${colour(tone)}22`,
                width: 1.5,
                paths: uPlot.paths.stepped?.({ align: 1 }),
                points: { show: false },
              };
        }),
      ],
    };
  }

  followTimeAxis() {
    this.plot?.setScale("x", { min: timeAxis.min, max: timeAxis.max });
  }

  /** @param {import("uplot")} plot */
  zoomToSelection(plot) {
    const { left, width } = plot.select;
    if (width > 0) timeAxis.zoom(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  }

  visibleTargets() {
    return this.data.targets.filter(
      ({ nanos, series }) =>
        nanos >= timeAxis.min && nanos <= timeAxis.max && (series === undefined || this.plot?.series[series + 1].show),
    );
  }

  /** @param {MouseEvent} event */
  nearest({ clientX, clientY }) {
    const { plot } = this;
    if (!plot) return undefined;
    const { left, top } = plot.over.getBoundingClientRect();
    let best;
    let least = REACH_PIXELS;
    for (const target of this.visibleTargets()) {
      const up = target.value === undefined ? 0 : top + plot.valToPos(target.value, "y") - clientY;
      const distance = Math.hypot(left + plot.valToPos(target.nanos, "x") - clientX, up);
      if (distance <= least) [best, least] = [target, distance];
    }
    return best;
  }

  /** @param {Target | undefined} target */
  pick(target) {
    this.target = target;
    this.readout.textContent = target ? `${showTime(Math.round(target.nanos))}: ${target.text}` : "";
    this.area.classList.toggle("leads", target?.address !== undefined);
  }

  /** @param {Target | undefined} target */
  follow(target) {
    if (target?.address) go(target.address);
  }

  /** @param {(at: number, count: number) => number} next */
  step(next) {
    const targets = this.visibleTargets();
    const at = this.target ? targets.indexOf(this.target) : -1;
    this.pick(targets[clamp(next(at, targets.length), 0, targets.length - 1)]);
    if (this.target) this.plot?.setCursor({ left: this.plot.valToPos(this.target.nanos, "x"), top: 0 });
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowLeft: () => this.step((at) => at - 1),
      ArrowRight: () => this.step((at) => at + 1),
      Home: () => this.step(() => 0),
      End: () => this.step((at, count) => count - 1),
      Enter: () => this.follow(this.target),
      "+": () => timeAxis.stretch(0.5, this.target?.nanos),
      "-": () => timeAxis.stretch(2),
      0: () => timeAxis.reset(),
    };
    const action = actions[event.key];
    if (action && !event.altKey && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      action();
    }
  }
}

/** A step that began before the visible time still stands in it. @param {uPlot} plot */
function highestAtLeftEdge({ data: [times, ...series] }) {
  const step = Array.from(times).findLastIndex((time) => time <= timeAxis.min);
  return Math.max(0, ...series.map((values) => values[step] ?? 0));
}
