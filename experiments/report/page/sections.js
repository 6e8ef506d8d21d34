// The report's text and tables. Strings become text nodes, never markup, since users wrote them.
"use strict";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) made.append(child);
  return made;
}

function table(headings, rows) {
  const cell = (value) => typeof value === "number" ?
    element("td", {className: "number"}, showNumber(value)) : element("td", {}, value ?? "");
  const used = (_, column) => rows.some((row) => (row.values[column] ?? "") !== "");
  return element("div", {className: "scroll"}, element("table", {},
    element("tr", {}, headings.filter(used).map((heading) => element("th", {}, heading))),
    rows.map(({values, leads}) =>
      element("tr", {className: leads ? "leads" : ""}, values.filter(used).map(cell)))));
}

// Adds a chart to the page, with a menu if there is more than one thing to draw in it.
function addChart(page, choices, draw, initial = 0) {
  const canvas = element("canvas", {});
  const menu = element("select", {}, choices.map(({label}) => element("option", {}, label)));
  menu.selectedIndex = initial;
  page.append(element("p", {}, choices.length > 1 ? menu : choices[0].label),
              element("div", {className: "chart"}, canvas));
  let chart = draw(canvas, choices[initial]);
  menu.onchange = () => {
    chart.destroy();
    chart = draw(canvas, choices[menu.selectedIndex]);
  };
}

// Gathers what the runs have under the same label, so that they share a chart.
function overlay(runs, itemsOf) {
  const groups = new Map();
  for (const run of runs) {
    for (const item of itemsOf(run)) {
      const key = JSON.stringify([item.axis, item.label]);
      if (!groups.has(key)) groups.set(key, {label: item.label, axis: item.axis, members: []});
      groups.get(key).members.push({run, item});
    }
  }
  return [...groups.values()];
}

function pointsOf(run) {
  return run.series.flatMap((series) => series.points);
}

function addVerdicts(page, runs) {
  page.append(element("h2", {}, "Verdict"));
  for (const run of runs) {
    if (runs.length > 1) page.append(element("h3", {}, run.where));
    page.append(element("p", {className: "aside"}, `${run.heading.trim()} (pollab ${run.version})`),
                element("p", {className: "verdict"}, run.verdict.trim()));
    if (run.devices) page.append(element("p", {className: "aside"}, `It ran on ${run.devices}.`));
    for (const warning of run.warnings) {
      page.append(element("p", {className: "warning"}, `Note: ${warning}`));
    }
    if (run.costs.length === 0) continue;
    page.append(element("details", {}, element("summary", {}, "The costs that a crossover rests on"),
      element("ul", {}, run.costs.map((cost) => element("li", {}, cost)))));
  }
}

function addAgreement(page, runs, points) {
  const shared = points.filter(({members}) => members.length > 1);
  page.append(element("h3", {}, "Who leads in each"));
  if (shared.length === 0) {
    page.append(element("p", {className: "warning"}, "The two folders have no point in common."));
    return;
  }
  page.append(table(["point", ...runs.map((run) => run.where), "a leader in common"],
    shared.map(({label, members}) => {
      const [one, other] = members.map(({item}) =>
        item.entries.filter((entry) => entry.leads).map((entry) => entry.variant));
      const agree = one.some((name) => other.includes(name));
      return {values: [label, one.join(", "), other.join(", "), agree ? "yes" : "no"]};
    })));
}

function addCharts(page, runs, points) {
  const variants = [...new Set(runs.flatMap((run) => run.variants))];
  const nameIn = (run, variant) => (runs.length > 1 ? `${variant} (${run.where})` : variant);
  const panels = overlay(runs, (run) => run.series);
  const curvesOf = ({members}, read) => members.flatMap(({run, item}) =>
    run.variants.map((variant) => ({
      name: nameIn(run, variant),
      style: variants.indexOf(variant),
      dashed: run !== runs[0],
      points: item.points.map(({x, text, entries}) => {
        const figures = entries.find((entry) => entry.variant === variant)?.figures;
        return {x, text, y: null, ...(figures && read(figures))};
      }),
    })));

  page.append(element("h2", {}, "Time"), element("p", {className: "aside"},
    "Bars are 95% confidence intervals, where there is a sample to take one from. A variant crosses " +
    "the baseline somewhere in its shaded band. Click a name to hide its curve."));
  addChart(page, panels, (canvas, panel) => drawCurves(canvas, {
    axis: panel.axis,
    title: "time_us, in microseconds",
    curves: curvesOf(panel, ({time_us, interval_us}) => ({y: time_us, ...interval_us})),
    crossovers: panel.members.flatMap(({run, item}) => item.crossovers.map((crossover) => ({
      ...crossover,
      style: variants.indexOf(crossover.variant),
      text: `${nameIn(run, crossover.variant)} crosses ${crossover.text}`,
    }))),
  }));

  page.append(element("h2", {}, "Where the time goes"), element("p", {className: "aside"},
    "The time above, divided as the ranks divided the timed region. A rank that spins " +
    "while a packet is on the wire is polling. Real runs too short to sample are left out."));
  addChart(page, points, (canvas, {members}) => drawTimeSplit(canvas,
    members.flatMap(({run, item}) => item.entries
      .map((entry) => ({name: nameIn(run, entry.label), parts: entry.figures?.split_us}))
      .filter((bar) => bar.parts))), points.length - 1);

  page.append(element("h2", {}, "Pinned memory"));
  addChart(page, panels, (canvas, panel) => drawCurves(canvas, {
    axis: panel.axis,
    title: "MiB per rank",
    curves: curvesOf(panel, ({pinned_mib}) => ({y: pinned_mib})),
  }));
}

function addFigures(page, run) {
  const showInterval = (interval) =>
    interval && `${showNumber(interval.low)} to ${showNumber(interval.high)}`;
  const rows = pointsOf(run).flatMap(({label, entries}) => entries.map((entry) => {
    const figures = entry.figures ?? {};
    return {
      leads: entry.leads,
      values: [label, entry.label, figures.time_us, entry.ratio,
               showInterval(entry.ratio_interval), entry.verdict,
               showInterval(figures.likely_us), figures.pinned_mib,
               figures.empty_ring_probes, figures.fallback_no_ring, figures.fallback_ring_full,
               figures.fallback_too_big, entry.note],
    };
  }));
  page.append(element("details", {}, element("summary", {}, `Every point: ${run.where}`),
    table(["point", "variant", "time (µs)", "ratio", "95% interval", "verdict",
           "a real run is likely (µs)", "pinned (MiB)", "empty probes", "fell back: no ring",
           "ring full", "too big", "note"], rows)));
}

function addSettings(page, run) {
  page.append(element("details", {}, element("summary", {}, `Settings: ${run.where}`),
    table(["variant", "key", "values in the sweep"], run.settings.map((values) => ({values})))));
}

function showReport(runs) {
  const page = document.querySelector("main");
  const title = [...new Set(runs.map((run) => run.name))].join(" and ");
  const points = overlay(runs, pointsOf);
  document.title = `${title}: pollab report`;
  page.append(element("h1", {}, title));

  addVerdicts(page, runs);
  if (runs.length > 1) addAgreement(page, runs, points);
  addCharts(page, runs, points);
  page.append(element("h2", {}, "Figures and settings"));
  for (const run of runs) addFigures(page, run);
  for (const run of runs) addSettings(page, run);
}
