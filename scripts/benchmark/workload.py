"""The objects that the benchmark sends."""

import base64
import uuid
from typing import Any

Json = dict[str, Any]

CLUSTER = "bench"
WORKS = f"/apis/work.karmada.io/v1alpha1/namespaces/karmada-es-{CLUSTER}/works"
CORE = "/api/v1/namespaces/default"
# About 1.7 KiB, as a small configuration file.
FILE = "".join(f"option{line:02}: a value of line {line:02}\n" for line in range(58))


def named(api_version: str, kind: str, name: str) -> Json:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "default"}}


def config_map(name: str, text: str = FILE) -> Json:
    return named("v1", "ConfigMap", name) | {"data": {"file": text}}


def secret(name: str) -> Json:
    return named("v1", "Secret", name) | {"data": {"file": base64.b64encode(FILE.encode()).decode()}}


def service(name: str) -> Json:
    return named("v1", "Service", name) | {"spec": {"ports": [{"port": 443}], "selector": {"app": name}}}


def containers() -> list[Json]:
    return [{"name": "server", "image": "nginx:1.27", "ports": [{"containerPort": 8443}],
             "env": [{"name": f"OPTION_{letter}", "value": "enabled"} for letter in "ABCDEF"],
             "resources": {"requests": {"cpu": "50m", "memory": "48Mi"}, "limits": {"cpu": "1", "memory": "256Mi"}}}]


def deployment(name: str) -> Json:
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": containers()}}
    return named("apps/v1", "Deployment", name) | {
        "spec": {"replicas": 3, "selector": {"matchLabels": {"app": name}}, "template": template}}


KINDS = (config_map, deployment, service, secret)


def work(manifest: Json) -> Json:
    """As a Karmada control plane sends it: with an id, the finalizer, and the manifest marked as the Work's."""
    name, space = manifest["metadata"]["name"], f"karmada-es-{CLUSTER}"
    identity = {"work.karmada.io/permanent-id": str(uuid.uuid5(uuid.NAMESPACE_DNS, name))}
    labels = identity | {"karmada.io/managed": "true"}
    notes = {"work.karmada.io/name": name, "work.karmada.io/namespace": space,
             "work.karmada.io/conflict-resolution": "abort", "resourcetemplate.karmada.io/generation": "1",
             "resourcetemplate.karmada.io/managed-labels": ",".join(sorted(labels))}
    record = "resourcetemplate.karmada.io/managed-annotations"
    notes[record] = ",".join(sorted([*notes, record]))
    marked = manifest | {"metadata": manifest["metadata"] | {"labels": labels, "annotations": notes}}
    return {"apiVersion": "work.karmada.io/v1alpha1", "kind": "Work", "spec": {"workload": {"manifests": [marked]}},
            "metadata": {"name": name, "labels": identity, "finalizers": ["karmada.io/execution-controller"]}}


def bystanders(pods: int) -> list[tuple[str, Json]]:
    """What the member holds that is not the agent's, each with its collection: a Node for every 50 Pods, and as many
    ConfigMaps and Secrets together as Pods."""
    size = {"cpu": "16", "memory": "64Gi", "pods": "110"}
    found: list[tuple[str, Json]] = []
    for number in range(pods):
        node, name = f"node-{number // 50}", f"bystander-{number}"
        if number % 50 == 0:
            status = {"capacity": size, "allocatable": size, "conditions": [{"type": "Ready", "status": "True"}]}
            found.append(("/api/v1/nodes", {"metadata": {"name": node}, "status": status}))
        pod = named("v1", "Pod", name) | {"spec": {"nodeName": node, "containers": containers()}}
        other = (f"{CORE}/secrets", secret(name)) if number % 2 else (f"{CORE}/configmaps", config_map(name))
        found += [(f"{CORE}/pods", pod), other]
    return found
