// Every point, and every setting.

const USUAL_COLUMNS = ["time_us", "pinned_mib_per_rank", "empty_ring_probes", "fallback_no_ring",
                       "fallback_ring_full", "fallback_too_big"];

// The chosen measure comes first, with its intervals and its ratio.
function describePoints(study, run) {
  const measure = study.measure.chosen?.value ?? "time_us";
  const others = distinct([...run.judged, ...USUAL_COLUMNS]).filter((name) => name !== measure);
  return {
    columns: ["point", "variant", measure, `${measure}_low`, `${measure}_high`, "ratio", "ratio_low", "ratio_high",
              "verdict", ...others, "likely_low_us", "likely_high_us", "note"],
    rows: pointsOf(run).flatMap(({label, entries}, order) => entries.map((entry) => {
      const {value, low, high, ratio, ratioLow, ratioHigh} = readingOf(run, entry, measure);
      return {
        leads: entry.leads,
        values: [{text: label, order}, entry.label, value, low, high, ratio, ratioLow, ratioHigh,
                 entry.verdict, ...others.map((name) => readingOf(run, entry, name).value),
                 entry.likely_us?.low, entry.likely_us?.high, entry.note],
      };
    })),
  };
}

function pointsSection(study) {
  return section("points", "Every point",
    fixed(paragraph("aside", "The ratio is of the measure chosen here. The verdict, and the leaders in bold, " +
                             `rest on ${study.judged.join(", ")}. A heading sorts by its column.`)),
    controls(menu(study.measure)),
    ...study.runs.flatMap((run) => [
      ...subheading(study, run),
      sortableTable(study, tableName(study, run, "points"), () => describePoints(study, run))]));
}

function settingsSection(study) {
  return section("settings", "Settings", ...study.runs.map((run) => {
    const name = tableName(study, run, "settings");
    return container("details", {open: addressed().has(`sort-${name}`)}, [
      fixed(element("summary", {}, `Every key's values: ${run.where}`)),
      sortableTable(study, name, () => ({
        columns: ["variant", "key", "values in the sweep"],
        rows: run.settings.map((values) => ({values})),
      }))]);
  }));
}
