// What time and memory consist of, at the chosen point.

// `barsOf(entry, name)` gives a list of {name, heading, parts}, or the reason that there is none.
function describeBreakdown(study, {word, title, subtitle, unit, column, barsOf, asShares, notes = []}) {
  const {label} = study.point.chosen;
  const shown = study.contenders.filter(({run, variant}) => !study.isHidden(run, variant));
  if (shown.length === 0) return {reasons: ["every variant is hidden."]};
  const found = shown.map((contender) =>
    ({...contender, result: failureOf(contender.entry) ?? barsOf(contender.entry, contender.name)}));
  const listed = found.filter(({result}) => Array.isArray(result))
    .flatMap(({run, variant, result}) => result.map((bar) => ({run, variant, ...bar})));
  const absences = describeAbsences(found.filter(({result}) => !Array.isArray(result))
    .map(({name, result}) => ({name, reason: result})), listed.length === 0);
  if (listed.length === 0) return {reasons: absences};

  const bars = [...groupBy(listed, ({heading}) => heading).values()].flat();
  const hasHeadings = bars.some(({heading}) => heading);
  const infeasible = shown.filter(({entry}) => entry?.verdict === "infeasible").map(({name}) => name);
  return {
    title: `${title}, at ${label}`,
    subtitle,
    notes: [...notes, ...infeasible.length > 0 ? [`Infeasible here: ${showList(infeasible)}.`] : [],
            ...absences.map((absence) => `Not drawn: ${absence}`)],
    words: [word, label],
    lines: () => [
      ["variant", "source", "point", ...hasHeadings ? ["phase"] : [], "part", column],
      ...bars.flatMap(({variant, run, heading, parts}) => parts.map((part) =>
        [variant, run.where, label, ...hasHeadings ? [heading] : [], ...part]))],
    draw: (sheet) => drawStacks(sheet, {
      bars, unit, asShares, valueTitle: unit,
      parts: distinct(bars.flatMap(({parts}) => parts.map(([name]) => name))),
    }),
  };
}

// For a member of an entry that is either its parts or a reason.
function oneBar(parts, name) {
  return Array.isArray(parts) ? [{name, parts}] : parts;
}

function breakdownSection(study, id, heading, menus, describe) {
  return section(id, heading, controls(menu(study.point), ...menus),
    figure(study, heading.toLowerCase(), () => describeBreakdown(study, {
      word: id, title: heading, unit: "µs", column: "time_us",
      asShares: study.parts.chosen.value === "shares", ...describe(),
    })));
}

const PATH_SCOPES = [
  {
    value: "whole",
    text: "the whole run",
    subtitle: "The chain of work and messages that decided the time. Its parts add up to time_us.",
    barsOf: (path, name) => [{name, parts: path.whole}],
  },
  {
    value: "slowest",
    text: "the slowest rank",
    subtitle: "The chain of work and messages that decided the slowest rank's time.",
    barsOf: (path, name) => [{name: `${name}, rank ${path.slowest_rank}`, parts: path.slowest}],
  },
  {
    value: "phases",
    text: "each step or phase",
    subtitle: "The chain of work and messages that decided the time. A variant's bars add up to time_us.",
    barsOf: (path, name) => path.phases.length === 0 ? "the run named no step or phase." :
      path.phases.map(({name: phase, parts}) => ({name, heading: phase || "outside any phase", parts})),
  },
];

function pathSection(study) {
  const paths = study.runs.flatMap(entriesOf).map(({path}) => path).filter((path) => path?.whole);
  const hasPhases = paths.some(({phases}) => phases.length > 0);
  const scope = study.offer("path", "Of", PATH_SCOPES.filter(({value}) =>
    value === "whole" || (value === "phases" ? hasPhases : paths.length > 0)));
  return breakdownSection(study, "path", "Critical path", [menu(scope), menu(study.parts)], () => ({
    word: `path-${scope.chosen.value}`,
    subtitle: scope.chosen.subtitle,
    barsOf: ({path}, name) => path.whole ? scope.chosen.barsOf(path, name) : path,
    notes: scope.chosen.value !== "whole" ? [] : study.contenders
      .filter(({run, variant}) => !study.isHidden(run, variant))
      .map(({entry}) => entry?.path?.difference).filter(Boolean),
  }));
}

function stepsSection(study) {
  return study.runs.flatMap(entriesOf).some(({steps}) => steps) &&
    breakdownSection(study, "steps", "Time by step", [menu(study.parts)], () => ({
      subtitle: "The mean rank's time in each step, for one iteration. time_us is the slowest rank's.",
      barsOf: ({steps}, name) => oneBar(steps ?? "its workload has no steps.", name),
    }));
}

function splitSection(study) {
  return breakdownSection(study, "split", "What the ranks do", [], () => ({
    subtitle: "Shares of the timed region, over all its ranks together. This does not tell polling " +
      "from waiting for a message to arrive; the critical path does.",
    unit: "%",
    column: "percent",
    asShares: true,
    barsOf: ({split}, name) => oneBar(split, name),
  }));
}

function memorySection(study) {
  return breakdownSection(study, "memory", "Pinned memory", [menu(study.parts)], () => ({
    subtitle: "Of the rank that pinned most. The parts add up to pinned_mib_per_rank.",
    unit: "MiB",
    column: "pinned_mib",
    barsOf: ({pinned}, name) => oneBar(pinned, name),
  }));
}
