// Who sent how much to whom, for one variant at the chosen point.

function ranksOfBlock({ranks, ranks_per_block: size}, block) {
  return [block * size, Math.min(ranks, (block + 1) * size) - 1];
}

function describeTraffic(study, key, quantity) {
  const {label} = study.point.chosen;
  const {run, variant, entry, name} =
    study.contenders.find((each) => study.nameIn(each.run, each.variant) === key) ?? {};
  const reason = failureOf(entry) ?? entry.map;
  if (typeof reason === "string") return {reasons: [reason]};
  const map = run.maps[entry.map];
  const showBlock = (block) => distinct(ranksOfBlock(map, block)).join("-");
  const cells = map.cells.map(([from, to, messages, bytes]) => ({
    row: from,
    column: to,
    value: {messages, bytes}[quantity],
    tip: `${showBlock(from)} to ${showBlock(to)}: ${showNumber(messages)} messages, ${showNumber(bytes)} bytes`,
  })).filter(({value}) => value > 0);
  if (cells.length === 0) return {reasons: ["the messages were all empty. Count messages instead."]};
  const square = map.ranks_per_block === 1 ? "one rank to another" :
    `one block of ${map.ranks_per_block} ranks to another`;
  return {
    title: `Who talks to whom under ${name}, at ${label}`,
    subtitle: `A square is the ${quantity} from ${square}, in the timed region of one run. White is none.`,
    notes: [],
    words: ["traffic", name, label],
    lines: () => [
      ["variant", "source", "point", "from_first_rank", "from_last_rank", "to_first_rank", "to_last_rank",
       "messages", "bytes"],
      ...map.cells.map(([from, to, ...amounts]) =>
        [variant, run.where, label, ...ranksOfBlock(map, from), ...ranksOfBlock(map, to), ...amounts])],
    draw: (sheet) => drawHeatMap(sheet, {
      cells,
      labels: d3.range(0, map.ranks, map.ranks_per_block).map(String),
      rowTitle: "sending rank",
      columnTitle: "receiving rank",
      valueTitle: quantity,
    }),
  };
}

function trafficSection(study) {
  const variant = study.offer("variant", "Variant", study.runs.flatMap((run) =>
    run.variants.map((name) => ({value: study.nameIn(run, name)}))));
  const quantity = study.offer("count", "Count", plainOptions("messages", "bytes"));
  return section("traffic", "Who talks to whom", controls(menu(study.point), menu(variant), menu(quantity)),
    figure(study, "the map", () => describeTraffic(study, variant.chosen.value, quantity.chosen.value)));
}
