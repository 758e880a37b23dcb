// A member's versions as a timeline. The member is kept in the address, so that it can be linked to.
import {byId, get, html, note, show, table} from "./dom.js";

const form = byId("member");
const beginning = Date.UTC(1900, 0, 1);
let dimensions;

export function offerHistories(all) {
  if (dimensions) return;
  dimensions = all.filter(d => !d.calendar);
  form.closest("section").hidden = dimensions.length === 0;
  if (dimensions.length === 0) return;
  form.dimension.append(...dimensions.map(d => new Option(d.name, d.name)));
  form.dimension.onchange = () => askForKey([]);
  form.onsubmit = event => {
    event.preventDefault();
    const before = location.hash;
    location.hash = new URLSearchParams(new FormData(form));
    if (location.hash === before) load();
  };
  onhashchange = load;
  load();
}

function askForKey(values) {
  const {key} = dimensions[form.dimension.selectedIndex];
  byId("key").replaceChildren(...key.map((name, i) =>
    Object.assign(html("input"), {name: "key", placeholder: name, ariaLabel: name, value: values[i] ?? ""})));
}

async function load() {
  const member = new URLSearchParams(location.hash.slice(1));
  const index = dimensions.findIndex(d => d.name === member.get("dimension"));
  form.dimension.selectedIndex = Math.max(index, 0);
  askForKey(member.getAll("key"));
  if (index < 0) return show(byId("history"), note("Give a natural key to see its versions."));
  try {
    const history = await get(`api/history?${member}`);
    show(byId("history"), ...history.versions.length ? [timeline(history.versions), versions(history)] : [note("There is no such member.")]);
  } catch (error) {
    show(byId("history"), note(error.message));
  }
}

const timeless = v => Date.parse(v.valid_from) <= beginning;
const moment = time => time.replace("T00:00:00Z", "").replace("T", " ").replace("Z", " UTC");

// A version is as wide as it lasted, within limits that keep each one legible. A gap is a time when the member was deleted.
function timeline(all) {
  const spans = all.flatMap((v, i) => {
    const next = all[i + 1]?.valid_from ?? null;
    const own = {from: v.valid_from, to: v.valid_to, version: v};
    return v.valid_to === next ? [own] : [own, {from: v.valid_to, to: next}];
  });
  const length = s => s.to && Date.parse(s.from) > beginning ? Date.parse(s.to) - Date.parse(s.from) : 0;
  const longest = spans.reduce((most, s) => Math.max(most, length(s)), 1);
  return html("ol", "timeline", spans.map(s => {
    const v = s.version;
    const kind = !v ? "deleted" : v.inferred ? "inferred" : s.to ? "closed" : "current";
    const span = html("li", kind,
      html("div", "", v ? [html("b", "", `v${v.version}`), v.inferred ? "placeholder" : v.reason] : "deleted"),
      html("time", "", v && timeless(v) ? "always" : moment(s.from)));
    span.style.flexGrow = length(s) ? 100 * length(s) / longest : 50;
    return span;
  }));
}

function versions({columns, versions: all}) {
  return table(["version", "key", "from", "to", ...columns], all.map((v, i) => html("tr", "",
    [String(v.version), v.key, moment(v.valid_from), v.valid_to ? moment(v.valid_to) : "open"].map(text => html("td", "quiet", text)),
    v.values.map((value, c) => html("td", "", html("span",
      `${i > 0 && value !== all[i - 1].values[c] ? "changed" : ""} ${value === null ? "null" : ""}`, value ?? "null"))))));
}
