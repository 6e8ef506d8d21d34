// An SVG that is filled from the top down. Its looks are all in attributes, so it stands alone.

const CHART_FONT = "Helvetica, Arial, sans-serif";
const TEXT_SIZE = 12;
const LINE_HEIGHT = 16;

const RULER = document.createElement("canvas").getContext("2d");

function textWidth(text, {size = TEXT_SIZE, bold = false} = {}) {
  RULER.font = `${bold ? "bold " : ""}${size}px ${CHART_FONT}`;
  return RULER.measureText(text).width;
}

function widestOf(texts) {
  return d3.max(texts, (text) => textWidth(text)) ?? 0;
}

// Breaks between words, and within a word only if it is wider than a line.
function wrapText(text, width, font) {
  const lines = [""];
  for (const word of text.split(/(?<=\s)/)) {
    for (const piece of textWidth(word.trimEnd(), font) > width ? [...word] : [word]) {
      const isFull = lines.at(-1) && textWidth((lines.at(-1) + piece).trimEnd(), font) > width;
      if (isFull) lines.push("");
      lines[lines.length - 1] += piece;
    }
  }
  return lines.map((line) => line.trimEnd());
}

// `y` is the middle of the line.
function drawText(parent, text, x, y, {anchor, colour, size, bold} = {}) {
  return parent.append("text").text(text).attr({
    x, y: y + 0.35 * (size ?? TEXT_SIZE),
    "text-anchor": anchor, fill: colour, "font-size": size, "font-weight": bold ? "bold" : null,
  });
}

function drawLines(parent, lines, x, y, font) {
  lines.forEach((line, at) => drawText(parent, line, x, y + at * LINE_HEIGHT, font));
}

function drawRule(parent, [x1, y1], [x2, y2], stroke) {
  return parent.append("line").attr({x1, y1, x2, y2, stroke});
}

function addTip(shape, text) {
  shape.append("title").text(text);
}

class Sheet {
  constructor(width, {isSaved = false} = {}) {
    this.isSaved = isSaved;
    this.margin = isSaved ? 14 : 3;
    this.width = Math.max(width, 240) - 2 * this.margin;
    this.height = this.margin;
    this.svg = d3.select(document.createElementNS(d3.ns.prefix.svg, "svg"));
    this.paper = this.svg.append("rect").attr("fill", "#ffffff");
  }

  skip(height) {
    this.height += height;
  }

  // A group with its origin at the top left of the next free space.
  take(height) {
    const group = this.svg.append("g").attr("transform", `translate(${this.margin},${this.height})`);
    this.skip(height);
    return group;
  }

  write(text, font = {}) {
    const height = (font.size ?? TEXT_SIZE) + 5;
    const x = font.anchor === "middle" ? this.width / 2 : 0;
    for (const line of wrapText(text, this.width, font)) {
      drawText(this.take(height), line, x, height / 2, font);
    }
  }

  finish(description) {
    const size = {width: this.width + 2 * this.margin, height: Math.ceil(this.height + this.margin)};
    this.paper.attr(size);
    return this.svg.attr({
      ...size,
      viewBox: `0 0 ${size.width} ${size.height}`,
      "font-family": CHART_FONT,
      "font-size": TEXT_SIZE,
      fill: INK,
      role: "group",
      "aria-label": description,
    }).node();
  }
}
