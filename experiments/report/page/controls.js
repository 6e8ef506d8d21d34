// Menus and boxes. Like every part of the page, each is {node, update}: made once, so that it keeps
// the keyboard's focus, and updated whenever the address changes.

function fixed(node) {
  return {node, update() {}};
}

function container(tag, properties, parts) {
  return {
    node: element(tag, properties, parts.map(({node}) => node)),
    update: () => parts.forEach((part) => part.update()),
  };
}

function controls(...parts) {
  return container("div", {className: "controls"}, parts);
}

function menu(choice) {
  const select = element("select", {name: choice.key, autocomplete: "off"});
  for (const [group, options] of groupBy(choice.options, (option) => option.group)) {
    const parent = group ? select.appendChild(element("optgroup", {label: group})) : select;
    for (const {value, text} of options) parent.append(element("option", {value}, text ?? value));
  }
  select.onchange = () => changeView(select, choice.changesFor(select.value));
  return {
    node: element("label", {hidden: choice.options.length < 2}, choice.label, select),
    update: () => (select.value = choice.chosen?.value),
  };
}

// For a choice between "on" and "off". `whyNot` returns a reason if it does not apply now.
function checkbox(choice, whyNot) {
  const box = element("input", {type: "checkbox", name: choice.key, autocomplete: "off"});
  const node = element("label", {}, box, choice.label);
  box.onchange = () => changeView(box, choice.changesFor(box.checked ? "on" : "off"));
  return {
    node,
    update() {
      node.title = whyNot() ?? "";
      box.disabled = node.title !== "";
      box.checked = !box.disabled && choice.chosen.value === "on";
    },
  };
}

function button(text, ariaLabel, onclick) {
  return element("button", {type: "button", ariaLabel, onclick}, text);
}

// Replaces an element's children. If one had the focus, it passes to the new one with its `data-key`.
function refill(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...children);
  [...parent.querySelectorAll("[data-key]")].find((child) => child.dataset.key === key)
    ?.focus({preventScroll: true});
}
