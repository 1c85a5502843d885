"""Keep a submission from the autograder's files and the network, in a container that they share."""

import ctypes
import errno
import os
import platform
import socket
import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from triagelab.execution.model import Job, Program
from triagelab.execution.runner import Run, Runner, Runtime

SUBMISSION_USER_ID = 61000
SOLUTION_USER_ID = 61001
_INHERITED_VARIABLES = ("PATH", "PYTHONPATH", "TRIAGELAB_CACHE")

# From linux/audit.h and asm/unistd.h: each machine's AUDIT_ARCH, and its number for socket().
_SOCKET_CALLS = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
_IO_URING_SETUP, _X32_CALL_BIT = 425, 0x40000000
_LOAD, _JUMP_IF_EQUAL, _JUMP_IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_ALLOW, _FAIL_WITH_ERRNO = 0x7FFF0000, 0x00050000
_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, _PR_SET_NO_NEW_PRIVS = 22, 2, 38


class UnprivilegedRunner(Runner):
    """Runs submissions as one user and the course's solutions as another. It needs root."""

    def __init__(self) -> None:
        # A cached build would not belong to the user that runs it.
        super().__init__(Runtime.LOCAL, use_cache=False, refresh_cache=True, use_idle_cores=False)

    def run(self, program: Program, jobs: Sequence[Job]) -> Run:
        user_id = SOLUTION_USER_ID if program.language_directory else SUBMISSION_USER_ID
        script = Path(__file__).with_name("launch.sh")
        prefix = ("sh", str(script), str(user_id), "{cache}")
        build = (*prefix, *(program.build or ["true"]))
        try:
            return super().run(replace(program, build=build, run=(*prefix, *program.run)), jobs)
        finally:
            for process in psutil.process_iter(["uids"]):
                if process.info["uids"] and process.info["uids"].real == user_id:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()


def clear_environment() -> None:
    """Remove the variables that Gradescope set, which programs would inherit."""
    for name in os.environ.keys() - _INHERITED_VARIABLES:
        del os.environ[name]


def disable_network() -> bool:
    """Refuse network sockets to this process and its children. Return whether that succeeded."""
    if platform.machine() not in _SOCKET_CALLS:
        return False
    architecture, socket_call = _SOCKET_CALLS[platform.machine()]
    # Classic BPF over seccomp_data: (operation, skip if true, skip if false, operand).
    instructions = [
        (_LOAD, 0, 0, 4),  # arch
        (_JUMP_IF_EQUAL, 0, 6, architecture),
        (_LOAD, 0, 0, 0),  # nr
        (_JUMP_IF_AT_LEAST, 4, 0, _X32_CALL_BIT),
        (_JUMP_IF_EQUAL, 3, 0, _IO_URING_SETUP),
        (_JUMP_IF_EQUAL, 0, 3, socket_call),
        (_LOAD, 0, 0, 16),  # args[0]
        (_JUMP_IF_EQUAL, 1, 0, socket.AF_UNIX),
        (_RETURN, 0, 0, _FAIL_WITH_ERRNO | errno.EACCES),
        (_RETURN, 0, 0, _ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *i) for i in instructions))
    program = struct.pack("HP", len(instructions), ctypes.addressof(code))
    prctl, word = ctypes.CDLL(None).prctl, ctypes.c_ulong
    return not (
        prctl(_PR_SET_NO_NEW_PRIVS, word(1), word(0), word(0), word(0))
        or prctl(_PR_SET_SECCOMP, word(_SECCOMP_MODE_FILTER), program)
    )
