# More work than fits, with the least urgent first in line. Either policy fills every GPU.
gpus: 8
steps: 12
step: 1h
jobs:
  - {name: sweep-1, kind: training, priority: 1, gpus: 4, work: 24}
  - {name: sweep-2, kind: training, priority: 2, gpus: 4, work: 24}
  - {name: archive, kind: batch-inference, priority: 3, gpus: 4, work: 24}
  - {name: evals, kind: batch-inference, priority: 6, gpus: 4, work: 24}
  - {name: release, kind: training, priority: 10, gpus: 4-8, work: 32}
  - {name: int4, kind: quantization, priority: 8, gpus: 2-4, work: 16}
