// A square grid, shaded by value. A cell is {row, column, value, tip}, with a value above zero.

const SHADES = ["#b7d7ee", "#7fb8dd", "#4292c6", "#1764ab", "#08306b"];

// Each band is {shade, least, most}, with the values that really fall in it. Amounts of traffic
// differ by orders of magnitude, so the bands are even on a logarithmic scale.
function shadeBands(values) {
  const [least, most] = d3.extent(values);
  const shadeOf = (value) => least === most ? SHADES.at(-2) :
    d3.scale.quantize().domain([least, most].map(Math.log)).range(SHADES)(Math.log(value));
  return [...groupBy(distinct(values).sort(d3.ascending), shadeOf)].map(([shade, members]) =>
    ({shade, least: members[0], most: members.at(-1)}));
}

function drawHeatMap(sheet, {cells, labels, rowTitle, columnTitle, valueTitle}) {
  const bands = shadeBands(cells.map(({value}) => value));
  drawLegend(sheet, bands.map(({shade, least, most}) => ({
    name: `${distinct([least, most].map(showTick)).join(" to ")} ${valueTitle}`,
    drawSwatch: (group) => drawSpan(group, 12, SWATCH_WIDTH - 4, 14).attr("fill", shade),
  })));

  const labelWidth = widestOf(labels);
  const [left, top] = [labelWidth + 28, 40];
  const pitch = Math.min(48, Math.min(520, sheet.width - left - labelWidth / 2) / labels.length);
  const side = pitch * labels.length;
  const plot = sheet.take(top + side + 8).append("g").attr("transform", `translate(${left},${top})`);
  for (const {row, column, value, tip} of cells) {
    addTip(plot.append("rect").attr({
      class: "cell", x: column * pitch, y: row * pitch, width: pitch, height: pitch,
      fill: bands.find(({most}) => value <= most).shade, "shape-rendering": "crispEdges",
    }), tip);
  }
  plot.append("rect").attr({width: side, height: side, fill: "none", stroke: "#8c959f"});

  const stride = 2 ** Math.max(0, Math.ceil(Math.log2((labelWidth + 12) / pitch)));
  for (const at of d3.range(0, labels.length, stride)) {
    const middle = (at + 0.5) * pitch;
    drawRule(plot, [middle, -4], [middle, 0], FAINT_INK);
    drawRule(plot, [-4, middle], [0, middle], FAINT_INK);
    drawText(plot, labels[at], middle, -12, {anchor: "middle"});
    drawText(plot, labels[at], -7, middle, {anchor: "end"});
  }
  drawText(plot, columnTitle, side / 2, -31, {anchor: "middle"});
  drawText(plot, rowTitle, -side / 2, 8 - left, {anchor: "middle"}).attr("transform", "rotate(-90)");
}
