
// A ladder diagram, and beside it the chosen packet's fields and bytes.
const ROW_BYTES = 16;
const NAK = / \(((?:RNR )?NAK.*?)\)/;

function drawExchange(container, { sides, steps, frame, evidence = [] }) {
  const ladder = el("div", "ladder");
  const inspector = el("div", "inspector");
  if (sides.length) ladder.append(el("div", "sides", el("div", "", ...sides.map(side => el("span", "", side)))));
  const culprit = culpritOf(steps, frame, evidence);
  const roleOf = number => (number === culprit ? "culprit" : number === frame ? "finding" : evidence.includes(number) ? "evidence" : "");
  let previous = 0;
  let first;
  for (const step of steps) {
    if (step.from) {
      const skipped = step.index - previous - 1;
      if (skipped > 0) ladder.append(el("div", "skipped", `${showCount(skipped)} packet${skipped > 1 ? "s" : ""} not shown`));
      previous = step.index;
    }
    const row = drawStep(step, roleOf(step.frame));
    row.onclick = () => {
      choose(row);
      inspect(inspector, data.packets[step.frame]);
    };
    ladder.append(row);
    if (!first || step.frame === culprit) first = row;
  }
  if (!first) return;
  container.append(el("div", "exchange", ladder, inspector));
  first.click();
  reveal(ladder, first);
}

/** A NAK only reports a fault. The culprit is the request that drew it, or the one that it asks for again. */
function culpritOf(steps, frame, evidence) {
  const nak = steps.find(step => step.frame === frame && NAK.test(data.packets[frame].summary));
  const request = nak && steps.findLast(step => evidence.includes(step.frame) && step.frame < frame && step.from && step.from !== nak.from);
  const isRefusal = nak && !/sequence/.test(data.packets[frame].summary);
  const psnOf = step => data.packets[step.frame].summary.match(/ psn=(\d+)/)?.[1];
  return request && (isRefusal || psnOf(request) === psnOf(nak)) ? request.frame : frame;
}

function drawStep(step, role) {
  const summary = data.packets[step.frame].summary;
  // The two sides name the QPs already.
  const [, name, rest] = (step.from ? summary.replace(/ qp=\S+/, "") : summary).match(/^(.*?)((?: \w+=| \[|,|$).*)$/);
  const verdict = rest.match(NAK);
  const label = verdict
    ? [el("b", "", verdict[1]), rest.replace(verdict[0], "")]
    : [el("b", "", name), rest];
  const trouble = verdict || /CM REJ|\[bad ICRC|\[malformed/.test(summary);
  const classes = ["step", step.from && `from-${step.from}`, /Acknowledge|Response/.test(name) && "reply", step.mark, trouble && "trouble", role];
  const row = el("button", classes.filter(Boolean).join(" "),
    el("span", "when", el("b", "", `#${step.frame}`), step.seconds.toFixed(6)),
    el("span", "arrow", ...label),
    el("span", "tag", [role, step.mark].filter(Boolean).join(" ")));
  row.dataset.frame = step.frame;
  return row;
}

function inspect(inspector, packet) {
  const bytes = Uint8Array.from(atob(packet.bytes), character => character.charCodeAt(0));
  const tree = el("div", "tree");
  const dump = el("pre", "bytes");
  let transportHeader;
  let lastHeader;
  for (const [offset, length, label, value] of packet.tree) {
    const row = value === undefined
      ? el("button", "heading", label)
      : el("button", "", el("span", "", label), el("span", "", value));
    row.onclick = () => {
      choose(row);
      drawBytes(dump, bytes, offset, offset + length);
    };
    tree.append(row);
    if (label === "Base Transport Header") transportHeader = row;
    if (value === undefined && transportHeader && !/^(Payload|Invariant)/.test(label)) lastHeader = row;
  }
  inspector.replaceChildren(tree, dump);
  // The innermost header says most about the packet.
  const shown = lastHeader ?? tree.firstChild;
  shown.click();
  reveal(tree, shown);
}

function drawBytes(dump, bytes, from, to) {
  const hex = part => Array.from(part, byte => byte.toString(16).padStart(2, "0")).join(" ");
  const ascii = part => Array.from(part, byte => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : ".")).join("");
  dump.replaceChildren();
  for (let at = 0; at < bytes.length; at += ROW_BYTES) {
    const row = bytes.subarray(at, at + ROW_BYTES);
    const start = Math.max(from - at, 0);
    const end = Math.min(to - at, row.length);
    const marked = (text, width, gap) => (start < end
      ? [text.slice(0, start * width), el("mark", "", text.slice(start * width, end * width - gap)), text.slice(end * width - gap)]
      : [text]);
    dump.append(el("i", "", at.toString(16).padStart(4, "0")), "  ",
      ...marked(hex(row).padEnd(ROW_BYTES * 3), 3, 1), " ", el("i", "", ...marked(ascii(row), 1, 0)), "\n");
  }
  const first = dump.querySelector("mark");
  if (first) reveal(dump, first);
}
