// The page as a whole: its sections, the dates in view, the strategy picked, the theme and printing.
const all = (selector) => [...document.querySelectorAll(selector)];
const root = document.documentElement;
const charts = all(".chart").map((figure) => new Chart(figure));
const holdings = all(".holdings").map((element) => new Holdings(element));
const rangeInputs = all("#range input");
const DARK = matchMedia("(prefers-color-scheme: dark)");

function redraw() {
  for (const chart of charts) chart.draw();
  for (const held of holdings) held.read();
  for (const [end, input] of rangeInputs.entries()) showClose(input, view.span[end]);
  markWideTables();
}

function pointAt(close) {
  view.cursor = clamp(close, ...DATA.span);
  for (const reader of [...charts, ...holdings]) reader.read();
}

function zoomTo(start, end) {
  const span = [clamp(start, ...DATA.span), clamp(end, ...DATA.span)];
  if (span[1] - span[0] >= 1) view.span = span;
  view.cursor = clamp(view.cursor, ...view.span);
  redraw();
}

function showSection() {
  const links = all("nav a");
  const current = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) link.ariaCurrent = link === current ? "page" : null;
  for (const section of all("section")) section.classList.toggle("away", `#${section.dataset.section}` !== current.hash);
  scrollTo(0, Math.min(scrollY, document.querySelector("header").offsetHeight));
  redraw();
}

function pickStrategy(number) {
  for (const select of all(".picker select")) select.selectedIndex = number;
  for (const part of all("[data-strategy]")) part.classList.toggle("away", Number(part.dataset.strategy) !== number);
}

function setTheme(isDark) {
  root.dataset.theme = isDark ? "dark" : "light";
  document.getElementById("theme").textContent = isDark ? "Light theme" : "Dark theme";
}

// Paper cannot be clicked, so everything is shown, and drawn at its width and in its colours.
let folded = [];
function setPrinting(isPrinting) {
  root.classList.toggle("printing", isPrinting);
  if (isPrinting) folded = all("details:not([open])");
  for (const details of folded) details.open = isPrinting;
  redraw();
}

for (const select of all(".picker select")) {
  select.addEventListener("change", () => {
    pickStrategy(select.selectedIndex);
    redraw();
  });
}
for (const [end, input] of rangeInputs.entries()) {
  const restOfDay = DATA.dated && end === 1 ? DAY - 1 : 0;
  input.addEventListener("change", () => input.value && zoomTo(...view.span.with(end, input.valueAsNumber + restOfDay)));
  input.addEventListener("blur", () => showClose(input, view.span[end]));
}
for (const button of all("#range button")) {
  const length = (button.dataset.years || Infinity) * 365.25 * DAY;
  button.addEventListener("click", () => zoomTo(DATA.span[1] - length, DATA.span[1]));
}
document.getElementById("theme").addEventListener("click", () => {
  setTheme(root.dataset.theme !== "dark");
  redraw();
});
DARK.addEventListener("change", () => {
  if (root.classList.contains("printing") || matchMedia("print").matches) return; // paper always asks for light
  setTheme(DARK.matches);
  redraw();
});
for (const details of all("details")) details.addEventListener("toggle", markWideTables);
addEventListener("hashchange", showSection);
addEventListener("resize", redraw);
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));

setTheme(DARK.matches);
pickStrategy(0);
showSection();
