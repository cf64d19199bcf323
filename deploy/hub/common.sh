# What the scripts in this folder share. Each works on the plain hub that kubectl points at, and on the site in $name.
# shellcheck shell=bash
set -euo pipefail
shopt -s inherit_errexit

here=$(dirname "${BASH_SOURCE[0]}")
readonly clusters=clusters.cluster.karmada.io works=works.work.karmada.io
readonly tokens=type=kubernetes.io/service-account-token
name=
umask 077
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Prints the comment at the top of the script.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
  exit 2
}

use_site() {
  [[ $1 != -* ]] || usage
  if [[ ! $1 =~ ^[a-z0-9]([-a-z0-9]{0,46}[a-z0-9])?$ ]]; then
    echo "A cluster's name is at most 48 lower-case letters, digits and inner hyphens." >&2
    exit 2
  fi
  [[ $1 != *-impersonator ]] || die "the cluster ${1%-impersonator} could read the Secret of one named $1"
  name=$1
}

in_site() { kubectl --namespace "karmada-es-$name" "$@"; }
# found KUBECTL_GET_ARGUMENT...: prints the object's name, or nothing. Only a failure to ask is an error.
found() { kubectl get --ignore-not-found --output name "$@"; }
cluster_field() { kubectl get $clusters "$name" --ignore-not-found --output "jsonpath={$1}"; }
cluster_note() { cluster_field ".metadata.annotations.worksync\\.io/$1"; }
annotate() { kubectl annotate --overwrite $clusters "$name" "$@" >/dev/null; }

require_cluster() {
  local cluster
  cluster=$(found $clusters "$name")
  [[ -n $cluster ]] || die "the hub has no Cluster named $name"
}

# A certificate cannot be revoked, so each box of a site is another user, and only the present one has rights.
# The Cluster has the box's number. The rights and retire-member's note have it too, in case the Cluster is gone.
present_box() {
  local noted subject next
  noted=$(cluster_note box)
  subject=$(kubectl get clusterrolebinding "system:karmada:$name:agent" --ignore-not-found \
    --output 'jsonpath={.subjects[?(@.kind=="User")].name}')
  next=$(kubectl get configmap "retired-$name" --namespace karmada-system --ignore-not-found --output 'jsonpath={.data.nextBox}')
  printf '%s\n' 1 "$noted" "${subject#"system:karmada:agent:$name:"}" "$next" | grep -Ex '[1-9][0-9]{0,8}' | sort -n | tail -n 1
}

user_of_box() { if (($1 == 1)); then echo "system:karmada:agent:$name"; else echo "system:karmada:agent:$name:$1"; fi; }

install_policy() {
  kubectl apply --filename "$here/site-policy.yaml" >/dev/null || die "cannot install the sites' policy, which needs Kubernetes 1.30"
}

# grant_rights USER
grant_rights() {
  sed "s/system:karmada:agent:MEMBER/$1/; s/MEMBER/$name/g" "$here/member.yaml" | kubectl apply --filename - >/dev/null
}

end_access() {
  in_site delete rolebinding "system:karmada:$name:agent-work" --ignore-not-found
  kubectl delete clusterrolebinding "system:karmada:$name:agent" --ignore-not-found
  kubectl delete rolebinding "system:karmada:$name:agent-secret" --namespace karmada-cluster --ignore-not-found
  in_site delete secrets --field-selector $tokens
  in_site delete serviceaccount/agent secret/agent-credential --ignore-not-found
} >/dev/null

# A policy takes a moment to come into force, and a hub may have been started without its admission plugin.
require_confinement() {
  local deadline=$((SECONDS + 30))
  until [[ $(kubectl create --as "system:serviceaccount:karmada-es-$name:agent" --dry-run=server --validate=false --filename - 2>&1 \
    <<<'{"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"namespace": "default", "name": "probe"}}') == \
    *sites.worksync.io* ]]; do
    ((SECONDS < deadline)) ||
      die "cannot confirm that the hub enforces sites.worksync.io. Is ValidatingAdmissionPolicy off, or may you not impersonate?"
    sleep 0.5
  done
}

# issue_certificate USER: writes tls.key and tls.crt in $scratch, or fails if the hub signs none that it then accepts.
issue_certificate() {
  local request certificate=
  # OpenSSL takes at most 64 characters for a common name unless it is told otherwise.
  printf '%s\n' 'openssl_conf = own' '[own]' 'stbl_section = sizes' '[sizes]' 'commonName = max:100' \
    '[req]' 'distinguished_name = none' '[none]' >"$scratch/openssl.cnf"
  OPENSSL_CONF=$scratch/openssl.cnf openssl req -new -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj "/CN=$1" \
    -keyout "$scratch/tls.key" -out "$scratch/request" 2>"$scratch/said" || die "openssl failed: $(<"$scratch/said")"
  request=$(
    kubectl create --filename - --output name <<END
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {generateName: "$name-"}
spec:
  signerName: kubernetes.io/kube-apiserver-client
  usages: [digital signature, client auth]
  expirationSeconds: $((365 * 24 * 3600))
  request: $(encoded "$scratch/request")
END
  ) || return
  if kubectl certificate approve "$request" >/dev/null &&
    kubectl wait "$request" --for 'jsonpath={.status.certificate}' --timeout 5s &>/dev/null; then
    certificate=$(kubectl get "$request" --output 'go-template={{.status.certificate | base64decode}}')
  fi
  kubectl delete "$request" >/dev/null
  [[ -n $certificate ]] || return
  echo "$certificate" >"$scratch/tls.crt"
  # A proxy in front of the hub may keep client certificates from it.
  local trial=(kubectl --kubeconfig "$scratch/trial")
  kubectl config view --minify --flatten >"$scratch/trial" &&
    "${trial[@]}" config set-credentials worksync-trial --client-certificate "$scratch/tls.crt" --client-key "$scratch/tls.key" >/dev/null &&
    [[ $("${trial[@]}" --user worksync-trial auth whoami --output 'jsonpath={.status.userInfo.username}' 2>/dev/null) == "$1" ]]
}

encoded() { openssl base64 -A -in "$1"; }

certificate_expiry() { date --utc --date "$(openssl x509 -noout -enddate -in "$scratch/tls.crt" | cut -d = -f 2)" +%FT%TZ; }

warn_of_token() {
  echo "The hub signs no client certificate that it accepts, so $name gets a token, which is lost with the hub's etcd." >&2
}

token_secrets() { in_site get secrets --field-selector $tokens --sort-by .metadata.creationTimestamp --output name; }

# issue_token SECRET_NAME: writes `token` in $scratch. A Secret that exists gives the token that it has.
issue_token() {
  in_site apply --filename - >/dev/null <<END
apiVersion: v1
kind: Secret
metadata: {name: "$1", annotations: {kubernetes.io/service-account.name: agent}}
type: kubernetes.io/service-account-token
END
  in_site wait "secret/$1" --for 'jsonpath={.data.token}' --timeout 60s >/dev/null ||
    die "the hub issues neither a certificate nor a token. Is its kube-controller-manager running?"
  in_site get "secret/$1" --output 'go-template={{.data.token | base64decode}}' >"$scratch/token"
}

# hub_field KEY: from the cluster entry of the administrator's kubeconfig.
hub_field() { kubectl config view --minify --flatten --output "jsonpath={.clusters[0].cluster.$1}"; }

# The entry for the site. The administrator's user and password in a URL stay behind, and so do all extensions.
hub_entry() {
  local key value
  for key in server certificate-authority-data tls-server-name proxy-url; do
    value=$(hub_field $key)
    if [[ $value =~ ^([^/]*://)?[^/]*@(.*) ]]; then
      value=${BASH_REMATCH[1]}${BASH_REMATCH[2]}
      echo "Left the user and password out of $key. If the site needs any, add its own to $1." >&2
    fi
    [[ -z $value ]] || echo "      $key: '${value//\'/\'\'}'"
  done
}

require_verified_hub() {
  [[ $(hub_field insecure-skip-tls-verify) != true ]] ||
    die "your kubeconfig skips TLS verification, so the site would take Works from anyone. Give it the hub's authority"
}

require_new_file() {
  [[ ! -e $1 && ! -L $1 ]] || die "$1 exists. Name a new file"
  [[ -w $(dirname -- "$1") ]] || die "cannot write $1"
}

# write_kubeconfig USER FILE: with a new credential.
write_kubeconfig() {
  local credential cluster secret expiry
  if issue_certificate "$1"; then
    credential="client-certificate-data: $(encoded "$scratch/tls.crt"), client-key-data: $(encoded "$scratch/tls.key")"
    # The site may go on using an earlier certificate, which ends sooner.
    expiry=$(cluster_note credential-expires)
    annotate "worksync.io/credential-expires=${expiry:-$(certificate_expiry)}"
  else
    warn_of_token
    secret=$(token_secrets | tail -n 1)
    secret=${secret:-agent-token}
    issue_token "${secret#secret/}"
    credential="token: $(<"$scratch/token")"
  fi
  cluster=$(hub_entry "$2")
  (
    set -o noclobber
    cat >"$2" <<END
apiVersion: v1
kind: Config
current-context: hub
contexts:
  - {name: hub, context: {cluster: hub, user: agent}}
clusters:
  - name: hub
    cluster:
$cluster
users:
  - {name: agent, user: {$credential}}
END
  )
  echo "Wrote $2"
}

# Each kubectl call is given some of the site's Works.
patch_works() { in_site get $works --output name | xargs -r kubectl --namespace "karmada-es-$name" patch --type merge "$@" >/dev/null; }
