// Ties the page together: it shows what the address names.

/** @type {{ finding?: FindingCard, connection?: ConnectionCard, filter?: string }} */
const shown = {};

/** With notes alone, nothing is wrong, and the findings need not come first. */
const isClean = briefs.every(({ severity }) => severity === "note");

function showFiltered() {
  const address = currentAddress();
  const filter = JSON.stringify(FILTER_KEYS.map((key) => address[key]));
  if (filter === shown.filter) return;
  shown.filter = filter;
  const passed = applyFilter(address);
  showFilter(address, passed);
  findingTable.setItems(passed.briefs);
  connectionTable.setItems(passed.rows);
  filterStorage(passed.rows);
}

/** What the filter leaves in place of a choice. */
function firstChoices() {
  const { chosenConnection } = summary;
  const worst = findingTable.items.at(0);
  const brief =
    findingTable.items.find(({ connection }) => connection === chosenConnection && connection) ??
    findingTable.items.find((each) => each.severity === worst?.severity && hasLadder(each)) ??
    worst;
  const affected = new Set(brief && !isClean ? connectionsOf(brief) : []);
  const row = connectionTable.items.find(({ id }) => affected.has(id)) ?? connectionTable.items.at(0);
  return {
    finding: brief?.number,
    connection: chosenConnection ?? row?.id,
  };
}

/** @typedef {{ top: number, finding?: number, occurrence?: number, connection?: number }} Place */

/** An address names one choice. Its entry in the history also keeps the others, and how far the reader had come. */
function rememberPlace() {
  const { finding, connection } = shown;
  /** @type {Place} */
  const place = {
    top: scrollY,
    finding: finding?.number,
    occurrence: finding?.drawn?.ladder.frame,
    connection: connection?.id,
  };
  history.replaceState(place, "");
}

/** Draws the cards, and returns the element to which the address leads. @param {Place} [place] */
function showCards(place) {
  const address = currentAddress();
  const [finding, occurrence, named, frame] = ["finding", "occurrence", "connection", "frame"].map((key) =>
    /^\d+$/.test(address[key] ?? "") ? Number(address[key]) : undefined,
  );
  const ofFrame = frame === undefined || finding ? undefined : stored("frame", frame)?.place?.connection;
  const connection = named ?? (stored("packets", ofFrame ?? 0)?.includes(frame ?? 0) ? ofFrame : undefined);
  const stays = finding !== undefined || connection !== undefined || frame !== undefined;
  const first = firstChoices();

  const number = finding ?? place?.finding ?? (stays ? shown.finding?.number : undefined) ?? first.finding;
  const findingIsNew = number !== shown.finding?.number;
  byId("finding").hidden = number === undefined;
  if (findingIsNew) shown.finding = number === undefined ? undefined : new FindingCard(number);
  const findingStep =
    finding || findingIsNew || place
      ? shown.finding?.show(finding ? occurrence : place?.occurrence, finding && frame)
      : undefined;

  const id =
    connection ??
    place?.connection ??
    (finding && shown.finding?.finding?.connection) ??
    (stays ? shown.connection?.id : undefined) ??
    first.connection;
  const connectionIsNew = id !== shown.connection?.id;
  byId("connection").hidden = id === undefined;
  if (connectionIsNew) shown.connection = id === undefined ? undefined : new ConnectionCard(id);
  const connectionStep = connection || connectionIsNew ? shown.connection?.show(connection && frame) : undefined;

  const step = finding ? findingStep : connectionStep;
  const isLone = frame !== undefined && step?.dataset.frame !== String(frame);
  byId("frame").hidden = !isLone;
  if (isLone) showLoneFrame(frame);
  if (frame !== undefined && !isLone) return step;
  const card = isLone ? "frame" : finding ? "finding" : connection ? "connection" : undefined;
  return card
    ? within(byId(card), "h3")[0]
    : FILTER_KEYS.some((key) => address[key])
      ? byId("connections-title")
      : undefined;
}

/** @param {Place} [place] */
function showAddress(place) {
  showFiltered();
  const target = showCards(place);
  const from = document.activeElement;
  if (place) {
    target?.focus({ preventScroll: true });
    scrollTo(0, place.top);
    return;
  }
  // Someone who goes down a list keeps their place in it.
  if (target?.tagName === "H3" && from?.closest("table") && from.closest("section") === target.closest("section")) {
    if (!from.closest(".occurrences")) target.scrollIntoView({ block: "nearest" });
  } else if (target && target !== from) {
    const step = target.closest(".exchange");
    (step ?? target).scrollIntoView({ block: step ? "nearest" : "start" });
    target.focus({ preventScroll: true });
  }
}

function repaint() {
  for (const chart of charts) chart.plot?.redraw(false, true);
  heatMap?.draw();
}

/** @param {boolean} printing */
function setPrinting(printing) {
  document.documentElement.classList.toggle("printing", printing);
  byId("printed").replaceChildren(...(printing ? printedFindings() : []));
  repaint();
}

function layOut() {
  byId("verdict-reason").replaceChildren(...withLinks(byId("verdict-reason").textContent ?? ""));
  byId("findings").hidden = !briefs.length;
  byId("finding").before(findingTable.element);
  byId("connections").hidden = !rows.length;
  byId("connection").before(connectionTable.element);
  if (isClean) {
    byId("findings-title").textContent = "Notes";
    byId("connections").after(byId("findings"));
  }
  drawStorage();
  drawFabric();
  drawLedgers();
  drawTime();
  document.body.classList.add("ready");
}

document.addEventListener("click", (event) => {
  const anchor = event.target instanceof Element ? event.target.closest("a") : null;
  if (anchor && !event.ctrlKey && !event.metaKey && !event.shiftKey && !event.altKey) {
    event.preventDefault();
    go(parseAddress(anchor.hash));
  }
});
addEventListener("popstate", ({ state }) => showAddress(state ?? undefined));
addEventListener("scrollend", rememberPlace);
// The bar wraps in a narrow window.
new ResizeObserver(() => {
  document.documentElement.style.scrollPaddingTop = `${byId("filter").offsetHeight + 16}px`;
}).observe(byId("filter"));
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
history.scrollRestoration = "manual";
layOut();
setUpFilter(() => {
  showFiltered();
  showCards();
});
showAddress();
