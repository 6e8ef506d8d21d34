// Curves along a swept number. A curve is {name, style, points}, and a point has a `step`: the swept
// values stand at even steps, so that zero and powers of two both have a place.

function drawValueGrid(plot, scale, ticks, [left, right]) {
  for (const tick of ticks) {
    drawRule(plot, [left, scale(tick)], [right, scale(tick)], GRID_INK);
    drawText(plot, showTick(tick), left - 6, scale(tick), {anchor: "end"});
  }
}

// Labels only as many as have room.
function drawSteps(plot, x, steps, bottom, width) {
  const stride = Math.ceil((widestOf(steps.map(({text}) => text)) + 8) / (x(1) - x(0)));
  steps.forEach(({text}, step) => {
    drawRule(plot, [x(step), bottom], [x(step), bottom + 4], FAINT_INK);
    if ((steps.length - 1 - step) % stride !== 0) return;
    const half = textWidth(text) / 2;
    drawText(plot, text, Math.max(half, Math.min(x(step), width - half)), bottom + 14, {anchor: "middle"});
  });
}

// A click on a step chooses the point that the other sections show.
function drawPickers(plot, x, steps, [bottom, top]) {
  const [left, right] = x.range();
  steps.forEach(({label, isChosen}, step) => {
    const [from, to] = [Math.max(left, x(step - 0.5)), Math.min(right, x(step + 0.5))];
    const picker = plot.append("rect")
      .attr({class: "pick", x: from, y: top, width: to - from, height: bottom - top, "fill-opacity": 0});
    picker.on("click", () => changeView(picker.node(), {point: label}));
    addTip(picker, `Show ${label} in the sections below`);
    if (isChosen) drawRule(plot, [x(step), top], [x(step), bottom], "#8c959f").attr("stroke-dasharray", "2 3");
  });
}

// Each is a numbered bracket above the plot, over a shaded stretch. They share a lane if they can.
function drawCrossovers(sheet, x, crossovers, plotHeight) {
  const lanes = [];
  const placed = crossovers.map((crossover) => {
    const isClear = ({before, after}) => after <= crossover.before || before >= crossover.after;
    let lane = lanes.findIndex((others) => others.every(isClear));
    if (lane < 0) lane = lanes.push([]) - 1;
    lanes[lane].push(crossover);
    return lane;
  });
  const height = lanes.length * LINE_HEIGHT;
  const group = sheet.take(height).attr("class", "crossovers");
  crossovers.forEach(({before, after, colour}, at) => {
    const [left, right, y] = [x(before), x(after), (placed[at] + 1) * LINE_HEIGHT - 3];
    group.append("rect").attr({x: left, y, width: right - left, height: height - y + plotHeight,
                               fill: colour, opacity: 0.06});
    group.append("path").attr({d: `M${left},${y + 3}V${y}H${right}v3`, ...strokeOf({colour})});
    drawText(group, `${at + 1}`, (left + right) / 2, y - 7, {anchor: "middle", size: 11});
  });
}

function drawLikelyBand(plot, x, y, {style, points}) {
  // A lone point has no neighbour to make an area with.
  points.forEach(({likely, step}, at) => {
    if (!likely || points[at - 1]?.likely || points[at + 1]?.likely) return;
    plot.append("rect").attr({class: "likely", x: x(step) - 8, width: 16, y: y(likely.high),
                              height: y(likely.low) - y(likely.high), fill: style.colour, opacity: 0.13});
  });
  const area = d3.svg.area().defined(({likely}) => likely).x(({step}) => x(step))
    .y0(({likely}) => y(likely.low)).y1(({likely}) => y(likely.high))(points);
  if (area) plot.append("path").attr({class: "likely", d: area, fill: style.colour, opacity: 0.13});
}

function drawCurve(plot, x, y, {name, style, points}) {
  const group = plot.append("g").attr({class: "curve", "aria-label": name});
  const line = d3.svg.line().defined(hasValue).x(({step}) => x(step)).y(({value}) => y(value));
  group.append("path").attr({d: line(points), ...strokeOf(style)});
  for (const point of points.filter(hasValue)) {
    const place = (along, across) => [x(point.step) + across, along];
    if (point.low != null) drawInterval(group, y, point, style.colour, place);
    drawPoint(group, point, style, place(y(point.value), 0));
  }
}

function hasValue({value}) {
  return value != null;
}

// A step is {text, label, isChosen}, and a crossover {before, after, colour, text}. Returns notes.
function drawCurves(sheet, {curves, steps, crossovers, stepTitle, valueTitle, origin, kind}) {
  const points = curves.flatMap((curve) => curve.points).filter(hasValue);
  const height = Math.max(250, Math.min(360, 0.5 * sheet.width));
  const [top, bottom] = [6, height];
  const y = valueScale(points, origin, kind).range([bottom, top]);
  const ticks = ticksOf(y, 7);
  const sides = [widestOf(ticks.map(showTick)) + 30, sheet.width - 4];
  const x = d3.scale.linear().domain([-0.35, steps.length - 0.65]).range(sides);

  drawCrossovers(sheet, x, crossovers, height);
  const plot = sheet.take(height + 46);
  drawValueGrid(plot, y, ticks, sides);
  drawRule(plot, [sides[0], bottom], [sides[1], bottom], FAINT_INK);
  if (origin === 1) drawRule(plot, [sides[0], y(1)], [sides[1], y(1)], FAINT_INK);
  drawSteps(plot, x, steps, bottom, sheet.width);
  drawText(plot, stepTitle, d3.mean(sides), bottom + 32, {anchor: "middle"});
  drawText(plot, axisTitle(valueTitle, y), -height / 2, 8, {anchor: "middle"}).attr("transform", "rotate(-90)");
  for (const curve of curves) drawLikelyBand(plot, x, y, curve);
  if (!sheet.isSaved) drawPickers(plot, x, steps, y.range());
  // Whiskers at one step would cover each other, so the curves stand a little apart.
  const spread = Math.min(20, 0.2 * (x(1) - x(0)));
  const gap = points.some(({low}) => low != null) ? Math.min(4, spread / curves.length) : 0;
  curves.forEach((curve, at) =>
    drawCurve(plot, (step) => x(step) + gap * (at - (curves.length - 1) / 2), y, curve));
  return [...crossovers.map(({text}, at) => `${at + 1}: ${text}`), markNotes(plot, points),
          ...scaleNotes(y, kind)].filter(Boolean);
}
