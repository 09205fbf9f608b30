// Runs in the browser's storage, and their answer files. A run is one observer's pass through
// the trials: its `order` of walkers, of which the first few are `practice`, and its `trials`.

// What a trial stores, in order. Runs of release 0.1.0 have the first three.
const TRIAL_COLUMNS = ["answer", "reaction_time", "input",
  "flag", "date", "screen", "window", "full_screen", "walker_height"];

const isFinished = (run) => run.trials.length === run.order.length;
const progressOf = (run) => `${run.trials.length} of ${run.order.length} answered`;

/** Each run has a storage entry of its own, so that no observer, tab or page overwrites another. */
function makeStore() {
  const runs = new Map(), keyOf = (run) => `gaitstyle/${run.experiment}/${run.observer}`;
  const store = {
    failed: false,
    /** The runs of every experiment, the newest first. */
    all() {
      attempt(() => Object.keys(localStorage))?.forEach(read);
      return [...runs.values()].sort((a, b) => b.started - a.started);
    },
    latest(run) {
      read(keyOf(run));
      return runs.get(keyOf(run)) ?? run;
    },
    save(run) {
      runs.set(keyOf(run), run);
      attempt(() => localStorage.setItem(keyOf(run), JSON.stringify(run)));
    },
    remove(run) {
      runs.delete(keyOf(run));
      attempt(() => localStorage.removeItem(keyOf(run)));
    },
    /** The observer who last sat at this tab. */
    get present() { return attempt(() => sessionStorage.gaitstyle); },
    set present(observer) { attempt(() => sessionStorage.gaitstyle = observer); },
  };
  function attempt(action) {
    try { return action(); } catch { store.failed = true; }
  }
  function read(key) {
    const [owner, experiment] = key.split("/"), known = runs.get(key);
    if (owner !== "gaitstyle") return;
    try {
      const run = { practice: 0, ...JSON.parse(localStorage[key]), experiment };
      if (run.trials.length > (known?.trials.length ?? -1)) runs.set(key, run);
    } catch { /* a damaged entry must not hide the others */ }
  }
  attempt(() => localStorage.setItem("gaitstyle-test", ""));  // to warn before anybody answers
  attempt(() => localStorage.removeItem("gaitstyle-test"));
  return store;
}

function answerTable(runs) {
  const asText = (text = "") => text.replace(/^[' ]*[=+\-@\t\r]/, "'$&");  // as `io.as_text_cell`
  const rows = runs.flatMap((run) => run.trials.map((trial, t) => {
    const walker = run.order[t];
    const repetition = run.order.slice(run.practice, t + 1).filter((id) => id === walker).length;
    return [run.experiment, run.observer, asText(run.name), t + 1, walker,
      ...TRIAL_COLUMNS.map((_, column) => trial[column]),
      Number(t < run.practice), repetition || "", run.consent, asText(run.question)];
  }));
  const header = ["experiment", "observer", "name", "trial", "walker", ...TRIAL_COLUMNS,
    "practice", "repetition", "consent", "question"];
  const quote = (cell) => `"${String(cell ?? "").replaceAll('"', '""')}"`;
  return [header, ...rows].map((row) => row.map(quote).join(",") + "\r\n").join("");
}

function download(runs) {
  const href = URL.createObjectURL(new Blob(["\ufeff", answerTable(runs)], { type: "text/csv" }));
  const name = runs.length > 1 ? `${runs[0].experiment}-${Date.now()}` : runs[0].observer;
  make("a", { href, download: `answers-${name}.csv` }).click();
}
