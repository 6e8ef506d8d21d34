// The view lives in the address and nowhere else, so that menus, charts, links and Back all agree.

function addressed() {
  return new URLSearchParams(location.hash.slice(1));
}

// Each change maps a key to a value, or to a list of them.
function addressWith(changes) {
  const view = addressed();
  for (const [key, values] of Object.entries(changes)) {
    view.delete(key);
    for (const value of [values].flat()) view.append(key, value);
  }
  return `#${view}`;
}

// Notes the control's section too, so that a shared link opens there.
function changeView(control, changes) {
  location.hash = addressWith({...changes, section: control.closest("section").id});
}

// One of the address's keys. An option is {value, text, group}, with a string for its value.
class Choice {
  constructor(key, label, options, usual = options[0]) {
    Object.assign(this, {key, label, options, usual});
  }

  get asked() {
    const value = addressed().get(this.key);
    return this.options.find((option) => option.value === value);
  }

  get chosen() {
    return this.asked ?? this.usual;
  }

  get isUnmet() {
    return addressed().has(this.key) && !this.asked;
  }

  changesFor(value) {
    return {[this.key]: value};
  }
}

function plainOptions(...values) {
  return values.map((value) => ({value}));
}
