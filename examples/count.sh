#!/bin/sh
# A job that can be preempted: it counts to $1, saves its place when it is told to stop, and goes on
# from there when it is run again. Submit it with --resumable.
checkpoint=count-$METE_JOB_ID.checkpoint
step=0
if [ -e "$checkpoint" ]; then
    step=$(cat "$checkpoint")
    echo "resumed at step $step on GPUs $CUDA_VISIBLE_DEVICES"
else
    echo "started on GPUs $CUDA_VISIBLE_DEVICES"
fi

# The move is atomic, so a kill in mid-write cannot spoil the last checkpoint.
trap 'echo "$step" >"$checkpoint.new" && mv "$checkpoint.new" "$checkpoint"
      echo "told to stop; saved step $step"; exit' TERM

while [ "$step" -lt "${1:-40}" ]; do
    sleep 0.1 &
    wait
    step=$((step + 1))
done
rm -f "$checkpoint"
echo "finished at step $step"
