// A chart on the page, with its buttons. `describe` returns what the address now asks for: either
// {reasons} for there being no chart, or
//   title, subtitle   and `notes`, which go under it
//   words             for the names of its files
//   draw(sheet)       which adds the legend and the plot
//   lines()           its data, for CSV

// A saved chart does not depend on the window that it was saved from.
const SAVED_WIDTH = 760;

function drawChart(chart, sheet, sources = []) {
  sheet.write(chart.title, {size: 15, bold: true});
  sheet.write(chart.subtitle, {colour: FAINT_INK});
  sheet.skip(8);
  const notes = [...chart.draw(sheet) ?? [], ...chart.notes, ...sources];
  for (const note of notes) sheet.write(note, {colour: FAINT_INK});
  return sheet.finish(`${chart.title}. ${chart.subtitle}`);
}

function figure(study, subject, describe) {
  let chart;
  const picture = element("div", {className: "picture"});
  const showAll = button("Show all variants", null, () => {
    showAll.closest("section").querySelector("h2").focus({preventScroll: true});
    changeView(showAll, {hide: []});
  });
  const savers = [
    button("Save SVG", `Save SVG of ${subject}`, () => saveSvg(
      study, chart.words, drawChart(chart, new Sheet(SAVED_WIDTH, {isSaved: true}), study.sources))),
    button("Save CSV", `Save CSV of ${subject}`, () => saveCsv(study, chart.words, chart.lines())),
  ];
  return {
    node: element("figure", {}, picture, element("div", {className: "actions"}, showAll, savers)),
    update() {
      chart = describe();
      showAll.hidden = !addressed().has("hide");
      for (const saver of savers) saver.hidden = Boolean(chart.reasons);
      refill(picture, chart.reasons ? paragraph("reason", `No chart: ${chart.reasons.join("\n")}`) :
        drawChart(chart, new Sheet(picture.clientWidth)));
    },
  };
}
