// The list of findings, and the chosen one with its causes, occurrences and ladder.

const MOST_PRINTED_FINDINGS = 200;

const MOST_NAMED_CONNECTIONS = 5;

/** @param {number[]} ids */
function connectionLinks(ids) {
  const links = ids.slice(0, MOST_NAMED_CONNECTIONS).map((connection) => link({ connection }, `#${connection}`));
  const rest = ids.length - links.length;
  return [...links.flatMap((each, i) => (i ? [", ", each] : [each])), rest ? ` and ${rest} more` : ""];
}

/** @param {Brief} brief */
function connectionCell(brief) {
  const ids = connectionsOf(brief);
  const row = ids.length === 1 ? rowById.get(ids[0]) : undefined;
  return [...connectionLinks(ids), row ? ` ${row.a} \u21c4 ${row.b}` : ""];
}

/** @param {Brief} brief */
const hasLadder = ({ number }) => directoryOf("ladders").has(number);

/** @type {Table<Brief>} */
const findingTable = new Table(
  "Findings",
  [
    { title: "Rule", cell: (brief) => link({ finding: brief.number }, brief.rule), text: (brief) => brief.rule },
    { title: "Severity", cell: (brief) => badge(brief.severity), text: (brief) => String(9 - rankOf(brief.severity)) },
    { title: "Connection", cell: connectionCell, text: (brief) => String(connectionsOf(brief)[0] ?? "") },
    numberColumn("First frame", (brief) => brief.frame),
    numberColumn("Times", (brief) => brief.count),
    ...drawnColumn("Drawn", briefs, (brief) => (hasLadder(brief) ? "ladder" : "")),
  ],
  /** @type {Brief[]} */ ([]),
);

/** All of a finding but its ladder. @param {number} number @param {Finding} finding @param {Ladder[]} ladders */
function describeFinding(number, finding, ladders) {
  /** @param {number} frame */
  const addressOf = (frame) =>
    ladders.some(({ frames }) => frames.includes(frame)) ? { finding: number, frame } : { frame };
  const place = `finding ${number}, frame ${finding.frame}${finding.connection ? `, connection ${finding.connection}` : ""}`;
  const named = briefs.find((brief) => brief.number === number)?.named ?? [];
  const causes = [...(finding.cause ? [finding.cause] : []), ...finding.otherCauses].map((id, i) => {
    const { evidence, advice } = summary.causes[id];
    return el(
      "dl",
      "cause",
      el("dt", "", i ? "Also possible" : "Likely cause"),
      el(
        "dd",
        "",
        el("code", "", id),
        " ",
        ...withLinks(i ? evidence : (finding.causeEvidence ?? evidence), addressOf),
      ),
      el("dt", "", "What to check"),
      el("dd", "", advice),
    );
  });
  return el(
    "article",
    finding.severity,
    cardTitle(finding.rule, " ", badge(finding.severity), " ", el("small", "", ...withLinks(place, addressOf))),
    el("p", "", ...withLinks(finding.message, addressOf)),
    named.length ? el("p", "named", "Connections affected: ", ...connectionLinks(named), ".") : "",
    ...causes,
    el("details", "", el("summary", "", "About this rule"), el("p", "", summary.rules[finding.rule])),
  );
}

/** @param {number} number @param {Finding} finding @param {Ladder[]} ladders */
function occurrenceTable(number, finding, ladders) {
  const costs = ladders.some(({ costNanos }) => costNanos > 0);
  const some = ladders.length < finding.count ? `${ladders.length} of ` : "";
  const title = `${some}${showCounted(finding.count, "occurrence")}${costs ? ", the costliest first" : ""}`;
  /** @type {Column<Ladder>[]} */
  const columns = [
    {
      title: "At",
      cell: ({ frame }) => link({ finding: number, occurrence: frame }, `frame ${frame}`),
      text: ({ frame }) => String(frame),
    },
    ...(costs ? [numberColumn("Delay", (/** @type {Ladder} */ each) => each.costNanos, showDuration)] : []),
    { title: "What happened", cell: ({ message }) => message, wraps: true },
  ];
  const table = new Table(title, columns, ladders);
  return { table, element: el("div", "occurrences", el("h4", "", title), table.element) };
}

/** @param {number} number @param {Finding} finding @param {Ladder} ladder @returns {Diagram} */
function diagramOf(number, finding, ladder) {
  return {
    ...ladder,
    frames: storedFrames(ladder.frames),
    row: rowById.get(finding.connection ?? 0),
    subject: stored("frame", ladder.frame),
    address: { finding: number, occurrence: finding.count > 1 ? ladder.frame : undefined },
  };
}

class FindingCard {
  /** @param {number} number */
  constructor(number) {
    this.number = number;
    this.finding = stored("finding", number);
    this.ladders = (stored("ladders", number) ?? []).filter(({ frames }) => frames.length);
    /** @type {{ ladder: Ladder, exchange: Exchange } | undefined} */
    this.drawn = undefined;
    this.place = el("div", "");
    findingTable.choose(briefs.find((brief) => brief.number === number));
    if (!this.finding) {
      byId("finding").replaceChildren(cardTitle(`This page has no finding ${number}`));
      return;
    }
    const { connection, count } = this.finding;
    this.occurrences =
      count > 1 && connection && this.ladders.length ? occurrenceTable(number, this.finding, this.ladders) : undefined;
    if (!stored("ladders", number) && connection) {
      this.place.append(howToGet(`--html-connection ${connection}`, "The page has no room for this finding's ladder."));
    }
    byId("finding").replaceChildren(
      describeFinding(number, this.finding, this.ladders),
      this.occurrences?.element ?? "",
      this.place,
    );
  }

  /**
   * Returns the step of the frame.
   * @param {number | undefined} occurrence by its frame
   * @param {number | undefined} frame
   */
  show(occurrence, frame) {
    const ladder =
      this.ladders.find((each) => each.frame === (occurrence ?? frame)) ??
      this.ladders
        .toSorted((one, other) => one.frame - other.frame)
        .find(({ frames }) => frames.includes(frame ?? 0)) ??
      this.ladders.at(0);
    if (!ladder || !this.finding) return undefined;
    if (this.drawn?.ladder !== ladder) {
      this.drawn = { ladder, exchange: new Exchange(diagramOf(this.number, this.finding, ladder)) };
      this.place.replaceChildren(this.drawn.exchange.element);
      this.occurrences?.table.choose(ladder);
    }
    return this.drawn.exchange.show(frame ?? ladder.focus);
  }
}

/** On paper nothing can be chosen, so every finding that passes the filter is set out, after the one on screen. */
function printedFindings() {
  const chosen = shown.finding;
  const others = findingTable.items.map(({ number }) => number).filter((number) => number !== chosen?.number);
  const numbers = [...(chosen?.finding ? [chosen.number] : []), ...others];
  const cards = numbers.slice(0, MOST_PRINTED_FINDINGS).flatMap((number) => {
    const finding = stored("finding", number);
    const ladders = (stored("ladders", number) ?? []).filter(({ frames }) => frames.length);
    if (!finding) return [];
    const card = el("div", "card", describeFinding(number, finding, ladders));
    card.querySelector("details")?.setAttribute("open", "");
    if (ladders.length > 1) card.append(occurrenceTable(number, finding, ladders).element);
    const ladder = (number === chosen?.number ? chosen.drawn?.ladder : undefined) ?? ladders.at(0);
    if (ladder)
      card.append(el("h4", "", `Around frame ${ladder.frame}`), drawLadder(diagramOf(number, finding, ladder)));
    return card;
  });
  const rest = numbers.length - cards.length;
  return rest
    ? [...cards, el("p", "hint", `${showCounted(rest, "more finding")} can be printed with a filter.`)]
    : cards;
}
