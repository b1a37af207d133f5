// Numbers in words, as the findings' sentences have them.

const SEVERITIES = ["note", "warning", "error", "violation"];

/** @param {string | undefined} severity */
const rankOf = (severity) => SEVERITIES.indexOf(severity ?? "");

/** @param {number} value @param {string[]} units each a thousand of the one before */
function scaled(value, units) {
  let unit = 0;
  let rounded = Number(value.toPrecision(3));
  while (Math.abs(rounded) >= 1000 && unit < units.length - 1) {
    rounded /= 1000;
    unit++;
  }
  return `${Number(rounded.toPrecision(3))} ${units[unit]}`;
}

/** @param {number} number @param {string} noun */
const showCounted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} bitsPerSecond */
const showRate = (bitsPerSecond) => scaled(bitsPerSecond, ["b/s", "kb/s", "Mb/s", "Gb/s"]);

/** @param {number} bytes */
const showBytes = (bytes) => scaled(bytes, ["B", "kB", "MB", "GB", "TB"]);

/** @param {number} nanos */
const showDuration = (nanos) => scaled(nanos, ["ns", "us", "ms", "s"]);

/** @param {number | undefined} micros */
const showMicros = (micros) => (micros === undefined ? "" : showDuration(micros * 1000));

/** One unit for all times of a capture, with the digits that reach down to a nanosecond. */
const TIME_UNIT = [
  { name: "s", digits: 9 },
  { name: "ms", digits: 6 },
].find(({ digits }) => summary.durationNanos >= 10 ** digits) ?? { name: "us", digits: 3 };

/** @param {number} nanos since the capture's start */
const showTime = (nanos) => `${Number((nanos / 10 ** TIME_UNIT.digits).toFixed(TIME_UNIT.digits))} ${TIME_UNIT.name}`;

/** For a column of times. @param {number} nanos @param {boolean} isFine to the nanosecond, not the microsecond */
function showStamp(nanos, isFine) {
  const { name, digits } = TIME_UNIT;
  const time = nanos / 10 ** digits;
  if (digits === 3) return `${time.toFixed(digits)} ${name}`;
  // The space lets a narrow column break the number.
  return `${isFine ? time.toFixed(digits).replace(/\d{3}$/, " $&") : time.toFixed(digits - 3)} ${name}`;
}

/** @param {number | undefined} qp */
const showQp = (qp) => (qp === undefined ? "?" : `${qp} (0x${qp.toString(16)})`);

/** @param {string} address @param {number | undefined} qp */
const showSide = (address, qp) => `${address} QP ${showQp(qp)}`;

/** @param {string} address @param {number | undefined} vni */
const showHost = (address, vni) => (vni === undefined ? address : `${address} in VNI ${vni}`);

/** @param {number} share */
const showPercent = (share) => `${Number((100 * share).toPrecision(2))}%`;

const compareText = new Intl.Collator("en", { numeric: true }).compare;
