// Puts the sections together, and keeps them in step with the address and the window.

function section(id, heading, ...parts) {
  const title = fixed(element("h2", {tabIndex: -1}, heading));
  return {...container("section", {id}, [title, ...parts]), heading};
}

function goToSection(id) {
  const heading = document.getElementById(id)?.querySelector("h2");
  heading?.focus({preventScroll: true});
  heading?.scrollIntoView();
}

function contents(sections) {
  return container("nav", {ariaLabel: "Sections"}, sections.map(({node: {id}, heading}) => {
    const node = element("a", {}, heading);
    node.onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      // The address changes first, so that Back returns to where the reader was.
      event.preventDefault();
      location.hash = node.hash;
      goToSection(id);
    };
    return {node, update: () => (node.href = addressWith({section: id}))};
  }));
}

// A link may be older than the results.
function unmetChoices(study) {
  const node = paragraph("warning", "");
  return {
    node,
    update() {
      const unmet = study.choices.filter((choice) => choice.isUnmet)
        .map(({key}) => `${key} "${addressed().get(key)}"`);
      node.hidden = unmet.length === 0;
      node.textContent = node.hidden ? "" :
        `These results have no ${unmet.join(" and no ")}, which the address asks for.`;
    },
  };
}

function showReport(runs) {
  const study = new Study(runs);
  const sections = [verdictSection, standingsSection, measureSection, pathSection, stepsSection,
                    splitSection, trafficSection, memorySection, pointsSection, settingsSection]
    .map((make) => make(study)).filter(Boolean);
  const warning = unmetChoices(study);
  const page = container("main", {},
                         [fixed(element("h1", {}, study.title)), contents(sections), warning, ...sections]);
  document.title = `${study.title}: pollab report`;
  document.querySelector("main").replaceWith(page.node);

  let width;
  const update = () => {
    width = page.node.clientWidth;
    page.update();
  };
  update();
  addEventListener("hashchange", update);
  new ResizeObserver(() => width === page.node.clientWidth || requestAnimationFrame(update))
    .observe(page.node);
  const isFirstVisit = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  if (isFirstVisit && warning.node.hidden) goToSection(addressed().get("section"));
}
