// The one or two runs, and what the address has chosen of them.

// Gathers what the runs have under the same label, so that they share a chart.
function overlay(runs, itemsOf) {
  const members = runs.flatMap((run) => itemsOf(run).map((item) => ({run, item})));
  const groups = groupBy(members, ({item}) => JSON.stringify([item.axis, item.label]));
  return [...groups.values()].map((group) =>
    ({label: group[0].item.label, axis: group[0].item.axis, members: group}));
}

function pointsOf(run) {
  return run.series.flatMap((series) => series.points);
}

function entriesOf(run) {
  return pointsOf(run).flatMap((point) => point.entries);
}

// What an entry has of a measure, or the reason that it has nothing.
function readingOf(run, entry, measure) {
  const figures = entry?.figures?.[run.measures.findIndex(({name}) => name === measure)];
  if (!Array.isArray(figures)) return {reason: failureOf(entry) ?? figures ?? `the run has no ${measure}.`};
  const [value, low, high, ratio, ratioLow, ratioHigh] = figures;
  return {value, low, high, ratio, ratioLow, ratioHigh};
}

// Why an entry has no figures at all, if so.
function failureOf(entry) {
  if (!entry) return "no run; a rule left it out, or the sweep is not whole.";
  if (entry.figures) return undefined;
  return entry.verdict === "hang" ? "the run hung." : "the run ended in an error.";
}

// The curves on show are always those through the chosen point, and choosing others moves the point.
class CurvesChoice extends Choice {
  constructor(panels, point) {
    super("curves", "Curves", panels.map((panel) => ({
      value: [panel.label, panel.axis ? `along ${panel.axis}` : "side by side"].filter(Boolean).join(", "),
      panel,
      points: panel.members.flatMap(({item}) => item.points),
    })));
    this.point = point;
  }

  get chosen() {
    const {value} = this.point.chosen;
    return [this.asked, ...this.options].find((option) =>
      option?.points.some(({label}) => label === value));
  }

  changesFor(value) {
    const {points} = this.options.find((option) => option.value === value);
    const {text} = this.point.chosen.members[0].item;
    return {curves: value, point: (points.find((point) => point.text === text) ?? points.at(-1)).label};
  }
}

class Study {
  choices = [];

  constructor(runs) {
    this.runs = runs;
    this.title = distinct(runs.map((run) => run.name)).join(" and ");
    this.variants = distinct(runs.flatMap((run) => run.variants));
    this.points = overlay(runs, pointsOf).map((point) => ({...point, value: point.label}));

    const largest = runs[0].series[0].points.at(-1).label;
    this.point = this.offer("point", "Point", this.points,
                            this.points.find(({label}) => label === largest));
    this.curves = new CurvesChoice(overlay(runs, (run) => run.series), this.point);
    this.choices.push(this.curves);

    this.parts = this.offer("parts", "Parts as", plainOptions("amounts", "shares"));

    const measures = groupBy(runs.flatMap((run) => run.measures), ({name}) => name);
    this.judged = distinct(runs.flatMap((run) => run.judged));
    const judged = this.judged.filter((name) => measures.has(name));
    this.measure = this.offer("measure", "Measure", distinct([...judged, ...measures.keys()])
      .map((name) => ({
        ...measures.get(name)[0],
        value: name,
        group: judged.includes(name) ? "The verdict rests on" : "Other columns",
      })));
  }

  offer(...description) {
    this.choices.push(new Choice(...description));
    return this.choices.at(-1);
  }

  nameIn(run, variant) {
    return this.runs.length > 1 ? `${variant} (${run.where})` : variant;
  }

  isHidden(run, variant) {
    return addressed().getAll("hide").includes(this.nameIn(run, variant));
  }

  styleOf(run, variant) {
    return variantStyle(this.variants.indexOf(variant), this.runs.indexOf(run), this.runs.length);
  }

  // Each variant of each run at the chosen point, with its entry if it has one.
  get contenders() {
    return this.point.chosen.members.flatMap(({run, item}) => run.variants.map((variant) => {
      const entry = item.entries.find((each) => each.variant === variant);
      return {run, variant, entry, name: this.nameIn(run, entry?.label ?? variant)};
    }));
  }

  // Where the figures come from, for a chart that leaves the page.
  get sources() {
    return this.runs.map((run) =>
      `${run.heading.trim()} (pollab ${run.version}).${run.devices && ` It ran on ${run.devices}.`}`);
  }
}
