// What each section of the page does.

// Runs `update` on input, and whenever the page is shown: Back restores a field with no event.
function follow(field, update) {
  field.addEventListener("input", update);
  addEventListener("pageshow", () => setTimeout(update));
  update();
}

function runColumns(section) {
  const [table, input, output] = ["table", "input", "output"].map((tag) => section.querySelector(tag));
  const lines = [...table.tBodies[0].rows];
  onSort(table, ({ cellIndex }, sign) => {
    const text = (line) => line.cells[cellIndex].textContent;
    table.tBodies[0].append(...lines.toSorted((a, b) => sign * byText(text(a), text(b))));
  });
  follow(input, () => {
    const wanted = plain(input.value);
    const matches = (line) => [...line.cells].some((cell) => plain(cell.textContent).includes(wanted));
    const found = lines.filter((line) => !line.classList.toggle("unmatched", !matches(line)));
    output.value = wanted ? `${whole(found.length)} of ${whole(lines.length)} match` : "";
  });
}

function describeList(fit, count) {
  if (!count) return `The list is empty. Even the best row is a false lead with a chance of ${percent(fit.rows[0].q_value)}.`;
  const last = fit.rows[count - 1];
  const gain = fit.hidden
    ? ` The list is ${last.enrichment.toFixed(1)} times as rich in positives as a random pick, and holds ${percent(last.recall)} of the hidden ones.`
    : "";
  const cut = count === fit.ranked && count < fit.candidates ? " The page holds no more: for a longer list, use predictions.tsv." : "";
  const leads = `${counted(last.false_leads, "false lead")} (${percent(last.q_value)})`;
  return `${counted(count, "row")}, with ${fit.best_case ? "at best" : "about"} ${leads}.${gain}${cut}`;
}

function runList(section, fit) {
  const [length, share] = section.querySelectorAll("input");
  const show = rowsTable(section, fit.headings, (count) => `top_${count}_candidates`);
  section.querySelector("th.rank").setAttribute("aria-sort", "ascending");
  section.querySelector(".static").remove();
  const update = () => {
    const count = Math.min(Math.max(Math.floor(length.value), 0), fit.ranked);
    section.querySelector("output").value = describeList(fit, count);
    share.placeholder = count ? Number((100 * fit.rows[count - 1].q_value).toPrecision(2)) : "";
    show(fit.rows.slice(0, count));
  };
  length.addEventListener("input", () => (share.value = ""));
  share.addEventListener("input", () => {
    if (share.value === "") return;
    length.value = fit.rows.findLastIndex((row) => row.q_value <= share.value / 100) + 1;
    update();
  });
  follow(length, update);
}

function describeSearch(fit, { names, missing, partial, rows }) {
  const quoted = (list) => list.slice(0, 200).map((name) => `“${name}”`).join(", ") + (list.length > 200 ? ", …" : "");
  const where = fit.whole ? "not in your table" : "not in this page: look in predictions.tsv";
  const absent = missing.length ? `${quoted(missing)} ${missing.length > 1 ? "are" : "is"} ${where}.` : "";
  if (!rows.length) return absent;
  if (partial) return `${absent} It is part of a name in ${counted(rows.length, "row")}:`;
  if (names.length > 1) {
    return `Found ${whole(names.length - missing.length)} of your ${whole(names.length)} names, in ${counted(rows.length, "row")}. ${absent}`;
  }
  if (rows.length > 1) return `${quoted(names)} has ${counted(rows.length, "row")}.`;
  const [{ status, rank, posterior }] = rows;
  const chance = () => `${fit.best_case ? "at best a" : "a"} chance of ${percent(posterior)} of being positive`;
  return `${quoted(names)} is ${status ?? `ranked ${whole(rank)} of ${whole(fit.candidates)}, with ${chance()}`}.`;
}

function runSearch(section, fit) {
  const field = section.querySelector("textarea");
  const show = rowsTable(section, fit.headings, (count) => `${count}_rows_found`);
  let byName;
  follow(field, () => {
    const found = field.value.trim() && search(field.value, (byName ??= rowsByName(fit.rows)));
    section.querySelector("output").value = found ? describeSearch(fit, found) : "";
    section.classList.toggle("in-use", Boolean(found));
    show(found ? found.rows : []);
  });
}

runColumns(document.getElementById("columns"));
const fit = await unpack(document.getElementById("packed").textContent);
if (fit.ranked) runList(document.getElementById("candidates"), fit);
runSearch(document.getElementById("find"), fit);
document.body.classList.add("ready");
