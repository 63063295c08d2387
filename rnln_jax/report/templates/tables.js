// Tables that sort, and that draw a long list a hundred rows at a time.

const STEP = 100;
const byText = new Intl.Collator("en", { numeric: true }).compare;
const whole = (number) => Math.round(number).toLocaleString("en");
const counted = (count, noun) => `${whole(count)} ${noun}${Math.round(count) === 1 ? "" : "s"}`;

function percent(share) {
  if (share > 0.999 && share < 1) return ">99.9%";
  if (share > 0 && share < 0.0001) return "<0.01%";
  return `${(100 * share).toFixed(share > 0 && share < 0.01 ? 2 : 1)}%`;
}

function element(tag, className, ...content) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content);
  return made;
}

// Calls `sort(heading, sign)` when a heading is chosen: 1 the first time, and −1 the next.
function onSort(table, sort) {
  const headings = table.querySelectorAll("th[data-key]");
  for (const heading of headings) {
    // The best rows come first, and theirs is the highest chance.
    const orders = ["ascending", "descending"];
    const [first, second] = heading.dataset.key === "posterior" ? orders.reverse() : orders;
    const choose = () => {
      const again = heading.getAttribute("aria-sort") === first;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", again ? second : first);
      sort(heading, again ? -1 : 1);
      table.parentElement.scrollTop = 0;
    };
    heading.addEventListener("click", choose);
    heading.addEventListener("keydown", (event) => event.key === "Enter" && choose());
  }
}

function drawRow(row) {
  const cell = (key, ...content) => element("td", key, ...content);
  const name = (key) => cell(key, element("bdi", "", row[key]));
  const line = element("tr", "", cell("rank", row.rank ? whole(row.rank) : "–"), name("id"));
  if (row.group !== undefined) line.append(name("group"));
  if (row.status) {
    line.append(Object.assign(cell("status", row.status), { colSpan: 4 }));
    return line;
  }
  const reasons = row.reasons.map(([part, column, text]) => {
    const size = element("span", part > 0 ? "up" : "down", `${part > 0 ? "▲" : "▼"}\xa0${Math.abs(part).toFixed(2)}`);
    return element("div", "", size, " ", element("bdi", "", column), ` ${text}`);
  });
  line.append(
    cell("posterior", percent(row.posterior)),
    cell("q_value", percent(row.q_value)),
    cell("false_leads", row.false_leads < 100 ? row.false_leads.toFixed(1) : whole(row.false_leads)),
    cell("why", ...reasons),
  );
  return line;
}

// The rows as cells to take away, under the headings of predictions.tsv.
function cellsOf(rows, headings) {
  const numbers = ["rank", "posterior", "q_value", "enrichment", "recall"];
  const reason = ([part, column, text]) => `${column} ${text} ${part > 0 ? "raises" : "lowers"}`;
  const lines = rows.map((row) => [
    ...[row.id, row.group].slice(0, headings.length),
    ...numbers.map((key) => row[key] && Number(row[key].toPrecision(7))),
    row.status ?? (row.reasons.map(reason).join("; ") || undefined),
  ]);
  return [[...headings, ...numbers, "why"], ...lines];
}

// Runs a section's table of rows and its buttons. Returns the function that gives it its rows.
function rowsTable(section, headings, stem) {
  const [results, table, more, status, printed] = [".results", "table.rows", ".more", "[role=status]", ".printed"].map(
    (selector) => section.querySelector(selector),
  );
  const body = table.tBodies[0];
  let rows = [];
  let compare = () => 0;

  const drawMore = () => {
    body.append(...rows.slice(body.rows.length, body.rows.length + STEP).map(drawRow));
    more.hidden = body.rows.length === rows.length;
    more.textContent = `Show more (${whole(body.rows.length)} of ${whole(rows.length)} are shown)`;
  };
  const show = (chosen) => {
    rows = chosen.toSorted(compare);
    results.hidden = !rows.length;
    status.textContent = "";
    printed.textContent = rows.length > PRINTED ? `Printed: ${PRINTED} of these ${whole(rows.length)} rows.` : "";
    body.replaceChildren();
    drawMore();
    table.parentElement.scrollTop = 0;
  };

  more.addEventListener("click", drawMore);
  onSort(table, ({ dataset: { key } }, sign) => {
    // Every number follows the rank, which no rounding can tie. Unranked rows stay last.
    const byRank = (a, b) => !a.rank - !b.rank || sign * (a.index - b.index);
    const byName = (a, b) => sign * byText(a[key], b[key]) || a.index - b.index;
    compare = key === "id" || key === "group" ? byName : byRank;
    show(rows);
  });
  for (const button of section.querySelectorAll("[data-take]")) {
    button.addEventListener("click", async () => {
      status.textContent = await take(button.dataset.take, cellsOf(rows, headings), stem(rows.length));
    });
  }
  return show;
}
