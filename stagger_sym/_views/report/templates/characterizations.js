const table = byId("characterizations");

function sortBy(heading) {
  const isNumeric = heading.classList.contains("number");
  const wasAscending = heading.ariaSort === "ascending" || (!heading.ariaSort && isNumeric);
  for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
  heading.ariaSort = wasAscending ? "descending" : "ascending";
  const compare = (a, b) => (isNumeric ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent));
  const rows = [...table.tBodies[0].rows];
  rows.sort((a, b) => compare(a.cells[heading.cellIndex], b.cells[heading.cellIndex]) * (wasAscending ? -1 : 1));
  table.tBodies[0].append(...rows);
}

for (const heading of table.tHead.rows[0].cells) heading.addEventListener("click", () => sortBy(heading));
