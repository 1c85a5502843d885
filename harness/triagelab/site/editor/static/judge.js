// Judge an outcome, and choose its hint. Tests hold this equal to checking/verdicts.py and hints.py.
// `suite` is what editor/suite.py writes. An answer is { stdout, error, exitCode }.
// Globals used: diffAnswers, findFirstDifference, formatExcerpt.
"use strict";

(() => {
  const DECIMAL = /(-?[0-9]+\.[0-9]+(?:[eE][-+]?[0-9]+)?)/;
  const UTF8_SEQUENCE =
    /([\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2})|[\x80-\xff]/g;
  const LIMIT_VERDICTS = { time: "timeout", output: "output limit", memory: "memory limit" };
  const FORMAT_HINTS = [
    [(text) => text.replace(/^\ufeff/, ""), "The output starts with a byte order mark."],
    [(text) => text.replaceAll("\r\n", "\n"), "Lines end in CRLF. End each with LF alone."],
    [(text) => text.replace(/(?<!\n)\n+$/, ""), "Every line, the last too, ends with exactly one LF."],
  ];

  /** Decode UTF-8. Each invalid byte becomes a lone surrogate, as in Python's surrogateescape. */
  function decodeOutput(bytes) {
    const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
    try {
      return decoder.decode(bytes);
    } catch {
      const getCode = (character) => character.charCodeAt(0);
      return Array.from(bytes, (byte) => String.fromCharCode(byte))
        .join("")
        .replace(UTF8_SEQUENCE, (match, valid) =>
          valid ? decoder.decode(Uint8Array.from(valid, getCode)) : String.fromCharCode(0xdc00 + getCode(match)),
        );
    }
  }

  /** Return whether Python's `pattern` occurs in `text`. Syntax that only Python has never matches. */
  function searchPattern(pattern, text) {
    const [, flags = "", source] = pattern.match(/^(?:\(\?([im]+)\))?(.*)$/s);
    // The u flag matches code points, as Python does, but refuses escapes that Python accepts.
    return ["su", "s"].values().flatMap((mode) => {
      try {
        return [new RegExp(source, flags + mode).test(text)];
      } catch {
        return [];
      }
    }).next().value ?? false;
  }

  function isWithinTolerance(actualLine, expectedLine, tolerance) {
    const [actualParts, expectedParts] = [actualLine.split(DECIMAL), expectedLine.split(DECIMAL)];
    const isClose = (part, index) =>
      index % 2 === 0 ? part === expectedParts[index] : Math.abs(part - expectedParts[index]) <= tolerance * (1 + 1e-6);
    return actualParts.length === expectedParts.length && actualParts.every(isClose);
  }

  /** Return the answer in `outcome`, with each line that is within `tolerance` taken from `expected`. */
  function alignAnswer({ stdout, stderr, exitCode }, expected, tolerance) {
    const error = stderr.split("\n").filter((line) => line.startsWith("error:")).map((line) => `${line}\n`).join("");
    if (!tolerance || stdout === expected.stdout) return { stdout, error, exitCode };
    const expectedLines = expected.stdout.split("\n");
    const alignLine = (line, index) =>
      index < expectedLines.length && isWithinTolerance(line, expectedLines[index], tolerance) ? expectedLines[index] : line;
    return { stdout: stdout.split("\n").map(alignLine).join("\n"), error, exitCode };
  }

  /** Return the verdict on `outcome`, which is { stdout, stderr, exitCode } or { limit }. */
  function judgeOutcome(suite, { expected }, outcome) {
    if (outcome.limit) return LIMIT_VERDICTS[outcome.limit];
    if (outcome.exitCode !== 0 && outcome.exitCode !== suite.errorExitCode) return "crash";
    const actual = alignAnswer(outcome, expected, suite.tolerance);
    return Object.keys(actual).every((key) => actual[key] === expected[key]) ? "passed" : "wrong answer";
  }

  /** Return the failed result that ran and has the lowest priority number, or undefined. */
  function chooseNextFailure(results) {
    const failures = results.filter(({ verdict, outcome }) => outcome && verdict !== "passed");
    return failures.sort((left, right) => left.testCase.priority - right.testCase.priority)[0];
  }

  /** Return the task, such as "write trim", if a stub of the starter ended the run; else undefined. */
  function getUnwrittenTask(suite, { testCase, verdict, outcome }) {
    const error = verdict === "wrong answer" ? alignAnswer(outcome, testCase.expected, 0).error : "";
    return error.startsWith(suite.unimplementedPrefix) ? error.slice(suite.unimplementedPrefix.length).trim() : undefined;
  }

  function diagnoseFormat(expected, actual) {
    const [expectedText, actualText] = [expected.stdout + expected.error, actual.stdout + actual.error];
    if (actualText === expectedText) {
      return actual.stdout === expected.stdout
        ? `The text is right, but the exit code must be ${expected.exitCode}.`
        : `The text is right, but it belongs on ${expected.error ? "stderr" : "stdout"}.`;
    }
    for (const [normalize, text] of FORMAT_HINTS) {
      if (normalize(actualText) === normalize(expectedText)) return text;
    }
    if (!actualText.isWellFormed()) return "The output is not valid UTF-8. Encode it explicitly, and never cut a character.";
    if (expected.stdout && actual.stdout.endsWith(`\n${expected.stdout}`)) {
      return "There are extra lines before the answer. Print debugging text on stderr.";
    }
    return "";
  }

  /** Return { text, section }: the likeliest cause of a failed `result`, and the spec's heading. */
  function chooseHint(suite, result) {
    const { expected, hint, section } = result.testCase;
    if (result.verdict !== "wrong answer") return { text: hint, section };
    const task = getUnwrittenTask(suite, result);
    if (task) {
      return { text: `A function of the starter is still to be written (${task}).`, section: expected.error ? "" : section };
    }
    const actual = alignAnswer(result.outcome, expected, suite.tolerance);
    const formatHint = diagnoseFormat(expected, actual);
    if (formatHint) return { text: formatHint, section: "" };
    const lines = [expected, actual].map(({ stdout, error }) => (stdout + error).split("\n"));
    const length = Math.max(lines[0].length, lines[1].length);
    const padded = lines.map((each) => Array.from({ length }, (_, index) => each[index] ?? ""));
    const index = findFirstDifference(...padded);
    const [expectedLine, actualLine] = padded.map((each) => each[index] ?? "");
    const rule = suite.hints.find((each) => searchPattern(each.expected, expectedLine) && searchPattern(each.actual, actualLine));
    return rule && !rule.sections.includes(section) ? { text: rule.hint, section: rule.sections[0] ?? "" } : { text: hint, section };
  }

  /** Return the lines that show why `result` failed: a diff, a crash's output, or an explanation. */
  function describeFailure(suite, { testCase, verdict, outcome }) {
    if (verdict in suite.explanations) return [suite.explanations[verdict]];
    if (verdict === "crash") {
      const errorText = outcome.stderr.replaceAll("\r\n", "\n").replaceAll("\t", "    ").replace(/^\n+|(?<!\n)\n+$/g, "");
      return [`It exited with code ${outcome.exitCode}.`, ...formatExcerpt(errorText, 25)];
    }
    return diffAnswers(testCase.expected, alignAnswer(outcome, testCase.expected, suite.tolerance));
  }

  Object.assign(globalThis, { chooseHint, chooseNextFailure, decodeOutput, describeFailure, getUnwrittenTask, judgeOutcome, searchPattern });
})();
