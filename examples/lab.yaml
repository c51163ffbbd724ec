# A lab with 64 GPUs and five teams. lab.csv holds invented jobs that ask for a little more.
nodes:
  - {names: "gpu[01-08]", gpus: 8, type: h100}

# Shares are relative among siblings: detection has 60% of 40% of the cluster.
accounts:
  vision:
    share: 40
    accounts:
      detection: {share: 60}
      video: {share: 40}
  language: {share: 30}
  speech: {share: 20}
  robotics: {share: 10}

# Each run is safe for four hours. After that it may be told to checkpoint and wait its turn.
contract:
  max_min_runtime: 8h
  default_min_runtime: 4h
  default_resumable: true
  grace: 30s
  restart_cost: 2m

outages:
  - {nodes: gpu03, at: 6d, for: 12h, kind: evict}
  - {nodes: gpu07, at: 11d, for: 8h, kind: fail}
