// Each body is sorted on its own, so that hindsight rows stay apart. Missing values go last.
for (const heading of document.querySelectorAll(".sortable thead th")) {
  heading.addEventListener("click", () => {
    const table = heading.closest("table");
    const column = heading.cellIndex;
    const sign = heading.getAttribute("aria-sort") === "descending" ? 1 : -1;
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const value = (row) => parseFloat(row.cells[column].dataset.value.replace("inf", "Infinity"));
    const order = (first, second) =>
      column === 0
        ? sign * first.cells[0].textContent.localeCompare(second.cells[0].textContent)
        : isNaN(value(first)) - isNaN(value(second)) || sign * (value(first) - value(second)) || 0;
    for (const body of table.tBodies) body.append(...[...body.rows].sort(order));
  });
}
// Paper cannot be clicked.
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details")) folded.open = true;
});
