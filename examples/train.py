#!/usr/bin/env python3
"""A training loop that survives preemption. It needs no GPU and no library.

    mete submit --gpus 1 --resumable --min-runtime 10m -- python3 train.py --steps 5000

On the stop signal it finishes its step, saves a checkpoint and exits. When mete runs it again, it
carries on from there.
"""
import argparse
import json
import os
import signal
import sys
import time
from pathlib import Path
from types import FrameType


class StopRequest:
    """Notes the signal. The loop does the saving, between steps, when its state is whole."""

    def __init__(self) -> None:
        self.signal = 0
        for number in (signal.SIGTERM, signal.SIGUSR1):
            signal.signal(number, self.note)

    def note(self, number: int, _frame: FrameType | None) -> None:
        self.signal = number


def load(path: Path) -> tuple[int, float]:
    if not path.exists():
        return 0, 0.0
    saved = json.loads(path.read_text())
    return saved["step"], saved["weight"]


def save(path: Path, step: int, weight: float) -> None:
    """Replaces the checkpoint at one stroke, so a kill in mid-write leaves the last one whole."""
    draft = path.with_name(path.name + ".part")
    with draft.open("w") as file:
        json.dump({"step": step, "weight": weight}, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def main() -> int:
    stop = StopRequest()
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--step-seconds", type=float, default=0.1)
    # A job keeps its id when it is requeued.
    parser.add_argument("--checkpoint", type=Path,
                        default=f"checkpoint-{os.environ.get('METE_JOB_ID', 'local')}.json")
    options = parser.parse_args()

    step, weight = load(options.checkpoint)
    gpus = os.environ.get("CUDA_VISIBLE_DEVICES") or "none"
    print(f"{'resuming' if step else 'starting'} at step {step}; GPUs: {gpus}", flush=True)
    while step < options.steps and not stop.signal:
        weight -= 0.05 * (weight - 3)  # gradient descent on (weight - 3) squared
        time.sleep(options.step_seconds)
        step += 1
        if step % 100 == 0:  # a power cut sends no signal
            save(options.checkpoint, step, weight)
    save(options.checkpoint, step, weight)
    if step < options.steps:
        print(f"saved a checkpoint at step {step}", flush=True)
        return 128 + stop.signal
    print(f"finished {step} steps; loss {(weight - 3) ** 2:.6f}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
