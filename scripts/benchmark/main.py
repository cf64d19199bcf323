"""Measures build/worksync against a new hub and a busy member, both real API servers on loopback.

The Works (ConfigMaps, Deployments, Services and Secrets in equal parts) are waiting when the agent starts. Requests
are counted in the servers' audit logs, traffic in a TCP relay, memory and CPU by the kernel.
"""

import argparse
import contextlib
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import workload
from instruments import Meter, Program, Server, count_writes
from workload import CLUSTER, CORE, WORKS, Json

Figures = Iterator[tuple[str, float]]
REACTIONS = 40
FLEET = 10_000


def is_delivered(work: Json) -> bool:
    status = work.get("status", {})
    return bool(status.get("manifestStatuses")) and any(
        (each["type"], each["status"]) == ("Applied", "True") for each in status.get("conditions", []))


def await_change(changes: Iterator[Json], name: str, text: str) -> None:
    next(each for each in changes if each["metadata"].get("name") == name and each["data"]["file"] == text)


class Bench:
    def __init__(self, folder: Path, works: int) -> None:
        self.folder, self.works = folder, works
        self.hub, self.member = Server(folder, "hub"), Server(folder, "member")
        self.agent_log = (folder / "agent.log").open("w")
        self.hub_link = Meter(self.hub.port)
        rights = Path("deploy/hub/member.yaml").read_text().replace("MEMBER", CLUSTER)
        self.script("kubectl", "hub", "create", "--filename=-", given=rights)
        for name, link in ("hub", self.hub_link), ("member", Meter(self.member.port)):
            (folder / f"agent-{name}.kubeconfig").write_text(self.script("kubeconfig", CLUSTER, str(link.port)))

    def script(self, *arguments: str, given: str = "") -> str:
        return subprocess.check_output(["scripts/servers", self.folder, *arguments], input=given, text=True)

    def agent(self) -> Program:
        return Program([
            Path("build/worksync").resolve(), f"--cluster-name={CLUSTER}", "--karmada-kubeconfig=agent-hub.kubeconfig",
            "--kubeconfig=agent-member.kubeconfig", "--state-directory=state", "--leader-elect=false",
            "--report-secrets=None", "--metrics-bind-address=0", "--health-probe-bind-address=0"],
            cwd=self.folder, stderr=self.agent_log)

    def requests_until_quiet(self) -> tuple[list[Json], list[Json]]:
        to_hub: list[Json] = []
        to_member: list[Json] = []
        while True:
            time.sleep(2)
            latest = self.hub.new_requests(), self.member.new_requests()
            to_hub += latest[0]
            to_member += latest[1]
            if count_writes(latest[0] + latest[1]) == 0:
                return to_hub, to_member

    def delivery(self, agent: Program, changes: Iterator[Json], began: float) -> Figures:
        waiting = {f"app-{number}" for number in range(self.works)}
        while waiting:
            if is_delivered(work := next(changes)):
                waiting.discard(work["metadata"]["name"])
        yield f"deliver {self.works} Works, s", time.monotonic() - began
        to_hub, to_member = self.requests_until_quiet()
        yield "CPU per Work, ms", agent.cpu_ms() / self.works
        yield "hub requests per Work", len(to_hub) / self.works
        yield "member requests per Work", len(to_member) / self.works
        yield "hub traffic per Work, KiB", self.hub_link.new_kib() / self.works

    def rest(self, agent: Program, seconds: int) -> Figures:
        cpu_before = agent.cpu_ms()
        time.sleep(seconds)
        requests, kib = len(self.hub.new_requests()) / seconds, self.hub_link.new_kib() / seconds
        yield "CPU at rest, ms/min", (agent.cpu_ms() - cpu_before) / seconds * 60
        yield "hub requests at rest, per min", requests * 60
        yield "hub traffic at rest, KiB/min", kib * 60
        yield f"{FLEET:,} agents at rest, requests/s", requests * FLEET
        yield f"{FLEET:,} agents at rest, MiB/s", kib * FLEET / 1024
        yield "memory, loaded, MiB", agent.memory_mib()
        yield "memory, peak, MiB", agent.memory_mib("VmHWM")

    def reaction_ms(self, server: Server, collection: str, patch_for: Callable[[str], Json], outcome: str) -> float:
        """The median time from patching one of the ConfigMaps, or its Work, until the member's copy holds `outcome`."""
        samples = []
        with self.member.changes(f"{CORE}/configmaps") as changes, contextlib.closing(server.connect()) as connection:
            for number in range(0, self.works, len(workload.KINDS))[:REACTIONS]:
                name, began = f"app-{number}", time.monotonic()
                server.send(connection, "PATCH", f"{collection}/{name}", patch_for(name)).read()
                await_change(changes, name, outcome)
                samples.append(time.monotonic() - began)
                time.sleep(0.1)
        return statistics.median(samples) * 1000

    def reactions(self) -> Figures:
        yield "drift repair, median ms", self.reaction_ms(
            self.member, f"{CORE}/configmaps", lambda _: {"data": {"file": "drifted"}}, workload.FILE)
        yield "update, median ms", self.reaction_ms(
            self.hub, WORKS, lambda name: {"spec": workload.work(workload.config_map(name, "revised"))["spec"]}, "revised")
        self.requests_until_quiet()

    def restart(self) -> Figures:
        with self.member.changes(f"{CORE}/configmaps") as changes:
            began = time.monotonic()
            self.hub.create_all([(WORKS, workload.work(workload.config_map("latecomer")))], writers=1)
            with self.agent():
                await_change(changes, "latecomer", workload.FILE)
                yield "restart until a new Work lands, s", time.monotonic() - began
                yield "writes caused by a restart", sum(map(count_writes, self.requests_until_quiet()))

    def figures(self, pods: int, rest_seconds: int) -> Figures:
        with self.agent() as agent:
            time.sleep(4)
            if agent.poll() is not None:
                sys.exit("the agent did not start:\n" + Path(self.agent_log.name).read_text())
            yield "memory, empty member, MiB", agent.memory_mib()
        self.member.create_all(workload.bystanders(pods))
        manifests = (workload.KINDS[number % len(workload.KINDS)](f"app-{number}") for number in range(self.works))
        self.hub.create_all([(WORKS, workload.work(manifest)) for manifest in manifests])
        self.requests_until_quiet()
        self.hub_link.new_kib()

        with self.hub.changes(WORKS) as changes, self.agent() as agent:
            yield from self.delivery(agent, changes, time.monotonic())
            yield from self.rest(agent, rest_seconds)
            yield from self.reactions()
        yield from self.restart()


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError(text)
    return number


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--works", type=positive, default=2000, help="default: %(default)s")
    parser.add_argument("--pods", type=int, default=4000,
                        help="in the member, with as many ConfigMaps and Secrets together; default: %(default)s")
    parser.add_argument("--rest", type=positive, default=30, metavar="SECONDS",
                        help="how long the idle agent is watched; default: %(default)s")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))

    with tempfile.TemporaryDirectory(prefix="worksync-") as name, Program(["scripts/servers", name, "start"]) as servers:
        folder = Path(name)
        while not (folder / "servers.json").exists():
            if servers.poll() is not None:
                sys.exit("the servers did not start")
            time.sleep(0.2)
        figures = list(Bench(folder, options.works).figures(options.pods, options.rest))
    for label, value in figures:
        print(f"{label:<40}{value:>10.2f}")


if __name__ == "__main__":
    main()
