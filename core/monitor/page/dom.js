// All content is built with these, which take strings as text and never as markup.

export function html(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.flat().filter(child => child || child === 0));
  return element;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export function table(names, rows) {
  return html("table", "", html("thead", "", html("tr", "", names.map(name => html("th", "", name)))), html("tbody", "", rows));
}

// Replaces an element's content only if that differs, so that a selection in it survives.
export function show(element, ...children) {
  const next = element.cloneNode();
  next.append(...children);
  if (!next.isEqualNode(element)) element.replaceChildren(...next.childNodes);
}

export const byId = id => document.getElementById(id);
export const note = text => html("p", "note", text);
export const grouped = n => n.toLocaleString("en");
export const plural = (n, noun) => `${grouped(n)} ${noun}${n === 1 ? "" : "s"}`;

export async function get(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}
