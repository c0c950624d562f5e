// The y axes. Plotly is given positions on a linear axis, so a wealth may lie past the range of a float.
const MOST_TICKS = 6;

function roundSteps(low, high) {
  const rough = (high - low) / MOST_TICKS;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= rough) * power;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, count) => (first + count) * step);
}

function tickText(value) {
  const size = Math.abs(value);
  if (size >= 1e10 || (size > 0 && size < 1e-5)) return Number(value.toPrecision(8)).toExponential().replace("+", "");
  return value.toLocaleString("en-US", { maximumSignificantDigits: 10, signDisplay: "negative" });
}

// A scale gives the position of a value, and the [position, text] of each tick between two positions.
function linearScale(factor, suffix) {
  return {
    position: (value) => value,
    ticks: (low, high) => roundSteps(low, high).map((value) => [value, tickText(value * factor) + suffix]),
  };
}

function logTicks(low, high) {
  const power = (decade) => [decade * Math.LN10, Math.abs(decade) < 5 ? tickText(10 ** decade) : `1e${decade}`];
  const [first, last] = [low / Math.LN10, high / Math.LN10];
  if (last - first > 2.7 || Math.abs(last) > 290) return roundSteps(first, last).filter(Number.isInteger).map(power);
  let values = roundSteps(Math.exp(low), Math.exp(high));
  if (last - first > 1) {
    const decades = [0, 1, 2, 3].map((count) => 10 ** (Math.floor(first) + count));
    values = decades.flatMap((decade) => [decade, 2 * decade, 5 * decade]);
  }
  return values.map((value) => [Math.log(value), tickText(value)]);
}

// Linear within 1 of zero, and one unit for each tenfold beyond.
const compressedScale = {
  position: (value) => (Math.abs(value) <= 1 ? value : Math.sign(value) * (1 + Math.log10(Math.abs(value)))),
  ticks(low, high) {
    const value = (position) => (Math.abs(position) <= 1 ? position : Math.sign(position) * 10 ** (Math.abs(position) - 1));
    const steps = roundSteps(low, high).filter((step) => Number.isInteger(step) || high - low < 1.5);
    return steps.map((position) => [position, tickText(Number(value(position).toPrecision(3)))]);
  },
};

const SCALES = {
  multiple: { position: (logarithm) => logarithm, ticks: logTicks },
  percent: linearScale(100, "%"),
  money: linearScale(1, ""),
  decimal: linearScale(1, ""),
};
