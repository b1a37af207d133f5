// The filter over findings and connections.

const filterText = /** @type {HTMLInputElement} */ (byId("filter-text"));
const filterRule = /** @type {HTMLSelectElement} */ (byId("filter-rule"));
const filterSeverity = /** @type {HTMLSelectElement} */ (byId("filter-severity"));
const hostNames = new Set(rows.flatMap(({ a, b }) => [a, b]));

/** @type {Map<number, Brief[]>} */
const briefsByConnection = new Map();
for (const brief of briefs) {
  for (const id of connectionsOf(brief)) {
    if (!briefsByConnection.get(id)?.push(brief)) briefsByConnection.set(id, [brief]);
  }
}

/** @param {number} connection */
const briefsOf = (connection) => briefsByConnection.get(connection) ?? [];

/**
 * A number is a QP, "#3" a connection, and a whole address that host alone. Any other word is looked for in the text.
 * @param {string} word
 * @returns {(row: Row | undefined, text: string) => boolean}
 */
function testFor(word) {
  const host = word.replace(/^lid:/, "LID ");
  if (/^#\d+$/.test(word)) return (row) => row?.id === Number(word.slice(1));
  if (/^(\d+|0x[\da-f]+)$/.test(word)) return (row) => row?.qpA === Number(word) || row?.qpB === Number(word);
  if (hostNames.has(host) || /^\d+\.\d+\.\d+\.\d+$/.test(host)) {
    return (row, text) => (row ? row.a === host || row.b === host : text.split(/[,;:.]?(?:\s|$)/).includes(host));
  }
  return (row, text) =>
    `${row?.a ?? ""} ${row?.b ?? ""} ${row?.service ?? ""} ${row?.transport ?? ""} ${text}`
      .toLowerCase()
      .includes(word);
}

/**
 * Whether a connection was marked, notified or resent in an interval, or may have been held up by its pauses.
 * @param {Row} row
 * @param {number} interval
 */
function isTroubledDuring(row, interval) {
  const { timeline } = summary;
  const pauses = timeline.sums.pause ?? [];
  // A paused connection sends nothing, so its last packet may be from just before the pauses began.
  let before = interval;
  while (before > 0 && pauses[before]) before--;
  const ran =
    row.startNanos < timeOf(timeline, interval + 1) && row.startNanos + row.durationNanos >= timeOf(timeline, before);
  const bits = bytesOf(row.congested)[interval >> 3] ?? 0;
  return ((bits >> (interval & 7)) & 1) === 1 || (ran && Boolean(pauses[interval]));
}

/** Returns what passes the filter in an address. @param {Record<string, string | undefined>} address */
function applyFilter({ filter = "", rule = "", severity = "", during }) {
  const words = filter
    .toLowerCase()
    .replace(/\bqpn?\b[ =:]*/g, "")
    .replace(/\blid /g, "lid:")
    .split(/[\s,]+/);
  const tests = words.filter(Boolean).map(testFor);
  /** @param {Row | undefined} row @param {() => string} text */
  const passes = (row, text) =>
    tests.every((test) => test(row, text())) &&
    (during === undefined || row === undefined || isTroubledDuring(row, Number(during)));
  /** @param {Brief} brief */
  const isOfKind = (brief) => (!rule || brief.rule === rule) && rankOf(brief.severity) >= rankOf(severity);
  /** @param {Brief} brief */
  const textOf = (brief) =>
    `${brief.rule} ${brief.severity} ${brief.connection ? "" : stored("finding", brief.number)?.message}`;
  return {
    briefs: briefs.filter(
      (brief) =>
        isOfKind(brief) &&
        [brief.connection ?? 0, ...(brief.named ?? [])].some((id) => passes(rowById.get(id), () => textOf(brief))),
    ),
    rows: rows.filter(
      (row) =>
        rankOf(row.worst) >= rankOf(severity) &&
        (!rule || briefsOf(row.id).some(isOfKind)) &&
        passes(
          row,
          () =>
            `${row.worst ?? "clean"} ${briefsOf(row.id)
              .map(({ rule, severity }) => `${rule} ${severity}`)
              .join(" ")}`,
        ),
    ),
  };
}

/** @param {Record<string, string | undefined>} address @param {ReturnType<typeof applyFilter>} passed */
function showFilter(address, passed) {
  filterText.value = address.filter ?? "";
  filterRule.value = address.rule ?? "";
  filterSeverity.value = address.severity ?? "";
  const isSet = FILTER_KEYS.some((key) => address[key]);
  const during = address.during ? `, troubled at ${showTime(timeOf(summary.timeline, Number(address.during)))}` : "";
  byId("filter-status").textContent = isSet
    ? `${passed.rows.length} of ${showCounted(rows.length, "connection")}, ` +
      `${passed.briefs.length} of ${showCounted(briefs.length, "finding")}${during}`
    : "";
  byId("filter-clear").hidden = !isSet;
}

/** @param {() => void} onChange */
function setUpFilter(onChange) {
  const counts = countBy(briefs, ({ rule }) => rule);
  for (const [rule, count] of counts) filterRule.add(new Option(`${rule} (${count})`, rule));
  /** A new search drops the choice, which may not be among its results. @param {Address} filter */
  const change = (filter) => {
    const searches = Object.values(filter).some(Boolean);
    const kept = Object.entries(currentAddress()).filter(([key]) => !searches || FILTER_KEYS.includes(key));
    history.replaceState(null, "", hashOf({ ...Object.fromEntries(kept), ...filter }));
    onChange();
  };
  filterText.oninput = () => change({ filter: filterText.value });
  filterRule.onchange = () => change({ rule: filterRule.value });
  filterSeverity.onchange = () => change({ severity: filterSeverity.value });
  byId("filter-clear").onclick = () => {
    change(Object.fromEntries(FILTER_KEYS.map((key) => [key, ""])));
    filterText.focus();
  };
}
