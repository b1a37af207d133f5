// The capture as a whole: its hosts, and its traffic and congestion over time.

/** From this many on, the fabric comes before the findings. */
const MANY_HOSTS = 8;

const hosts = storedList("host");

/** Between two hosts there is nothing to compare. */
const heatMap = hosts.length > 2 && storedList("pair").length ? new HeatMap(storedList("pair")) : undefined;

function hostTable() {
  return titledTable(
    "Hosts, the worst first",
    [
      {
        title: "Host",
        cell: ({ address, vni }) => link({ filter: address }, showHost(address, vni)),
        text: (host) => host.address,
      },
      ...(hosts.some(({ named }) => named.length)
        ? [{ title: "Named by", cell: (/** @type {Host} */ host) => host.named.join(", ") }]
        : []),
      numberColumn("Connections", (host) => host.connections),
      ...(hosts.some(({ unanswered }) => unanswered)
        ? [numberColumn("Silent on", (/** @type {Host} */ host) => host.unanswered)]
        : []),
      numberColumn("Sent", (host) => host.bytesSent, showBytes),
      numberColumn("Received", (host) => host.bytesReceived, showBytes),
      numberColumn("Resent", (host) => host.resentPackets),
      numberColumn("Marks received", (host) => host.ecnMarked),
      numberColumn("CNPs sent", (host) => host.cnps),
      numberColumn("Pauses sent", (host) => host.pauseFrames),
      numberColumn("Answers in", (host) => host.latencyMicros ?? NaN, showMicros),
    ],
    hosts.length > 2 ? hosts : [],
  );
}

function pauseTable() {
  return titledTable(
    "Who sent pauses",
    [
      { title: "MAC address", cell: ({ mac }) => mac },
      { title: "Priority", cell: ({ priority }) => String(priority ?? "whole link") },
      numberColumn("Pause frames", ({ frames }) => frames),
      numberColumn("Paused for", ({ pausedNanos }) => pausedNanos, showDuration),
      numberColumn("Longest", ({ longestNanos }) => longestNanos, showDuration),
      numberColumn("First frame", ({ firstFrame }) => firstFrame),
    ],
    summary.pauseSenders,
  );
}

function drawFabric() {
  const plots = [
    ...eventPlot(summary.timeline, (during) => ({ during })),
    ...throughputPlot(summary.timeline, [{ key: "forward", label: "payload", tone: "blue" }]),
  ];
  byId("fabric").hidden = !heatMap && !plots.length;
  byId("fabric").append(
    el("h2", "", heatMap ? "The fabric" : "All traffic"),
    el(
      "div",
      "card",
      el("h3", "unseen", "Hosts and time"),
      ...summary.diagnosis.map((sentence) => el("p", "", sentence)),
      heatMap?.element ?? "",
      ...(plots.length ? [zoomControls(), ...plots] : []),
      ...hostTable(),
      ...pauseTable(),
    ),
  );
  if (hosts.length >= MANY_HOSTS) byId("explorer").before(byId("fabric"));
}
