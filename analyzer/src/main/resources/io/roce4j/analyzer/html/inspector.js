// One frame's fields, and its bytes with those of the chosen field marked.

const WIDTH_FOR_16_BYTES = 500;

/** @param {HTMLElement} inspector @param {Frame} frame */
function inspect(inspector, frame) {
  const bytes = bytesOf(frame.bytes);
  const tree = group(el("div", "tree"), `Fields of frame ${frame.number}`);
  const dump = Object.assign(group(el("pre", "bytes"), `Bytes of frame ${frame.number}`), { tabIndex: 0 });
  const fields = frame.tree.map(([offset, length, label, value]) => {
    const field =
      value === undefined
        ? el("button", "heading", label)
        : el("button", "", el("span", "", label), el("span", "", value));
    const show = () => {
      choose(tree, field);
      drawBytes(dump, bytes, offset, offset + length);
      dump.append(el("i", "", whyBytesEnd(frame)));
    };
    field.onclick = field.onfocus = show;
    return { field, show };
  });
  tree.append(...fields.map(({ field }) => field));
  moveByArrows(tree);
  inspector.replaceChildren(tree, dump);
  // The innermost header says most about the packet.
  const innermost = frame.tree.findLastIndex(
    ([, , label, value]) => value === undefined && !/^(Payload|Invariant|Variant)/.test(label),
  );
  const { field, show } = fields[Math.max(0, innermost)];
  setTabStop(tree, field);
  show();
  reveal(tree, field, 0.3);
}

/** @param {Frame} frame */
function whyBytesEnd({ number, bytesLeftOut }) {
  if (!bytesLeftOut) return "";
  const leftOut = `${showCounted(bytesLeftOut, "more byte")} left out`;
  return summary.withPayload ? `${leftOut}; ${dissectCommand(number)}` : leftOut;
}

/** @param {number} frame */
const dissectCommand = (frame) => `roce dissect FILE -V -x -Y 'frame.number == ${frame}'`;

/** @param {HTMLElement} dump @param {Uint8Array} bytes @param {number} from @param {number} to */
function drawBytes(dump, bytes, from, to) {
  const perLine = dump.clientWidth < WIDTH_FOR_16_BYTES ? 8 : 16;
  dump.replaceChildren();
  for (let at = 0; at < bytes.length; at += perLine) {
    const line = [...bytes.subarray(at, at + perLine)];
    const start = Math.max(from - at, 0);
    const end = Math.min(to - at, line.length);
    /** @param {string} text @param {number} width of a byte @param {number} gap after it */
    const marked = (text, width, gap) =>
      start < end
        ? [
            text.slice(0, start * width),
            el("mark", "", text.slice(start * width, end * width - gap)),
            text.slice(end * width - gap),
          ]
        : [text];
    const hex = line.map((byte) => byte.toString(16).padStart(2, "0")).join(" ");
    const ascii = line.map((byte) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : ".")).join("");
    dump.append(
      el("i", "", at.toString(16).padStart(4, "0")),
      "  ",
      ...marked(hex.padEnd(perLine * 3), 3, 1),
      " ",
      el("i", "", ...marked(ascii, 1, 0)),
      "\n",
    );
  }
  const first = dump.querySelector("mark");
  if (first) reveal(dump, first, 0.15);
}
