"use strict";

const sliders = [...document.querySelectorAll("#weights input")];
const table = document.querySelector("#ranking tbody");
// A slider snaps to its steps, so a weight is read from it only once it has been moved.
const weights = new Map(sliders.map((slider) => [slider, Number(slider.defaultValue)]));

function logWind(row) {
  if (!(sliders[0].name in row.dataset)) return null;
  const term = (slider) =>
    Number(row.dataset[slider.name]) * (slider.disabled ? 1 : weights.get(slider));
  return sliders.reduce((sum, slider) => sum + term(slider), 0);
}

function bestFirst(one, other) {
  return (
    (one.log === null) - (other.log === null) ||
    other.row.dataset.eligible - one.row.dataset.eligible ||
    other.log - one.log ||
    one.row.dataset.rules - other.row.dataset.rules ||
    one.row.dataset.position - other.row.dataset.position
  );
}

function figure(value) {
  return value === 0 || Math.abs(value) >= 1e-3 ? value.toFixed(3) : value.toExponential(1);
}

function rerank() {
  const standings = [...table.rows].map((row) => ({ row, log: logWind(row) })).sort(bestFirst);
  for (const { row, log } of standings) {
    if (log !== null) {
      row.querySelector(".wind").textContent = figure(Math.exp(log));
      row.querySelector(".log").textContent = figure(log);
      row.querySelector("meter").value = Math.exp(log);
    }
    table.append(row);
  }
}

for (const slider of sliders) {
  slider.addEventListener("input", () => {
    weights.set(slider, slider.valueAsNumber);
    slider.parentElement.querySelector("output").value = slider.value;
    rerank();
  });
}

const FEW_ROWS = 12;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Only a cell's own figure counts, not the small print under it. A dash sorts last.
function sortKey(cell) {
  const text = (cell.firstChild?.textContent ?? "").trim();
  const number = Number(text.replace(/[,%<>]/g, "") || NaN);
  return text === "–" ? null : Number.isNaN(number) ? cell.textContent : number;
}

function compare(one, other, sign) {
  if (one === null || other === null) return (one === null) - (other === null);
  if (typeof one === "number" && typeof other === "number") return sign * (one - other);
  return sign * String(one).localeCompare(String(other), undefined, { numeric: true });
}

function makeSortable(table, refresh) {
  const heads = [...table.tHead.rows[0].cells];
  heads.forEach((head, column) => {
    const onclick = () => {
      const sign = head.getAttribute("aria-sort") === "descending" ? 1 : -1;
      for (const each of heads) each.removeAttribute("aria-sort");
      head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const keyed = [...table.tBodies[0].rows].map((row) => [sortKey(row.cells[column]), row]);
      keyed.sort(([one], [other]) => compare(one, other, sign));
      for (const [, row] of keyed) table.tBodies[0].append(row);
      refresh();
    };
    head.append(element("button", { onclick }, ...head.childNodes));
  });
}

// Spaces and commas do not count, so "x>1000" finds "x > 1,000".
function searchable(text) {
  return text.toLowerCase().replace(/[\s,]/g, "");
}

// What a row shows once it is unfolded. The inside of a closed <details> is not on the screen.
function shownText(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  const parts = node.matches("details:not([open])") ? [node.firstElementChild] : node.childNodes;
  const text = [...parts].map(shownText).join("");
  return node.dataset.search ? `${node.dataset.search}|${text}` : text;
}

// Gives the function that shows the rows which match, and says how many it leaves out.
function makeSearchable(table) {
  const label = table.parentElement.getAttribute("aria-label");
  const search = element("input", { type: "search", placeholder: "Search" });
  const [status, more] = [element("span", { className: "note" }), element("button")];
  let isWhole = false;
  function refresh() {
    const [rows, wanted] = [[...table.tBodies[0].rows], searchable(search.value)];
    let found = 0;
    for (const row of rows) {
      const isMatch = !wanted || searchable(shownText(row)).includes(wanted);
      row.classList.toggle("folded", !isMatch || (++found > FEW_ROWS && !isWhole));
    }
    const shown = isWhole ? found : Math.min(found, FEW_ROWS);
    status.textContent = `Showing ${shown} of ${found}${wanted ? ` that match, among ${rows.length}` : ""}.`;
    more.textContent = isWhole ? "Show fewer" : `Show all ${found}`;
    more.hidden = found <= FEW_ROWS;
  }
  search.setAttribute("aria-label", `Search: ${label}`);
  search.oninput = refresh;
  more.onclick = () => {
    isWhole = !isWhole;
    refresh();
  };
  table.parentElement.before(element("div", { className: "tools" }, search));
  table.parentElement.after(element("div", { className: "tools" }, status, more));
  refresh();
  return refresh;
}

// A name too long for its column breaks between its words.
const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
const long = [];
while (texts.nextNode()) if (/[\w/]{21}/.test(texts.currentNode.data)) long.push(texts.currentNode);
for (const text of long.filter((each) => each.parentElement.closest("h1, h3, td, th"))) {
  const words = text.data.split(/(?<=[_/])/);
  text.replaceWith(...words.flatMap((word) => [word, element("wbr")]));
}

for (const each of document.querySelectorAll(".scroll > table:not([id])")) {
  const count = each.tBodies[0].rows.length;
  if (count > 1) makeSortable(each, count > FEW_ROWS ? makeSearchable(each) : () => {});
}
