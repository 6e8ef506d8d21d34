// Charts with a row for each variant: plain bars, and bars that are split into parts.

const BAR_HEIGHT = 16;

// Lays out rows of {name, total, heading} and the axis under them, and sets the scale's range.
// `drawRow(group, row)` draws about y = 0.
function drawRows(sheet, rows, scale, title, drawRow) {
  const nameWidth = Math.min(widestOf(rows.map(({name}) => name)) + 1, 0.33 * sheet.width);
  const [left, right] = [nameWidth + 12, sheet.width - widestOf(rows.map(({total}) => total)) - 14];
  scale.range([left, right]);
  const plot = sheet.take(0);
  const grid = plot.append("g");
  let y = 0;
  rows.forEach((row, at) => {
    if (row.heading && row.heading !== rows[at - 1]?.heading) {
      const lines = wrapText(row.heading, sheet.width, {bold: true});
      plot.append("rect").attr({y, width: sheet.width, height: lines.length * LINE_HEIGHT + 8, fill: "#ffffff"});
      drawLines(plot, lines, 0, y + 14, {bold: true});
      y += lines.length * LINE_HEIGHT + 8;
    }
    const lines = wrapText(row.name, nameWidth);
    const height = lines.length * LINE_HEIGHT + 10;
    const group = plot.append("g")
      .attr({class: "row", "aria-label": row.name, transform: `translate(0,${y + height / 2})`});
    drawLines(group, lines, nameWidth, (1 - lines.length) * LINE_HEIGHT / 2, {anchor: "end"});
    drawText(group, row.total, sheet.width, 0, {anchor: "end"});
    drawRow(group, row);
    y += height;
  });
  let labelled = -Infinity;
  for (const tick of ticksOf(scale, Math.max(2, Math.floor((right - left) / 90)))) {
    drawRule(grid, [scale(tick), 0], [scale(tick), y], GRID_INK);
    const half = textWidth(showTick(tick)) / 2;
    if (scale(tick) - half < labelled + 6) continue;
    drawText(grid, showTick(tick), scale(tick), y + 12, {anchor: "middle"});
    labelled = scale(tick) + half;
  }
  drawRule(grid, [left, y], [right, y], FAINT_INK);
  sheet.skip(y + 22);
  sheet.write(axisTitle(title, scale), {anchor: "middle"});
  sheet.skip(6);
  return plot;
}

function drawSpan(group, from, to, height) {
  return group.append("rect").attr({x: Math.min(from, to), width: Math.abs(to - from), y: -height / 2, height});
}

// A row is a point of axis.js with a name, a heading and a style. Returns notes.
function drawBars(sheet, {points, valueTitle, origin, kind}) {
  const x = valueScale(points, origin, kind);
  const rows = points.map((point) => ({...point, total: showNumber(point.value)}));
  const plot = drawRows(sheet, rows, x, valueTitle, (group, row) => {
    const {colour, isHollow} = row.style;
    if (row.likely) {
      drawSpan(group, x(row.likely.low), x(row.likely.high), BAR_HEIGHT + 6)
        .attr({class: "likely", fill: colour, opacity: 0.16});
    }
    // A logarithmic axis has no zero for a bar to start from.
    if (origin === 1 || !x.isLogarithmic) {
      drawSpan(group, x(origin), x(row.value), BAR_HEIGHT - 4)
        .attr({fill: colour, "fill-opacity": isHollow ? 0 : 0.55, stroke: colour});
    }
    if (row.low != null) drawInterval(group, x, row, INK, (along, across) => [along, across]);
    drawPoint(group, row, row.style, [x(row.value), 0]);
  });
  return [markNotes(plot, points), ...scaleNotes(x, kind)].filter(Boolean);
}

// A bar is {name, parts}, with a list of [part, amount]. `parts` fixes each one's colour.
function drawStacks(sheet, {bars, parts, unit, valueTitle, asShares}) {
  const colourOf = (part) => partColour(part, parts.indexOf(part));
  const isUsed = (part) => bars.some((bar) => bar.parts.some(([name, amount]) => name === part && amount > 0));
  drawLegend(sheet, parts.filter(isUsed).map((name) => ({
    name,
    drawSwatch: (group) => drawSpan(group, 12, SWATCH_WIDTH - 4, 14).attr("fill", colourOf(name)),
  })));
  const rows = bars.map((bar) => {
    const sum = d3.sum(bar.parts, ([, amount]) => amount);
    return {...bar, sum, total: unit === "%" ? "" : `${showNumber(sum)} ${unit}`};
  });
  const x = d3.scale.linear().domain([0, asShares ? 100 : d3.max(rows, ({sum}) => sum) || 1]);
  drawRows(sheet, rows, x, asShares ? "percent" : valueTitle, (group, row) => {
    let reached = 0;
    for (const [part, amount] of row.parts.filter(([, each]) => each > 0)) {
      const percent = 100 * amount / row.sum;
      const [from, to] = [x(reached), x(reached += asShares ? percent : amount)];
      const piece = group.append("g").attr("class", "part");
      addTip(piece, `${row.name}, ${part}: ${percent.toFixed(1)}%${row.total && ` of ${row.total}`}`);
      drawSpan(piece, from, to, BAR_HEIGHT + 2).attr("fill", colourOf(part));
      const label = asShares ? `${percent.toFixed(0)}%` : showNumber(amount);
      if (textWidth(label) + 6 > to - from) continue;
      const colour = d3.lab(colourOf(part)).l > 53 ? "#000000" : "#ffffff";
      drawText(piece, label, (from + to) / 2, 0, {anchor: "middle", size: 11, colour});
    }
  });
}
