// Colours, markers and dashes.

const INK = "#1c2128";
const FAINT_INK = "#57606a";
const GRID_INK = "#e3e7eb";

// Okabe and Ito's colours come first, since they stay apart for colour-blind readers.
const COLOURS = ["#555555", "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9",
                 "#882255", "#332288", "#999933", "#8c510a", "#aa44dd"];
const MARKERS = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross"];
const DASHES = [null, "7 4", "2 3", "9 3 2 3"];
// Paler, so that a part is not taken for a variant.
const PART_COLOURS = ["#77aadd", "#eedd88", "#44bb99", "#aa4455", "#ee8866", "#6f63b6", "#ffaabb",
                      "#bbcc33", "#336666", "#99ddff", "#997744"];

// Past the list, hues advance by the golden angle, which never comes back to one.
function colourAt(index) {
  return COLOURS[index] ?? d3.hcl((index * 137.508) % 360, 55, 40 + 12 * (index % 3)).toString();
}

// Marker and dash tell variants apart in grey too. With two runs, the dash tells those apart.
function variantStyle(variant, run, runs) {
  return {
    colour: colourAt(variant),
    marker: MARKERS[variant % MARKERS.length],
    dash: DASHES[runs > 1 ? run : Math.floor(variant / MARKERS.length) % DASHES.length],
    isHollow: run > 0,
  };
}

// Grey is kept for what no part explains.
function partColour(name, index) {
  return name === "other" ? "#afb8c1" : PART_COLOURS[index] ?? colourAt(index + 1);
}

function strokeOf({colour, dash}) {
  return {fill: "none", stroke: colour, "stroke-width": 2, "stroke-dasharray": dash};
}

function drawMarker(parent, {colour, marker, isHollow}, x, y) {
  return parent.append("path").attr({
    d: d3.svg.symbol().type(marker).size(42)(),
    transform: `translate(${x},${y})`,
    fill: isHollow ? "#ffffff" : colour,
    stroke: colour,
    "stroke-width": 1.5,
  });
}
