import {byId, get, grouped, html, note, show, svg, table} from "./dom.js";
import {offerHistories} from "./history.js";
import {drawStar} from "./star.js";

const seconds = 120;
const shownRejects = 8;

function sparkline(rates) {
  const top = Math.max(...rates, 1);
  const first = seconds - rates.length;
  const line = rates.map((rate, i) => `${first + i + 1},${29 - 27 * rate / top}`).join(" ");
  return svg("svg", {class: "spark", viewBox: `0 0 ${seconds} 30`, preserveAspectRatio: "none", "aria-hidden": true},
    svg("polygon", {points: `${first + 1},30 ${line} ${seconds},30`}), svg("polyline", {points: line}));
}

function behind(sources) {
  if (sources.some(s => s.error)) return html("span", "warn", "unknown");
  const units = new Map();
  for (const s of sources.filter(s => s.unit)) units.set(s.unit, (units.get(s.unit) ?? 0) + s.behind);
  return [...units].map(([unit, amount]) => `${grouped(amount)} ${unit}`).join(", ") || "–";
}

function streamRow(stream, kind, live) {
  const own = (byName, otherwise) => Object.hasOwn(byName, stream.name) ? byName[stream.name] : otherwise;
  const rates = own(live.rates, []);
  const recent = rates.slice(-5);
  const rate = Math.round(recent.reduce((a, b) => a + b, 0) / (recent.length || 1));
  return html("tr", kind, html("td", "name", stream.name), html("td", "chart", sparkline(rates)),
    [grouped(rate), grouped(own(live.read, 0)), behind(stream.sources), html("span", stream.rejects ? "warn" : "quiet", grouped(stream.rejects))]
      .map(value => html("td", "number", value)));
}

function rejects(streams) {
  const latest = streams.flatMap(s => s.latest_rejects ?? []).reverse()
    .sort((a, b) => Date.parse(b.rejected_at) - Date.parse(a.rejected_at)).slice(0, shownRejects);
  if (latest.length === 0) return note("None.");
  return table(["at", "stream", "position", "reason", "record"], latest.map(r => html("tr", "",
    html("td", "quiet", new Date(r.rejected_at).toLocaleString("sv")), html("td", "", r.stream), html("td", "quiet", r.position),
    html("td", "long", r.reason), html("td", "long", html("code", "", r.record)))));
}

function announce(state, problems) {
  byId("state").textContent = byId("state").dataset.state = state;
  byId("problem").hidden = problems.length === 0;
  byId("problem").textContent = problems.join("\n");
}

function render(live) {
  const {status} = live;
  byId("pipeline").textContent = live.pipeline;
  document.title = `${live.pipeline} · Starload`;
  if (!status) return announce(live.state, [live.error]);
  const streams = [...status.dimensions, ...status.facts];
  announce(live.state, streams.flatMap(s => s.sources.filter(source => source.error).map(source => `${s.name}: ${source.error}`)));
  const rows = (all, kind) => all.filter(s => s.sources.length).map(s => streamRow(s, kind, live));
  show(byId("streams"), ...rows(status.facts, "fact"), ...rows(status.dimensions, "dimension"));
  show(byId("rejects"), rejects(streams));
  offerHistories(status.dimensions);
  drawStar(status);
  onresize = () => drawStar(status);
}

async function refresh() {
  await get("api/live").then(render, () => announce("not running", ["The run has ended, or cannot be reached. This is how it last stood."]));
  setTimeout(refresh, 1000);
}

refresh();
