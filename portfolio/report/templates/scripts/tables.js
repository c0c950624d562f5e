// Each body is sorted on its own, so that hindsight rows stay apart. Missing values go last.
function sortBy(heading) {
  const column = heading.cellIndex;
  const sign = heading.ariaSort === "descending" ? 1 : -1;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const text = (row) => row.cells[column].textContent;
  const value = (row) => Number(row.cells[column].dataset.value?.split(",")[0].replace("inf", "Infinity"));
  const bodies = [...heading.closest("table").tBodies];
  const hasNumbers = bodies.some((body) => [...body.rows].some((row) => !isNaN(value(row))));
  const order = (first, second) =>
    hasNumbers
      ? isNaN(value(first)) - isNaN(value(second)) || sign * (value(first) - value(second)) || 0
      : sign * text(first).localeCompare(text(second));
  for (const body of bodies) body.append(...[...body.rows].sort(order));
}

// A table that is wider than the page says so, and can be scrolled by keyboard.
function markWideTables() {
  for (const box of document.querySelectorAll(".scroll")) {
    const isWide = box.scrollWidth > box.clientWidth + 1;
    box.classList.toggle("wide", isWide);
    box.tabIndex = isWide ? 0 : -1;
  }
}

for (const heading of document.querySelectorAll(".sortable thead th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
