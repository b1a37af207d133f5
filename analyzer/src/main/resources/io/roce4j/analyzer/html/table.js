// A table that sorts, grows on request and is one stop for Tab.

const TABLE_PAGE = 100;

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {(item: T) => Node | string | (Node | string)[]} cell
 * @property {(item: T) => number} [number] makes it a column of numbers
 * @property {(item: T) => string} [text] what to sort by, where the cell is more than text
 * @property {boolean} [wraps]
 */

/**
 * @template T
 * @param {string} title
 * @param {(item: T) => number} number
 * @returns {Column<T>}
 */
function numberColumn(title, number, show = (/** @type {number} */ value) => String(value)) {
  return { title, number, cell: (item) => (Number.isNaN(number(item)) ? "" : show(number(item))) };
}

/**
 * Marks the rows that the page had room to draw, unless it had room for all.
 * @template T
 * @param {string} title
 * @param {T[]} items
 * @param {(item: T) => string} drawn
 * @returns {Column<T>[]}
 */
function drawnColumn(title, items, drawn) {
  return new Set(items.map(drawn)).size > 1 ? [{ title, cell: drawn }] : [];
}

/** @template T */
class Table {
  /**
   * @param {string} label
   * @param {Column<T>[]} columns a click anywhere on a row follows the link in its first cell
   * @param {T[]} items
   */
  constructor(label, columns, items) {
    this.columns = columns;
    this.items = items;
    /** @type {T | undefined} */
    this.chosen = undefined;
    /** @type {((one: T, other: T) => number) | undefined} */
    this.order = undefined;
    /** @type {Map<T, HTMLElement>} */
    this.lines = new Map();
    this.body = el("tbody", "");
    const head = el("thead", "", el("tr", "", ...columns.map((column) => this.heading(column))));
    this.box = group(el("div", "scroll", el("table", "", head, this.body)), label);
    this.more = el("p", "more");
    this.element = el("div", "", this.box, this.more);
    moveByArrows(this.box);
    this.body.onclick = ({ target }) => {
      if (target instanceof Element && !target.closest("a") && getSelection()?.isCollapsed) {
        const first = target.closest("tr")?.cells[0].querySelector("a");
        first?.focus();
        first?.click();
      }
    };
    this.draw(TABLE_PAGE);
  }

  /** @param {Column<T>} column */
  heading(column) {
    const heading = el("th", column.number ? "number" : "", el("button", "", column.title));
    const { number, cell, text = (item) => String(cell(item)) } = column;
    heading.onclick = () => {
      const before = heading.getAttribute("aria-sort");
      const descending = before ? before === "ascending" : number !== undefined;
      this.box.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      this.order = (one, other) =>
        (descending ? -1 : 1) *
        (number ? (number(one) || 0) - (number(other) || 0) : compareText(text(one), text(other)));
      this.draw(TABLE_PAGE);
      this.box.scrollTop = 0;
    };
    return heading;
  }

  /** @param {T} item */
  line(item) {
    const cells = this.columns.map(({ cell, number, wraps }) =>
      el("td", number ? "number" : wraps ? "wraps" : "", ...[cell(item)].flat()),
    );
    if (!cells[0].querySelector("a")) cells[0].tabIndex = -1;
    return el("tr", "", ...cells);
  }

  /** @param {number} wanted */
  draw(wanted) {
    const sorted = this.order ? this.items.toSorted(this.order) : this.items;
    // A short rest is not worth a click.
    const most = sorted.length <= wanted + 2 * TABLE_PAGE ? sorted.length : wanted;
    this.lines = new Map(sorted.slice(0, most).map((item) => [item, this.line(item)]));
    this.body.replaceChildren(...this.lines.values());
    this.more.replaceChildren();
    if (most < sorted.length) {
      const showMore = () => {
        this.draw(most + TABLE_PAGE);
        within(this.body.rows[most], "[tabindex]")[0].focus();
      };
      this.more.append(`The first ${most} of ${sorted.length}. `, button("Show more", showMore));
    }
    this.choose(this.chosen);
  }

  /** @param {T[]} items */
  setItems(items) {
    this.items = items;
    this.draw(TABLE_PAGE);
  }

  /** @param {T | undefined} item */
  choose(item) {
    this.chosen = item;
    const line = item === undefined ? undefined : this.lines.get(item);
    choose(this.box, line);
    if (this.box.contains(document.activeElement)) {
      setTabStop(this.box, document.activeElement ?? undefined);
      return;
    }
    setTabStop(this.box, within(line ?? this.body, "a, [tabindex]")[0] ?? within(this.box, "button")[0]);
    if (line && line !== this.body.firstChild) reveal(this.box, line);
    else this.box.scrollTop = 0;
  }
}

/**
 * A table under its heading, or nothing without items.
 * @template T
 * @param {string} title
 * @param {Column<T>[]} columns
 * @param {T[]} items
 */
function titledTable(title, columns, items) {
  return items.length ? [el("h4", "", title), new Table(title, columns, items).element] : [];
}
