// What the Java side of the HTML report puts on the shelf, and the library that unpacks it.

declare const pako: { ungzip(bytes: Uint8Array): Uint8Array };

type Severity = "note" | "warning" | "error" | "violation";

interface ShelfLists {
  summary: Summary;
  row: Row;
  brief: Brief;
  host: Host;
  pair: HostPair;
  storage: StorageCommands;
}

interface ShelfItems {
  connection: Connection;
  plots: Plots;
  packets: number[];
  finding: Finding;
  ladders: Ladder[];
  frame: Frame;
}

interface Summary {
  title: string;
  withPayload: boolean;
  frames: number;
  durationNanos: number;
  chosenConnection?: number;
  timeline: Timeline;
  rules: Record<string, string>;
  causes: Record<string, { evidence: string; advice: string }>;
  diagnosis: string[];
  pauseSenders: PauseSender[];
  keys: Key[];
  lost: Lost[];
  time: { answer: string; split?: TimeSplit; timeline: TimeInterval[] };
}

interface TimeSplit {
  sendingNanos: number;
  idleNanos: number;
  waitingForPeerNanos: number;
  recoveringNanos: number;
  waitingForReceiveNanos: number;
  pausedNanos: number;
  unknownNanos: number;
  outstanding: number;
}

interface TimeInterval {
  startNanos: number;
  durationNanos: number;
  goodputBitsPerSecond: number;
  outstanding: number;
}

interface Key {
  responder: string;
  key: string;
  worked: { operation: string; start: string; end: string; count: number }[];
  otherTags: string[];
  invalidatedFrame?: number;
  firstRefusedFrame?: number;
}

interface Lost {
  seenIn: "this" | "other";
  frame: number;
  source: string;
  destination: string;
  qp: number;
  opcode: string;
  psn: number;
}

interface PauseSender {
  mac: string;
  priority?: number;
  frames: number;
  pausedNanos: number;
  longestNanos: number;
  firstFrame: number;
}

interface Host {
  unanswered: number;
  address: string;
  vni?: number;
  connections: number;
  bytesSent: number;
  bytesReceived: number;
  resentPackets: number;
  ecnMarked: number;
  cnps: number;
  pauseFrames: number;
  latencyMicros?: number;
  named: string[];
  time?: TimeSplit;
}

interface HostPair {
  source: string;
  destination: string;
  vni?: number;
  ecnMarked: number;
  bytes: number;
  packets: number;
  resentPackets: number;
  latencyMicros?: number;
}

interface StorageCommands {
  timed: number;
  kinds: QueueKind[];
  commands: Command[];
  slowest: number;
}

interface QueueKind {
  connection: number;
  protocol: string;
  queue?: string;
  totals: {
    kind: string;
    succeeded: number;
    declined: number;
    failed: number;
    unfinished: number;
    bytes: number;
    latencyMicros?: Operations["latencyMicros"];
  };
}

interface Command {
  connection: number;
  protocol: string;
  kind: string;
  details?: string;
  status?: string;
  failed: boolean;
  frame: number;
  transferFrames: number[];
  completionFrame: number;
  startNanos: number;
  latencyMicros: number;
  splitMicros: { waiting: number; transfer: number; recovery: number };
}

interface Row {
  rank: number;
  id: number;
  worst?: Severity;
  transport: string;
  a: string;
  qpA?: number;
  b: string;
  qpB?: number;
  service?: string;
  packets: number;
  resent: number;
  congestion: number;
  startNanos: number;
  durationNanos: number;
  goodput: number;
  congested: string;
}

interface Connection {
  a: Side;
  b: Side;
  pairing: string;
  mtu?: number;
  firstFrame: number;
  lastFrame: number;
}

interface Side {
  address: string;
  qp?: number;
  packets: number;
  resentPackets: number;
  ecnMarked: number;
  cnps: number;
  operations: Operations[];
  time?: TimeSplit;
  trafficClass?: { dscp: number; ecnCapable: boolean; vlan?: number; priority?: number; vni?: number };
}

interface Operations {
  kind: string;
  completed: number;
  failed: number;
  unfinished: number;
  bytes: number;
  minSize?: number;
  meanSize?: number;
  maxSize?: number;
  latencyMicros?: { p50: number; p90: number; p99: number; max: number };
}

interface Plots {
  timeline: Timeline;
  psns: Record<string, Points | undefined>[];
  thinned: boolean;
  terms: { name: string; request: string; reply: string }[];
}

interface Timeline {
  startNanos: number;
  intervalNanos: number;
  intervals: number;
  sums: Record<string, number[] | undefined>;
}

/** Each list holds differences. */
interface Points {
  nanos: number[];
  values: number[];
  frames: number[];
}

interface Brief {
  named?: number[];
  number: number;
  rule: string;
  severity: Severity;
  frame: number;
  count: number;
  connection?: number;
}

interface Finding extends Omit<Brief, "number"> {
  message: string;
  evidence: number[];
  cause?: string;
  causeEvidence?: string;
  otherCauses: string[];
}

interface Ladder {
  frame: number;
  message: string;
  costNanos: number;
  frames: number[];
  focus: number;
  roles: Record<number, string | undefined>;
  missing?: { before: number; fromA: boolean; text: string };
}

interface Frame {
  number: number;
  nanos: number;
  source: string;
  destination: string;
  place?: { connection: number; fromA: boolean; index: number };
  mark?: "resent" | "duplicate";
  summary: string;
  tree: [offset: number, length: number, label: string, value?: string][];
  bytes: string;
  bytesLeftOut: number;
}
