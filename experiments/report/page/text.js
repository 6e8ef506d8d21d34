// Elements, numbers and lists. Strings become text nodes, never markup, since users wrote them.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) made.append(child);
  return made;
}

function paragraph(className, text) {
  return element("p", {className}, text);
}

const WHOLE_NUMBER = new Intl.NumberFormat("en-US", {maximumFractionDigits: 0});
const SMALL_NUMBER = new Intl.NumberFormat("en-US", {maximumSignificantDigits: 4});

function showNumber(number) {
  return (Math.abs(number) >= 1000 ? WHOLE_NUMBER : SMALL_NUMBER).format(number);
}

function showRange(low, high) {
  return `${showNumber(low)} to ${showNumber(high)}`;
}

function showList(items, most = 6) {
  const rest = items.length > most ? ` and ${items.length - most} more` : "";
  return items.slice(0, most).join(", ") + rest;
}

function distinct(items) {
  return [...new Set(items)];
}

// A Map from each key to the items that have it, in order of appearance.
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// From a list of {name, reason}, a line for each reason. One that holds for all needs no names.
function describeAbsences(absences, areAll) {
  const groups = [...groupBy(absences, ({reason}) => reason)];
  if (areAll && groups.length === 1) return [groups[0][0]];
  return groups.map(([reason, group]) => `${showList(distinct(group.map(({name}) => name)))}: ${reason}`);
}
