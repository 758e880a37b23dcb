// The diagram: facts and their aggregates in the middle, and dimensions on either side.
import {byId, html, plural, show, svg} from "./dom.js";

const warning = (count, text) => count > 0 && html("span", "warn", text);

function card(kind, name, ...lines) {
  const node = html("div", `node ${kind}`, html("b", "", name), lines.filter(Boolean).map(line => html("div", "", line)));
  node.dataset.id = `${kind} ${name}`;
  return node;
}

const rekeys = s => warning(s.pending_rekeys, `${plural(s.pending_rekeys, "re-key")} pending`);

function dimensionCard(d) {
  return card("dimension", d.name,
    d.members !== undefined && plural(d.members, d.calendar ? "day" : "member"),
    d.release && `release ${d.release}${d.manager ? ` of ${d.manager}` : ""}`,
    warning(d.placeholders, plural(d.placeholders ?? 0, "placeholder")),
    warning(d.publication?.unpublished_changes, "unpublished changes"),
    rekeys(d));
}

const factCard = f => card("fact", f.name,
  plural(f.rows, "row"), plural(f.load_count, "load"), warning(f.waiting, `${plural(f.waiting, "row")} waiting`), rekeys(f));

const aggregateCard = a => card("aggregate", a.name,
  !a.built ? "not built yet" : a.reflects.some(r => r.release < r.latest_release) ? warning(1, "a release behind") : "aggregate");

export function drawStar({dimensions, facts, aggregates}) {
  const half = Math.ceil(dimensions.length / 2);
  const middle = facts.flatMap(f => [factCard(f), ...aggregates.filter(a => a.fact === f.name).map(aggregateCard)]);
  const star = byId("star");
  show(star, ...[dimensions.slice(0, half).map(dimensionCard), middle, dimensions.slice(half).map(dimensionCard)]
    .map(cards => html("div", "column", cards)));

  const frame = star.getBoundingClientRect();
  const boxes = new Map([...star.querySelectorAll(".node")].map(node => [node.dataset.id, node.getBoundingClientRect()]));
  const links = [
    ...facts.flatMap(f => f.lookups.map(l => [`fact ${f.name}`, `dimension ${l.dimension}`, "lookup"])),
    ...dimensions.flatMap(d => d.lookups.map(l => [`dimension ${d.name}`, `dimension ${l.dimension}`, "outrigger"])),
    ...aggregates.map(a => [`fact ${a.fact}`, `aggregate ${a.name}`, "summary"]),
  ];
  star.prepend(svg("svg", {"aria-hidden": true},
    ...links.map(([from, to, kind]) => svg("path", {class: kind, d: curve(boxes.get(from), boxes.get(to), frame)}))));
}

// Joins the facing sides of two boxes, or the middles of two in one column, behind those in between.
function curve(a, b, frame) {
  const apart = Math.sign(Math.round(b.x - a.x));
  const end = (box, side) => [box.x + box.width * (1 + side) / 2 - frame.x, box.y + box.height / 2 - frame.y];
  const [[x1, y1], [x2, y2]] = [end(a, apart), end(b, -apart)];
  return `M${x1},${y1} C${(x1 + x2) / 2},${y1} ${(x1 + x2) / 2},${y2} ${x2},${y2}`;
}
