const MILLISECONDS_PER_STEP = 700;
const pictures = document.querySelectorAll("template.step");
const slider = byId("slider");
let chosen = null; // until the reader chooses a node, the panel follows the concept
let player = null;

function showStep() {
  const step = data.steps[slider.value];
  byId("step-title").textContent = step.title;
  byId("step-moves").textContent = step.moves;
  const before = new Set([...byId("picture").querySelectorAll("g[id]")].map((group) => group.id));
  byId("picture").replaceChildren(pictures[slider.value].content.cloneNode(true));
  for (const group of byId("picture").querySelectorAll(".node, .edge")) {
    group.classList.toggle("arrives", !before.has(group.id));
    if (!(group.id in step.nodes)) continue;
    group.setAttribute("tabindex", 0);
    group.setAttribute("role", "button");
    group.addEventListener("click", () => choose(group.id));
    group.addEventListener("keydown", (event) => event.key === "Enter" && choose(group.id));
  }
  showNode();
}

function choose(id) {
  chosen = id;
  showNode();
}

function showNode() {
  const step = data.steps[slider.value];
  const id = chosen ?? step.concept;
  const facts = step.nodes[id];
  for (const group of byId("picture").querySelectorAll(".node, .edge")) {
    group.classList.toggle("chosen", group.id.split("-").includes(chosen));
  }
  byId("node-facts").hidden = !facts;
  byId("node-chart").hidden = !id;
  byId("node-words").textContent = id ? data.words[id] : "There is no rule at this step. Select an ellipse.";
  byId("node-status").textContent = facts ? `${facts.status}\n${facts.weights}` : id ? "Not shown at this step." : "";
  facts?.counts.forEach((count, cell) => (byId(`count-${cell}`).textContent = count.toLocaleString("en")));
  byId("node-origin").textContent = facts?.origin ?? "";
  byId("node-sponsors").replaceChildren(...(facts?.sponsors ?? []).map(sponsorLink));
  if (id) drawWeights(id, step.row);
}

function sponsorLink(id) {
  const item = document.createElement("li");
  const button = item.appendChild(document.createElement("button"));
  button.textContent = data.words[id];
  button.addEventListener("click", () => choose(id));
  return item;
}

function drawWeights(id, row) {
  const trace = (weight, color, symbol) => ({
    name: weight.toUpperCase(),
    x: data.steps.map((step) => step.row),
    y: data.steps.map((step) => step.nodes[id]?.[weight] ?? null),
    mode: "lines+markers",
    marker: { color, symbol, size: 5 },
    cliponaxis: false,
  });
  const traces = [trace("ls", "#0072b2", "circle"), trace("ln", "#c24e00", "square")];
  // The axis is centred on 1, the weight that tells nothing.
  const reach = 1.1 * Math.max(1, ...traces.flatMap(({ y }) => y.map((weight) => Math.abs(Math.log10(weight ?? 1)))));
  const line = { color: "#8a949c", width: 1, dash: "dot" };
  const layout = {
    height: 190,
    margin: { l: 44, r: 10, t: 24, b: 36 },
    font: { size: 11 },
    paper_bgcolor: "transparent",
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    xaxis: { range: [0, data.steps.at(-1).row], title: { text: "rows learned" }, nticks: 4, fixedrange: true },
    yaxis: { type: "log", range: [-reach, reach], dtick: Math.ceil(reach / 3), fixedrange: true },
    shapes: [{ type: "line", x0: row, x1: row, yref: "paper", y0: 0, y1: 1, line }],
  };
  Plotly.react("node-chart", traces, layout, chartOptions);
}

function pause() {
  clearInterval(player);
  player = null;
  byId("play").textContent = "Play";
}

function advance() {
  slider.value = (slider.valueAsNumber + 1) % data.steps.length;
  showStep();
  if (slider.value === slider.max) pause();
}

byId("play").addEventListener("click", () => {
  if (player) return pause();
  player = setInterval(advance, MILLISECONDS_PER_STEP);
  byId("play").textContent = "Pause";
  advance();
});
slider.addEventListener("input", () => {
  pause();
  showStep();
});
showStep();
