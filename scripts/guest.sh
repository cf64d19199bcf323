# Sourced by scripts/check-vm after lab.sh: a Debian guest in QEMU, with systemd, containerd and a kubelet. It can reach
# only the hub and the member `east`, which stay on this host's loopback.
# shellcheck shell=bash disable=SC2154  # lab.sh sets $lab

guest_files=build-vm
hub_in_guest=10.0.2.100
member_in_guest=10.0.2.101

# make_guest_root PACKAGES: once, since it takes minutes.
make_guest_root() {
  local mirror
  [[ ! -d $guest_files/root ]] || return 0
  say "Making the guest's files in $guest_files"
  # shellcheck disable=SC2016  # apt's own placeholder
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Release: bookworm' | head -n 1)
  rm -rf $guest_files
  mkdir $guest_files
  mmdebstrap --quiet --variant=apt --include="linux-image-cloud-amd64,systemd-sysv,udev,dbus,dropbear-bin,iptables" \
    --include="containerd,runc,containernetworking-plugins,busybox-static,passwd${1:+,$1}" bookworm $guest_files/new "$mirror"
  mv $guest_files/new $guest_files/root
}

# guest_file PATH: writes standard input there, for the disk that is made next.
guest_file() { install -D --mode="${2:-644}" /dev/stdin "$lab/root$1"; }

# guest_service NAME COMMAND [LINE...]
guest_service() {
  printf '%s\n' '[Service]' Restart=always "ExecStart=$2" "${@:3}" '[Install]' WantedBy=multi-user.target |
    guest_file "/etc/systemd/system/$1.service"
}

# for_guest KUBECONFIG ADDRESS: prints it with the server where the guest finds it.
for_guest() {
  kubectl --kubeconfig "$1" config view --raw --output json |
    jq --arg server "https://$2:6443" '.clusters[0].cluster += {server: $server, "tls-server-name": "localhost"}'
}

# A Pod's sandbox needs an image that only sleeps.
make_pause_image() {
  local image=$lab/pause:localhost/pause:1
  umoci init --layout "$lab/pause"
  umoci new --image "$image"
  umoci insert --image "$image" $guest_files/root/bin/busybox /busybox
  umoci config --image "$image" --config.entrypoint=/busybox --config.cmd={sleep,999999}
  tar --create --directory "$lab/pause" . | guest_file /root/pause.tar
}

make_disk() {
  cp --archive $guest_files/root "$lab/root"
  ssh-keygen -q -t ed25519 -N '' -f "$lab/ssh-key"
  guest_file /root/.ssh/authorized_keys 600 <"$lab/ssh-key.pub"
  guest_file /etc/hostname <<<guest
  guest_file /etc/fstab <<<'/dev/vda / ext4 defaults 0 0'
  guest_file /etc/resolv.conf </dev/null
  printf '%s\n' '[Match]' 'Name=en*' '[Network]' Address=10.0.2.15/24 Gateway=10.0.2.2 |
    guest_file /etc/systemd/network/lab.network
  guest_service ssh '/usr/sbin/dropbear -F -E -R -s' ConfigurationDirectory=dropbear

  guest_file /usr/local/bin/kubelet 755 <"$(command -v kubelet)"
  for_guest "$lab/east.kubeconfig" $member_in_guest | guest_file /etc/kubelet.kubeconfig 600
  printf '%s\n' 'apiVersion: kubelet.config.k8s.io/v1beta1' 'kind: KubeletConfiguration' 'cgroupDriver: cgroupfs' \
    'evictionHard: {nodefs.available: 1%}' | guest_file /etc/kubelet.yaml
  # The rule stands in for kube-proxy.
  guest_service kubelet '/usr/local/bin/kubelet --kubeconfig=/etc/kubelet.kubeconfig --config=/etc/kubelet.yaml' \
    "ExecStartPre=/usr/sbin/iptables -t nat -A PREROUTING -d 10.96.0.1 -p tcp -j DNAT --to $member_in_guest:6443"
  guest_file /etc/cni/net.d/lab.conflist <<<'{"cniVersion": "0.4.0", "name": "lab", "plugins": [{"type": "bridge",
    "isDefaultGateway": true, "ipMasq": true, "ipam": {"type": "host-local", "subnet": "10.88.0.0/24"}}]}'
  printf '%s\n' 'version = 2' '[plugins."io.containerd.grpc.v1.cri"]' 'sandbox_image = "localhost/pause:1"' \
    'cni.bin_dir = "/usr/lib/cni"' | guest_file /etc/containerd/config.toml
  make_pause_image
  systemctl --quiet --root="$lab/root" enable ssh systemd-networkd
  systemctl --quiet --root="$lab/root" disable containerd
  mke2fs -q -t ext4 -d "$lab/root" "$lab/disk" 4G
  rm -rf "$lab/root"
}

in_guest() {
  ssh -F /dev/null -q -i "$lab/ssh-key" -p "$ssh_port" -o BatchMode=yes -o ConnectTimeout=20 \
    -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null root@127.0.0.1 "$@"
}

# to_guest PATH: standard input becomes a file there that only root may read.
to_guest() { in_guest "install -D --mode=600 /dev/stdin $1"; }

# Each new connection to the hub passes only while $lab/uplink exists.
boot() {
  local hub_port member_port network
  read -r hub_port member_port < <(jq --raw-output '"\(.hub.port) \(.east.port)"' "$lab/servers.json")
  ssh_port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  echo "test -e $lab/uplink && exec socat - TCP:127.0.0.1:$hub_port" >"$lab/to-hub"
  network=user,restrict=on,model=virtio,hostfwd=tcp:127.0.0.1:$ssh_port-:22
  network+=",guestfwd=tcp:$hub_in_guest:6443-cmd:sh $lab/to-hub"
  network+=",guestfwd=tcp:$member_in_guest:6443-cmd:socat - TCP:127.0.0.1:$member_port"
  background guest qemu-system-x86_64 -accel tcg -cpu max -m 1536 -nographic -nic "$network" -device virtio-rng-pci \
    -drive "file=$lab/disk,format=raw,if=virtio" -kernel $guest_files/root/vmlinuz -initrd $guest_files/root/initrd.img \
    -append 'root=/dev/vda rw console=ttyS0 quiet'
  guest=${started[-1]}
  wait_until 600 "the guest has booted" in_guest true
}

# As pulling the plug does.
power_off() {
  kill -KILL "$guest"
  wait "$guest" 2>/dev/null || true
}
