// What a strategy held at the cursor, as bars. Weights are stored in hundredths of a percent.
const WHOLE = 10_000;

// A remainder that is off the scale has no bar.
function bar(name, weight, largest) {
  const [item, label, length, figure] = ["li", "span", "i", "b"].map((tag) => document.createElement(tag));
  label.textContent = label.title = name;
  length.style.setProperty("--size", weight > largest ? 0 : weight / largest);
  figure.textContent = `${(weight / 100).toFixed(2)}%`;
  item.append(label, length, figure);
  return item;
}

// The [name, weight] of all that is held on one date, the largest first.
function heldAt(part, place) {
  const row = (number) => stored(number).subarray(place * part.width, (place + 1) * part.width);
  const columns = part.columns === null ? null : row(part.columns);
  const held = Array.from(row(part.weights), (weight, column) => [part.names[columns?.[column] ?? column], weight]);
  return held.filter(([, weight]) => weight).sort((one, other) => other[1] - one[1]);
}

function fillBars(list, held, remainders) {
  const largest = held[0]?.[1] ?? WHOLE;
  const rows = [...held, ...remainders.filter(([, weight]) => weight)];
  list.replaceChildren(...rows.map(([name, weight]) => bar(name, weight, largest)));
}

class Holdings {
  constructor(element) {
    this.element = element;
    this.spec = DATA.holdings[element.closest("[data-strategy]").dataset.strategy];
    this.input = element.querySelector("input");
    this.input.addEventListener("change", () => this.input.value && pointAt(this.input.valueAsNumber));
  }

  read() {
    if (!this.element.clientWidth) return;
    const { x, assets, groups } = this.spec;
    const place = nearest(stored(x), view.cursor);
    this.element.querySelector("output").value = spellClose(stored(x)[place]);
    showClose(this.input, stored(x)[place]);
    const invested = stored(assets.total)[place];
    fillBars(this.element.querySelector(".groups"), heldAt(groups, place), []);
    fillBars(this.element.querySelector(".assets"), heldAt(assets, place), [
      ["all others", stored(assets.rest)[place]],
      ["in no asset", invested && WHOLE - invested],
    ]);
  }
}
