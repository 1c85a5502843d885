"""Run each job in a fork of this process, so that no state can reach the next job.

Arguments: SCRIPT TOKEN. docs/workers.md has the protocol. This imports as little as it can,
because a program must not find a module loaded that it would have to import.
"""

import atexit
import binascii
import gc
import os
import sys
import time

MAX_RESIDENT_BYTES = 256 * 2**20


def preload_imports(directory: str) -> None:
    """Import the standard modules that the sources in `directory` import at the top level."""
    names = {name.removesuffix(".py") for name in os.listdir(directory) if name.endswith(".py")}
    for name in names:
        with open(f"{directory}/{name}.py", encoding="utf-8") as file:
            lines = [line.split() for line in file if line.startswith(("import ", "from "))]
        for _, module, *_ in lines:
            if module.partition(".")[0] in sys.stdlib_module_names - names:
                __import__(module)


def write_marker(marker: str) -> None:
    for descriptor in (1, 2):
        os.write(descriptor, marker.encode())


def fork_jobs(token: str) -> list[str]:
    """Return a job's arguments in each child. The parent exits after the last job."""
    with open("request", "rb") as request:
        lines = request.readlines()
    os.remove("request")
    gc.freeze()  # A child then copies fewer pages, and exits sooner.
    for line in lines:
        arguments, file_names = [], []
        for field in line.split():
            name, _, content = field.partition(b":")
            if name:
                file_names.append(name)
                with open(name, "wb") as file:
                    file.write(binascii.a2b_base64(content))
            else:
                arguments.append(os.fsdecode(binascii.a2b_base64(content)))
        write_marker(f"{token}<")
        start_time = time.monotonic()
        if not (pid := os.fork()):
            return arguments
        _, status, usage = os.wait4(pid, 0)
        milliseconds = round(1000 * (time.monotonic() - start_time))
        if usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) > MAX_RESIDENT_BYTES:
            break
        write_marker(f"{token}>{os.waitstatus_to_exitcode(status)} {milliseconds};")
        for name in file_names:
            os.remove(name)
        if os.listdir():
            break
    sys.exit()


def needs_finalization() -> bool:
    """Whether the interpreter's shutdown, which is slower than most jobs, could run any code."""
    is_redirected = (sys.stdout, sys.stderr) != (sys.__stdout__, sys.__stderr__)
    has_exit_handlers = "threading" in sys.modules or atexit._ncallbacks() > 0
    # Frozen objects are not listed, so these are the types of the job's own objects.
    types = set(map(type, gc.get_objects()))
    return is_redirected or has_exit_handlers or any(hasattr(each, "__del__") for each in types)


def main() -> None:
    _, script, token = sys.argv
    sys.path[0] = os.path.dirname(script)
    preload_imports(sys.path[0])
    with open(script, "rb") as file:
        code = compile(file.read(), script, "exec", dont_inherit=True)
    sys.argv = [script, *fork_jobs(token)]
    module = sys.modules["__main__"] = type(sys)("__main__")
    module.__file__ = script
    exit_code: object = 0
    try:
        exec(code, vars(module))
    except SystemExit as request:
        exit_code = 0 if request.code is None else request.code
    if not isinstance(exit_code, int) or needs_finalization():
        raise SystemExit(exit_code)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(exit_code)


if __name__ == "__main__":
    main()
