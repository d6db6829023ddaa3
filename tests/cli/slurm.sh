#!/bin/bash
# slurm.sh COMMAND...: runs the command with a one-node Slurm cluster, and then stops the cluster.
# Slurm listens on every interface, so all of it runs in a network namespace that has only loopback.
set -eu
[[ $1 == --inside ]] || exec unshare --net "$0" --inside "$@"
shift

state=$(mktemp -d)
host=$(hostname -s)
daemons=()
stop() {
    for pid in "${daemons[@]}"; do
        kill "$pid" || true
        wait "$pid" || true
    done
    rm -rf "$state"
}
trap stop EXIT

# Starts a daemon. They are stopped in the reverse order.
start() {
    "$@" >"$state/$1.log" 2>&1 &
    daemons=("$!" "${daemons[@]}")
}

await() {
    for _ in {1..300}; do
        "$@" && return
        sleep 0.1
    done
    cat "$state"/*.log >&2
    return 1
}

is_idle() {
    [[ $(sinfo --noheader --format=%T 2>&1) == idle ]]
}

ip link set lo up
# getaddrinfo() finds no IPv4 address while 127.0.0.1 is the only one.
ip address add 127.0.0.2/8 dev lo
chmod 755 "$state"
mkdir "$state/controller" "$state/spool"
export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=$host NodeAddr=127.0.0.1 CPUs=16
PartitionName=test Nodes=ALL Default=YES State=UP
END

mungekey --create --keyfile="$state/munge.key"
start munged --foreground --key-file="$state/munge.key" --socket="$state/munge.socket" \
    --pid-file="$state/munge.pid" --seed-file="$state/munge.seed"
await test -S "$state/munge.socket"
start slurmctld -D
start slurmd -D
await is_idle
"$@"
