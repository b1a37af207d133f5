// A map of senders by receivers. A canvas, since a fabric has tens of thousands of pairs.

const MOST_CELL_WIDTH = 80;
const MOST_CELL_HEIGHT = 20;
const MAP_HEIGHT_PIXELS = 520;
const LABEL_PIXELS = 13;

/** @typedef {{ label: string, tone: string, of: (pair: HostPair) => number | undefined, show: (value: number) => string }} Measure */

/** @type {Measure[]} */
const MEASURES = [
  { label: "Traffic", tone: "blue", of: (pair) => pair.bytes, show: showBytes },
  {
    label: "Loss",
    tone: "red",
    of: (pair) => pair.resentPackets / (pair.packets || 1),
    show: (share) => `${showPercent(share)} resent`,
  },
  {
    label: "ECN marks",
    tone: "amber",
    of: (pair) => pair.ecnMarked / (pair.packets || 1),
    show: (share) => `${showPercent(share)} marked`,
  },
  { label: "Latency", tone: "purple", of: (pair) => pair.latencyMicros, show: showMicros },
];

/** @param {HostPair} pair */
const addressOfPair = ({ source, destination }) => ({ filter: `${source} ${destination}` });

class HeatMap {
  /** @param {HostPair[]} pairs */
  constructor(pairs) {
    const ends = pairs.map(({ source, destination, vni }) => [showHost(source, vni), showHost(destination, vni)]);
    this.senders = [...new Set(ends.map(([sender]) => sender))].sort(compareText);
    this.receivers = [...new Set(ends.map(([, receiver]) => receiver))].sort(compareText);
    this.pairs = new Map(pairs.map((pair, i) => [ends[i].join(" "), pair]));
    this.measure = MEASURES[0];
    this.cursor = { x: 0, y: 0 };
    this.layout = { left: 0, top: 0, width: 1, height: 1 };
    this.canvas = el("canvas", "");
    this.marker = el("div", "marker");
    this.area = Object.assign(group(el("div", "area", this.canvas, this.marker), "Heat map of senders by receivers"), {
      tabIndex: 0,
    });
    this.scale = el("span", "scale");
    this.readout = el("output", "");
    const choices = MEASURES.map((measure) => {
      const choice = Object.assign(el("input", ""), {
        type: "radio",
        name: "measure",
        checked: measure === this.measure,
      });
      choice.onchange = () => {
        this.measure = measure;
        this.draw();
      };
      return el("label", "", choice, measure.label);
    });
    const hint = el(
      "p",
      "hint",
      "Rows send to columns. Click a pair, or use the arrows and Enter, to list its connections.",
    );
    this.element = el(
      "div",
      "heatmap",
      el("div", "legend", el("h4", "", "Host by host"), ...choices, this.scale),
      this.area,
      this.readout,
      hint,
    );
    this.canvas.onmousemove = (event) => this.pointAt(event);
    this.canvas.onclick = (event) => this.pointAt(event) && this.follow();
    this.area.onfocus = () => this.moveTo(this.cursor.x, this.cursor.y);
    this.area.onkeydown = (event) => this.onKey(event);
    let width = 0;
    new ResizeObserver(() => {
      // Drawing sets the height, which must not happen inside the observer.
      if (width !== this.area.clientWidth) requestAnimationFrame(() => this.draw());
      width = this.area.clientWidth;
    }).observe(this.area);
  }

  /** @param {number} x @param {number} y */
  pairAt(x, y) {
    return this.pairs.get(`${this.senders[y]} ${this.receivers[x]}`);
  }

  draw() {
    const pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    const font = "11px system-ui, sans-serif";
    pen.font = font;
    /** @param {string[]} names */
    const roomFor = (names) => Math.ceil(Math.max(...names.map((name) => pen.measureText(name).width))) + 8;
    const left = Math.min(roomFor(this.senders), this.area.clientWidth / 2);
    const top = roomFor(this.receivers);
    const width = Math.min(MOST_CELL_WIDTH, (this.area.clientWidth - left) / this.receivers.length);
    const height = Math.min(MOST_CELL_HEIGHT, width, MAP_HEIGHT_PIXELS / this.senders.length);
    this.layout = { left, top, width, height };
    const wide = left + width * this.receivers.length;
    this.canvas.style.width = `${wide}px`;
    this.canvas.width = wide * devicePixelRatio;
    this.canvas.height = (top + height * this.senders.length) * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font, fillStyle: colour("quiet"), textBaseline: "middle" });
    this.drawLabels(pen);
    this.drawCells(pen);
  }

  /** @param {CanvasRenderingContext2D} pen */
  drawLabels(pen) {
    const { left, top, width, height } = this.layout;
    /** @param {string[]} names @param {number} size of a cell @param {(name: string, at: number) => void} write */
    const label = (names, size, write) =>
      names.forEach((name, i) => {
        const fits = (names.length - i - 0.5) * size >= LABEL_PIXELS / 2;
        if (fits && i % Math.ceil(LABEL_PIXELS / size) === 0) write(name, (i + 0.5) * size);
      });
    pen.save();
    pen.textAlign = "right";
    label(this.senders, height, (name, at) => pen.fillText(name, left - 5, top + at, left - 5));
    pen.textAlign = "left";
    pen.rotate(-Math.PI / 2);
    label(this.receivers, width, (name, at) => pen.fillText(name, 5 - top, left + at));
    pen.restore();
  }

  /** The scale starts at zero, so that an even fabric looks even. @param {CanvasRenderingContext2D} pen */
  drawCells(pen) {
    const { left, top, width, height } = this.layout;
    const { of, show, tone } = this.measure;
    const most = [...this.pairs.values()].reduce((highest, pair) => Math.max(highest, of(pair) ?? 0), 0);
    const gap = Math.min(width, height) > 5 ? 1 : 0;
    const [lines, columns] = [this.senders, this.receivers].map((names) => new Map(names.map((name, i) => [name, i])));
    pen.fillStyle = colour(tone);
    for (const pair of this.pairs.values()) {
      const value = of(pair);
      if (value === undefined) continue;
      const x = columns.get(showHost(pair.destination, pair.vni)) ?? 0;
      const y = lines.get(showHost(pair.source, pair.vni)) ?? 0;
      pen.globalAlpha = 0.1 + (0.9 * value) / (most || 1);
      pen.fillRect(left + x * width, top + y * height, Math.max(1, width - gap), Math.max(1, height - gap));
    }
    this.scale.style.setProperty("--tone", `var(--${tone})`);
    this.scale.replaceChildren("0", el("i", ""), show(most));
  }

  /** Returns whether the pointer is over the cells. @param {MouseEvent} event */
  pointAt({ offsetX, offsetY }) {
    const { left, top, width, height } = this.layout;
    const inside = offsetX >= left && offsetY >= top;
    if (inside) this.moveTo(Math.floor((offsetX - left) / width), Math.floor((offsetY - top) / height));
    return inside;
  }

  /** @param {number} column @param {number} line */
  moveTo(column, line) {
    const x = clamp(column, 0, this.receivers.length - 1);
    const y = clamp(line, 0, this.senders.length - 1);
    const { left, top, width, height } = this.layout;
    this.cursor = { x, y };
    this.marker.style.cssText = `left: ${left + x * width}px; top: ${top + y * height}px; width: ${width}px; height: ${height}px`;
    const pair = this.pairAt(x, y);
    const figures = MEASURES.flatMap(({ of, show }) => {
      const value = pair && of(pair);
      return value === undefined ? [] : show(value);
    });
    this.readout.textContent = `${this.senders[y]} \u2192 ${this.receivers[x]}: ${figures.join(", ") || "nothing"}`;
  }

  follow() {
    const pair = this.pairAt(this.cursor.x, this.cursor.y);
    if (pair) go(addressOfPair(pair));
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    /** @type {Record<string, number[] | undefined>} */
    const moves = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
    const move = moves[event.key];
    if (event.key === "Enter") this.follow();
    if (move && !event.altKey && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      this.moveTo(this.cursor.x + move[0], this.cursor.y + move[1]);
    }
  }
}
