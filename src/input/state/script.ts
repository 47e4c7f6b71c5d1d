/** The version of the archive's layout. */
export const CAPTURE_FORMAT = 1;

/**
 * What `cgplan capture` prints. capture.ts reads what it packs, below `cgplan-capture/`:
 * - `capture.txt`: the format's version, host name, time, cgroup version, program versions and disk size.
 * - `system.txt`: CPU, cache and NUMA topology, memory, huge pages, pid limits and the kernel's version.
 * - `kubelet.conf`, `drop-in-*.conf`: the configuration, less comments, `staticPodURL` and `staticPodURLHeader`.
 * - `flags.txt`: the kubelet's flags that bear on resources.
 * - `cpu_manager_state`, `memory_manager_state`: the checkpoints.
 * - `kubelet_internal_checkpoint`: device assignments, less the plugins' replies, which hold environment variables.
 * - `cgroups.txt`: the control files below kubepods, and each first process's `oom_score_adj` and start time.
 * - `names.txt`: the names, never the contents, of pods' log files.
 */
export const CAPTURE_SCRIPT: string = String.raw`#!/bin/sh
# Packs what cgplan needs to know about a Kubernetes node. Run it as root:
#   sh capture.sh [ROOT] > node.tar.gz        ROOT is where the node's files are: / or, in a debug pod, /host
# It only reads, apart from one temporary folder. It packs no key, token, kubeconfig, pod spec or environment.

dump() { printf '%s\n' "$@" | xargs grep '' /dev/null; }
flag() { sed -n "s/^--$1=//p" "$out/flags.txt" | tail -n 1; }
started() { sed 's/.*) //' "proc/$1/stat" | cut -d ' ' -f 20; }

version() {
  for bin in usr/bin usr/local/bin usr/sbin usr/local/sbin opt/bin usr/libexec/crio home/kubernetes/bin; do
    [ -x "$bin/$1" ] || continue
    { "./$bin/$1" --version || chroot . "/$bin/$1" --version; } | head -n 1
    return
  done
}

# Copies a KubeletConfiguration, less its comments and the two fields that can hold a credential.
config() {
  grep -q KubeletConfiguration "$1" || return
  if sed -n '/[^[:space:]]/{p;q;}' "$1" | grep -q '^[[:space:]]*{'; then
    text='"([^"\\]|\\.)*"'
    tr -d '\r\n' <"$1" | sed -E "s/\"staticPodURL(Header)?\"[[:space:]]*:[[:space:]]*($text|[{]($text|[^\"}])*[}]|null)/\"staticPodPath\":\"\"/g"
  else
    awk '/^[ \t]*#/ { next } /^[^ \t\r]/ { skip = /^["\047]?staticPodURL/ } !skip { sub(/[ \t]#.*/, ""); print }' "$1"
  fi >"$out/$2"
  if grep -qi staticPodURL "$out/$2"; then rm "$out/$2"; echo "withheld=/$1"; fi
}

kubelet() {
  pid=$(grep -lx kubelet proc/[0-9]*/comm | head -n 1 | cut -d / -f 2)
  if [ -n "$pid" ]; then tr '\0' '\n' <"proc/$pid/cmdline"; else sed 's/^[A-Z_]*=//' var/lib/kubelet/kubeadm-flags.env | tr ' ' '\n' | tr -d '"'; fi |
    awk '/^-/ { printf "\n%s", $0; open = !/=/; next } open { printf "=%s", $0; open = 0 } END { print "" }' |
    grep -E '^--(config|root-dir|feature-gates|cgroup|enforce-node|(kube|system|qos)-reserved|reserved-|cpu-|memory-|topology-|eviction-|max-pods|pods-per-core|pod-max-pids|fail-swap|local-storage|allowed-unsafe)' >"$out/flags.txt"
  echo "kubelet=$({ "./proc/$pid/exe" --version || version kubelet; } | head -n 1)"
  echo "kubeletStarted=$(started "$pid")"
  file=$(flag config) dropins=$(flag config-dir) state=$(flag root-dir)
  [ -n "$pid$file" ] || file=/var/lib/kubelet/config.yaml
  [ -n "$state" ] || state=/var/lib/kubelet
  [ -z "$file" ] || config ".$file" kubelet.conf
  [ -z "$dropins" ] || find ".$dropins" -name '*.conf' | sort | { n=1000; while read -r file; do config "$file" "drop-in-$((n += 1)).conf"; done; }
  cp ".$state/cpu_manager_state" ".$state/memory_manager_state" "$out"
  devices=var/lib/kubelet/device-plugins/kubelet_internal_checkpoint
  [ ! -f $devices ] || sed 's/"AllocResp": *"[^"]*"/"AllocResp":""/g' $devices >"$out/kubelet_internal_checkpoint"
  echo "diskKiB=$(df -Pk ".$state" | awk 'NR == 2 { print $2 }')"
}

system() {
  cpu=sys/devices/system/cpu node='sys/devices/system/node/node[0-9]*'
  dump $cpu/online $cpu/cpu[0-9]*/topology/core_id $cpu/cpu[0-9]*/topology/physical_package_id \
    $cpu/cpu[0-9]*/cache/index[2-9]/level $cpu/cpu[0-9]*/cache/index[2-9]/id $cpu/cpu[0-9]*/cache/index[2-9]/shared_cpu_list \
    $node/cpulist $node/distance $node/hugepages/*/nr_hugepages sys/kernel/mm/hugepages/*/nr_hugepages \
    proc/sys/kernel/osrelease proc/sys/kernel/arch proc/sys/kernel/pid_max proc/sys/kernel/threads-max \
    sys/fs/cgroup/system.slice/*.service/pids.max
  dump $node/meminfo proc/meminfo | grep -E '(Mem|Swap)Total'
  awk '/^KernelPageSize/ { print FILENAME ":" $0; exit }' proc/self/smaps
}

cgroups() {
  for top in sys/fs/cgroup/kubepods* sys/fs/cgroup/*/kubepods sys/fs/cgroup/*/*-kubepods.slice; do find "$top" -type d; done |
    while read -r dir; do
      echo "$dir/:"
      grep '' /dev/null "$dir"/cpuset.cpus* "$dir"/cpuset.mems* "$dir"/cpu.max "$dir"/cpu.weight "$dir"/cpu.idle "$dir"/pids.max \
        "$dir"/memory.min "$dir"/memory.low "$dir"/memory.high "$dir"/memory.max "$dir"/memory.swap.max "$dir"/memory.oom.group "$dir"/hugetlb.*.max
      pid=$(head -n 1 "$dir/cgroup.procs")
      [ -z "$pid" ] || printf '%s\n' "$dir/oom_score_adj:$(cat "proc/$pid/oom_score_adj")" "$dir/started:$(started "$pid")"
    done
}

main() {
  [ ! -t 1 ] || { echo 'capture: send the output to a file, as in: sh capture.sh > node.tar.gz' >&2; return 2; }
  cd "$(printf %s "$1" | grep . || echo /)" || return 2
  [ -d sys/devices/system/cpu ] || { echo "capture: $PWD has no sys/devices/system/cpu, so it is not a node's root" >&2; return 2; }
  [ -r var/lib/kubelet ] || [ ! -e var/lib/kubelet ] || { echo 'capture: run this as root' >&2; return 2; }
  tmp=$(mktemp -d) && out=$tmp/cgplan-capture && mkdir "$out" || return 2
  trap 'rm -rf "$tmp"' EXIT
  export LC_ALL=C
  {
    system >"$out/system.txt"
    cgroups >"$out/cgroups.txt"
    for name in var/log/pods/* var/log/containers/*; do echo "$name"; done >"$out/names.txt"
    {
      echo "format=${CAPTURE_FORMAT}"
      echo "name=$(cat etc/hostname)"
      echo "time=$(date -u +%Y-%m-%dT%H:%M:%SZ)"
      echo "arch=$(uname -m)"
      if [ -d sys/fs/cgroup/memory ] && [ ! -f sys/fs/cgroup/cgroup.controllers ]; then echo cgroup=v1; else echo cgroup=v2; fi
      for runtime in runc crun; do echo "$runtime=$(version $runtime)"; done
      kubelet
    } >"$out/capture.txt"
  } 2>/dev/null
  (cd "$tmp" && tar cf - cgplan-capture) | gzip
}

main "$1" </dev/null
exit
`;
