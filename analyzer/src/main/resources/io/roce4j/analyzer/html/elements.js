
// Everything from the capture enters the page as text nodes, through el().
const data = JSON.parse(document.getElementById("data").textContent);

function el(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** Marks one element among its siblings as the chosen one. */
function choose(element) {
  element.parentNode.querySelector(":scope > [aria-current]")?.removeAttribute("aria-current");
  element.setAttribute("aria-current", "true");
}

/** Scrolls a box, and not the page, to bring a child near its middle. */
function reveal(box, child) {
  box.scrollTop = child.offsetTop - (box.clientHeight - child.offsetHeight) / 2;
}

function scaled(value, units) {
  let unit = 0;
  while (Math.abs(value) >= 1000 && unit < units.length - 1) {
    value /= 1000;
    unit++;
  }
  return `${Number(value.toPrecision(3))} ${units[unit]}`;
}

const showRate = bitsPerSecond => scaled(bitsPerSecond, ["bit/s", "kbit/s", "Mbit/s", "Gbit/s"]);
const showMicros = micros => scaled(micros, ["\u00b5s", "ms", "s"]);
const showCount = number => number.toLocaleString("en");
