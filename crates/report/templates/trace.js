"use strict";
// Finds the best path for the typed input, and marks it. Text reaches the page only as textContent.
const $ = (id) => document.getElementById(id);
const [machine, states] = JSON.parse($("machine").textContent);
const symbolIds = new Map(machine.inputs.map((name, id) => [name.normalize(), id]));
// The states and links of the picture, by name.
const parts = [...document.querySelectorAll("[data-link], [data-state]")].map((part) => [part.dataset.link ?? part.dataset.state, part]);
const NOTHING = -1;
const MAX_EMPTY_STEPS = 50;
const MAX_STEPS_SHOWN = 400;
// A wide picture scrolls rather than shrink below this.
const LEAST_SCALE = 0.7;

function split(text) {
  text = text.normalize(machine.form);
  if (machine.separator === "") return [...text];
  return text.split(machine.separator).map((name) => name.trim()).filter((name) => name !== "");
}

// The cheapest step into each state that one arc reading `symbol` leads to, where it beats `best`.
function follow(steps, symbol, best) {
  const improved = new Map();
  for (const before of steps) {
    for (const [input, state, output, arcCost] of states[before.state].arcs) {
      const cost = before.cost + arcCost;
      if (input !== symbol || best.get(state)?.cost <= cost) continue;
      const step = { before, input, output, state, cost };
      best.set(state, step);
      improved.set(state, step);
    }
  }
  return [...improved.values()];
}

// `steps`, and those that empty arcs add to them.
function close(steps) {
  const best = new Map(steps.map((step) => [step.state, step]));
  for (let round = 0; steps.length > 0 && round < MAX_EMPTY_STEPS; round++) steps = follow(steps, NOTHING, best);
  return [...best.values()];
}

const cheapest = (steps) => steps.reduce((a, b) => (b.cost < a.cost ? b : a));

// The last step of the best path, and why that path is incomplete if it is.
function search(names) {
  let steps = close(machine.starts.map(([state, [output, cost]]) => ({ state, output, cost })));
  if (steps.length === 0) return { failure: "the machine has no start" };
  for (const name of names) {
    const symbol = symbolIds.get(name.normalize());
    const next = follow(steps, symbol, new Map());
    if (next.length === 0) {
      const failure = symbol === undefined ? `“${name}” is not a symbol of this machine` : `no arc reads “${name}” here`;
      return { last: cheapest(steps), failure };
    }
    steps = close(next);
  }
  const stops = steps.flatMap((before) =>
    states[before.state].stops.map(([output, cost]) => ({ before, output, cost: before.cost + cost })));
  return stops.length > 0 ? { last: cheapest(stops) } : { last: cheapest(steps), failure: "the machine cannot stop here" };
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const joined = (names) => names.join(machine.joiner).normalize(machine.printed);

function drawStep({ input, output, state }) {
  const read = input === undefined ? "" : (machine.inputs[input] ?? machine.empty);
  const written = joined(machine.outputs[output]);
  const arrow = element("span", "step", element("i", "", read), element("i", "", written));
  const reached = states[state] && element("span", "at", String(states[state].name ?? states[state].id));
  return [...(read || written ? [arrow] : []), ...(reached ? [reached] : [])];
}

function mark(path) {
  const ids = path.filter((step) => step.state !== undefined).map((step) => String(states[step.state].id));
  const used = new Set([...ids, ...ids.map((id, at) => `${ids[at - 1] ?? "start"}-${id}`)]);
  for (const [name, part] of parts) part.classList.toggle("on", used.has(name));
}

const weight = (cost) => `path weight ${cost < 700 ? Math.exp(-cost).toPrecision(2) : `exp(−${cost.toFixed(0)})`}`;

// The answer as text, and its class for colouring.
function verdict(path, failure) {
  if (failure) return [machine.writes || machine.weighted ? "no path" : "reject", "reject"];
  if (machine.writes) return [joined(path.flatMap((step) => machine.outputs[step.output])), ""];
  if (machine.weighted) return [weight(path.at(-1).cost), ""];
  return [states[path.at(-2).state].label ?? "accept", "accept"];
}

function update() {
  const { last, failure } = search(split($("input").value));
  const path = [];
  for (let step = last; step; step = step.before) path.push(step);
  path.reverse();
  [$("answer").textContent, $("answer").className] = verdict(path, failure);
  const why = failure ?? (machine.weighted && machine.writes ? weight(last.cost) : "");
  const cut = path.length > MAX_STEPS_SHOWN ? "… " : "";
  $("path").replaceChildren(...path.slice(0, MAX_STEPS_SHOWN).flatMap(drawStep), element("span", "why", cut + why));
  mark(path);
}

// Fades the merges after the slider's step and, where they name states, what they add to the picture.
function replay() {
  const items = [...$("merges").children];
  const step = Number($("replay").value);
  const isMade = new Map([["0", true]]);
  items.forEach((item, at) => {
    item.classList.toggle("later", at >= step);
    const [, source, target] = item.textContent.match(/state (\d+) [a-z ]+ state (\d+)$/) ?? [];
    for (const part of [target, `${source}-${target}`]) isMade.set(part, isMade.get(part) || at < step);
  });
  for (const [name, part] of parts) part.classList.toggle("later", isMade.get(name) === false);
  $("merges").scrollTop = (items[step - 1]?.offsetTop ?? 0) - $("merges").clientHeight / 2;
}

const picture = $("picture").firstElementChild;
picture.style.minWidth = `${LEAST_SCALE * picture.getAttribute("width")}px`;
$("replay")?.addEventListener("input", replay);
$("input").addEventListener("input", update);
$("picture").addEventListener("click", () => $("picture").classList.toggle("actual"));
update();
