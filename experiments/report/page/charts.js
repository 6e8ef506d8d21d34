// The report's charts. A curve is {name, style, dashed, points}, and a point {x, y, low, high}.
"use strict";

// Okabe and Ito's colours, which stay apart for colour-blind readers. Markers tell repeats apart.
const COLOURS = ["#555555", "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
const MARKERS = ["circle", "rect", "triangle", "rectRot", "star", "crossRot"];

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.font.size = 13;

function showNumber(number) {
  const digits = Math.abs(number) >= 1000 ? {maximumFractionDigits: 0} : {maximumSignificantDigits: 4};
  return number.toLocaleString("en-US", digits);
}

function strokeLine(context, colour, ...corners) {
  context.save();
  context.strokeStyle = colour;
  context.beginPath();
  for (const [x, y] of corners) context.lineTo(x, y);
  context.stroke();
  context.restore();
}

const intervalBars = {
  id: "intervals",
  afterDatasetsDraw({ctx, data, scales, chartArea}) {
    for (const meta of scales.y.getMatchingVisibleMetas()) {
      const dataset = data.datasets[meta.index];
      dataset.data.forEach((point, at) => {
        if (point.low == null) return;
        const x = meta.data[at].x;
        // An interval may reach below zero, which a logarithmic axis does not have.
        const [low, high] = [point.low, point.high].map((value) => value <= 0 ? chartArea.bottom :
          Math.min(chartArea.bottom, Math.max(chartArea.top, scales.y.getPixelForValue(value))));
        strokeLine(ctx, dataset.intervalColour, [x - 4, low], [x + 4, low], [x, low], [x, high],
                   [x - 4, high], [x + 4, high]);
      });
    }
  },
};

function crossoverMarks(crossovers) {
  return {
    id: "crossovers",
    beforeDatasetsDraw({ctx, scales, chartArea}) {
      crossovers.forEach(({before, after, text, colour}, at) => {
        const [left, right] = [before, after].map((step) => scales.x.getPixelForValue(step));
        const toTheLeft = left + right > chartArea.left + chartArea.right;
        ctx.save();
        ctx.fillStyle = colour;
        ctx.font = "12px sans-serif";
        ctx.textAlign = toTheLeft ? "right" : "left";
        ctx.fillText(text, toTheLeft ? right - 5 : left + 5, chartArea.top + 14 * (at + 1));
        ctx.globalAlpha = 0.1;
        ctx.fillRect(left, chartArea.top, right - left, chartArea.bottom - chartArea.top);
        ctx.restore();
      });
    },
  };
}

function valueAxis(title, values) {
  const wide = Math.min(...values) > 0 && Math.max(...values) > 8 * Math.min(...values);
  const isRound = (value) => /^[125]e/.test(Number(value.toPrecision(6)).toExponential());
  return {
    type: wide ? "logarithmic" : "linear",
    beginAtZero: !wide,
    min: wide ? Math.min(...values) / 1.5 : undefined,
    title: {display: true, text: title},
    ticks: {callback: (value) => (!wide || isRound(value) ? showNumber(value) : null)},
  };
}

function drawCurves(canvas, {axis, title, curves, crossovers = []}) {
  const points = curves.flatMap((curve) => curve.points);
  const sizes = [...new Set(points.map((point) => point.x))].sort((a, b) => a - b);
  const texts = new Map(points.map((point) => [point.x, point.text]));
  const datasets = curves.map(({name, style, dashed, points}) => {
    const colour = COLOURS[style % COLOURS.length];
    return {
      label: name,
      data: points.map((point) => ({...point, x: axis ? sizes.indexOf(point.x) : point.text})),
      borderColor: colour,
      backgroundColor: dashed ? "#ffffff" : colour,
      intervalColour: axis ? colour : "#000000",
      borderDash: dashed ? [6, 4] : [],
      borderWidth: 2,
      pointStyle: MARKERS[style % MARKERS.length],
      pointRadius: 4,
    };
  });
  // The swept values stand at even steps, so that zero and powers of two both have a place.
  const steps = {
    type: "linear",
    min: -0.25,
    max: sizes.length - 0.75,
    title: {display: true, text: axis},
    afterBuildTicks: (scale) => (scale.ticks = sizes.map((_, value) => ({value}))),
    ticks: {callback: (step) => texts.get(sizes[step])},
  };
  const marks = crossovers.map(({before, after, style, text}) => ({
    before: sizes.indexOf(before),
    after: sizes.indexOf(after),
    colour: COLOURS[style % COLOURS.length],
    text,
  }));
  return new Chart(canvas, {
    type: axis ? "line" : "bar",
    data: {datasets},
    plugins: [intervalBars, crossoverMarks(marks)],
    options: {
      scales: {
        x: axis ? steps : {type: "category"},
        y: valueAxis(title, points.map((point) => point.y).filter((y) => y != null)),
      },
      plugins: {
        legend: {labels: {usePointStyle: true}},
        tooltip: {callbacks: {title: ([item]) => item.raw.text}},
      },
    },
  });
}

// Each bar is {name, parts}, where parts maps an activity to microseconds.
function drawTimeSplit(canvas, bars) {
  const activities = Object.keys(bars[0]?.parts ?? {});
  return new Chart(canvas, {
    type: "bar",
    data: {
      labels: bars.map((bar) => bar.name),
      datasets: activities.map((activity, at) => ({
        label: activity,
        data: bars.map((bar) => bar.parts[activity]),
        backgroundColor: COLOURS[(at + 1) % COLOURS.length],
        maxBarThickness: 36,
      })),
    },
    options: {
      indexAxis: "y",
      scales: {
        x: {stacked: true, title: {display: true, text: "time_us, in microseconds"}},
        y: {stacked: true, ticks: {autoSkip: false}},
      },
    },
  });
}
