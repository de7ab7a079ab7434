// Shows each exercise's progress, and runs the buttons that download and restore the answers.
"use strict";

(() => {
  const FILE_NAME = "clip_answers.py";
  const LARGEST_FILE = 2_000_000;
  const panel = document.querySelector("[data-course]");
  const part = (name) => panel.querySelector(`[data-part="${name}"]`);
  const say = (text) => (part("message").textContent = text);
  const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
  const round = (points) => Number(points.toFixed(2));

  function progress(name) {
    const source = Answers.source(name);
    const last = Answers.score(name);
    if (!source?.trim()) return { state: "new", label: "Not started" };
    if (!last) return { state: "started", label: "In progress" };
    if (last.source !== source) return { state: "started", label: "Edited since Submit" };
    if (last.passed) return { state: "passed", label: "Passed" };
    return { state: "started", label: `${round(last.score)} of ${count(last.possible, "point")}` };
  }

  function show() {
    for (const element of document.querySelectorAll("[data-progress]")) {
      const { state, label } = progress(element.dataset.progress);
      element.dataset.state = state;
      const text = element.querySelector("[data-label]");
      if (text) text.textContent = label;
    }
    const passed = Answers.course.filter((name) => progress(name).state === "passed").length;
    part("total").textContent = `${passed} of ${count(Answers.course.length, "exercise")} passed`;
  }

  function download() {
    const answers = Answers.attempted().length;
    if (!answers) return say("There is nothing to download yet. Write an answer first.");
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([Answers.toFile()], { type: "text/x-python" }));
    link.download = FILE_NAME;
    link.click();
    say(`${FILE_NAME} holds ${count(answers, "answer")}. Look for it in your downloads folder.`);
  }

  // Unlike file.text(), FileReader follows a byte order mark.
  const readText = (file) =>
    new Promise((resolve) => {
      const reader = new FileReader();
      reader.onloadend = () => resolve(reader.result ?? "");
      reader.readAsText(file);
    });

  async function restore(file) {
    const found = file.size > LARGEST_FILE ? [] : Answers.fromFile(await readText(file));
    if (!found.length) {
      return say(`${file.name} holds no answers from these pages. Choose your ${FILE_NAME}.`);
    }
    const current = (name) => Answers.source(name)?.trim();
    const changed = found.filter(([name, text]) => current(name) !== text.trim());
    const replaced = changed.map(([name]) => name).filter(current);
    if (replaced.length && !confirm(`Replace your answers to ${replaced.join(", ")}?`)) {
      return say("Nothing was changed.");
    }
    for (const [name, text] of changed) Answers.save(name, text);
    say(`Restored ${count(found.length, "answer")} from ${file.name}.`);
  }

  // The book's sidebar gets a tick beside each passed exercise.
  for (const link of document.querySelectorAll(".bd-sidebar-primary a.reference")) {
    const name = link.pathname.match(/\/exercises\/(\w+)\.html$/)?.[1];
    if (Answers.course.includes(name)) link.dataset.progress = name;
  }

  part("download").addEventListener("click", download);
  part("restore").addEventListener("click", () => part("file").click());
  part("file").addEventListener("change", async ({ target }) => {
    if (target.files.length) await restore(target.files[0]);
    target.value = "";
  });
  Answers.onChange(show);
  show();
})();
