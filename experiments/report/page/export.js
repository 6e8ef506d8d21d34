// Files for the reader to take away.

function download(study, words, extension, type, content) {
  const stem = [study.title, ...words].join("-").replace(/[^\p{L}\p{N}_=]+/gu, "-")
    .replace(/^-|-$/g, "").slice(-120);
  const href = URL.createObjectURL(new Blob([content], {type}));
  element("a", {href, download: `${stem}.${extension}`}).click();
  // A browser that asks where to save reads the file only afterwards.
  setTimeout(() => URL.revokeObjectURL(href), 600_000);
}

// As in results.csv, text that a spreadsheet would run as a formula gets an apostrophe in front, and
// a semicolon is quoted, since some spreadsheets split there. D3's own writer does neither.
function csvField(value) {
  if (typeof value !== "string") return value ?? "";
  const text = value.replace(/^[=+\-@\t\r]/, "'$&");
  return /[,;"\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

// The first line names the columns.
function saveCsv(study, words, lines) {
  download(study, words, "csv", "text/csv",
           lines.map((line) => `${line.map(csvField).join(",")}\n`).join(""));
}

function saveSvg(study, words, svg) {
  // A name may hold characters that XML does not allow.
  const text = new XMLSerializer().serializeToString(svg)
    .replace(/[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/g, "\ufffd");
  download(study, words, "svg", "image/svg+xml", `<?xml version="1.0" encoding="UTF-8"?>\n${text}\n`);
}
