// One chart: Plotly draws its lines, and its legend reads them at the cursor.
const MARGIN = { t: 8, r: 26, b: 28 };
const DIGIT_WIDTH = 7;
const NEAR_PIXELS = 12;
const CAN_DRAG = !matchMedia("(pointer: coarse)").matches; // a finger reads a chart, and scrolls the page

const colourOf = (element) => getComputedStyle(element).color;

class Chart {
  constructor(figure) {
    this.spec = DATA.charts[figure.dataset.chart];
    this.figure = figure;
    this.canvas = figure.querySelector(".canvas");
    this.plot = figure.querySelector(".plot");
    this.buttons = [...figure.querySelectorAll(".legend button")];
    this.scale = this.spec.compressed ? compressedScale : SCALES[this.spec.unit];
    this.isOverTime = this.spec.axis === "close";
    this.isDated = this.isOverTime && DATA.dated;
    this.values = stored(this.spec.x);
    this.x = this.spec.axis === "capital" ? this.values.map(Math.log) : this.values;
    this.ownCursor = this.x[this.spec.axis === "capital" ? this.x.length >> 1 : 0];
    this.ownHidden = new Set();
    this.listen();
  }

  get span() {
    return this.isOverTime ? view.span : [this.x[0], this.x.at(-1)];
  }

  get place() {
    return nearest(this.x, this.isOverTime ? view.cursor : this.ownCursor);
  }

  // Each line's points: those at the kept closes, and its turns between them.
  get points() {
    this.merged ??= this.spec.lines.map((line) => {
      const pairs = (xs, ys) => Array.from(ys, (y, place) => [xs[place], this.scale.position(y)]);
      const all = [...pairs(this.x, stored(line.y)), ...pairs(stored(line.turnsX), stored(line.turnsY))];
      const points = all.filter(([, y]) => !Number.isNaN(y)).sort((one, other) => one[0] - other[0]);
      return { x: Float64Array.from(points, ([x]) => x), y: Float64Array.from(points, ([, y]) => y) };
    });
    return this.merged;
  }

  // A result is hidden in every chart, and any other line in its own.
  hiddenAmong(number) {
    const result = this.buttons[number].dataset.result;
    return result === undefined ? [this.ownHidden, number] : [view.hidden, result];
  }

  isShown(number) {
    const [hidden, key] = this.hiddenAmong(number);
    return !hidden.has(key);
  }

  // What the lines span within the dates in view, and up to the next point on either side.
  heightRange() {
    if (this.spec.bands.length) return [0, 1.005];
    let low = this.spec.zero ? 0 : Infinity;
    let high = -low;
    for (const [number, { x, y }] of this.points.entries()) {
      if (!this.isShown(number)) continue;
      for (const [place, value] of y.entries()) {
        const isOutside = (x[place + 1] ?? x[place] + 1) <= this.span[0] || (x[place - 1] ?? x[place] - 1) >= this.span[1];
        if (isOutside || !Number.isFinite(value)) continue;
        low = Math.min(low, value);
        high = Math.max(high, value);
      }
    }
    if (low > high) return [0, 1];
    const margin = high - low > 1e-9 ? 0.05 * (high - low) : 0.01 * (Math.abs(high) || 1);
    return [low - margin, high + margin];
  }

  lineTraces() {
    const [low, high] = this.range;
    const floor = low - (high - low); // ruin has no place on a log scale, so it falls through the floor
    return this.spec.lines.map((line, number) => ({
      uid: `line${number}`,
      x: this.points[number].x,
      y: this.points[number].y.map((y) => (y === -Infinity ? floor : y)),
      visible: this.isShown(number),
      mode: this.isOverTime && this.points[number].x.length > 1 ? "lines" : "lines+markers",
      marker: { size: 5 },
      line: {
        color: colourOf(this.buttons[number].firstChild),
        dash: line.dash,
        width: 1.2 * line.width,
        shape: line.steps ? "hv" : "linear",
      },
    }));
  }

  bandTraces() {
    const swatches = this.figure.querySelectorAll(".band");
    return this.spec.bands.map((band, number) => ({
      x: this.x,
      y: stored(band),
      stackgroup: "bands",
      mode: "none",
      fillcolor: colourOf(swatches[number]),
    }));
  }

  xAxis(grid) {
    const ticks = X_TICKS[this.spec.axis](...this.span, this.canvas.clientWidth / 85 + 0.5);
    return {
      type: "linear",
      range: [...this.span],
      fixedrange: !this.isOverTime,
      tickvals: ticks.map(([x]) => x),
      ticktext: ticks.map(([, text]) => text),
      tickangle: 0,
      ticks: "outside",
      tickcolor: grid,
      showgrid: false,
      zeroline: false,
      title: { text: DATA.axes[this.spec.axis] ?? (this.isDated ? "" : "period"), standoff: 4, font: { size: 12 } },
    };
  }

  draw() {
    if (!this.canvas.clientWidth) return; // it is in a section that is not shown
    this.range = this.heightRange();
    const ticks = this.scale.ticks(...this.range).filter(([y]) => y >= this.range[0] && y <= this.range[1]);
    const longest = Math.max(4, ...ticks.map(([, text]) => text.length));
    this.margin = { ...MARGIN, l: 10 + DIGIT_WIDTH * longest, b: MARGIN.b + (this.isDated ? 0 : 20), pad: 3 };
    const style = getComputedStyle(this.canvas);
    const grid = style.borderTopColor;
    const lines = this.lineTraces();
    const behind = lines.filter((_, number) => this.spec.lines[number].behind);
    const traces = [...this.bandTraces(), ...behind, ...lines.filter((line) => !behind.includes(line))];
    const layout = {
      width: this.canvas.clientWidth,
      height: this.canvas.clientHeight,
      margin: this.margin,
      font: { family: style.fontFamily, size: 11, color: style.color },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      showlegend: false,
      hovermode: false,
      dragmode: CAN_DRAG && this.isOverTime && "zoom",
      xaxis: this.xAxis(grid),
      yaxis: {
        type: "linear",
        range: [...this.range],
        fixedrange: true,
        tickvals: ticks.map(([y]) => y),
        ticktext: ticks.map(([, text]) => text),
        gridcolor: grid,
        zeroline: this.spec.zero,
        zerolinecolor: style.color,
      },
    };
    const isNew = !this.plot.on;
    Plotly.react(this.plot, traces, layout, { displayModeBar: false, showTips: false, doubleClick: false });
    if (isNew) this.plot.on("plotly_relayout", () => this.followDrag());
    for (const [number, button] of this.buttons.entries()) button.ariaPressed = this.isShown(number);
    this.read();
  }

  followDrag() {
    const [start, end] = this.plot.layout.xaxis.range;
    setTimeout(() => zoomTo(start, end));
  }

  // From 0 to 1 across the plot, and in pixels from the left of the canvas.
  pixelOf(share) {
    return this.margin.l + share * (this.canvas.clientWidth - this.margin.l - this.margin.r);
  }

  read() {
    if (!this.margin || !this.canvas.clientWidth) return;
    const place = this.place;
    const cursor = this.figure.querySelector(".cursor");
    const share = (this.x[place] - this.span[0]) / (this.span[1] - this.span[0]);
    cursor.hidden = share < 0 || share >= 1;
    cursor.style.inset = `${this.margin.t}px auto ${this.margin.b}px ${this.pixelOf(share)}px`;
    if (this.spec.bands.length) return; // they are means, so no figure of a date can be read from them
    const spellX = { close: spellClose, cost: (cost) => `at ${cost} bp`, capital: (money) => `at ${SPELL.money(money)}` };
    this.figure.querySelector("output").value = spellX[this.spec.axis](this.values[place]);
    for (const [number, line] of this.spec.lines.entries()) {
      const value = stored(line.y)[place];
      this.buttons[number].lastChild.textContent = Number.isNaN(value) ? "-" : SPELL[this.spec.unit](value);
    }
  }

  // Fades the other lines, so that one can be followed where they overlap.
  highlight(chosen) {
    for (const [number, button] of this.buttons.entries()) {
      const isFaded = chosen !== null && number !== chosen && this.isShown(chosen);
      this.plot.querySelector(`.traceline${number}`)?.classList.toggle("faded", isFaded);
      button.classList.toggle("chosen", number === chosen);
    }
  }

  moveTo(x) {
    if (this.isOverTime) return pointAt(x);
    this.ownCursor = x;
    this.read();
  }

  follow(event) {
    const box = this.canvas.getBoundingClientRect();
    const share = clamp((event.clientX - box.left - this.pixelOf(0)) / (this.pixelOf(1) - this.pixelOf(0)), 0, 1);
    this.moveTo(this.span[0] + share * (this.span[1] - this.span[0]));
    const height = box.height - this.margin.t - this.margin.b;
    const pixel = (y) => box.top + this.margin.t + (height * (this.range[1] - y)) / (this.range[1] - this.range[0]);
    const gaps = this.spec.lines.map((line, number) => {
      const gap = Math.abs(pixel(this.scale.position(stored(line.y)[this.place])) - event.clientY);
      return this.isShown(number) && gap < NEAR_PIXELS ? gap : Infinity;
    });
    const least = Math.min(...gaps);
    this.highlight(least < Infinity ? gaps.indexOf(least) : null);
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return; // the browser's own zoom and history
    const page = Math.ceil(this.x.length / 20);
    const steps = { ArrowLeft: -1, ArrowRight: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity };
    const zooms = { "+": 0.5, "=": 0.5, "-": 2 };
    if (event.key in steps) {
      const [first, last] = this.span.map((end) => nearest(this.x, end));
      this.moveTo(this.x[clamp(this.place + steps[event.key], first, last)]);
    } else if (event.key in zooms && this.isOverTime) {
      zoomTo(...view.span.map((end) => view.cursor + (end - view.cursor) * zooms[event.key]));
    } else if (event.key === "0") {
      zoomTo(...DATA.span);
    } else {
      return;
    }
    event.preventDefault();
  }

  toggle(number) {
    const [hidden, key] = this.hiddenAmong(number);
    if (!hidden.delete(key)) hidden.add(key);
    redraw();
    this.highlight(null);
  }

  listen() {
    this.canvas.addEventListener("pointermove", (event) => this.follow(event));
    this.canvas.addEventListener("pointerdown", (event) => this.follow(event));
    this.canvas.addEventListener("pointerleave", () => this.highlight(null));
    this.canvas.addEventListener("keydown", (event) => this.press(event));
    this.canvas.addEventListener("dblclick", () => zoomTo(...DATA.span));
    for (const [number, button] of this.buttons.entries()) {
      button.addEventListener("click", () => this.toggle(number));
      for (const type of ["pointerenter", "focus"]) button.addEventListener(type, () => this.highlight(number));
      for (const type of ["pointerleave", "blur"]) button.addEventListener(type, () => this.highlight(null));
    }
  }
}
