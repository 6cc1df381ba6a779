// Users' text reaches the page only through textContent.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const chartOptions = { displayModeBar: false, responsive: true };

for (const [id, figure] of Object.entries(data.figures)) {
  Plotly.newPlot(id, figure.data, figure.layout, chartOptions).then((chart) => chart.on("plotly_click", openChange));
}

function openChange(click) {
  const change = byId(click.points[0].customdata);
  if (!change) return;
  for (let fold = change.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  change.scrollIntoView({ block: "center" });
}

// Plotly does not redraw for print. Drawn narrower, with a view box, each chart fits the paper and its text stays legible.
const PRINTED_WIDTH = 860;
addEventListener("beforeprint", () => {
  for (const id in data.figures) Plotly.relayout(id, { width: PRINTED_WIDTH });
  for (const svg of document.querySelectorAll(".chart .main-svg")) {
    svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`);
  }
});
addEventListener("afterprint", () => {
  for (const svg of document.querySelectorAll(".chart .main-svg")) svg.removeAttribute("viewBox");
  for (const id in data.figures) Plotly.relayout(id, { width: null });
});
