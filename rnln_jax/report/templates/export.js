// A table of text and numbers as a file or on the clipboard, in forms that keep text as text.

const asMarkup = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

// By the rules of predictions.tsv: an apostrophe before a formula, and quotes around a tab.
function asTsv(table) {
  const field = (cell = "") => {
    if (typeof cell === "number") return cell;
    const text = /^\s*[=+\-@]/.test(cell) && !/^[+-]?\d+(\.\d+)?$/.test(cell) ? `'${cell}` : cell;
    return /["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return table.map((cells) => `${cells.map(field).join("\t")}\n`).join("");
}

// Excel, LibreOffice and Google Sheets each have their own mark for a pasted cell that is text.
function asHtml(table) {
  const field = (cell = "") => {
    if (typeof cell === "number") return `<td sdval="${cell}">${cell}</td>`;
    const sheets = asMarkup(JSON.stringify({ 1: 2, 2: cell })).replaceAll('"', "&#34;");
    const marks = `style="mso-number-format:'\\@'" sdnum="1033;0;@" data-sheets-value="${sheets}"`;
    return `<td ${marks}>${asMarkup(cell)}</td>`;
  };
  const lines = table.map((cells) => `<tr>${cells.map(field).join("")}</tr>`);
  return `<meta charset="utf-8"><table>${lines.join("")}</table>`;
}

// A gzip stream holds all that a zip entry needs: the deflated bytes, their CRC and their length.
async function asZip(files) {
  const words = (...values) => Uint16Array.from(values);
  const longs = (...values) => Uint32Array.from(values);
  const entries = [];
  const directory = [];
  for (const [name, text] of Object.entries(files)) {
    const gzip = await through(new CompressionStream("gzip"), [text]).blob();
    const [data, crc, length] = [gzip.slice(10, -8), gzip.slice(-8, -4), gzip.slice(-4)];
    const fields = [words(20, 0, 8, 0, 33), crc, longs(data.size), length, words(name.length, 0)];
    const offset = new Blob(entries).size;
    directory.push("PK\x01\x02", words(20), ...fields, words(0, 0, 0), longs(0, offset), name);
    entries.push("PK\x03\x04", ...fields, name, data);
  }
  const count = Object.keys(files).length;
  const sizes = longs(new Blob(directory).size, new Blob(entries).size);
  return new Blob([...entries, ...directory, "PK\x05\x06", words(0, 0, count, count), sizes, words(0)]);
}

function asXlsx(table) {
  const code = (character) => `_x${character.charCodeAt(0).toString(16).padStart(4, "0")}_`;
  const field = (cell) => {
    if (typeof cell !== "string") return cell === undefined ? "<c/>" : `<c><v>${cell}</v></c>`;
    const text = asMarkup(cell).replace(/[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[\da-f]{4}_)/gi, code);
    return `<c t="inlineStr"><is><t xml:space="preserve">${text}</t></is></c>`;
  };
  const lines = table.map((cells) => `<row>${cells.map(field).join("")}</row>`);
  const schemas = "http://schemas.openxmlformats.org";
  const main = `xmlns="${schemas}/spreadsheetml/2006/main"`;
  const relations = `${schemas}/officeDocument/2006/relationships`;
  const link = (type, target) =>
    `<Relationships xmlns="${schemas}/package/2006/relationships">` +
    `<Relationship Id="a" Type="${relations}/${type}" Target="${target}"/></Relationships>`;
  const part = (name, type) =>
    `<Override PartName="/xl/${name}.xml" ` +
    `ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`;
  return asZip({
    "[Content_Types].xml":
      `<Types xmlns="${schemas}/package/2006/content-types"><Default Extension="rels" ` +
      `ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
      `${part("workbook", "sheet.main")}${part("worksheets/sheet1", "worksheet")}</Types>`,
    "_rels/.rels": link("officeDocument", "xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": link("worksheet", "worksheets/sheet1.xml"),
    "xl/workbook.xml":
      `<workbook ${main} xmlns:r="${relations}">` +
      `<sheets><sheet name="rows" sheetId="1" r:id="a"/></sheets></workbook>`,
    "xl/worksheets/sheet1.xml":
      `<worksheet ${main}><cols><col min="1" max="${table[0].length}" width="18" customWidth="1"/>` +
      `</cols><sheetData>${lines.join("")}</sheetData></worksheet>`,
  });
}

// `how` is "xlsx", "tsv" or "copy". Returns what to tell the reader.
async function take(how, table, stem) {
  if (how === "copy") {
    const forms = Object.entries({ "text/plain": asTsv(table), "text/html": asHtml(table) });
    const blobs = forms.map(([type, text]) => [type, new Blob([text], { type })]);
    try {
      await navigator.clipboard.write([new ClipboardItem(Object.fromEntries(blobs))]);
      return "Copied. Paste into a spreadsheet.";
    } catch {
      return "This browser did not allow the copy. Download the rows instead.";
    }
  }
  const link = document.createElement("a");
  link.href = URL.createObjectURL(how === "xlsx" ? await asXlsx(table) : new Blob([asTsv(table)]));
  link.download = `${stem}.${how}`;
  link.click();
  return `Downloaded as ${link.download}.`;
}
