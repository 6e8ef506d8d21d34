// What the comparison comes to: the verdict, the notes on it, and the standings.

function subheading(study, run) {
  return study.runs.length > 1 ? [fixed(element("h3", {}, run.where))] : [];
}

function verdictParts(run) {
  return [
    element("div", {className: "verdict"}, run.verdict.split("\n").filter(Boolean)
      .map((line) => paragraph(line.startsWith(" ") ? "detail" : line.startsWith("With ") ? "series" : "", line.trim()))),
    run.variants.length > 1 && paragraph("aside",
      `Judged on ${run.judged.join(", ")}. Differences under ${showNumber(100 * run.tolerance)}% are ties.`),
    paragraph("aside", `${run.heading.trim()} (pollab ${run.version})`),
    run.devices && paragraph("aside", `It ran on ${run.devices}.`),
    ...run.warnings.map((warning) => paragraph("warning", `Note: ${warning}`)),
    run.costs.length > 0 && element("details", {},
      element("summary", {}, "The costs that a crossover rests on"),
      element("ul", {}, run.costs.map((cost) => element("li", {}, cost)))),
  ].filter(Boolean).map(fixed);
}

function agreementOf(study) {
  const shared = study.points.filter(({members}) => members.length > 1);
  if (shared.length === 0) return fixed(paragraph("warning", "The two folders have no point in common."));
  return sortableTable(study, "leaders", () => ({
    columns: ["point", ...study.runs.map((run) => run.where), "a leader in common"],
    rows: shared.map(({label, members}, order) => {
      const [one, other] = members.map(({item}) =>
        item.entries.filter((entry) => entry.leads).map((entry) => entry.variant));
      const agree = one.some((name) => other.includes(name));
      return {values: [{text: label, order}, one.join(", "), other.join(", "), agree ? "yes" : "no"]};
    }),
  }));
}

function verdictSection(study) {
  return section("verdict", "Verdict",
    ...study.runs.flatMap((run) => [...subheading(study, run), ...verdictParts(run)]),
    ...study.runs.length > 1 ? [fixed(element("h3", {}, "Who leads in each")), agreementOf(study)] : []);
}

// Tables of the second run need names of their own in the address.
function tableName(study, run, name) {
  return run === study.runs[0] ? name : `other-${name}`;
}

function standingsParts(study, run) {
  if (typeof run.standings === "string") return [fixed(paragraph("reason", run.standings))];
  const columns = distinct(["place", ...Object.keys(run.standings[0])]);
  return [
    ...run.overall ? [fixed(paragraph("verdict", run.overall.trim()))] : [],
    fixed(paragraph("aside", `On ${run.judged[0]}, the best first. The percentages say how far a variant ` +
                             "is behind each point's best: in geometric mean, and at worst.")),
    sortableTable(study, tableName(study, run, "standings"), () => ({
      columns,
      rows: run.standings.map((standing) => ({values: columns.map((name) => standing[name])})),
    })),
  ];
}

function standingsSection(study) {
  const contests = study.runs.filter((run) => run.variants.length > 1);
  return contests.length > 0 && section("standings", "Standings",
    ...contests.flatMap((run) => [...subheading(study, run), ...standingsParts(study, run)]));
}
