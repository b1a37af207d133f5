// The report's data, in compressed blocks that are unpacked when first needed.

/** @typedef {{ kind: string, keys: number[], gzip: string, values?: unknown[] }} Block */

/** @type {Block[]} */
const blocks = JSON.parse(document.getElementById("shelf")?.textContent ?? "[]");

/** @type {Map<string, Map<number, Block>>} */
const directories = new Map();

/** @param {string} base64 */
function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** @param {Block} block @returns {unknown[]} */
function unpack(block) {
  return (block.values ??= JSON.parse(new TextDecoder().decode(pako.ungzip(bytesOf(block.gzip)))));
}

/** @template {keyof ShelfLists} K @param {K} kind */
function storedList(kind) {
  return /** @type {ShelfLists[K][]} */ (blocks.filter((block) => block.kind === kind).flatMap(unpack));
}

/** The blocks of a kind, by the keys that they hold. @param {keyof ShelfItems} kind */
function directoryOf(kind) {
  if (!directories.has(kind)) {
    const ofKind = blocks.filter((block) => block.kind === kind);
    directories.set(kind, new Map(ofKind.flatMap((block) => block.keys.map((each) => [each, block]))));
  }
  return /** @type {Map<number, Block>} */ (directories.get(kind));
}

/**
 * Returns nothing for what the page had no room for.
 * @template {keyof ShelfItems} K
 * @param {K} kind
 * @param {number} key
 */
function stored(kind, key) {
  const block = directoryOf(kind).get(key);
  return /** @type {ShelfItems[K] | undefined} */ (block && unpack(block)[block.keys.indexOf(key)]);
}

const [summary] = storedList("summary");
const rows = storedList("row").sort((one, other) => one.rank - other.rank);
const rowById = new Map(rows.map((row) => [row.id, row]));
const briefs = storedList("brief").sort((one, other) => one.number - other.number);

/** Its own connection, or those that a finding about hosts or links names. @param {Brief} brief */
const connectionsOf = ({ connection, named }) => (connection ? [connection] : (named ?? []));
