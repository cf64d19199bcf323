"""How the benchmark talks to the servers, and what it measures the agent with."""

import contextlib
import ctypes
import http.client
import json
import select
import socket
import ssl
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from workload import Json


class Server:
    """One of scripts/servers' API servers, as its administrator."""

    def __init__(self, folder: Path, name: str) -> None:
        access = json.loads((folder / "servers.json").read_text())[name]
        self.port: int = access["port"]
        self._token = access["token"]
        self._trust = ssl.create_default_context(cafile=folder / "ca.crt")
        self._audit = folder / f"{name}.audit"
        self._audit_read = 0

    def connect(self) -> http.client.HTTPSConnection:
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=self._trust, timeout=300)
        connection.connect()
        return connection

    def send(self, connection: http.client.HTTPSConnection, method: str, path: str,
             body: Json | None = None) -> http.client.HTTPResponse:
        media = "application/merge-patch+json" if method == "PATCH" else "application/json"
        connection.request(method, path, body and json.dumps(body).encode(),
                           {"Authorization": f"Bearer {self._token}", "Content-Type": media})
        reply = connection.getresponse()
        if reply.status >= 300:
            raise RuntimeError(f"{method} {path}: {reply.read().decode()}")
        return reply

    def create_all(self, objects: list[tuple[str, Json]], writers: int = 8) -> None:
        def create(share: Iterable[tuple[str, Json]]) -> None:
            with contextlib.closing(self.connect()) as connection:
                for path, body in share:
                    self.send(connection, "POST", path, body).read()

        with ThreadPoolExecutor(writers) as pool:
            list(pool.map(create, [objects[first::writers] for first in range(writers)]))

    @contextlib.contextmanager
    def changes(self, collection: str) -> Iterator[Iterator[Json]]:
        """The objects of a collection as they change, from now on."""
        with contextlib.closing(self.connect()) as connection:
            now = json.load(self.send(connection, "GET", f"{collection}?limit=1"))["metadata"]["resourceVersion"]
            events = self.send(connection, "GET", f"{collection}?watch=true&timeoutSeconds=3600&resourceVersion={now}")
            yield (json.loads(line)["object"] for line in events)

    def new_requests(self) -> list[Json]:
        """The audit records of the agent's requests since the last call."""
        with self._audit.open("rb") as log:
            log.seek(self._audit_read)
            lines = [line for line in log if line.endswith(b"\n")]
        self._audit_read += sum(map(len, lines))
        # A watch has a second record, for its end.
        return [record for record in map(json.loads, lines)
                if record["verb"] != "watch" or record["stage"] == "ResponseStarted"]


def count_writes(records: list[Json]) -> int:
    """Heartbeats, which go on regardless, are left out."""
    return sum(record["verb"] not in ("get", "list", "watch")
               and record.get("objectRef", {}).get("resource") not in ("leases", "clusters") for record in records)


class Meter:
    """A TCP relay to a loopback port that counts the bytes of both directions."""

    def __init__(self, target: int) -> None:
        self._target, self._listener = target, socket.create_server(("127.0.0.1", 0))
        self._lock, self._bytes = threading.Lock(), 0
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def new_kib(self) -> float:
        """Since the last call."""
        with self._lock:
            counted, self._bytes = self._bytes, 0
        return counted / 1024

    def _accept(self) -> None:
        while True:
            threading.Thread(target=self._carry, args=[self._listener.accept()[0]], daemon=True).start()

    def _carry(self, near: socket.socket) -> None:
        with contextlib.suppress(OSError), near, socket.create_connection(("127.0.0.1", self._target)) as far:
            for end in near, far:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                for source in select.select([near, far], [], [])[0]:
                    if not (data := source.recv(1 << 16)):
                        return
                    with self._lock:
                        self._bytes += len(data)
                    (far if source is near else near).sendall(data)


class Program(subprocess.Popen[bytes]):
    """A process that is stopped on leaving its `with` block."""

    def __exit__(self, *_: object) -> None:
        self.terminate()
        self.wait()

    def memory_mib(self, field: str = "VmRSS") -> float:
        lines = Path(f"/proc/{self.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024

    def cpu_ms(self) -> float:
        """From the process's CPU clock. /proc counts in steps of 10 ms, which is all that a resting agent uses."""
        clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(self.pid, ctypes.byref(clock))
        return time.clock_gettime(clock.value) * 1000
