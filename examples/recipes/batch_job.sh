#!/bin/bash
# Records each rank of a Slurm job, and leaves the report in the job's output and a page beside it.
#
#   sbatch --ntasks=8 --gpus-per-task=1 batch_job.sh python train.py
traces=traces-$SLURM_JOB_ID
mkdir -p "$traces"
srun warptrace record -q -o "$traces/%r.wtr" -- "$@"
status=$?
# Also after a failure, which the report then explains.
warptrace report "$traces"
warptrace report "$traces" --html "$traces.html"
exit "$status"
