// Show the results of a run. A program's output is only ever inserted as text.
// Globals used: chooseHint, chooseNextFailure, createElement, describeFailure, formatExcerpt, getUnwrittenTask.
"use strict";

(() => {
  class ResultsView {
    #root;
    #editor;
    #shownFailure;

    /** `root` is the results section, and `editor` holds the source that errors point into. */
    constructor(root, editor) {
      this.#root = root;
      this.#editor = editor;
    }

    clear() {
      this.#shownFailure = undefined;
      this.#editor.markLine();
      for (const part of this.#root.querySelectorAll(".tiers, .steps, .failure, .all-cases ul")) part.replaceChildren();
      this.#root.querySelector(".all-cases").hidden = true;
    }

    /** Show `text` in the live region. `tone` is "passed", "failed" or empty. */
    showStatus(text, tone = "") {
      const status = this.#root.querySelector(".status");
      status.dataset.tone = tone;
      if (status.textContent !== text) status.textContent = text;
    }

    /** Show the progress of a download, or hide it if `totalBytes` is undefined. */
    showDownload(loadedBytes, totalBytes) {
      const container = this.#root.querySelector(".download");
      container.hidden = totalBytes === undefined;
      if (container.hidden) return;
      const formatMegabytes = (bytes) => (bytes / 1e6).toFixed(1);
      container.querySelector("progress").value = loadedBytes / totalBytes;
      container.querySelector("span").textContent = `${formatMegabytes(loadedBytes)} of ${formatMegabytes(totalBytes)} MB`;
    }

    /** Show the scores so far, and the failure to fix next. `results` may be incomplete. */
    showResults(suite, results) {
      const countPasses = (field, name) => [
        results.filter(({ testCase, verdict }) => testCase[field] === name && verdict === "passed").length,
        suite.cases.filter((testCase) => testCase[field] === name).length,
      ];
      const tiers = [...new Set(suite.cases.map(({ tier }) => tier))].map((name) => {
        const [value, max] = countPasses("tier", name);
        const bar = createElement("progress", { max, value, ariaHidden: "true" });
        return createElement("li", {}, createElement("span", {}, name), bar, createElement("span", {}, `${value}/${max}`));
      });
      const steps = suite.learnerSteps.flatMap((name) => {
        const [passedCount, caseCount] = countPasses("step", name);
        const className = passedCount === caseCount ? "passed" : "";
        return caseCount ? [createElement("li", { className }, `${name} ${passedCount}/${caseCount}`)] : [];
      });
      this.#root.querySelector(".tiers").replaceChildren(...tiers);
      this.#root.querySelector(".steps").replaceChildren(...steps);
      const failure = results.find(({ buildFailure }) => buildFailure) ?? chooseNextFailure(results);
      if (failure !== this.#shownFailure) this.#showFailure(suite, failure, "Fix next");
    }

    /** List every case with its verdict. A failure that ran is a button that shows it. */
    showCases(suite, results) {
      const items = results.map((result) => {
        const { testCase, verdict, outcome } = result;
        const onclick = () => this.#showFailure(suite, result, "Case").focus();
        const name = outcome && verdict !== "passed" ? createElement("button", { onclick }, testCase.id) : testCase.id;
        const className = verdict === "passed" ? "passed" : "failed";
        return createElement("li", {}, createElement("span", {}, name), createElement("span", { className }, verdict));
      });
      this.#root.querySelector(".all-cases ul").replaceChildren(...items);
      this.#root.querySelector(".all-cases").hidden = items.length === 0;
    }

    #showFailure(suite, result, title) {
      this.#shownFailure = result;
      const { testCase, verdict, outcome, buildFailure } = result;
      const headingText = buildFailure ? "The program does not compile" : `${title}: ${testCase.id}, ${verdict}`;
      const heading = createElement("h3", { tabIndex: -1 }, headingText);
      const container = this.#root.querySelector(".failure");
      if (buildFailure) {
        const lines = formatExcerpt(buildFailure.buildError, 20);
        container.replaceChildren(heading, this.#renderLines(lines, "evidence"), ...this.#pointAtLine(buildFailure.line, lines));
        return heading;
      }
      const hint = chooseHint(suite, result);
      const evidence = describeFailure(suite, result);
      const isDiff = verdict === "wrong answer";
      const task = getUnwrittenTask(suite, result);
      const debugLines = isDiff ? outcome.stderr.split("\n").filter((line) => !line.startsWith("error:")) : [];
      const debugExcerpt = formatExcerpt(debugLines.join("\n"), 25);
      const createLabel = (text) => createElement("p", { className: "label" }, text);
      container.replaceChildren(
        heading,
        ...(task ? [] : [createElement("p", {}, createElement("b", {}, "Rule: "), testCase.rule)]),
        createElement("p", {}, createElement("b", {}, "Usual cause: "), createElement("span", { className: "hint" }, hint.text)),
        ...(task ? this.#pointAtLine(this.#findLine(task), [hint.text]) : this.#pointAtLine(outcome.line, evidence)),
        createLabel(isDiff ? "Difference (- expected, + actual)" : "What happened"),
        this.#renderLines(evidence, isDiff ? "evidence diff" : "evidence"),
        ...(debugExcerpt.length ? [createLabel("Other text on stderr"), this.#renderLines(debugExcerpt, "debug")] : []),
        createLabel(`Arguments: ${testCase.argumentText}`),
        ...Object.entries(testCase.excerpts).flatMap(([name, lines]) =>
          lines.length ? [createLabel(name), this.#renderLines(lines, "input")] : [createLabel(`${name} is empty`)],
        ),
        this.#renderReferences(hint.section, testCase.lesson),
      );
      return heading;
    }

    #findLine(text) {
      const pattern = new RegExp(`to do: ${RegExp.escape(text)}(?!\\w)`);
      return this.#editor.getText().split("\n").findIndex((line) => pattern.test(line)) + 1 || undefined;
    }

    #pointAtLine(lineNumber, messageLines) {
      this.#editor.markLine(lineNumber, messageLines.join("\n"));
      if (!lineNumber) return [];
      const onclick = () => this.#editor.goToLine(lineNumber);
      return [createElement("button", { className: "action go-to-line", onclick }, `Go to line ${lineNumber}`)];
    }

    #renderLines(lines, className) {
      const getLineClass = (line) => (className.includes("diff") && { "- ": "removed", "+ ": "added" }[line.slice(0, 2)]) || "";
      const spans = lines.map((line) => createElement("span", { className: getLineClass(line) }, `${line}\n`));
      return createElement("pre", { className, tabIndex: 0 }, ...spans);
    }

    #renderReferences(section, lesson) {
      const headings = [...document.querySelectorAll("#rules :is(h3, h4)")];
      const heading = headings.find(({ textContent }) => textContent.toLowerCase() === section.toLowerCase());
      const parts = [createElement("a", { href: `#${heading?.id ?? "rules"}` }, heading ? `“${heading.textContent}” in the rules` : "the rules")];
      if (lesson) parts.push(", and the lesson ", createElement("a", { href: lesson.url }, lesson.title));
      return createElement("p", {}, "Read ", ...parts, ".");
    }
  }

  Object.assign(globalThis, { ResultsView });
})();
