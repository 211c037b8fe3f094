"""Limits this process, then becomes the command: `python -I -S launcher.py RULES COMMAND...`.

It imports nothing of ours, since it runs before every confined process. With `landlock` among the rules, Landlock
keeps the process to its folders, and a seccomp filter refuses what Landlock does not see, or not on older kernels.
"""

import ctypes
import errno
import json
import os
import resource
import struct
import sys

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_MAKE_DEVICES = 1 << 6 | 1 << 11
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_OF_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_RIGHTS_BY_ABI = {1: 13, 2: 14, 3: 15, 4: 15}
_SIGNALS_AND_ABSTRACT_SOCKETS = 3
_SET_DEATH_SIGNAL, _SET_SECCOMP, _SET_NO_NEW_PRIVILEGES = 1, 22, 38

_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_SOCKET, _SOCKET_PAIR, _LIMIT = (41, 198), (53, 199), (302, 261)
_REFUSED = {
    "connect": (42, 203),
    "setpgid": (109, 154),
    "setsid": (112, 157),
    "unshare": (272, 97),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "io_uring_setup": (425, 425),
    "shmget": (29, 194),
    "shmat": (30, 196),
    "shmctl": (31, 195),
    "semget": (64, 190),
    "semop": (65, 193),
    "semtimedop": (220, 192),
    "semctl": (66, 191),
    "msgget": (68, 186),
    "msgsnd": (69, 189),
    "msgrcv": (70, 188),
    "msgctl": (71, 187),
    "mq_open": (240, 180),
    "mq_unlink": (241, 181),
    "setpriority": (141, 140),
    "inotify_add_watch": (254, 27),
}
_NEED_TRUNCATE_RIGHT = (76, 45)
# These change files that Landlock lets no one open. They report success, because every copy of a file makes them.
_IGNORED = (
    (90, 91, 92, 93, 94, 132, 188, 189, 190, 197, 198, 199, 235, 260, 261, 268, 280, 452, 463, 466, 469),
    (5, 6, 7, 14, 15, 16, 52, 53, 54, 55, 88, 452, 463, 466, 469),
)

_libc = ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: "int | bytes | None") -> int:
    result: int = getattr(_libc, function)(
        *(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    )
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def landlock_abi() -> int:
    """0 where the kernel has no Landlock."""
    try:
        return _call("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def _keep_to(readable: "list[str]", writable: "list[str]", abi: int) -> None:
    rights = (1 << _RIGHTS_BY_ABI.get(abi, 16)) - 1
    handled = struct.pack("QQQ", rights, 0, _SIGNALS_AND_ABSTRACT_SOCKETS * (abi >= 6))
    ruleset = _call("syscall", _CREATE_RULESET, handled, len(handled), 0)
    for paths, allowed in ((readable, _READ), (writable, rights & ~_MAKE_DEVICES)):
        for path in filter(os.path.exists, paths):
            fitting = allowed if os.path.isdir(path) else allowed & _OF_A_FILE  # noqa: PTH112  (slow to import)
            _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", fitting, os.open(path, os.O_PATH)), 0)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)


def _filter_calls(abi: int) -> None:
    place, architecture = _MACHINES[os.uname().machine]

    def step(code: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
        return struct.pack("HBBI", code, if_true, if_false, value)

    def when(value: int, *steps: bytes, test: int = 0x15) -> bytes:
        return step(test, value, 0, len(b"".join(steps)) // 8) + b"".join(steps)

    machine, number, first, second = (step(0x20, offset) for offset in (4, 0, 16, 24))
    allow, ignore, refuse = (step(0x06, verdict) for verdict in (0x7FFF0000, 0x50000, 0x50000 | errno.EPERM))
    # A local stream socket can listen for us, but with no `connect` it reaches nothing. A datagram could.
    # ZeroMQ aborts at any other error than this one.
    unsupported = step(0x06, 0x50000 | errno.EOPNOTSUPP)
    only_local_streams = first, when(1, second, step(0x54, 0xF), when(1, allow)), unsupported
    refused = [*_REFUSED.values(), *[_NEED_TRUNCATE_RIGHT] * (abi < 3)]
    program = machine + when(
        architecture,
        number,
        when(0x40000000, refuse, test=0x35),
        *(when(each[place], refuse) for each in refused),
        *(when(each, ignore) for each in _IGNORED[place]),
        *(when(each[place], *only_local_streams) for each in (_SOCKET, _SOCKET_PAIR)),
        when(_LIMIT[place], first, when(0, allow), refuse),
        allow,
    )
    steps = ctypes.create_string_buffer(program + refuse)
    _call("prctl", _SET_SECCOMP, 2, struct.pack("HP", len(steps) // 8, ctypes.addressof(steps)), 0, 0)


def main(rules: str, *command: str) -> None:
    given = json.loads(rules)
    os.nice(5)
    for name, wanted in given["limits"].items():
        ceiling = resource.getrlimit(kind := getattr(resource, name))[1]
        limit = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
        resource.setrlimit(kind, (limit, limit))
    if sys.platform == "linux":
        _call("prctl", _SET_DEATH_SIGNAL, 9, 0, 0, 0)
    if folders := given.get("landlock"):
        if not (abi := landlock_abi()) or os.uname().machine not in _MACHINES:
            sys.exit("this kernel has no Landlock, or this processor no filter of ours")
        _call("prctl", _SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        _keep_to(folders["readable"], folders["writable"], abi)
        # Root gives up every capability.
        _call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))
        _filter_calls(abi)
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
