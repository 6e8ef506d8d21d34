// A table that sorts by any column, and saves as CSV. `describe` returns {columns, rows}. A row is
// {values, leads}. A value is text, a number, null, or {text, order} if it sorts by a number.

// More would make every menu slow. The rows are sorted first, and the CSV has them all.
const MOST_ROWS = 1000;

const NATURAL_ORDER = new Intl.Collator("en", {numeric: true});

function isBlank(value) {
  return (value ?? "") === "";
}

// Blanks come last in either direction.
function sortRows(rows, column, direction) {
  const orderOf = ({values}) => values[column]?.order ?? values[column];
  return [...rows].sort((one, other) => {
    const [left, right] = [one, other].map(orderOf);
    if (isBlank(left) || isBlank(right)) return isBlank(left) - isBlank(right);
    const areNumbers = typeof left === "number" && typeof right === "number";
    return direction * (areNumbers ? left - right : NATURAL_ORDER.compare(left, right));
  });
}

function tableCell(value) {
  if (typeof value === "number") return element("td", {className: "number"}, showNumber(value));
  const text = value?.text ?? value ?? "";
  return element("td", {className: text.length > 48 ? "long" : ""}, text);
}

function tableHeading(key, name, sort, isNumeric) {
  const words = name.split(/(?<=_)(?=...)/).flatMap((word, at) => at > 0 ? [element("wbr", {}), word] : word);
  const sorter = button(words, null, () => changeView(sorter, {[key]: sort === name ? `-${name}` : name}));
  sorter.dataset.key = name;
  const ariaSort = sort === name ? "ascending" : sort === `-${name}` ? "descending" : null;
  return element("th", {scope: "col", ariaSort, className: isNumeric ? "number" : ""}, sorter);
}

function sortableTable(study, name, describe) {
  const key = `sort-${name}`;
  let shown;
  const frame = element("div", {className: "scroll", tabIndex: 0, role: "region", ariaLabel: name});
  const overflow = paragraph("aside", "");
  const save = button("Save CSV", `Save CSV of ${name}`, () => saveCsv(study, [name], [
    shown.columns, ...shown.rows.map(({values}) => values.map((value) => value?.text ?? value))]));
  return {
    node: element("div", {}, frame, overflow, element("div", {className: "actions"}, save)),
    update() {
      const {columns, rows} = describe();
      const sort = addressed().get(key) ?? "";
      const column = columns.indexOf(sort.replace(/^-/, ""));
      shown = {columns, rows: column < 0 ? rows : sortRows(rows, column, sort[0] === "-" ? -1 : 1)};
      const used = [...columns.keys()].filter((at) => rows.some(({values}) => !isBlank(values[at])));
      const isNumeric = (at) => rows.some(({values}) => typeof values[at] === "number");
      refill(frame, element("table", {},
        element("thead", {}, element("tr", {},
          used.map((at) => tableHeading(key, columns[at], sort, isNumeric(at))))),
        element("tbody", {}, shown.rows.slice(0, MOST_ROWS).map(({values, leads}) =>
          element("tr", {className: leads ? "leads" : ""}, used.map((at) => tableCell(values[at])))))));
      overflow.hidden = rows.length <= MOST_ROWS;
      overflow.textContent =
        `These are the first ${showNumber(MOST_ROWS)} of ${showNumber(rows.length)} rows. The CSV has them all.`;
    },
  };
}
