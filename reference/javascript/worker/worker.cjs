// Run each job with freshly compiled CommonJS modules. Exit as soon as one changes shared state or
// leaves asynchronous work. Arguments: SCRIPT TOKEN. docs/workers.md has the protocol.

"use strict";

const buffer = require("node:buffer");
const fs = require("node:fs");
const path = require("node:path");
const util = require("node:util");
const vm = require("node:vm");

const [, , script, token] = process.argv;
const BUILTINS = new Map(Object.entries({ buffer, fs, path, process, util }));
const MODULE_PARAMETERS = ["exports", "require", "module", "__filename", "__dirname"];
const { reallyExit } = process;
const workingDirectory = process.cwd();
const sources = new Map();
let compileCount = 0;

function loadModule(filename, modules) {
  if (modules.has(filename)) return modules.get(filename).exports;
  const module = { exports: {}, filename, id: modules.size ? filename : "." };
  modules.set(filename, module);
  const requireModule = (name) => {
    const builtin = BUILTINS.get(name.replace(/^node:/, ""));
    if (builtin) return builtin;
    if (!/^\.\.?\/.*\.c?js$/.test(name)) reallyExit(0);
    return loadModule(path.resolve(path.dirname(filename), name), modules);
  };
  requireModule.main = modules.get(script);
  if (!sources.has(filename)) sources.set(filename, fs.readFileSync(filename, "utf8"));
  // A unique source starts unoptimised, so it needs as much stack as in a separate process.
  const source = `${sources.get(filename)}\n// ${compileCount++}`;
  const values = [module.exports, requireModule, module, filename, path.dirname(filename)];
  vm.compileFunction(source, MODULE_PARAMETERS, { filename }).apply(module.exports, values);
  return module.exports;
}

/** Return the objects that jobs share: the language's globals, and the Node APIs that they get. */
function listSharedObjects() {
  const names = Object.getOwnPropertyNames(vm.runInNewContext("globalThis"));
  // Node defines these lazily, so they are read before the first snapshot.
  names.push("Buffer", "TextDecoder", "TextEncoder", "structuredClone", "performance");
  const iterators = [[].values(), new Map().keys(), new Set().keys(), ""[Symbol.iterator]()];
  const roots = [...names.map((name) => globalThis[name]), ...BUILTINS.values()];
  roots.push(...[Uint8Array, ...iterators].map(Object.getPrototypeOf));
  const objects = roots.flatMap((root) => [root, root?.prototype]);
  return [...new Set(objects.filter((value) => Object(value) === value))];
}

function takeSnapshot(objects) {
  const values = [process.cwd(), JSON.stringify(process.env)];
  for (const stream of [process, process.stdout, process.stderr]) {
    values.push(stream.write, stream.writableEnded, stream.writableCorked, stream._eventsCount);
    values.push(stream._writableState?.defaultEncoding);
  }
  for (const object of objects) {
    values.push(Object.getPrototypeOf(object), Object.isExtensible(object));
    for (const key of Reflect.ownKeys(object)) {
      const { value, get } = Object.getOwnPropertyDescriptor(object, key);
      if (object !== process || key !== "argv") values.push(key, value ?? get);
    }
  }
  return values;
}

function writeMarker(marker) {
  for (const descriptor of [1, 2]) fs.writeSync(descriptor, marker);
}

/** Return the exit code, or undefined if the job may not have finished. */
async function runJob(args) {
  process.argv = [process.execPath, script, ...args];
  process.exitCode = undefined;
  /(?:)/.exec(""); // Resets RegExp.$1 and the like.
  loadModule(script, new Map());
  await new Promise(setImmediate);
  const isPending = process.getActiveResourcesInfo().length > 0;
  return isPending ? undefined : (process.exitCode ?? 0);
}

async function main() {
  const lines = fs.readFileSync("request", "ascii").split("\n").slice(0, -1);
  fs.unlinkSync("request");
  process.exit = () => reallyExit(0);
  const sharedObjects = listSharedObjects();
  takeSnapshot(sharedObjects); // This also initialises lazy properties.
  const initialState = takeSnapshot(sharedObjects);
  for (const line of lines) {
    const args = [];
    const fileNames = [];
    for (const [name, base64] of line.split(" ").filter(Boolean).map((field) => field.split(":"))) {
      const content = Buffer.from(base64, "base64");
      if (name) {
        fs.writeFileSync(name, content);
        fileNames.push(name);
      } else {
        args.push(content.toString());
      }
    }
    writeMarker(`${token}<`);
    const startTime = performance.now();
    const exitCode = await runJob(args);
    const state = takeSnapshot(sharedObjects);
    const isUnchanged = state.every((value, index) => Object.is(value, initialState[index]));
    if (exitCode === undefined || !isUnchanged || state.length !== initialState.length) break;
    writeMarker(`${token}>${exitCode} ${Math.round(performance.now() - startTime)};`);
    for (const name of fileNames) fs.unlinkSync(name);
    if (fs.readdirSync(workingDirectory).length) break;
  }
}

main().finally(() => reallyExit(0));
