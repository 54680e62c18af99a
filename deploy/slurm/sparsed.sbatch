#!/bin/bash
# One daemon on several nodes. The arguments are the daemon's flags:
#   sbatch --nodes 4 deploy/slurm/sparsed.sbatch --token-file ~/token --data-dir /shared/graphs
# MPI and NCCL traffic is not authenticated, so the nodes need a private network.
#SBATCH --job-name=sparsed
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

starts=5

# On every address, the daemon will not start without a token.
export SPARSED_LISTEN=${SPARSED_LISTEN:-0.0.0.0:7070}
echo "The leader is on $SLURMD_NODENAME."

# The daemon exits when it loses a process. With --data-dir the next start brings back every graph.
for ((start = 1; start <= starts; start++)); do
    srun --mpi="${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit --cpu-bind=none sparsed --cluster "$@" &&
        exit
    echo "Start $start of $starts ended with status $?."
done
exit 1
