// The player: a stage for each walker, their buttons and, for a model, a panel of sliders.

const OWN_KEYS = /^(Arrow.*|Page.*|Home|End|Enter| )$/;

function range(label, min, max, step, value, oninput) {
  const input = make("input", { type: "range", ariaLabel: label, min, max, step, value, oninput });
  // A finger moves a slider as it lands. If the browser then scrolls instead, undo that.
  let before;
  input.onpointerdown = () => before = input.value;
  input.onpointercancel = () => {
    input.value = before;
    oninput();
  };
  return input;
}

/** The decimals that cut a slider's range into some 30 to 300 steps. */
function decimals([low, high]) {
  return Math.min(12, Math.max(0, 2 - Math.round(Math.log10(high - low))));
}

/** How far a walker reaches to either side, from any azimuth. */
function halfWidth({ dims, values }) {
  let most = 0;
  for (let i = 0; i < values.length; i += dims) {
    most = Math.max(most, Math.hypot(...values.subarray(i, i + dims - 1)) || 0);
  }
  return most;
}

/** `clock` is given for a recording, whose frames are shown as they are and keep their numbers. */
function start(root, { walkers: packed, duration, view, sliders = [], clock }) {
  const walkers = packed.map(unpack), mean = walkers[0].values.slice();
  const changes = sliders.map((slider) => unpack(slider.change).values);
  const frames = Math.max(...walkers.map((walker) => walker.frames));
  const turns = walkers.some((walker) => walker.dims === 3);
  const stages = walkers.map(({ joints }, w) =>
    makeStage(joints, packed[w].bones, joints > 25 ? 0.008 : 0.013));
  let phase = 0, playing = true, before;

  const button = (text, onclick, more) => make("button", { type: "button", onclick, ...more }, text);
  const azimuth = range("Azimuth", -180, 180, 1, view[0], refresh);
  const elevation = range("Elevation", -90, 90, 1, view[1], refresh);
  const amounts = sliders.map(({ label, limits, origin }) => {
    const [low, high] = limits.map((limit) => limit.toFixed(decimals(limits)));
    return range(label, low, high, `1e-${decimals(limits)}`, origin, reshape);
  });
  const frame = range("Frame", 0, frames - 1, 1, 0, () => seek(frame.valueAsNumber));
  const step = (by) => seek((frame.valueAsNumber + by + frames) % frames);
  const pause = button("Pause", () => play(!playing));
  const style = button("Dots", () => {
    style.textContent = root.classList.toggle("dots") ? "Sticks" : "Dots";
  }, { hidden: packed.every(({ bones }) => !bones.length) });
  const speed = make("select", { ariaLabel: "Speed" },
    ...[0.1, 0.25, 0.5, 1, 2].map((v) => new Option(`${v}\u00d7`, v, v === 1, v === 1)));
  const number = make("span", { className: "number" });
  const viewpoint = make("span", { className: "viewpoint", hidden: sliders.length > 0 });
  const readouts = [];

  function play(state) {
    playing = state;
    pause.textContent = playing ? "Pause" : "Play";
    if (!playing) phase = frame.valueAsNumber / frames;  // the picture is the frame that is named
    paint();
  }
  function seek(index) {
    frame.value = index;
    play(false);
  }
  function paint() {
    const index = frame.valueAsNumber, own = clock && clock.first + index * clock.every;
    number.textContent = clock ? `frame ${own}, ${(own / clock.rate).toFixed(2)} s`
      : `frame ${index}, ${Math.round(100 * index / frames)}%`;
    walkers.forEach((walker, w) => stages[w].draw(
      project(pose(walker, clock ? index / frames : phase), azimuth.value, elevation.value)));
  }
  function refresh() {
    viewpoint.textContent = turns ? `azimuth ${azimuth.value}\u00b0, elevation ${elevation.value}\u00b0`
      : "2-D";
    readouts.forEach((update) => update());
    paint();
  }
  function reshape() {
    const { values } = walkers[0];
    values.set(mean);
    changes.forEach((change, s) => {
      const amount = amounts[s].valueAsNumber - sliders[s].origin;
      change.forEach((value, i) => values[i] += amount * value);
    });
    refresh();
  }

  function row(input, format, ends = []) {
    const output = make("output");
    readouts.push(() => output.textContent = format(input.valueAsNumber));
    return make("label", {}, make("span", {}, input.ariaLabel), input, output,
      make("small", {}, ...ends.map((end) => make("span", {}, end))));
  }
  function panel() {
    const rows = sliders.flatMap(({ group, hint, ends, limits }, s) => {
      const slider = row(amounts[s], (value) => value.toFixed(decimals(limits)), ends);
      if (group === sliders[s - 1]?.group) return [slider];
      return [make("b", {}, group), make("small", { className: "hint" }, hint), slider];
    });
    const angles = [azimuth, elevation].map((input) => row(input, (value) => `${value}\u00b0`));
    if (turns) rows.push(make("b", {}, "View"), ...angles);
    return make("div", { className: "panel" }, ...rows, button("Reset", () => {
      amounts.forEach((input, s) => input.value = sliders[s].origin);
      [azimuth.value, elevation.value] = view;
      reshape();
    }));
  }

  const stage = make("div", { className: "stage", tabIndex: 0 }, ...stages.map(({ svg }, w) =>
    make("figure", {}, svg, make("figcaption", {}, packed[w].caption))));
  if (turns) {
    let grip;
    const turn = (left, down) => {
      azimuth.value = grip.azimuth + left - 360 * Math.round((grip.azimuth + left) / 360);
      elevation.value = grip.elevation + down;
      refresh();
    };
    Object.assign(stage, {
      title: "Drag to turn",
      onpointerdown({ pointerId, clientX: x, clientY: y }) {
        stage.setPointerCapture(pointerId);
        grip = { x, y, azimuth: azimuth.valueAsNumber, elevation: elevation.valueAsNumber };
      },
      onpointermove({ pointerId, clientX: x, clientY: y }) {
        if (stage.hasPointerCapture(pointerId)) turn((grip.x - x) / 2, (y - grip.y) / 2);
      },
      onpointercancel: () => turn(0, 0),  // the finger was scrolling
    }).classList.add("turns");
  }
  root.onkeydown = (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (OWN_KEYS.test(event.key)) event.stopPropagation();  // or JupyterLab would take them
    if (event.target.matches("input, select")) return;
    if (event.key === "ArrowLeft") step(-1);
    else if (event.key === "ArrowRight") step(1);
    else if (event.key === " " && event.target === stage) play(!playing);
    else return;
    event.preventDefault();
  };

  const buttons = make("div", { className: "buttons" }, pause,
    button("\u2039", () => step(-1), { ariaLabel: "Step back", className: "step" }),
    button("\u203a", () => step(1), { ariaLabel: "Step forward", className: "step" }),
    style, speed, frame);
  root.classList.toggle("several", walkers.length > 1);
  root.style.setProperty("--count", walkers.length);
  root.style.setProperty("--aspect", Math.max(0.6, 2 * Math.max(...walkers.map(halfWidth)) + 0.06));
  root.replaceChildren(make("div", { className: "screen" }, stage, buttons,
    make("small", { className: "status" }, number, viewpoint)));
  if (sliders.length) root.append(panel());
  refresh();

  return (now) => {
    const seconds = (now - (before ?? now)) / 1000;
    before = now;
    if (!playing) return;
    phase = (phase + seconds * speed.value / duration) % 1;
    frame.value = Math.floor(phase * frames);
    paint();
  };
}
