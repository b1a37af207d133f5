// The lists at the end: R_Keys, and packets lost between two captures.

/** @template T @param {string} id @param {string} title @param {Column<T>[]} columns @param {T[]} items */
function drawLedger(id, title, columns, items) {
  byId(id).hidden = !items.length;
  byId(id).append(el("h2", "", title), new Table(title, columns, items).element);
}

/** @param {string} title @param {(key: Key) => number | undefined} frameOf @returns {Column<Key>} */
const keyFrameColumn = (title, frameOf) => ({
  title,
  cell: (key) => frameLink(frameOf(key)),
  text: (key) => String(frameOf(key) ?? ""),
});

/** @param {Key} key */
function usesOf({ worked }) {
  const uses = worked.map(({ operation, start, end, count }) =>
    el("div", "", `${operation} `, el("code", "", `${start}\u2013${end}`), ` \u00d7${count}`),
  );
  return uses.length ? uses : "nothing";
}

function drawLedgers() {
  drawLedger(
    "lost",
    "Lost between the two ends",
    [
      {
        title: "Seen in",
        cell: ({ seenIn, frame }) => (seenIn === "this" ? frameLink(frame) : `frame ${frame} of the other capture`),
        text: ({ seenIn, frame }) => `${seenIn} ${frame}`,
      },
      { title: "From", cell: (lost) => lost.source },
      { title: "To", cell: (lost) => showSide(lost.destination, lost.qp) },
      { title: "Packet", cell: (lost) => lost.opcode },
      numberColumn("PSN", (lost) => lost.psn),
    ],
    summary.lost,
  );
  drawLedger(
    "keys",
    "R_Keys",
    [
      { title: "Responder", cell: (key) => key.responder },
      { title: "Key", cell: (key) => el("code", "", key.key), text: (key) => key.key },
      { title: "Worked for", cell: usesOf, text: (key) => key.worked[0]?.operation ?? "" },
      { title: "Other tags of its index", cell: (key) => key.otherTags.join(", "), wraps: true },
      keyFrameColumn("Invalidated", (key) => key.invalidatedFrame),
      keyFrameColumn("First refused", (key) => key.firstRefusedFrame),
    ],
    summary.keys,
  );
}
