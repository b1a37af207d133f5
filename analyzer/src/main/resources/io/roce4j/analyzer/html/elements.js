// Everything from the capture enters the page as text nodes, through el().

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function el(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** @param {string} id of an element in the template */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Element} parent @param {string} selector */
const within = (parent, selector) => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);

/** @param {string} text @param {() => void} onclick */
const button = (text, onclick) => Object.assign(el("button", "action", text), { onclick });

/** @param {string | undefined} severity */
const badge = (severity = "clean") => el("span", `badge ${severity}`, severity);

/** @param {...(Node | string)} children a heading that takes the focus when a link leads to it */
const cardTitle = (...children) => Object.assign(el("h3", "", ...children), { tabIndex: -1 });

/** @template {HTMLElement} E @param {E} element @param {string} label for screen readers */
function group(element, label) {
  element.setAttribute("role", "group");
  element.setAttribute("aria-label", label);
  return element;
}

/** @param {string} options of roce analyze @param {string} why */
function howToGet(options, why) {
  return el("p", "hint", `${why} To get a page with it, repeat the command with `, el("code", "", options), ".");
}

/** @param {Element} box @param {Element | undefined} element becomes the one chosen element of the box */
function choose(box, element) {
  box.querySelector("[aria-current]")?.removeAttribute("aria-current");
  element?.setAttribute("aria-current", "true");
}

/** Scrolls a box, and not the page, to bring a child into it. @param {Element} box @param {Element} child */
function reveal(box, child, fromTop = 0.5) {
  const outer = box.getBoundingClientRect();
  const inner = child.getBoundingClientRect();
  box.scrollTop += inner.top - outer.top - (box.clientHeight - inner.height) * fromTop;
}

/** Makes one item of a box the only one at which Tab stops. @param {Element} box @param {Element | undefined} stop */
function setTabStop(box, stop) {
  for (const item of within(box, "a, button, [tabindex]")) item.tabIndex = item === stop ? 0 : -1;
}

/**
 * Lets the arrows, Home, End and the page keys move among the items of a table or list. Other keys are left alone.
 * @param {HTMLElement} box
 */
function moveByArrows(box) {
  box.addEventListener("focusin", (event) => setTabStop(box, /** @type {Element} */ (event.target)));
  box.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const lines = box.querySelector("tr")
      ? within(box, "tr").map((row) => within(row, "[tabindex]"))
      : within(box, "[tabindex]").map((item) => [item]);
    const grid = lines.filter((line) => line.length);
    const item = /** @type {HTMLElement} */ (event.target);
    const y = grid.findIndex((line) => line.includes(item));
    /** @type {Record<string, number[] | undefined>} */
    const moves = {
      ArrowUp: [0, -1],
      ArrowDown: [0, 1],
      ArrowLeft: [-1, 0],
      ArrowRight: [1, 0],
      PageUp: [0, -10],
      PageDown: [0, 10],
      Home: [0, -Infinity],
      End: [0, Infinity],
    };
    const move = moves[event.key];
    if (!move || y < 0) return;
    event.preventDefault();
    const line = grid[clamp(y + move[1], 0, grid.length - 1)];
    line[clamp(grid[y].indexOf(item) + move[0], 0, line.length - 1)].focus();
  });
}

/** @param {number} value @param {number} least @param {number} most */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/** @template T @param {T[]} items @param {(item: T) => string} keyOf */
function countBy(items, keyOf) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const key of items.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}

/** @param {string} name of a colour in the style sheet */
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
