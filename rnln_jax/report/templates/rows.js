// The rows of the fit, as `pack` in rows.py wrote them, and the search among them.

const through = (stream, parts) => new Response(new Blob(parts).stream().pipeThrough(stream));

async function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const fit = await through(new DecompressionStream("deflate"), [bytes]).json();
  let found = 0;
  const rows = fit.posteriors.map((posterior, index) => {
    const row = { index, id: fit.names[0][index], group: fit.names[1]?.[index] };
    if (posterior >= 0) row.posterior = posterior;
    if (index < fit.ranked) {
      found += posterior;
      row.rank = index + 1;
      row.false_leads = Math.max(row.rank - found, 0);
      row.q_value = row.false_leads / row.rank;
      if (fit.hidden) {
        row.recall = found / fit.hidden;
        row.enrichment = (row.recall * fit.candidates) / row.rank;
      }
    } else if (index < fit.ranked + fit.known) {
      row.status = "already known";
    } else if (posterior >= 0) {
      row.status = `checked, and ${posterior ? "positive" : "negative"}`;
    } else {
      row.status = "in your table, but not ranked";
    }
    row.reasons = fit.reasons[index] ?? [];
    return row;
  });
  return { ...fit, rows };
}

const plain = (text) => text.trim().toLowerCase();

function rowsByName(rows) {
  const byName = new Map();
  for (const row of rows) {
    for (const name of [row.id, row.group]) {
      const key = name && plain(name);
      if (byName.has(key)) byName.get(key).push(row);
      else if (key) byName.set(key, [row]);
    }
  }
  return byName;
}

// Splits pasted text into names. A name that the table has stays whole, whatever is in it.
function splitNames(text, has, separators = [/[\r\n]+/, /\t/, /[,;]/]) {
  const bare = text.trim().replace(/^(["'])(.*)\1$/, "$2");
  const whole = [text.trim(), bare].find(has);
  if (whole) return [whole];
  if (separators.length) {
    return text.split(separators[0]).flatMap((part) => splitNames(part, has, separators.slice(1)));
  }
  const words = bare.split(/\s+/).filter(Boolean);
  return words.some(has) ? words : [bare].filter(Boolean);
}

// The rows with each name, and the names that no row has. A lone name may be part of an id.
function search(text, byName) {
  const has = (name) => byName.has(plain(name));
  const names = [...new Set(splitNames(text, has))];
  const missing = names.filter((name) => !has(name));
  const partial = names.length === 1 && missing.length === 1;
  const keys = names.map(plain);
  const matches = partial ? [...byName.keys()].filter((key) => key.includes(keys[0])) : keys;
  return { names, missing, partial, rows: [...new Set(matches.flatMap((key) => byName.get(key) ?? []))] };
}
