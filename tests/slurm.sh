#!/usr/bin/env bash
# Runs a small experiment locally and through a real one-node SLURM, and compares the scores.
# As root, after ./run.sh has built .conda/:
#   apt-get install munge slurmctld slurmd slurm-client && tests/slurm.sh
# The daemons listen on loopback only, keep their files in a temporary folder, and end with it.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd -P)
work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$work"' EXIT
cd "$work"

hardware=$(slurmd -C | sed -n 's/^NodeName=[^ ]* //p')
export SLURM_CONF=$work/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=tdsv
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
# A job is bound to the processors that it asked for, and killed when it exceeds its memory.
TaskPlugin=task/affinity
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=task=1
JobAcctGatherParams=OverMemoryKill,UsePss
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
MinJobAge=86400
NodeName=localhost NodeAddr=127.0.0.1 $hardware
PartitionName=main Nodes=localhost Default=YES State=UP
END
# Snakemake clears SLURM's variables within a job, so srun is told again where this cluster is.
mkdir bin
printf '#!/bin/sh\nSLURM_CONF=%q exec %q "$@"\n' "$SLURM_CONF" "$(type -P srun)" >bin/srun
chmod +x bin/srun
export PATH=$work/bin:$PATH

mungekey --keyfile=munge.key
munged --foreground --force --key-file=munge.key --socket="$work/munge.socket" \
    --pid-file=munge.pid --seed-file=munge.seed 2>munged.log &
sleep 1
slurmctld -D 2>slurmctld.log &
slurmd -D -N localhost 2>slurmd.log &
for _ in {1..30}; do
    [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]] && break || sleep 1
done
sinfo || { tail ./*.log; exit 1; }

# The run below proves something only if this cluster does enforce both limits.
[[ $(srun --cpus-per-task=1 --cpu-bind=threads --mem=100 nproc) == 1 ]] || { echo "Processors are not enforced."; exit 1; }
if srun --mem=100 "$root/.conda/bin/python" -c 'import time; x = b"x" * 10**9; time.sleep(10)' 2>/dev/null; then
    echo "Memory is not enforced." && exit 1
fi

cat >small.yaml <<END
corpus: {kind: demo, train_speakers: 6, train_phrases: 14, speakers: 8, cohort_speakers: 4,
         enroll_sessions: 2, verify_sessions: 1}
systems: [mllr-tnorm-state, default]
shards: 1
END
reserved=$(($(nproc) < 8 ? $(nproc) : 8))
mkdir apart  # in one directory, the second run would find all done
(cd apart && "$root/run.sh" --configfile ../small.yaml --config name=local --quiet all)
"$root/run.sh" --configfile small.yaml --config name=cluster --workflow-profile slurm \
    --max-threads "$reserved" \
    --slurm-status-command squeue --slurm-init-seconds-before-status-checks 2 \
    --seconds-between-status-checks 2 || { tail -n 30 .snakemake/slurm_logs/*/*/*.log slurmd.log; exit 1; }

# Within its job, training must use all the processors that were reserved for it.
for log in exp/cluster/log/train/hmm*.log; do
    grep -q "train_base, threads: $reserved$" "$log" || { head "$log"; exit 1; }
done

echo "SLURM completed $(squeue --noheader --states=COMPLETED | wc -l) jobs."
for scores in apart/exp/local/scores/*.tsv; do
    cmp "$scores" "exp/cluster/scores/${scores##*/}"
    echo "$scores: $(($(wc -l <"$scores") - 1)) scores, identical on the cluster"
done
