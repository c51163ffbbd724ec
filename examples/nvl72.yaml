# Sixteen GB200 NVL72 racks: 288 nodes and 1,152 GPUs. nvl72.csv holds invented jobs for them.
nodes:
  - {names: "gb[001-288]", gpus: 4, type: gb200}
topology: nvl72-topology.yaml

contract:
  default_min_runtime: 8h
  default_resumable: true
  grace: 30s
  restart_cost: 2m
