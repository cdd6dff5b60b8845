"""Runs a skill's Python entry. Cadre is on descriptor 3, one JSON message a line, so printing is harmless."""

import json
import os
import runpy
import sys
import threading
import traceback
import types

incoming = os.fdopen(3, "r", encoding="utf-8")
outgoing = os.fdopen(os.dup(3), "w", encoding="utf-8")
os.set_inheritable(3, False)


def plain(value):
    """Dates, paths and decimals are common in results, and have an evident form as text."""
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if isinstance(value, os.PathLike) or type(value).__name__ == "Decimal":
        return str(value)
    raise TypeError(f"A value of type {type(value).__name__} is not JSON")


def exact(value):
    """A whole number that is too long for JavaScript travels as the text of its digits."""
    if isinstance(value, dict):
        return {key: exact(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [exact(item) for item in value]
    return str(value) if isinstance(value, int) and abs(value) >= 2**53 else value


def send(message):
    outgoing.write(json.dumps(exact(message), allow_nan=False, default=plain) + "\n")
    outgoing.flush()


class CadreError(Exception):
    def __init__(self, call, code, message):
        super().__init__(message)
        self.call = call
        self.code = code


class Cadre:
    Error = CadreError

    def __init__(self):
        self._calls = 0
        self._turn = threading.Lock()

    def tool(self, name, args=None):
        return self._request({"tool": name, "args": args or {}})

    def prompt(self, text, schema=None):
        return self._request({"prompt": text} if schema is None else {"prompt": text, "schema": schema})

    def _request(self, call):
        with self._turn:
            self._calls += 1
            send({"id": self._calls, "call": call})
            reply = json.loads(incoming.readline())
        if "error" in reply:
            raise CadreError(reply["id"], **reply["error"])
        return reply["value"]


def main(entry):
    inputs = json.loads(incoming.readline())["inputs"]
    sys.path.insert(0, os.path.dirname(entry))
    run = runpy.run_path(entry).get("run")
    if not callable(run):
        raise TypeError("The script must have `def run(inputs, cadre)`.")
    output = run(inputs, Cadre())
    if isinstance(output, types.CoroutineType):
        import asyncio

        output = asyncio.run(output)
    send({"output": output})


def fail(error):
    places = [f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)]
    text = str(error)
    if isinstance(error, SyntaxError):
        places.append(f"{error.filename}:{error.lineno}")
        text = error.msg
    failed = {"message": f"{type(error).__name__}: {text}", "stack": "\n".join(reversed(places))}
    if isinstance(error, CadreError):
        failed["call"] = error.call
    send({"failed": failed})


try:
    main(sys.argv[1])
except BaseException as error:
    fail(error)
