# Sourced by the scripts that try the agent against real servers. All that they start, and the folder $lab, end with them.
# shellcheck shell=bash
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

lab=$(mktemp -d --tmpdir worksync-XXXXXX)
started=()

close_lab() {
  local status=$?
  if ((status != 0)); then find "$lab" -maxdepth 1 -name 'agent-*.log' -exec tail -v -n 20 {} + >&2; fi
  if ((${#started[@]})); then kill "${started[@]}" 2>/dev/null || true; fi
  wait
  rm -rf "$lab"
}
trap close_lab EXIT

# background NAME COMMAND...: its output goes to $lab/NAME.log.
background() {
  "${@:2}" >"$lab/$1.log" 2>&1 </dev/null &
  started+=($!)
}

# on SERVER KUBECTL_ARGUMENT...
on() { kubectl --kubeconfig "$lab/$1.kubeconfig" --cache-dir "$lab/kubectl-cache" "${@:2}"; }

# start_servers [--with-nodes] MEMBER...: a hub, and those members with their rights on it. Each agent's way to the hub is
# $lab/MEMBER-hub.kubeconfig.
start_servers() {
  local member
  background servers scripts/servers "$lab" start "$@"
  until [[ -f $lab/servers.json ]]; do
    kill -0 "${started[-1]}" 2>/dev/null || die "the servers did not start: $(<"$lab/servers.log")"
    sleep 0.2
  done
  background controllers scripts/servers "$lab" controllers hub serviceaccount-token,csrsigning
  for member; do
    [[ $member == --* ]] || add_member "$member"
  done
}

add_member() {
  rm -f "$lab/$1-hub.kubeconfig"
  KUBECONFIG=$lab/hub.kubeconfig KUBECACHEDIR=$lab/kubectl-cache deploy/hub/add-member "$1" "$lab/$1-hub.kubeconfig" >/dev/null
}

# shows SERVER OBJECT JSONPATH VALUE [KUBECTL_ARGUMENT...]
shows() { [[ $(on "$1" get "$2" --output "jsonpath={$3}" "${@:5}") == "$4" ]]; }

# await SERVER OBJECT JSONPATH VALUE [KUBECTL_ARGUMENT...]
await() { wait_until 60 "$2 on $1 has $3 = $4" shows "$@"; }

# The JSONPath of a condition's status.
condition() { echo ".status.conditions[?(@.type==\"$1\")].status"; }
