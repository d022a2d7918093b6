"use strict";
// Python has worked out every threshold. This looks one up, and applies Bayes' rule to it.
const data = JSON.parse(document.getElementById("data").textContent);
const element = id => document.getElementById(id);
const sliders = [element("threshold"), element("prevalence")];
const live = [...document.querySelectorAll("[data-live]"), element("sentence")];
const reported = live.map(part => part.textContent);
const number = value => (value === null ? NaN : Number(value));
const sum = values => values.reduce((total, value) => total + value, 0);

function cellsAt(stop, prevalence, cases) {
  const { tp, fn, fp, tn } = stop.cells;
  const positives = (cases * prevalence) / (tp + fn), negatives = (cases * (1 - prevalence)) / (fp + tn);
  return { tp: tp * positives, fn: fn * positives, fp: fp * negatives, tn: tn * negatives };
}

function measureAt(stop, name, prevalence) {
  if (!data.ratios[name]) return stop.measures[name].map(number);
  if (stop.at_even_odds[name]) {
    const odds = prevalence / (1 - prevalence), factor = name === "npv" ? 1 / odds : odds;
    return stop.at_even_odds[name].map(number).map(share => (factor * share) / (factor * share + (1 - share)));
  }
  const cells = cellsAt(stop, prevalence, 1);
  const weigh = weights => sum(["tp", "fn", "fp", "tn"].map((cell, place) => weights[place] * cells[cell]));
  return [weigh(data.ratios[name].part) / weigh(data.ratios[name].whole), NaN, NaN];
}

// Numbers are written as the rest of the page writes them.
const grouped = (value, places) => value.toLocaleString("en-US", { maximumFractionDigits: places });
const amount = value => (value > 0 && value < 1 ? String(Number(value.toPrecision(2))) : grouped(value, 1));
const percent = share => `${Number((100 * share).toPrecision(share > 0.999 ? 6 : 3))}%`;

function decimal(value) {
  if (Number.isNaN(value)) return "undefined";
  if (value >= 100) return value === Infinity ? "inf" : grouped(value, 0);
  if (value >= 10) return value.toFixed(1);
  if (value > 0 && value < 0.01) return value.toPrecision(2);
  let places = 3;
  while (places < 8 && value !== 1 && Number(value.toFixed(places)) === 1) places += 1;
  return value.toFixed(places);
}

function write(key, text, values) {
  for (const part of document.querySelectorAll(`[data-live="${key}"]`)) {
    part.textContent = text;
    part.dataset.values = values.join(" ");
  }
}

function draw(plot, stop, prevalence, measures, isHome) {
  const kind = plot.dataset.kind, logit = share => Math.log(share / (1 - share));
  const [across, up] = [plot.dataset.x, plot.dataset.y].map(text => JSON.parse(text));
  const scale = { logit, log: Math.log, linear: Number }[plot.dataset.scale];
  const share = (value, [low, high], by) => (by(value) - by(low)) / (by(high) - by(low));
  const isInside = point => point.every(value => value >= 0 && value <= 1);
  const placed = points => points.map(([x, y]) => [share(x, across, scale), 1 - share(y, up, Number)]).filter(isInside);
  const path = points => (points.length ? `M${points.join("L")}l0,0` : "");
  let marker = [], curve = [];
  if (kind === "roc") marker = [[1 - measures.specificity[0], measures.recall[0]]];
  if (kind === "precision_recall") {
    marker = [[measures.recall[0], measures.precision[0]]];
    const points = data.stops.map(one => ["recall", "precision"].map(name => measureAt(one, name, prevalence)[0]));
    if (points[0][0] > points.at(-1)[0]) points.reverse();
    if (!isHome) curve = points.flatMap(([x, y], place) => [[points[place - 1]?.[0] ?? 0, y], [x, y]]);
  }
  if (kind === "prevalence") {
    marker = [[prevalence, measures.precision[0]]];
    const steps = Array.from({ length: 99 }, (_, step) => scale(across[0]) + ((step + 0.5) / 99) * (scale(across[1]) - scale(across[0])));
    if (stop !== data.stops[data.start]) curve = steps.map(x => 1 / (1 + Math.exp(-x))).map(x => [x, measureAt(stop, "precision", x)[0]]);
  }
  if (["scores", "tradeoff", "goal"].includes(kind) && stop.threshold !== null) curve = up.map(y => [stop.threshold, y]);
  plot.querySelector(".curve").setAttribute("d", path(placed(curve)));
  for (const dot of plot.querySelectorAll(".halo, .marker")) dot.setAttribute("d", path(placed(marker)));
}

function update() {
  const [place, step] = [sliders[0] ? Number(sliders[0].value) : data.start, Number(sliders[1].value)];
  const stop = data.stops[place], prevalence = data.prevalences[step];
  const isHome = step === data.home, isMoved = !isHome || place !== data.start;
  const population = cellsAt(stop, prevalence, data.population), cells = isHome ? stop.cells : population;
  for (const key of ["tp", "fn", "fp", "tn", "tp+fn", "fp+tn", "tp+fp", "fn+tn", "tp+fn+fp+tn"]) {
    const count = sum(key.split("+").map(cell => cells[cell]));
    write(key, amount(count), [count]);
  }
  for (const key of ["fn", "fp"]) {
    const shade = cells[key] / Math.max(cells.fn, cells.fp) || 0;
    for (const part of document.querySelectorAll(`[data-live="${key}"]`)) {
      part.parentNode.className = shade ? "wrong" : "none";
      part.parentNode.style.setProperty("--shade", shade);
    }
  }
  const measures = {};
  for (const name in stop.measures) {
    const [value, low, high] = (measures[name] = isHome ? stop.measures[name].map(number) : measureAt(stop, name, prevalence));
    write(name, decimal(value), [value]);
    write(`${name}.interval`, Number.isNaN(low) ? "" : `${decimal(low)} to ${decimal(high)}`, [low, high]);
  }
  const { tp, fn, fp } = population;
  const figures = { cases: data.population, flagged: tp + fp, right: tp, missed: fn };
  const rounded = value => (value < 10 ? amount(value) : grouped(value, 0));
  element("sentence").textContent = data.sentence.map(part => (part.figure ? rounded(figures[part.figure]) : part.text)).join("");
  if (!isMoved) live.forEach((part, index) => (part.textContent = reported[index]));

  const texts = [stop.rule, percent(prevalence) + (isHome ? `, ${data.source}` : "")];
  sliders.forEach((slider, index) => {
    slider?.setAttribute("aria-valuetext", texts[index]);
    if (slider) element(`${slider.id}-text`).textContent = texts[index].replace(/^flag when .* (?=[<>]= )/, "");
  });
  element("moved").hidden = !isMoved;
  element("moved").textContent =
    `That sentence, the next two tables and the pink marks now show: ${[stop.rule, `prevalence ${texts[1]}`].filter(Boolean).join("; ")}. ` +
    `${isHome ? "" : "The counts are expected ones. "}The rest of the page is as reported.`;
  document.body.classList.toggle("is-moved", isMoved);
  for (const plot of document.querySelectorAll("svg[data-kind]")) {
    if (isMoved || !data.is_reported) draw(plot, stop, prevalence, measures, isHome);
    else plot.querySelectorAll("path").forEach(path => path.removeAttribute("d"));
  }
}

sliders.forEach(slider => slider?.addEventListener("input", update));
element("reset").addEventListener("click", () => {
  sliders.forEach(slider => slider && (slider.value = slider.defaultValue));
  update();
});
document.querySelector(".sliders").hidden = false;
update();
