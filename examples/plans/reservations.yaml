# Two services that peak at different hours. Reserving both peaks all day leaves jobs 4 GPUs of 16.
gpus: 16
steps: 24
step: 1h
services:
  - name: chat
    priority: 10
    max_swap: 2
    demand: [1, 1, 1, 1, 1, 1, 1, 2, 4, 6, 8, 8, 8, 6, 4, 2, 2, 2, 2, 2, 1, 1, 1, 1]
  - name: captions
    priority: 8
    max_swap: 1
    demand: [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 4, 4, 4, 3, 2, 1]
jobs:
  - {name: finetune, kind: training, priority: 8, gpus: 4-8, work: 64}
  - {name: embed, kind: batch-inference, priority: 5, gpus: 2-4, work: 28}
  - {name: int4, kind: quantization, priority: 4, gpus: 1-2, work: 12}
  - {name: ablation, kind: training, priority: 3, arrival: 2, gpus: 2-4, work: 32}
  - {name: distil, kind: training, priority: 7, arrival: 6, gpus: 4-8, work: 72}
  - {name: evals, kind: batch-inference, priority: 6, arrival: 8, gpus: 1-2, work: 20}
  - {name: pretrain, kind: training, priority: 2, arrival: 10, gpus: 16, work: 96}
