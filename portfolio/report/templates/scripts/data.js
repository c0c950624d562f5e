// The figures that page/plots.py and page/holdings.py stored, and how they are spelled.
const DATA = JSON.parse(document.getElementById("data").textContent);
const DAY = 86_400_000;
const ARRAY_TYPES = { float32: Float32Array, float64: Float64Array, uint16: Uint16Array };

// What all charts share: the dates in view, the date being read, and the results that are hidden.
const view = { span: DATA.span, cursor: DATA.span[1], hidden: new Set() };

const decoded = new Map();
function stored(number) {
  if (!decoded.has(number)) {
    const [type, text] = DATA.arrays[number];
    const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
    decoded.set(number, new ARRAY_TYPES[type](bytes.buffer));
  }
  return decoded.get(number);
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// The position in a sorted array of the value that is closest to this one.
function nearest(sorted, value) {
  let low = 0;
  let high = sorted.length - 1;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= value) low = middle;
    else high = middle;
  }
  return value - sorted[low] <= sorted[high] - value ? low : high;
}

function withDecimals(value, digits) {
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" };
  return value.toLocaleString("en-US", options);
}

function spellMultiple(logarithm) {
  if (logarithm === -Infinity) return "0";
  const decades = logarithm / Math.LN10;
  if (decades >= -3 && decades < 6) return withDecimals(10 ** decades, Math.max(3 - Math.floor(decades + 1e-9), 0));
  const exponent = Math.floor(decades + 2e-4);
  return `${(10 ** (decades - exponent)).toFixed(2)}e${exponent}`;
}

const SPELL = {
  multiple: spellMultiple,
  percent: (share) => `${withDecimals(100 * share, Math.abs(share) < 0.01 ? 3 : 2)}%`,
  money: (amount) => (Math.abs(amount) < 1e13 ? withDecimals(amount, 2) : amount.toExponential(2)),
  decimal: (value) => (Math.abs(value) < 1e7 ? withDecimals(value, 3) : value.toExponential(2)),
};

const isoText = (time) => new Date(time).toISOString().slice(0, -1).replace("T", " ");

function spellClose(close) {
  if (!DATA.dated) return `period ${withDecimals(close, 0)}`;
  return isoText(close).slice(0, close % DAY ? 19 : 10);
}

// An input holds a date, or the number of a period.
function showClose(input, close) {
  if (input !== document.activeElement) input.value = DATA.dated ? isoText(close).slice(0, 10) : Math.round(close);
}
