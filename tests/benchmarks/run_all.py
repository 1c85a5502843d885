"""Run each benchmark in turn, and end with every ratio in one list."""

import compileall
import subprocess
import sys
from pathlib import Path

from measure import ROOT, create_parser


def main():
    parser = create_parser(__doc__)
    parser.add_argument("names", nargs="*", help="such as check or router; default: all")
    options = parser.parse_args()
    scripts = {
        path.stem.removeprefix("bench_"): path
        for path in sorted(Path(__file__).parent.glob("bench_*.py"))
    }
    if unknown := set(options.names) - set(scripts):
        parser.error(f"no benchmark is called {unknown.pop()}; choose from {', '.join(scripts)}")
    if not all((options.data / name).is_dir() for name in ("banking77", "clinc150")):
        parser.error("DATA must hold banking77/ and clinc150/; docs/performance.md says how")
    flags = ["--data", options.data.resolve(), "--repeat", str(options.repeat)]
    flags += ["--released", options.released] if options.released else []
    for root in filter(None, [ROOT, options.released]):  # As pip compiled each peer.
        for name in ("harness", "python", "reference/python"):
            compileall.compile_dir(root / name, quiet=1)
    summary, failed = [], False
    for name in options.names or scripts:
        print(f"\n== {name}", flush=True)
        with subprocess.Popen(
            [sys.executable, "-u", scripts[name], *flags], stdout=subprocess.PIPE, text=True
        ) as benchmark:
            for line in benchmark.stdout:
                print(line, end="", flush=True)
                summary += [line] * ("(target " in line)
        if benchmark.returncode:
            summary.append(f"{name}: DID NOT FINISH\n")
            failed = True
    print("\n== Ratios\n", *summary, sep="", end="")
    sys.exit(failed)


if __name__ == "__main__":
    main()
