
// Ties the page together: choosing a finding or a connection, and sorting the table.
const LEFT_OUT = "The page has no room for this; see the end for what it leaves out.";
const table = document.getElementById("connections");
const rows = [...table.tBodies[0].rows];

function showFinding(button) {
  const index = button.dataset.index;
  choose(button);
  for (const article of document.querySelectorAll("#findings article")) article.hidden = article.dataset.index !== index;
  const container = document.getElementById("finding-exchange");
  container.replaceChildren();
  if (data.findings[index]) drawExchange(container, data.findings[index]);
  else container.append(el("p", "hint", LEFT_OUT));
  const row = rows.find(each => each.dataset.id === button.dataset.connection);
  if (row) showConnection(row);
}

function showConnection(row) {
  choose(row);
  const connection = data.connections[row.dataset.id];
  const card = document.getElementById("connection");
  card.replaceChildren(el("h3", "", `Connection ${row.dataset.id}`, el("small", "", connection?.sides.join(" \u21c4 ") ?? "")));
  if (!connection) {
    card.append(el("p", "hint", LEFT_OUT));
    return;
  }
  card.append(
    el("div", "plots",
      ...connection.psns.flatMap((psns, side) => psnPlot(psns, connection.sides[side])),
      throughputPlot(connection.timeline, [["forward", "A to B", "blue"], ["backward", "B to A", "teal"]])),
    ...operationsTable(connection),
    el("h4", "", "First packets"));
  drawExchange(card, connection);
}

function operationsTable(connection) {
  const line = (tag, texts) => el("tr", "", ...texts.map((text, column) => el(tag, column > 1 ? "number" : "", text)));
  const lines = connection.operations.flatMap((operations, side) => operations.map(each => line("td", [
    connection.sides[side], each.kind,
    ...[each.completed, each.failed, each.unfinished, each.bytes].map(showCount),
    [each.minSize, each.meanSize, each.maxSize].map(showCount).join(" / "),
    ...["p50", "p90", "p99", "max"].map(key => (each.latencyMicros ? showMicros(each.latencyMicros[key]) : ""))])));
  const head = line("th", ["Requester", "Operation", "Completed", "Failed", "Unfinished", "Bytes", "Size: min / mean / max", "Latency p50", "p90", "p99", "max"]);
  return lines.length
    ? [el("h4", "", "Operations"), el("div", "operations", el("table", "", el("thead", "", head), el("tbody", "", ...lines)))]
    : [];
}

function sortBy(header) {
  const column = header.cellIndex;
  const numeric = rows[0]?.cells[column].dataset.key !== undefined;
  const before = header.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric && column > 0;
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const collator = new Intl.Collator("en", { numeric: true });
  const order = (one, other) => (numeric ? one.dataset.key - other.dataset.key : collator.compare(one.textContent, other.textContent));
  rows.sort((one, other) => (descending ? -1 : 1) * order(one.cells[column], other.cells[column]));
  table.tBodies[0].append(...rows);
}

for (const header of table.tHead.rows[0].cells) header.onclick = () => sortBy(header);
for (const row of rows) {
  row.onclick = () => showConnection(row);
  row.onkeydown = event => event.key === "Enter" && showConnection(row);
}
const findingButtons = document.querySelectorAll("#findings nav button");
for (const button of findingButtons) button.onclick = () => showFinding(button);

document.getElementById("overall").append(throughputPlot(data.timeline, [["forward", "payload", "blue"]]));
if (rows.length) showConnection(rows[0]);
else document.getElementById("connection").hidden = true;
findingButtons[0]?.click();
