# Room for everything as soon as it arrives, so there is nothing for a planner to gain.
gpus: 16
steps: 12
step: 1h
services:
  - name: chat
    priority: 10
    max_swap: 1
    demand: [1, 1, 2, 3, 4, 4, 3, 2, 2, 1, 1, 1]
jobs:
  - {name: finetune, kind: training, priority: 8, gpus: 2-4, work: 32}
  - {name: embed, kind: batch-inference, priority: 5, arrival: 2, gpus: 2, work: 12}
  - {name: int4, kind: quantization, priority: 4, arrival: 5, gpus: 1, work: 4}
