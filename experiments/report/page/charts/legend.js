// The names of curves or parts, in as many lines as they need.

const SWATCH_WIDTH = 30;

// An item is {name, drawSwatch(group)}. Returns their groups.
function drawLegend(sheet, items) {
  const legend = sheet.take(0).attr("class", "legend");
  let [x, top, bottom] = [0, 0, 0];
  const groups = items.map(({name, drawSwatch}) => {
    const lines = wrapText(name, sheet.width - SWATCH_WIDTH - 6);
    const [width, height] = [SWATCH_WIDTH + 4 + widestOf(lines), lines.length * LINE_HEIGHT + 6];
    if (x + width > sheet.width) [x, top] = [0, bottom];
    const group = legend.append("g").attr("transform", `translate(${x},${top + 11})`);
    group.append("rect").attr({y: -11, width, height, fill: "#ffffff"});
    drawSwatch(group);
    drawLines(group, lines, SWATCH_WIDTH + 2, 0);
    [x, bottom] = [x + width + 14, Math.max(bottom, top + height)];
    return group;
  });
  sheet.skip(bottom + 6);
  return groups;
}

function makeToggle(group, {key, name, isHidden}) {
  const toggle = () => {
    const others = addressed().getAll("hide").filter((hidden) => hidden !== key);
    changeView(group.node(), {hide: isHidden ? others : [...others, key]});
  };
  group.attr({role: "checkbox", tabindex: 0, "aria-checked": !isHidden, "aria-label": name,
              "data-key": key, opacity: isHidden ? 0.45 : null,
              "text-decoration": isHidden ? "line-through" : null});
  group.on("click", toggle).on("keydown", () => {
    if (![" ", "Enter"].includes(d3.event.key)) return;
    d3.event.preventDefault();
    toggle();
  });
}

// On the page, a name hides and shows its variant. A saved chart leaves the hidden ones out.
function drawCurveLegend(sheet, curves) {
  const listed = curves.filter(({isHidden}) => !(isHidden && sheet.isSaved));
  const groups = drawLegend(sheet, listed.map(({name, style}) => ({
    name,
    drawSwatch(group) {
      drawRule(group, [0, 0], [SWATCH_WIDTH - 2, 0]).attr(strokeOf(style));
      drawMarker(group, style, SWATCH_WIDTH / 2 - 1, 0);
    },
  })));
  if (!sheet.isSaved) groups.forEach((group, at) => makeToggle(group, listed[at]));
}
