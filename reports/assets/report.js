// The charts arrive drawn. This script only moves their marks, fits their
// labels to the real width, and shows details.
"use strict";

/** @typedef {[from: number, to: number]} Interval Nanoseconds since the run began. */
/** @typedef {{node: SVGSVGElement, from: number, to: number, until: number, isDot: boolean, shown: boolean}} Mark */

const CHAR_WIDTH = 6.6;
const LABEL_PAD = 8;
const SHORTEST_LABEL = 14;
const PIXELS_PER_DOT = 6;
const NARROWEST_VIEW = 10e3;
const NARROWEST_PINCH = 20;

const timeline = /** @type {SVGSVGElement} */ (document.querySelector("#timeline"));
const messages = document.querySelector("#messages");
const tip = /** @type {HTMLElement} */ (document.querySelector("#tip"));

/** @param {string} text @returns {Interval} */
function interval(text) {
  const [from, to] = text.split(" ").map(Number);
  return [from, to];
}

/** @param {string} selector @returns {Mark[]} */
function marksOf(selector) {
  return Array.from(timeline.querySelectorAll(selector), (/** @type {SVGSVGElement} */ node) => {
    const [from, to, until] = node.dataset.t.split(" ").map(Number);
    return { node, from, to, until, isDot: node.matches(".dot, .cross"), shown: !node.hasAttribute("display") };
  });
}

const opening = interval(timeline.dataset.view);
const everything = interval(timeline.dataset.everything);
const tickLines = marksOf(".stem.tick");
const tickLabels = marksOf(".label.tick");
const marks = [...tickLines, ...tickLabels, ...marksOf("[data-t]:not(.tick)")];
let view = opening;

/** Cuts a chart's labels to their room. @param {Element} chart */
function fitLabels(chart) {
  const width = chart.getBoundingClientRect().width;
  let ticksEnd = 0;
  for (const text of chart.querySelectorAll(".label:not([display]) text")) {
    const label = /** @type {Element} */ (text.parentNode);
    const whole = text.getAttribute("data-text");
    const room = Math.floor(((parseFloat(label.getAttribute("width")) / 100) * width - LABEL_PAD) / CHAR_WIDTH);
    if (label.matches(".violation")) {
      // The one label that must show: it gives way to the left.
      text.setAttribute("dx", String(Math.min(0, room - whole.length - 1) * CHAR_WIDTH));
      text.textContent = whole;
    } else if (label.matches(".tick")) {
      // On a narrow chart a time takes the room of the next, which goes without.
      const x = (parseFloat(label.getAttribute("x")) / 100) * width;
      const end = x + LABEL_PAD + whole.length * CHAR_WIDTH;
      const fits = x >= ticksEnd && end <= width + LABEL_PAD;
      text.textContent = fits ? whole : "";
      if (fits) ticksEnd = end;
    } else if (room >= whole.length) {
      text.textContent = whole;
    } else {
      text.textContent = room < SHORTEST_LABEL ? "" : whole.slice(0, room - 1) + "…";
    }
  }
}

/** Moves the ticks to round times within the view. @param {number} width in pixels */
function moveTicks(width) {
  const least = (view[1] - view[0]) / Math.min(tickLines.length - 1, width / 64);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((n) => n * power >= least);
  const decimals = Math.max(0, 9 - Math.floor(Math.log10(step)));
  tickLines.forEach((line, i) => {
    const label = tickLabels[i];
    const time = (Math.max(0, Math.ceil(view[0] / step)) + i) * step;
    Object.assign(line, { from: time, to: time, until: time });
    Object.assign(label, { from: time, to: time, until: time + step });
    label.node.firstElementChild.setAttribute("data-text", (time / 1e9).toFixed(decimals) + "s");
  });
}

/** @param {Interval} wanted */
function show([from, to]) {
  const length = Math.min(to - from, everything[1] - everything[0]);
  from = Math.max(everything[0], Math.min(from, everything[1] - length));
  view = [from, from + length];
  const { width } = timeline.getBoundingClientRect();
  moveTicks(width);
  /** @param {number} time */
  const percent = (time) => 100 * Math.max(0, Math.min(1, (time - from) / length));
  for (const mark of marks) {
    const shown = mark.from <= view[1] && mark.to >= from;
    if (shown) {
      mark.node.setAttribute("x", percent(mark.from) + "%");
      mark.node.setAttribute("width", Math.max(percent(mark.until) - percent(mark.from), 0.1) + "%");
      mark.node.removeAttribute("display");
    } else if (mark.shown) {
      mark.node.setAttribute("display", "none");
    }
    mark.shown = shown;
  }
  const dots = marks.filter((mark) => mark.shown && mark.isDot).length;
  timeline.querySelector(".marks").classList.toggle("crowded", dots > width / PIXELS_PER_DOT);
  fitLabels(timeline);
}

/** @param {number} factor above 1 zooms out @param {number} [clientX] stays where it is */
function zoom(factor, clientX) {
  const box = timeline.getBoundingClientRect();
  const share = clientX === undefined ? 0.5 : (clientX - box.left) / box.width;
  const length = Math.max((view[1] - view[0]) * factor, NARROWEST_VIEW);
  const from = view[0] + share * (view[1] - view[0] - length);
  show([from, from + length]);
}

/** Where each finger, or the mouse, is while it presses on the timeline. @type {Map<number, number>} */
const pressed = new Map();

/** The middle of what presses, and how far it spreads. @returns {[middle: number, spread: number]} */
function grip() {
  const left = Math.min(...pressed.values());
  const right = Math.max(...pressed.values());
  return [(left + right) / 2, Math.max(right - left, NARROWEST_PINCH)];
}

/** One pointer drags and two also pinch. @param {PointerEvent} event */
function follow(event) {
  if (!pressed.has(event.pointerId)) return;
  timeline.setPointerCapture(event.pointerId);
  const [wasMiddle, wasSpread] = grip();
  pressed.set(event.pointerId, event.clientX);
  const [middle, spread] = grip();
  if (spread !== wasSpread) zoom(wasSpread / spread, wasMiddle);
  const shift = ((wasMiddle - middle) * (view[1] - view[0])) / timeline.getBoundingClientRect().width;
  show([view[0] + shift, view[1] + shift]);
}

/** Porcupine measures its text as it loads, so it has to be in sight by then. @param {Event} event */
function loadPorcupine(event) {
  const details = /** @type {HTMLElement} */ (event.target);
  details.querySelector("iframe").srcdoc = details.dataset.page;
}

/** @param {PointerEvent} event */
function showTip(event) {
  const mark = /** @type {Element} */ (event.target).closest("[data-tip]");
  tip.hidden = !mark;
  if (!mark) return;
  tip.textContent = mark.getAttribute("data-tip");
  tip.style.left = "0"; // so that it is measured at its full width
  const x = Math.min(event.clientX + 12, document.documentElement.clientWidth - tip.offsetWidth - 8);
  const fitsBelow = event.clientY + 16 + tip.offsetHeight < innerHeight;
  tip.style.left = x + "px";
  tip.style.top = (fitsBelow ? event.clientY + 16 : event.clientY - 8 - tip.offsetHeight) + "px";
}

/** Scrolls the message diagram so that the witness, if there is one, follows what led up to it. */
function showWitness() {
  const witness = document.querySelector("#witness");
  if (!witness) return;
  messages.scrollTop += witness.getBoundingClientRect().top - messages.getBoundingClientRect().top - 0.75 * messages.clientHeight;
}

/** Puts a row's whole text where it can be copied. @param {MouseEvent} event */
function showWhole(event) {
  const row = /** @type {Element} */ (event.target).closest(".row");
  if (!row) return;
  messages.querySelector(".chosen")?.classList.remove("chosen");
  row.classList.add("chosen");
  Object.assign(document.querySelector("#whole"), { hidden: false, textContent: row.getAttribute("data-tip") });
}

function refit() {
  if (timeline.closest("[hidden]")) return;
  document.querySelectorAll("#picture, #curves").forEach(fitLabels);
  show(view);
}

// A <title> serves a reader without scripts, but is slow to show and ignores touch.
for (const title of document.querySelectorAll(".chart title")) {
  /** @type {Element} */ (title.parentNode).setAttribute("data-tip", title.textContent);
  title.remove();
}

document.querySelector("#zoom-in").addEventListener("click", () => zoom(1 / 2));
document.querySelector("#zoom-out").addEventListener("click", () => zoom(2));
document.querySelector("#opening")?.addEventListener("click", () => show(opening));
document.querySelector("#everything").addEventListener("click", () => show(everything));
document.querySelector("#to-witness")?.addEventListener("click", showWitness);
document.querySelector("#to-start")?.addEventListener("click", () => (messages.scrollTop = 0));
messages?.addEventListener("click", showWhole);
document.querySelector("#porcupine")?.addEventListener("toggle", loadPorcupine, { once: true });
timeline.addEventListener("pointerdown", (event) => event.button === 0 && pressed.set(event.pointerId, event.clientX));
timeline.addEventListener("pointermove", follow);
for (const end of ["pointerup", "pointercancel"]) {
  addEventListener(end, (/** @type {PointerEvent} */ event) => pressed.delete(event.pointerId));
}
timeline.addEventListener("dblclick", (event) => zoom(1 / 3, event.clientX));
timeline.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  zoom(Math.exp(Math.max(-50, Math.min(50, event.deltaY)) / 100), event.clientX);
}, { passive: false });
addEventListener("pointermove", showTip);
addEventListener("pointerdown", showTip);
addEventListener("scroll", () => (tip.hidden = true));
addEventListener("resize", refit);
addEventListener("beforeprint", () => document.querySelectorAll(".finding details").forEach((d) => (d.open = true)));
matchMedia("print").addEventListener("change", refit);
refit();
showWitness();
