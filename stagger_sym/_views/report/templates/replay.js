const MILLISECONDS_PER_STEP = 700;
// A picture opens as wide as its frame, within these scales. Below the first, its text is too small.
const [LEAST_SCALE, MOST_SCALE, ZOOM] = [0.85, 1.2, 1.25];
const frame = byId("picture");
const pictures = document.querySelectorAll("template.step");
const slider = byId("slider");
let chosen = null; // until the reader chooses a node, the panel follows the concept
let player = null;
let zoom = null; // a scale that the reader has set, or "fit"

function showStep() {
  const step = data.steps[slider.value];
  byId("step-title").textContent = slider.ariaValueText = step.title;
  showPicture(step);
  showMoves(step);
  showNode();
}

function showPicture(step) {
  const before = new Map([...frame.querySelectorAll(".node")].map((group) => [group.id, group.getBoundingClientRect()]));
  frame.replaceChildren(pictures[slider.value].content.cloneNode(true));
  const scale = layOut();
  for (const group of frame.querySelectorAll(".node")) {
    if (!(group.id in step.nodes)) continue;
    // A node that was on show glides to its new place.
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

// Scales the picture, and brings the chosen node or else the rule into view. Returns the scale.
function layOut() {
  const svg = frame.querySelector("svg");
  const { width, height } = svg.viewBox.baseVal;
  const across = (frame.clientWidth - 2) / width;
  const whole = Math.min(across, (frame.clientHeight - 2) / height, MOST_SCALE);
  const usual = Math.max(whole, Math.min(across, 1), LEAST_SCALE);
  const scale = zoom === "fit" ? whole : (zoom ?? usual);
  svg.style.setProperty("--width", `${scale * width}px`);
  frame.scrollTo(0, 0);
  reveal(byId(chosen) ?? byId(data.steps[slider.value].concept));
  return scale;
}

function reveal(group) {
  if (!group) return;
  const [box, view] = [group.getBoundingClientRect(), frame.getBoundingClientRect()];
  const bottom = chosen ? Math.min(view.bottom, byId("node").getBoundingClientRect().top) : view.bottom;
  if (box.left < view.left || box.right > view.right) frame.scrollLeft += (box.left + box.right - view.left - view.right) / 2;
  if (box.top < view.top || box.bottom > bottom) frame.scrollTop += (box.top + box.bottom - view.top - bottom) / 2;
}

function zoomTo(scale) {
  zoom = scale;
  layOut();
}

function showMoves(step) {
  const term = (id, kind) => element("span", { className: `term ${kind}` }, data.words[id]);
  const retraction = ({ id, why, sponsors }) =>
    element("li", {}, nodeLink(id, "term retracted"), ` was retracted ${why} The search went back to `, ...sponsors.flatMap((one, at) => [at ? " and " : "", nodeLink(one, "term")]), ".");
  const other = ([id, what]) => element("li", {}, nodeLink(id, "term"), ` was ${what}`);
  const nominee = ([id, matched, votes, won]) =>
    element("li", { className: won ? "won" : "" }, `${data.words[id]} (${matched ? "matched" : "unmatched"}, ${votes} votes)${won ? " ✓" : ""}`);
  const election = ({ cause, result, nominees }) =>
    element("li", {}, `${cause} `, term(result, "result"), element("ul", {}, ...nominees.map(nominee)));
  byId("effects").replaceChildren(...step.effects.map((words) => element("p", {}, words)));
  byId("other-moves").replaceChildren(...step.others.map(other));
  byId("step-text").scrollTop = 0;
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
  const group = byId(id);
  if (!group) return;
  // The facts lie over the lower part of the screen, so the picture may have to move up.
  const top = document.querySelector(".controls").getBoundingClientRect().bottom;
  const box = group.getBoundingClientRect();
  if (box.top < top || box.bottom > byId("node").getBoundingClientRect().top) scrollBy(0, frame.getBoundingClientRect().top - top);
  reveal(group);
}

// A node that this step does not draw is shown at the nearest step that does, an earlier one if there is one.
function goTo(id) {
  const drawn = data.steps.flatMap((step, at) => (id in step.nodes ? [at] : []));
  const at = drawn.findLast((step) => step <= slider.valueAsNumber) ?? drawn[0];
  if (at !== undefined && at !== slider.valueAsNumber) {
    slider.value = at;
    showStep();
  }
  choose(id);
  byId(id)?.focus({ preventScroll: true });
}

function whereabouts(id, row) {
  const move = data.moves.findLast(([moved, at]) => moved === id && at < row);
  if (move) return `It was ${data.moveWords[move[2]]} at row ${move[1].toLocaleString("en")}, and is not drawn at this step.`;
  return data.moves.some(([moved]) => moved === id) ? "It has not been proposed yet." : "It is not drawn at this step.";
}

function showNode() {
  const step = data.steps[slider.value];
  const id = chosen ?? step.concept;
  const facts = step.nodes[id];
  for (const group of byId("picture").querySelectorAll(".node, .edge")) {
    group.classList.toggle("chosen", group.id.split("-").includes(chosen));
  }
  byId("node").classList.toggle("is-chosen", chosen !== null);
  byId("node-facts").hidden = !facts?.counts.some(Boolean);
  byId("node-arithmetic").textContent = facts?.arithmetic ?? "";
  byId("node-chart").hidden = !id;
  byId("node-words").textContent = id ? data.words[id] : "There is no rule at this step. Select a bubble.";
  byId("node-status").textContent = facts ? `${facts.status}\n${facts.weighed}` : id ? whereabouts(id, step.row) : "";
  facts?.counts.forEach((count, cell) => (byId(`count-${cell}`).textContent = count.toLocaleString("en")));
  byId("node-rows").textContent = facts ? `Counted on ${facts.rows}` : "";
  byId("node-origin").textContent = facts?.origin ?? "";
  byId("node-sponsors").replaceChildren(...(facts?.sponsors ?? []).map((one) => element("li", {}, nodeLink(one, ""))));
  if (id) drawWeights(id, step.row);
}

function nodeLink(id, className) {
  return element("button", { type: "button", className, onclick: () => goTo(id) }, data.words[id]);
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
    height: 160,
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
for (const link of document.querySelectorAll("[data-step]")) {
  link.addEventListener("click", () => {
    pause();
    slider.value = link.dataset.step;
    chosen = null;
    showStep();
  });
}
byId("zoom-in").addEventListener("click", () => zoomTo(layOut() * ZOOM));
byId("zoom-out").addEventListener("click", () => zoomTo(layOut() / ZOOM));
byId("fit").addEventListener("click", () => zoomTo("fit"));
byId("close").addEventListener("click", () => choose(null));
addEventListener("keydown", (event) => event.key === "Escape" && choose(null));
new ResizeObserver(layOut).observe(frame);
showStep();
