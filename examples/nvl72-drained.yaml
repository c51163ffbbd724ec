# The racks of nvl72.yaml, with one node drained in every second rack.
nodes:
  - {names: "gb[001-288]", gpus: 4, type: gb200}
topology: nvl72-topology.yaml

contract:
  default_min_runtime: 8h
  default_resumable: true
  grace: 30s
  restart_cost: 2m

outages:
  - {nodes: "gb[018,054,090,126,162,198,234,270]", at: 0, for: inf, kind: drain}
