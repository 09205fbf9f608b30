// The trials of an experiment: their order, the walker's place on the screen, and the keys.

const BLANK_MS = 500, OFFSET = 0.1, DOT_RADIUS = 0.009;
// What a US keyboard has at the places that `KeyboardEvent.code` does not name by their character.
const PUNCTUATION = { Comma: ",", Period: ".", Slash: "/", Semicolon: ";", Quote: "'", Minus: "-",
  Equal: "=", BracketLeft: "[", BracketRight: "]", Backslash: "\\", Backquote: "`" };

function shuffled(items) {
  return items.map((item) => [Math.random(), item]).sort((a, b) => a[0] - b[0]).map((p) => p[1]);
}

/** Rounds through all `ids`, each in a new order, with no walker twice in a row. */
function rounds(ids, count) {
  const order = [];
  while (order.length < count) {
    const round = shuffled(ids);
    order.push(...round[0] === order.at(-1) ? round.reverse() : round);
  }
  return order.slice(0, count);
}

/** The answer of a key: by its character or, unless that is a Latin letter, by its place. */
function answerOf({ key = "", code = "" }, answers) {
  const find = (name) => answers.find((answer) => answer.key === name.toLowerCase());
  const place = PUNCTUATION[code] ?? code.match(/^(?:Key|Digit)(.)$/)?.[1] ?? "";
  return find(key === " " ? "space" : key) ?? (/^[a-z]$/i.test(key) ? undefined : find(place));
}

/** The ranges across and up that a walker's dots cover. */
function boundsOf({ values }) {
  return [0, 1].map((axis) => {
    const dots = values.filter((value, i) => i % 2 === axis && !Number.isNaN(value)).sort();
    return [dots[0] - DOT_RADIUS, dots.at(-1) + DOT_RADIUS];
  });
}

/** The ranges across and up that `part` covers, in heights of `root` from its middle. */
function rangesOf(part, root) {
  const { width, height } = root.getBoundingClientRect();
  const { left, right, top, bottom } = part.getBoundingClientRect();
  return [[left, right].map((x) => (x - width / 2) / height), [0.5 - bottom / height, 0.5 - top / height]];
}

/** Return a function that draws a walker in `room`, and tells its height in pixels.
 *
 * Where the text leaves too little room, all walkers shrink alike. */
function makeDisplay(walkers, room, root) {
  const length = ([low, high]) => high - low;
  const bounds = new Map(walkers.map((walker) => [walker, boundsOf(walker)]));
  const largest = [0, 1].map((axis) => Math.max(...[...bounds.values()].map((b) => length(b[axis]))));
  const { svg, draw } = makeStage(walkers[0].joints, [], DOT_RADIUS);
  room.append(svg);
  return (walker, phase, wish) => {
    const free = rangesOf(room, root), own = bounds.get(walker);
    const scale = Math.min(1, ...free.map((range, axis) => length(range) / largest[axis]));
    const [dx, dy] = free.map(([low, high], axis) =>
      Math.min(Math.max(wish[axis], low / scale - own[axis][0]), high / scale - own[axis][1]));
    svg.setAttribute("viewBox", `-0.001 ${-0.5 / scale} 0.002 ${1 / scale}`);
    draw(pose(walker, phase).map(([x, y]) => [x + dx, y + dy]));
    return Math.round((length(own[1]) - 2 * DOT_RADIUS) * scale * root.clientHeight);
  };
}

/** A random place in the central circle. */
function randomOffset() {
  const radius = OFFSET * Math.sqrt(Math.random()), angle = 2 * Math.PI * Math.random();
  return [radius * Math.cos(angle), radius * Math.sin(angle)];
}
