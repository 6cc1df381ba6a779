// In pixels. The style sheet gives what lies over a chart the same margins.
const MARGIN = { l: 48, r: 24, t: 4, b: 28 };
const PRINTED_WIDTH = 660;
const TICK_GAP = 24;
const DIGIT_WIDTH = 8;
// With more changes in view than this, lines at their onsets would hide the curves.
const MAX_ONSET_LINES = 30;
const FEWEST_ROWS = 10;
// The lengths of an ISO date's year, month, day, minute and second.
const DATE_LENGTHS = [4, 7, 10, 16, 19];

class Figure {
  constructor(id, { start, stop, height, curves, yaxis }) {
    this.chart = byId(id);
    this.frame = this.chart.closest("figure");
    this.whole = this.range = [start, stop];
    const buttons = this.frame.querySelectorAll("[data-zoom]");
    const layout = {
      height,
      margin: MARGIN,
      showlegend: false,
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      font: { family: "system-ui, Helvetica, Arial, sans-serif", size: 12, color: "#14212b" },
      hoverlabel: { align: "left", namelength: -1 },
      // A finger on the chart must still scroll the page.
      dragmode: buttons.length && !matchMedia("(pointer: coarse)").matches ? "zoom" : false,
      xaxis: { range: [start, stop], hoverformat: ",d", ticks: "outside", tickangle: 0, showgrid: false, zeroline: false, showline: true },
      yaxis: { gridcolor: "#dde2e6", zeroline: false, fixedrange: true, ...yaxis },
    };
    Plotly.newPlot(this.chart, curves, layout, { displayModeBar: false, doubleClick: false, showTips: false });
    this.chart.on("plotly_relayout", (event) => {
      if ("xaxis.range[0]" in event) this.zoom(event["xaxis.range[0]"], event["xaxis.range[1]"]);
    });
    this.chart.on("plotly_doubleclick", () => this.zoom(...this.whole));
    for (const button of buttons) button.addEventListener("click", () => this.step(button.dataset.zoom));
    new ResizeObserver(() => matchMedia("print").matches || this.draw()).observe(this.chart);
    // Paper cannot be zoomed out again.
    addEventListener("beforeprint", () => this.draw(PRINTED_WIDTH, this.whole));
    addEventListener("afterprint", () => this.draw());
    this.draw();
  }

  step(action) {
    const [from, to] = this.range;
    const half = (to - from) / 2;
    const moves = { in: [half / 2, -half / 2], out: [-half, half], earlier: [-half, -half], later: [half, half] };
    this.zoom(...(action === "all" ? this.whole : [from + moves[action][0], to + moves[action][1]]));
  }

  zoom(from, to) {
    const [start, stop] = this.whole;
    const rows = Math.min(Math.max(to - from, FEWEST_ROWS), stop - start);
    const first = Math.min(Math.max((from + to - rows) / 2, start), stop - rows);
    this.range = [first, first + rows];
    this.draw();
  }

  draw(width = this.chart.clientWidth, [from, to] = this.range) {
    const pixels = width - MARGIN.l - MARGIN.r;
    this.frame.style.setProperty("--from", from);
    this.frame.style.setProperty("--to", to);
    if (this.frame.querySelector(".marks")) this.drawMarks(from, to, pixels);
    const ticks = ticksBetween(from, to, pixels);
    Plotly.relayout(this.chart, {
      width,
      "xaxis.range": [from, to],
      "xaxis.tickvals": ticks.map(([row]) => row),
      "xaxis.ticktext": ticks.map(([, label]) => label),
    });
  }

  // Marks that would touch become one, which zooms in on them.
  drawMarks(from, to, pixels) {
    const inView = data.marks.filter(({ row }) => from <= row && row <= to);
    const reach = ((to - from) / pixels) * DIGIT_WIDTH * (2 * String(data.marks.length).length + 3);
    const groups = [];
    for (const mark of inView) {
      if (groups.length && mark.row - groups.at(-1)[0].row < reach) groups.at(-1).push(mark);
      else groups.push([mark]);
    }
    const lines = inView.length > MAX_ONSET_LINES ? [] : inView;
    this.frame.querySelector(".marks").replaceChildren(...groups.map((group) => this.markOf(group)));
    this.frame.querySelector(".onsets").replaceChildren(...lines.map(({ row, kind }) => element("i", { className: kind, style: `--start: ${row}` })));
  }

  markOf(group) {
    const [first, last] = [group[0], group.at(-1)];
    const label = first === last ? `${first.number}` : `${first.number}–${last.number}`;
    const look = { className: `mark ${first === last ? first.kind : "several"}`, style: `--start: ${first.row}` };
    if (first.row === last.row) {
      return element("a", { ...look, href: `#change-${first.id}`, title: group.map((mark) => mark.words).join("\n") }, label);
    }
    const onclick = () => {
      const room = (last.row - first.row) / 8;
      this.zoom(first.row - room, last.row + room);
      this.frame.querySelector(".marks > *").focus({ preventScroll: true });
    };
    return element("button", { ...look, type: "button", title: `Zoom in on ${group.length} changes`, onclick }, label);
  }
}

// Each is a row and its label: where a year, month or day begins, or else at round numbers of rows.
function ticksBetween(from, to, pixels) {
  const room = (letters) => Math.max(2, Math.floor(pixels / (letters * DIGIT_WIDTH + TICK_GAP)));
  for (const length of DATE_LENGTHS) {
    const cut = data.dates.map(([row, date]) => [row, date.slice(0, length)]);
    const firsts = cut.filter(([row, date], at) => from <= row && row <= to && date !== cut[at - 1]?.[1]);
    if (firsts.length > 3) {
      const even = firsts.filter((_, at) => at % Math.ceil(firsts.length / room(length)) === 0);
      return spaced(even, ((to - from) / pixels) * (length * DIGIT_WIDTH + TICK_GAP / 3));
    }
  }
  const least = Math.max(1, (to - from) / Math.min(10, room(to.toFixed().length + 1)));
  const stride = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(least))).find((each) => each >= least);
  const ticks = [];
  for (let row = Math.ceil(from / stride) * stride; row <= to; row += stride) {
    ticks.push([row, `${ticks.length ? "" : "row "}${row.toLocaleString("en")}`]);
  }
  return ticks;
}

// Some months have far fewer rows than others.
function spaced(ticks, leastRows) {
  const kept = [];
  for (const tick of ticks) if (!kept.length || tick[0] - kept.at(-1)[0] >= leastRows) kept.push(tick);
  return kept;
}

for (const [id, chart] of Object.entries(data.charts)) new Figure(id, chart);
