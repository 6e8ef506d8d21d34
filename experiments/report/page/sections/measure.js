// Any column of the results, as it is or as a ratio to the first variant's.

// More bands than this cover each other, so they start switched off.
const MOST_CLEAR_BANDS = 3;

function whyNoRatio(run, place, measure) {
  const first = run.variants[0];
  const {value} = readingOf(run, place.entries.find(({variant}) => variant === first), measure);
  if (run.measures.find(({name}) => name === measure).is_difference) {
    return `${measure} is itself a difference, so a ratio would mislead.`;
  }
  if (value == null) return `${first} has no figure there to divide by.`;
  if (value <= 0) return `${first} has ${showNumber(value)} there, which gives no ratio.`;
  return `it is not compared with ${first} there.`;
}

function measuredPoint(study, run, variant, place, view) {
  const entry = place.entries.find((each) => each.variant === variant);
  const reading = readingOf(run, entry, view.measure);
  const [value, low, high] = view.asRatios ? [reading.ratio, reading.ratioLow, reading.ratioHigh] :
    [reading.value, reading.low, reading.high];
  const name = study.nameIn(run, entry?.label ?? variant);
  if (value == null) return {name, place, reason: reading.reason ?? whyNoRatio(run, place, view.measure)};
  const likely = view.hasBand ? entry.likely_us : null;
  const tip = [`${name} at ${place.label}: ${showNumber(value)}`,
               low != null && `95% interval ${showRange(low, high)}`,
               likely && `a real run is likely ${showRange(likely.low, likely.high)}`];
  return {name, place, value, low, high, likely, isInfeasible: entry.verdict === "infeasible",
          tip: tip.filter(Boolean).join("; ")};
}

function measuredCurves(study, panel, view) {
  return panel.members.flatMap(({run, item}) => run.variants.map((variant) => {
    const points = item.points.map((place) => measuredPoint(study, run, variant, place, view));
    const [key, names] = [study.nameIn(run, variant), distinct(points.map(({name}) => name))];
    return {key, name: names.length === 1 ? names[0] : key, run, variant, points,
            style: study.styleOf(run, variant), isHidden: study.isHidden(run, variant)};
  }));
}

function measuredLines(panel, curves, {measure, asRatios, hasBand}) {
  const column = asRatios ? `${measure}_ratio` : measure;
  return [
    ["variant", "source", "point", ...panel.axis ? [panel.axis] : [], column, `${column}_low`, `${column}_high`,
     ...hasBand ? ["likely_low_us", "likely_high_us"] : [], "note"],
    ...curves.flatMap(({run, variant, points}) => points.map((point) => [
      variant, run.where, point.place.label, ...panel.axis ? [point.place.text] : [],
      point.value, point.low, point.high, ...hasBand ? [point.likely?.low, point.likely?.high] : [],
      point.isInfeasible ? "infeasible" : point.reason])),
  ];
}

function plotAlongAxis(study, panel, curves, view) {
  const places = groupBy(panel.members.flatMap(({item}) => item.points), ({x}) => x);
  const sizes = [...places.keys()].sort(d3.ascending);
  const crossovers = panel.members.flatMap(({run, item}) =>
    item.crossovers.filter(({variant, measure}) => measure === view.measure && !study.isHidden(run, variant))
      .map(({variant, before, after, text}) => ({
        before: sizes.indexOf(before),
        after: sizes.indexOf(after),
        colour: study.styleOf(run, variant).colour,
        text: `${study.nameIn(run, variant)} crosses ${run.variants[0]} ${text}.`,
      })));
  return {
    stepTitle: panel.axis,
    steps: sizes.map((size) => places.get(size)[0])
      .map(({text, label}) => ({text, label, isChosen: label === study.point.chosen.label})),
    curves: curves.map((curve) => ({
      ...curve,
      points: curve.points.map((point) => ({...point, step: sizes.indexOf(point.place.x)})),
    })),
    crossovers,
  };
}

function plotSideBySide(curves) {
  const points = curves.flatMap(({style, points: own}) => own.map((point) => ({...point, style})));
  const places = groupBy(points, ({place}) => place.label);
  return {points: [...places].flatMap(([heading, group]) =>
    group.filter(hasValue).map((point) => ({...point, heading})))};
}

function describeMeasure(study, view) {
  const {panel} = study.curves.chosen;
  const {label, help, better} = study.measure.chosen;
  const curves = measuredCurves(study, panel, view);
  const shown = curves.filter(({isHidden}) => !isHidden);
  if (shown.length === 0) return {reasons: ["every variant is hidden."]};
  const isDrawn = shown.some(({points}) => points.some(hasValue));
  const absences = describeAbsences(shown.flatMap(({points}) => points).filter(({reason}) => reason)
    .map(({name, place, reason}) => ({name: `${name} at ${place.label}`, reason})), !isDrawn);
  if (!isDrawn) return {reasons: absences};

  const baselines = distinct(panel.members.map(({run}) => run.variants[0])).join(" or ");
  const name = label ? label[0].toUpperCase() + label.slice(1) : view.measure;
  const valueTitle = view.asRatios ? `ratio of ${view.measure}` : view.measure;
  const axis = {valueTitle, origin: view.asRatios ? 1 : 0, kind: view.kind};
  return {
    title: [view.asRatios ? `${name} relative to ${baselines}` : name, panel.label]
      .filter(Boolean).join(", with "),
    subtitle: [help, better && `${better === "higher" ? "Higher" : "Lower"} is better.`].filter(Boolean).join(" "),
    notes: absences.map((absence) => `Not drawn: ${absence}`),
    words: [view.measure, view.asRatios ? "ratio" : "", panel.label],
    lines: () => measuredLines(panel, shown, view),
    draw(sheet) {
      drawCurveLegend(sheet, curves);
      return panel.axis ? drawCurves(sheet, {...axis, ...plotAlongAxis(study, panel, shown, view)}) :
        drawBars(sheet, {...axis, ...plotSideBySide(shown)});
    },
  };
}

function measureSection(study) {
  const hasRivals = study.runs.some((run) => run.variants.length > 1);
  const show = study.offer("show", "Show", hasRivals ? plainOptions("values", "ratios") : plainOptions("values"));
  const kind = study.offer("axis", "Axis", plainOptions("automatic", "linear", "logarithmic"));
  const band = study.offer("likely", "Likely band",
    study.variants.length > MOST_CLEAR_BANDS ? plainOptions("off", "on") : plainOptions("on", "off"));
  const isPredicted = study.runs.some((run) => entriesOf(run).some((entry) => entry.likely_us));
  const whyNoBand = () => study.measure.chosen.value === "time_us" && show.chosen.value === "values" ?
    undefined : "Only the values of time_us have one.";

  return section("measures", "Measures",
    fixed(paragraph("aside", "Ratios pull apart curves that cover each other. A name in the legend hides its " +
                             "variant in every chart, and a click on a size chooses the point for those below.")),
    controls(menu(study.measure), menu(study.curves), menu(show), menu(kind),
             ...isPredicted ? [checkbox(band, whyNoBand)] : []),
    figure(study, "the measure", () => study.measure.chosen ? describeMeasure(study, {
      measure: study.measure.chosen.value,
      asRatios: show.chosen.value === "ratios",
      kind: kind.chosen.value,
      hasBand: isPredicted && band.chosen.value === "on" && !whyNoBand(),
    }) : {reasons: ["every run hung or ended in an error."]}));
}
