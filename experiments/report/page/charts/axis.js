// The axis of values: its scale, its ticks, and the points and intervals that stand on it.
// A point is {value, low, high, likely, isInfeasible, tip}.

// An interval that reaches past the values by more than this factor would flatten them, so it is cut.
const FURTHEST_REACH = 2;

const SHORT_NUMBER = new Intl.NumberFormat("en-US", {notation: "compact", maximumSignificantDigits: 4});

function showTick(value) {
  return Math.abs(value) >= 1e6 ? SHORT_NUMBER.format(value) : showNumber(value);
}

// `origin` is 0 for plain values and 1 for ratios. `kind` is "automatic", "linear" or "logarithmic".
function valueScale(points, origin, kind) {
  const values = points.flatMap(({value, likely}) => [value, likely?.low, likely?.high]);
  // Or a difference of nothing would fill the chart.
  if (origin === 1) values.push(0.98, 1.02);
  const [least, most] = d3.extent(values);
  const isWide = most > (origin === 1 ? 3 : 8) * least;
  const isLogarithmic = least > 0 && (kind === "logarithmic" || (kind === "automatic" && isWide));
  const isNear = (end) => end != null && end <= most * FURTHEST_REACH &&
    end >= (least < 0 ? least * FURTHEST_REACH : least / FURTHEST_REACH);
  let [low, high] = d3.extent([least, most, ...points.flatMap((point) => [point.low, point.high]).filter(isNear)]);
  if (isLogarithmic) {
    const room = Math.max((high / low) ** 0.06, 1.01);
    return Object.assign(d3.scale.log().domain([low / room, high * room]), {isLogarithmic});
  }
  if (origin === 0) [low, high] = [Math.min(low, 0), Math.max(high, 0)];
  const room = 0.06 * (high - low) || 1;
  return d3.scale.linear().domain([low === 0 ? 0 : low - room, high + room]);
}

function ticksOf(scale, wanted) {
  const even = d3.scale.linear().domain(scale.domain()).ticks(wanted);
  const [least, most] = scale.domain();
  if (!scale.isLogarithmic || most < 5 * least) return even;
  const leadingWith = (pattern) => scale.ticks().filter((tick) => pattern.test(tick.toExponential(0)));
  const round = [/^/, /^[125]/].map(leadingWith).find((ticks) => ticks.length <= wanted + 1);
  if (round) return round.length >= 3 ? round : even;
  const decades = leadingWith(/^1/);
  return decades.filter((_, at) => at % Math.ceil(decades.length / (wanted + 1)) === 0);
}

function scaleNotes(scale, kind) {
  return kind === "logarithmic" && !scale.isLogarithmic ?
    ["The axis is linear, since a logarithmic one has no place for zero or less."] : [];
}

function axisTitle(title, scale) {
  return scale.isLogarithmic ? `${title}, logarithmic` : title;
}

// Draws along the axis wherever it points: `place(along, across)` gives [x, y]. An end that lies off
// the axis is an arrowhead at the edge, and any other a cap.
function drawInterval(parent, scale, {low, high}, colour, place) {
  const [least, most] = scale.domain();
  const [start, end] = scale.range();
  const upwards = Math.sign(end - start);
  const ends = [{at: low < least ? start : scale(low), isCut: low < least, inwards: upwards},
                {at: high > most ? end : scale(high), isCut: high > most, inwards: -upwards}];
  const bar = parent.append("g").attr({class: "interval", stroke: colour, fill: colour});
  drawRule(bar, place(ends[0].at, 0), place(ends[1].at, 0));
  for (const {at, isCut, inwards} of ends) {
    if (!isCut) {
      drawRule(bar, place(at, -4), place(at, 4));
      continue;
    }
    const corners = [place(at, 0), place(at + 8 * inwards, -4), place(at + 8 * inwards, 4)];
    bar.append("polygon").attr({class: "cut", points: corners.join(" ")});
  }
}

function drawPoint(parent, point, style, [x, y]) {
  const group = parent.append("g").attr("class", "point");
  addTip(group, point.tip);
  drawMarker(group, style, x, y);
  if (point.isInfeasible) {
    group.append("path").attr({d: `M${x - 7},${y - 7}l14,14m0,-14l-14,14`, stroke: INK});
  }
}

// Explains only the marks that the plot has.
function markNotes(plot, points) {
  return [
    points.some(({low}) => low != null) && "Whiskers are 95% confidence intervals.",
    !plot.select(".cut").empty() && "An arrowhead ends one that runs off the axis.",
    points.some(({likely}) => likely) && "A real run is likely to fall in the pale band.",
    points.some(({isInfeasible}) => isInfeasible) && "A crossed-out point is infeasible.",
  ].filter(Boolean).join(" ");
}
