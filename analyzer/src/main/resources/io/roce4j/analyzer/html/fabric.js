// The capture as a whole: its hosts, and its traffic and congestion over time.

const hostPairs = storedList("pair");

/** Between two hosts there is nothing to compare. */
const isFabric = new Set(hostPairs.flatMap((pair) => [pair.source, pair.destination])).size > 2;
const heatMap = isFabric ? new HeatMap(hostPairs) : undefined;

function drawFabric() {
  const plots = [
    ...throughputPlot(summary.timeline, [{ key: "forward", label: "payload", tone: "blue" }]),
    ...eventPlot(summary.timeline, (during) => ({ during })),
  ];
  const pauses = titledTable(
    "Pauses",
    [
      { title: "Priority", cell: ({ priority }) => String(priority) },
      numberColumn("Pause frames", ({ frames }) => frames),
      numberColumn("Quanta of 512 bit times", ({ quanta }) => quanta),
    ],
    summary.pauses,
  );
  byId("fabric").hidden = !heatMap && !plots.length;
  byId("fabric").append(
    el("h2", "", isFabric ? "The fabric" : "All traffic"),
    el(
      "div",
      "card",
      el("h3", "unseen", "Hosts and time"),
      heatMap?.element ?? "",
      ...(plots.length ? [zoomControls(), ...plots] : []),
      ...pauses,
    ),
  );
}
