// What is chosen stands after the # of the page's address, so that reload, Back and a copied link keep it.

/** @typedef {Record<string, string | number | undefined>} Address */

const FILTER_KEYS = ["filter", "rule", "severity", "during"];

/** @param {string} hash @returns {Record<string, string | undefined>} */
const parseAddress = (hash) => Object.fromEntries(new URLSearchParams(hash.slice(1)));

const currentAddress = () => parseAddress(location.hash);

/** @param {Address} address */
function hashOf(address) {
  const stated = Object.entries(address).filter(([, value]) => value !== undefined && value !== "");
  return `#${new URLSearchParams(stated.map(([key, value]) => [key, String(value)]))}`;
}

/**
 * Goes to an address, and keeps the filter unless it brings its own.
 * @param {Address} address
 */
function go(address) {
  const keepsFilter = !FILTER_KEYS.some((key) => key in address);
  const filter = Object.entries(currentAddress()).filter(([key]) => keepsFilter && FILTER_KEYS.includes(key));
  const hash = hashOf({ ...address, ...Object.fromEntries(filter) });
  if (hash !== location.hash) {
    rememberPlace();
    history.pushState(null, "", hash);
  }
  showAddress();
}

/** @param {Address} address @param {...(Node | string)} children */
function link(address, ...children) {
  return Object.assign(el("a", "", ...children), { href: hashOf(address) });
}

/** @param {number | undefined} frame */
const frameLink = (frame) => (frame === undefined ? "" : link({ frame }, `frame ${frame}`));

/**
 * Makes links of "frame 7" and "connection 3" in a sentence.
 * @param {string} text
 * @param {(frame: number) => Address} addressOf
 */
function withLinks(text, addressOf = (frame) => ({ frame })) {
  return text.split(/\b((?:frame |connection #?)\d+)\b(?!\.\d)/i).map((part, i) => {
    const number = Number(part.replace(/\D/g, ""));
    return i % 2 === 0 ? part : link(/^f/i.test(part) ? addressOf(number) : { connection: number }, part);
  });
}
