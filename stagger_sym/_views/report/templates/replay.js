const MILLISECONDS_PER_STEP = 700;
const pictures = document.querySelectorAll("template.step");
const slider = byId("slider");
let chosen = null; // until the reader chooses a node, the panel follows the concept
let player = null;

function showStep() {
  const step = data.steps[slider.value];
  byId("step-title").textContent = slider.ariaValueText = step.title;
  showPicture(step);
  showMoves(step);
  showNode();
}

function showPicture(step) {
  const frame = byId("picture");
  const before = new Map([...frame.querySelectorAll(".node")].map((group) => [group.id, group.getBoundingClientRect()]));
  frame.replaceChildren(pictures[slider.value].content.cloneNode(true));
  const svg = frame.querySelector("svg");
  svg.style.setProperty("--width", `${svg.viewBox.baseVal.width}px`);
  // On a narrow screen the picture scrolls sideways, and starts at the rule.
  const rule = byId(step.concept)?.getBoundingClientRect();
  const view = frame.getBoundingClientRect();
  if (rule) frame.scrollLeft += rule.x + rule.width / 2 - (view.x + view.width / 2);
  const scale = svg.getBoundingClientRect().width / svg.viewBox.baseVal.width;
  for (const group of frame.querySelectorAll(".node")) {
    if (!(group.id in step.nodes)) continue;
    // An ellipse that was on show glides to its new place.
    const [was, now] = [before.get(group.id), group.getBoundingClientRect()];
    if (was) group.style.setProperty("--from", `${(was.x - now.x) / scale}px ${(was.y - now.y) / scale}px`);
    group.classList.add(was ? "glides" : "arrives");
    group.setAttribute("tabindex", 0);
    group.setAttribute("role", "button");
    group.addEventListener("click", () => choose(group.id));
    group.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      choose(group.id);
    });
  }
}

function showMoves(step) {
  const term = (id, kind) => element("span", { className: `term ${kind}` }, data.words[id]);
  const retraction = ([id, why]) => element("li", {}, term(id, "retracted"), ` was retracted ${why}`);
  const nominee = ([id, matched, votes, won]) =>
    element("li", { className: won ? "won" : "" }, `${data.words[id]} (${matched ? "matched" : "unmatched"}, ${votes} votes)${won ? " ✓" : ""}`);
  const election = ({ cause, result, nominees }) =>
    element("li", {}, `${cause} `, term(result, "result"), element("ul", {}, ...nominees.map(nominee)));
  byId("step-moves").textContent = step.moves;
  byId("retractions").replaceChildren(...step.retractions.map(retraction));
  const elections = byId("elections");
  elections.hidden = !step.elections.length;
  elections.querySelector("summary").textContent = `Each proposal's nominees, and who won (${step.elections.length})`;
  elections.querySelector("ol").replaceChildren(...step.elections.map(election));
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
  byId("node-status").textContent = facts ? `${facts.status}\n${facts.weighed}` : id ? "Not shown at this step." : "";
  facts?.counts.forEach((count, cell) => (byId(`count-${cell}`).textContent = count.toLocaleString("en")));
  byId("node-rows").textContent = facts ? `Counted on ${facts.rows}` : "";
  byId("node-origin").textContent = facts?.origin ?? "";
  byId("node-sponsors").replaceChildren(...(facts?.sponsors ?? []).map(sponsorLink));
  if (id) drawWeights(id, step.row);
}

function sponsorLink(id) {
  return element("li", {}, element("button", { type: "button", onclick: () => choose(id) }, data.words[id]));
}

function drawWeights(id, row) {
  const trace = (side, name, color, symbol) => ({
    name,
    x: data.steps.map((step) => step.row),
    y: data.steps.map((step) => step.nodes[id]?.weights[side] ?? null),
    mode: "lines+markers",
    marker: { color, symbol, size: 5 },
    cliponaxis: false,
  });
  const traces = [trace(0, "LS", "#0072b2", "circle"), trace(1, "LN", "#c24e00", "square")];
  // The axis is centred on 1, the weight that tells nothing.
  const reach = 1.1 * Math.max(1, ...traces.flatMap(({ y }) => y.map((weight) => Math.abs(Math.log10(weight ?? 1)))));
  const line = { color: "#8a949c", width: 1, dash: "dot" };
  const layout = {
    height: 190,
    margin: { l: 44, r: 10, t: 24, b: 36 },
    font: { size: 11 },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    xaxis: { range: [0, data.steps.at(-1).row], title: { text: "rows learned" }, nticks: 4, fixedrange: true },
    yaxis: { type: "log", range: [-reach, reach], dtick: Math.ceil(reach / 3), fixedrange: true },
    shapes: [{ type: "line", x0: row, x1: row, yref: "paper", y0: 0, y1: 1, line }],
  };
  Plotly.react("node-chart", traces, layout, { displayModeBar: false, responsive: true });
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
for (const link of document.querySelectorAll("a[data-step]")) {
  link.addEventListener("click", () => {
    pause();
    slider.value = link.dataset.step;
    chosen = null;
    showStep();
  });
}
showStep();
