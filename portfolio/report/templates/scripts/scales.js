// The axes. Plotly is given positions on linear ones, which it draws fastest, and on which a wealth may lie
// past the range of a float.
const MOST_TICKS = 6;

function roundSteps(low, high, most = MOST_TICKS) {
  const rough = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= rough) * power;
  return multiplesBetween(step, low, high);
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
  if (high - low > Math.log(5)) {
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

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const MINUTE = 60_000;

function multiplesBetween(step, low, high) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, count) => (first + count) * step);
}

// At the starts of years, months, days or minutes.
function dateTicks(start, end, most) {
  const gap = (end - start) / most;
  if (gap <= 14 * DAY) {
    const minutes = [1, 5, 15, 60, 180, 360, 720].map((count) => count * MINUTE);
    const step = [...minutes, DAY, 2 * DAY, 7 * DAY, 14 * DAY].find((length) => length >= gap);
    const day = (date) => `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]}`;
    const text = (time) => (time % DAY ? isoText(time).slice(11, 16) : day(new Date(time)));
    return multiplesBetween(step, start, end).map((time) => [time, text(time)]);
  }
  const monthOf = (time) => 12 * new Date(time).getUTCFullYear() + new Date(time).getUTCMonth();
  const step = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200].find((months) => months * 30.5 * DAY >= gap) ?? 6000;
  return multiplesBetween(step, monthOf(start), monthOf(end)).map((count) => {
    const year = Math.floor(count / 12);
    return [Date.UTC(year, count % 12), step < 12 ? `${MONTHS[count % 12]} ${year}` : `${year}`];
  });
}

const numberTicks = (start, end, most) => roundSteps(start, end, most).map((value) => [value, tickText(value)]);

const X_TICKS = {
  close: DATA.dated ? dateTicks : (...span) => numberTicks(...span).filter(([period]) => Number.isInteger(period)),
  cost: numberTicks,
  capital: (start, end, most) =>
    roundSteps(start / Math.LN10, end / Math.LN10, most)
      .filter(Number.isInteger)
      .map((decade) => [decade * Math.LN10, (10 ** decade).toLocaleString("en-US", { notation: "compact" })]),
};

const SCALES = {
  multiple: { position: (logarithm) => logarithm, ticks: logTicks },
  percent: linearScale(100, "%"),
  money: linearScale(1, ""),
  decimal: linearScale(1, ""),
};
