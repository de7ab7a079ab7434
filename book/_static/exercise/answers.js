// The student's answers and scores: kept in localStorage, and written to or read from one file.
// docs/students.md describes both formats.
"use strict";

const Answers = (() => {
  const PREFIX = "clip-course/1";
  const FILE_HEADER = "# cliplab answers, format 1";
  const MARKER = /^# %% answer: (\w+)[ \t]*$/m;

  // Every exercise's name, in course order.
  const course = document.querySelector("[data-course]").dataset.course.split(" ");
  const unsaved = new Map(); // what the browser refused to store
  const listeners = [];
  const notify = () => listeners.forEach((listener) => listener());

  function read(key) {
    if (unsaved.has(key)) return unsaved.get(key);
    try {
      return localStorage.getItem(`${PREFIX}/${key}`);
    } catch {
      return null; // storage is switched off
    }
  }

  function write(key, value) {
    try {
      if (value === null) localStorage.removeItem(`${PREFIX}/${key}`);
      else localStorage.setItem(`${PREFIX}/${key}`, value);
      unsaved.delete(key);
    } catch {
      unsaved.set(key, value); // storage is switched off or full
    }
    notify();
  }

  const source = (name) => read(`answer/${name}`);

  function score(name) {
    try {
      return JSON.parse(read(`score/${name}`));
    } catch {
      return null;
    }
  }

  // The attempted exercises as [name, source], in course order.
  const attempted = () =>
    course.map((name) => [name, source(name)]).filter(([, text]) => text?.trim());

  function toFile() {
    // A cell marker inside an answer would cut it in two, so it becomes a plain comment.
    const cells = attempted().map(
      ([name, text]) => `# %% answer: ${name}\n${text.replace(/^# ?%%/gm, "#$&").trimEnd()}\n`,
    );
    return [FILE_HEADER, ...cells].join("\n\n");
  }

  function fromFile(text) {
    const [, ...parts] = text.replace(/\r\n?/g, "\n").split(MARKER);
    const found = new Map();
    for (let i = 0; i < parts.length; i += 2) {
      found.set(parts[i], `${parts[i + 1].slice(1).trimEnd()}\n`);
    }
    return course.filter((name) => found.has(name)).map((name) => [name, found.get(name)]);
  }

  // Another tab may have written; a page that was asleep or in the history missed its event.
  for (const event of ["storage", "pageshow", "focus"]) addEventListener(event, notify);
  addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

  return {
    course,
    source,
    score,
    attempted,
    toFile,
    fromFile,
    save: (name, text) => write(`answer/${name}`, text),
    saveScore: (name, result) => write(`score/${name}`, JSON.stringify(result)),
    allSaved: () => unsaved.size === 0,
    onChange: (listener) => listeners.push(listener),
  };
})();
