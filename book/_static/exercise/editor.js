// The exercise page's editor, with Run, Submit and hints that open one at a time.
"use strict";

(() => {
  const workspace = document.querySelector("[data-editor]");
  const part = (name) => workspace.querySelector(`[data-part="${name}"]`);
  const name = workspace.dataset.editor;
  const stub = part("code").textContent;
  const stored = () => Answers.source(name) ?? stub;

  const editor = ace.edit(part("code"), {
    value: stored(),
    mode: "ace/mode/python",
    theme: { cssClass: "clip-code" }, // coloured by exercise.css, which follows the book's theme
    minLines: 12,
    maxLines: 60,
    showPrintMargin: false,
    showFoldWidgets: false,
    enableKeyboardAccessibility: true, // Tab passes by, Enter goes in, Escape comes out
    textInputAriaLabel: `Your answer to ${name}`,
  });
  editor.session.setOptions({ newLineMode: "unix", wrapMethod: "text" }); // wraps at spaces
  editor.renderer.setScrollMargin(10, 10);
  editor.renderer.setPadding(10);
  function fit() {
    editor.setOption("wrap", innerWidth > 540); // on a phone, scrolling beats broken lines
    editor.resize(true);
  }
  addEventListener("resize", fit);
  fit();
  editor.gotoLine(editor.getValue().trimEnd().split("\n").length, Infinity);

  // Every keystroke is stored, and a change made in another tab appears here.
  let following = false;
  editor.on("change", () => {
    if (following) return;
    const source = editor.getValue();
    Answers.save(name, source === stub ? null : source);
  });

  function follow() {
    part("unsaved").hidden = Answers.allSaved();
    if (editor.getValue() === stored()) return;
    following = true;
    editor.setValue(stored(), 1);
    following = false;
  }
  Answers.onChange(follow);

  // A student who has run Python before has it cached, so it can start while they type.
  editor.on("focus", () => Answers.course.some(Answers.score) && Python.warmUp());

  let busy = false;

  function setBusy(value) {
    busy = value;
    workspace.toggleAttribute("data-busy", busy);
    // Unlike `disabled`, this leaves the keyboard's focus on the button.
    for (const button of ["run", "submit"]) part(button).setAttribute("aria-disabled", busy);
    if (!busy && document.activeElement === part("stop")) part("run").focus();
    part("stop").hidden = !busy;
  }

  function clearOutput() {
    for (const output of ["feedback", "problem"]) part(output).replaceChildren();
    part("next").hidden = true;
  }

  async function run(submit) {
    if (busy) return;
    const source = editor.getValue();
    const before = Answers.course.slice(0, Answers.course.indexOf(name));
    const earlier = Answers.attempted().filter(([other]) => before.includes(other));
    const say = (text) => (part("status").textContent = text);
    clearOutput();
    setBusy(true);
    try {
      const { html, passed, score, possible } = await Python.run(
        { name, source, others: Object.fromEntries(earlier), mode: submit ? "submit" : "run" },
        {
          onStarting: () => say("Starting Python. The first time, this downloads about 20 MB…"),
          onRunning: () => say(submit ? "Running every practice test…" : "Running the examples…"),
        },
      );
      part("feedback").innerHTML = html;
      part("next").hidden = !(submit && passed);
      if (submit) Answers.saveScore(name, { source, passed, score, possible });
    } catch (error) {
      part("problem").textContent = error.message;
    }
    say("");
    setBusy(false);
    part("output").scrollIntoView({ block: "nearest" });
  }

  function reset() {
    if (editor.getValue() === stub) return;
    if (!confirm(`Replace your answer to ${name} with the starting code?`)) return;
    editor.setValue(stub, 1);
    clearOutput();
    part("status").textContent = "Back to the starting code. Undo brings your answer back.";
    editor.focus();
  }

  part("run").addEventListener("click", () => run(false));
  part("submit").addEventListener("click", () => run(true));
  part("stop").addEventListener("click", Python.stop);
  part("reset").addEventListener("click", reset);
  editor.commands.addCommands([
    { name: "run", bindKey: "Ctrl-Enter|Command-Enter", exec: () => run(false) },
    { name: "submit", bindKey: "Ctrl-Shift-Enter|Command-Shift-Enter", exec: () => run(true) },
  ]);
  // These would fetch parts of the editor that the site does not hold.
  editor.commands.removeCommands(["showSettingsMenu", "openCommandPalette", "gotoline"]);

  const hints = [...document.querySelectorAll("details.clip-hint")];
  hints.slice(1).forEach((hint, before) => {
    hint.hidden = true;
    hints[before].addEventListener("toggle", () => (hint.hidden = false));
  });
})();
