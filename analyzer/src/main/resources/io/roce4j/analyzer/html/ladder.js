// A ladder diagram: packets as arrows between two sides.

const NAK = / \(((?:RNR )?NAK.*?)\)/;
const AT_FAULT = /^(culprit|finding|lost)/;

/**
 * @typedef {object} Diagram
 * @property {Frame[]} frames
 * @property {Row | undefined} row of the connection, if it is about one
 * @property {Address} address to which each step adds its frame
 * @property {Ladder["roles"]} [roles]
 * @property {Ladder["missing"]} [missing]
 * @property {Frame} [subject] gives the two sides where there is no connection
 */

/** @param {Diagram} diagram */
function drawLadder(diagram) {
  const { frames, row, missing, subject } = diagram;
  const ends = row ? [row.a, row.b] : [subject?.source ?? "", subject?.destination ?? ""];
  const sides = row ? [showSide(row.a, row.qpA), showSide(row.b, row.qpB)] : ends;
  const ladder = group(el("div", "ladder"), "Ladder diagram");
  if (sides[0]) ladder.append(el("div", "sides", el("div", "", ...sides.map((side) => el("span", "", side)))));
  // On a fast link, several packets pass in a microsecond.
  const isFine = frames.some(({ nanos }, i) => i > 0 && Math.abs(nanos - frames[i - 1].nanos) < 1000 && nanos % 1000);
  let previous = 0;
  for (const [i, frame] of frames.entries()) {
    const passed = i ? frame.number - frames[i - 1].number - 1 : 0;
    const index = frame.place?.connection === row?.id ? (frame.place?.index ?? 0) : 0;
    if (index > previous + 1)
      ladder.append(el("div", "skipped", `${showCounted(index - previous - 1, "packet")} not shown`));
    // A CM message has no place among the packets, and would seem to follow a silence.
    else if (!index && previous && passed > 0)
      ladder.append(el("div", "skipped", `${showCounted(passed, "frame")} of the capture not shown`));
    previous = index || previous;
    if (frame.number === missing?.before) {
      const cells = [el("span", "when"), el("span", "arrow", missing.text), el("span", "tag", "lost")];
      ladder.append(el("div", `step missing at-fault ${missing.fromA ? "from-a" : "from-b"}`, ...cells));
    }
    ladder.append(drawStep(frame, diagram, ends, isFine));
  }
  return ladder;
}

/** @param {Frame} frame @param {Diagram} diagram @param {string[]} ends @param {boolean} isFine */
function drawStep(frame, { row, roles, address }, [a, b], isFine) {
  const { source, destination, place } = frame;
  const own = place !== undefined && place.connection === row?.id;
  const fromA = own ? place.fromA : source === a || destination === b;
  const hasArrow = destination !== "" && (own || fromA || source === b || destination === a);
  const isBetween = (source === a && destination === b) || (source === b && destination === a);
  // The two sides name the QPs already.
  const text = own ? frame.summary.replace(/ qp=\S+/, "") : frame.summary;
  const [, name, rest] = text.match(/^(.*?)((?: \w+=| \[|,|$).*)$/s) ?? [];
  const nak = rest.match(NAK);
  const label = nak ? [el("b", "", nak[1]), rest.replace(nak[0], "")] : [el("b", "", name), rest];
  if (source && !isBetween)
    label.push(el("em", "", destination ? `${source} \u2192 ${destination}` : `from ${source}`));
  const part = commandParts.get(frame.number);
  if (part) label.unshift(el("strong", "", part.text));
  const role = roles?.[frame.number] ?? "";
  const step = link(
    { ...address, frame: frame.number },
    el("span", "when", el("b", "", `#${frame.number}`), showStamp(frame.nanos, isFine)),
    el("span", "arrow", ...label),
    el("span", "tag", role === "resend" ? role : [role, frame.mark].filter(Boolean).join(", ")),
  );
  step.className = [
    "step",
    hasArrow && (fromA ? "from-a" : "from-b"),
    /Acknowledge|Response/.test(name) && "reply",
    /^(CM|ARP|ICMP|Neighbour|CNP)/.test(name) && "control",
    frame.mark,
    (nak || part?.failed || /CM REJ|\[bad |\[malformed|unreachable|too big|fragmentation|in place of/.test(text)) &&
      "trouble",
    role && (AT_FAULT.test(role) ? "at-fault" : role === "noted" ? "noted" : "evidence"),
  ]
    .filter(Boolean)
    .join(" ");
  step.dataset.frame = String(frame.number);
  return step;
}

/** A ladder, and beside it the chosen frame. */
class Exchange {
  /** @param {Diagram} diagram */
  constructor(diagram) {
    this.frames = diagram.frames;
    this.ladder = drawLadder(diagram);
    this.inspector = el("div", "inspector");
    this.element = el("div", "exchange", this.ladder, this.inspector);
    moveByArrows(this.ladder);
    for (const step of within(this.ladder, "a")) step.onfocus = () => this.inspect(step);
  }

  /** @param {HTMLElement} step */
  inspect(step) {
    const frame = stored("frame", Number(step.dataset.frame));
    if (frame && !step.hasAttribute("aria-current")) inspect(this.inspector, frame);
    choose(this.ladder, step);
  }

  /**
   * Chooses a frame's step, or else the first. The exchange must be in the page by now.
   * @param {number | undefined} frame
   */
  show(frame) {
    const steps = within(this.ladder, "a");
    const step = steps.find((each) => each.dataset.frame === String(frame)) ?? steps[0];
    if (step !== document.activeElement) reveal(this.ladder, step);
    setTabStop(this.ladder, step);
    this.inspect(step);
    return step;
  }
}

/** @param {number[]} numbers */
const storedFrames = (numbers) => numbers.flatMap((number) => stored("frame", number) ?? []);
