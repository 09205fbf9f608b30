// The screens of the observer experiment. There is no form, because JupyterLab blocks them.

const EXPERIMENTER = "#experimenter";  // typed as the name; no screen mentions it

const button = (onclick, ...text) => make("button", { type: "button", onclick }, ...text);
const paragraph = (...text) => make("p", { dir: "auto" }, ...text);
const heading = (text) => make("h1", { dir: "auto" }, text);
const keyCap = ({ key }) => make("kbd", {}, key.replace("arrow", "").toUpperCase());
const folded = (name) => name.normalize("NFKC").toLowerCase().replace(/\s/g, "");
const begun = (run) => new Date(run.started).toLocaleString();

function start(root, settings) {
  const { experiment, design, question, answers, duration, walkers, practice, consent } = settings;
  const stimuli = new Map([...walkers, ...practice.walkers].map((w) => [w.id, unpack(w)]));
  const total = walkers.length * settings.repetitions;
  const store = makeStore();
  const room = make("div", { className: "room" }), progress = make("p", { className: "progress" });
  const display = makeDisplay([...stimuli.values()], room, root);
  let run, trial, timer, isAway = false;

  /** A sandbox that hides its settings also refuses storage. */
  function mayNotDownload() {
    const frame = window.frameElement;
    return store.failed || (frame?.hasAttribute("sandbox") && !frame.sandbox.contains("allow-downloads"));
  }

  /** A sandbox drops a download without a word, so the file's text is always at hand. */
  function textToCopy(runs) {
    const text = make("textarea", { readOnly: true, wrap: "off", value: answerTable(runs),
      ariaLabel: "Answers", onfocus: () => text.select() });
    return make("details", { open: mayNotDownload() }, make("summary", {}, "If no file appears"),
      paragraph("Copy this text, and save it in a file whose name ends in .csv."), text);
  }

  function show(...content) {
    clearTimeout(timer);
    trial = undefined;
    const warnings = [
      store.failed && "This page cannot store the answers here. Do not reload or close it.",
      mayNotDownload() && "Downloads may be blocked here, so the answers will also be shown to "
        + "copy. Better, open the file itself in a browser.",
    ].filter(Boolean).map((warning) => make("p", { role: "alert" }, warning));
    root.replaceChildren(make("main", {}, ...warnings, ...content));
    root.scrollTop = 0;
  }

  /** Whether this page can show the rest of a run: at most the question's wording has changed. */
  function fits(old) {
    const isAlike = old.experiment === experiment || old.design === design;
    return isAlike && old.order.every((id) => stimuli.has(id));
  }

  function welcome() {
    const allow = () => go.disabled = !!consent && !agreed.checked && folded(name.value) !== EXPERIMENTER;
    const name = make("input", { autocomplete: "off", maxLength: 100, oninput: allow });
    const agreed = make("input", { type: "checkbox", onchange: allow });
    const go = Object.assign(button(() => enter(name.value.trim()), "Start"), { disabled: !!consent });
    name.onkeydown = (event) => { if (event.key === "Enter" && !event.isComposing) go.click(); };
    const usual = `You will see ${total} walker${total > 1 ? "s" : ""} made of dots, one at a time`
      + `${practice.count ? `, after ${practice.count} for practice` : ""}. `
      + "Watch each for as long as you like, then press a key or tap your answer:";
    show(heading(question), paragraph(settings.instructions || usual),
      ...answers.map((answer) => paragraph(keyCap(answer), answer.label)),
      consent && make("section", {}, paragraph(consent), make("label", {}, agreed, " I agree")),
      make("div", { className: "entry" },
        make("label", {}, "Your name or code, to go on after a break (optional)", name),
        go));
    name.focus({ preventScroll: true });
  }

  /** Find this observer's run, or begin one. Without a name, only this tab's run can be theirs. */
  function enter(name) {
    if (folded(name) === EXPERIMENTER) return collect();
    const isPresent = (old) => old.observer === store.present;
    const own = store.all().filter((old) =>
      fits(old) && folded(old.name) === folded(name) && (name || isPresent(old)));
    own.sort((a, b) => b.trials.length - a.trials.length);  // earlier pages began several
    const old = own.find((one) => one.experiment === experiment)
      ?? own.find((one) => !isFinished(one) && one.trials.length);
    if (!old) return begin(name);
    if (isFinished(old) && !isPresent(old)) {
      return show(heading("This name or code has been used"),
        paragraph("If it is yours, your answers are kept here, and the person who asked you to take "
          + "part can get them. If not, please choose another."), button(welcome, "Back"));
    }
    const isReworded = old.experiment !== experiment;
    show(heading("Is this your run?"),
      paragraph(`${name || "Somebody"} began on ${begun(old)}: ${progressOf(old)}.`),
      isReworded ? paragraph(`The question then read: ${old.question}\nIt now reads: ${question}`) : "",
      button(() => resume(old), "Continue"),
      isReworded ? button(() => begin(name), "Start anew: this is another question") : "",
      name ? button(welcome, "No, choose another name") : button(() => begin(name), "No, start anew"));
  }

  function begin(name) {
    const ids = (some) => some.map((walker) => walker.id);
    const code = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
    const order = [...rounds(ids(practice.walkers.length ? practice.walkers : walkers), practice.count),
      ...rounds(ids(walkers), total)];
    run = { experiment, design, question, observer: `o${code}`, name, started: Date.now(), order,
      practice: practice.count, consent: consent && new Date().toISOString(), trials: [] };
    store.save(run);
    present("");
  }

  /** The next walker may have been seen before, so the time to answer it means nothing. */
  function resume(old) {
    run = store.latest(old);
    present("resumed");
  }

  function present(flag) {
    store.present = run.observer;
    if (isFinished(run)) return finish();
    const choices = answers.map((answer) => button((event) => {
      event.currentTarget.blur();
      respond(answer, event.timeStamp, "pointer");
    }, keyCap(answer), answer.label));
    root.replaceChildren(make("div", { className: "trial" },
      make("p", { className: "question", dir: "auto" }, question), progress, room,
      make("nav", {}, ...choices)));
    document.documentElement.requestFullscreen?.().catch(() => {});  // the window will do
    next(flag);
  }

  function next(flag) {
    const number = run.trials.length, walker = stimuli.get(run.order[number]);
    trial = undefined;
    room.style.visibility = "hidden";
    progress.textContent = number < run.practice ? `Practice ${number + 1} / ${run.practice}`
      : `${number + 1 - run.practice} / ${run.order.length - run.practice}`;
    timer = setTimeout(() => {
      trial = { number, walker, offset: randomOffset(), flag: flag || (isAway ? "away" : "") };
    }, BLANK_MS);
  }

  function respond(answer, time, input) {
    if (!(time >= trial?.onset)) return;  // nothing was on the screen yet
    run = store.latest(run);  // another tab may have answered this trial already
    if (run.trials.length === trial.number) {
      run.trials.push([answer.cell, ((time - trial.onset) / 1000).toFixed(3), input, trial.flag,
        new Date().toISOString(), `${screen.width}x${screen.height}`, `${innerWidth}x${innerHeight}`,
        Number(!!document.fullscreenElement), trial.height]);
      store.save(run);
    }
    if (isFinished(run)) return finish();
    if (run.trials.length !== run.practice) return next("");
    show(heading("The practice is over"), paragraph("From now on your answers count."),
      button(() => present(""), "Continue"));
  }

  function finish() {
    if (document.fullscreenElement) document.exitFullscreen();
    const leave = () => {
      store.present = "";
      welcome();
    };
    show(heading("Thank you"),
      paragraph("Nothing has been sent. Please download your answers, and send the file to the "
        + "person who asked you to take part."),
      button(() => download([run]), "Download answers"),
      store.failed ? "" : button(leave, "Next observer"),
      textToCopy([run]));
  }

  /** The experimenter's screen: every run on this browser, also those of earlier pages. */
  function collect() {
    const runs = store.all(), answered = (some) => some.filter((old) => old.trials.length);
    const nameOf = (old) => `${old.name || "No name"}, ${begun(old)}: ${progressOf(old)}`;
    const remove = (old) => show(heading("Delete this run for good?"), paragraph(nameOf(old)),
      button(collect, "Keep"), button(() => (store.remove(old), collect()), "Delete"));
    const row = (old) => make("li", {}, make("span", {}, nameOf(old)),
      fits(old) && !isFinished(old) ? button(() => resume(old), "Continue") : "",
      old.trials.length ? button(() => download([store.latest(old)]), "Download") : "",
      button(() => remove(old), "Delete"));
    const sections = [...new Set([experiment, ...runs.map((old) => old.experiment)])].map((id) => {
      const own = runs.filter((old) => old.experiment === id);
      const title = id === experiment ? `This page: ${question}`
        : `Another page: ${own[0].question ?? id}`;
      return make("section", {}, make("h2", {}, title),
        own.length ? make("ul", {}, ...own.map(row)) : paragraph("No runs."),
        answered(own).length > 1 ? button(() => download(own.map(store.latest)), "Download all") : "",
        answered(own).length ? textToCopy(own) : "");
    });
    store.present = "";
    show(heading("Runs on this browser"), button(welcome, "Next observer"), ...sections);
  }

  function setAway(state) {
    isAway = state;
    if (trial && isAway) trial.flag ||= "away";
  }

  addEventListener("keydown", (event) => {
    const answer = answerOf(event, answers);
    if (!trial || !answer || event.repeat || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    respond(answer, event.timeStamp, "keyboard");
  });
  addEventListener("blur", () => setAway(true));
  addEventListener("focus", () => setAway(false));
  addEventListener("visibilitychange", () => setAway(document.hidden));
  addEventListener("beforeunload", (event) => store.failed && run && event.preventDefault());
  welcome();

  return (now) => {
    if (!trial) return;
    trial.onset ??= now;
    trial.height = display(trial.walker, (now - trial.onset) / 1000 / duration, trial.offset);
    room.style.visibility = "visible";
  };
}
