# A research centre that uses every method at once: 288 GPUs in four GB200 NVL72 racks.
# centre.csv holds some weeks of invented jobs for it, from:
#
#   mete generate --jobs 4500 --accounts 8 --gpus 288 --load 0.85 --largest 64 \
#       --segment 8 --gpus-per-node 4 --elastic 0.2 --unallocated 0.1 > centre.csv
nodes:
  - {names: "gb[001-072]", gpus: 4, type: gb200}

topology:   # in Slurm's own format; it may also be a file
  - topology: racks
    block:
      block_sizes: [18]
      blocks:
        - {block: rack1, nodes: "gb[001-018]"}
        - {block: rack2, nodes: "gb[019-036]"}
        - {block: rack3, nodes: "gb[037-054]"}
        - {block: rack4, nodes: "gb[055-072]"}

# Shares are relative among siblings: team1 has 60% of 40% of the cluster.
accounts:
  language:
    share: 40
    domain: ai
    accounts:
      team1: {share: 60}
      team4: {share: 40}
  vision:
    share: 20
    domain: ai
    accounts:
      team3: {share: 1}
      team7: {share: 1, max_gpus_per_user: 64}
  biology:
    share: 25
    domain: life
    accounts:
      team2: {share: 2}
      team6: {share: 1}
  climate:
    share: 15
    domain: earth
    accounts:
      team5: {share: 1}
      team8: {share: 1, max_gpus: 96}

# The funder wants less for ai than its 60% of the budgets, and more for the other two domains.
targets: {file: centre-target.csv, window: 4h}

# Each run is safe for four hours. After that it may be told to checkpoint and wait its turn.
contract:
  max_min_runtime: 8h
  default_min_runtime: 4h
  default_resumable: true
  grace: 30s
  restart_cost: 2m

services:
  - name: chat
    step: 2h
    replica_gpus: 4
    max_swap: 16
    warmup: 5m
    demand:        [12, 8, 8, 16, 32, 44, 44, 48, 44, 32, 24, 16]   # from midnight; it repeats
    actual_demand: [12, 8, 8, 16, 36, 44, 40, 48, 48, 32, 20, 16]
  - {name: search, step: 6h, demand: [2, 6, 8, 4]}

outages:
  - {nodes: "gb[019-036]", at: 5d, for: 12h, kind: evict}   # a rack's firmware
  - {nodes: gb047, at: 9d10h, for: 2d, kind: fail}
  - {nodes: "gb[055-058]", at: 12d, for: 1d, kind: drain}
  - {nodes: gb008, at: 14d3h, for: 8h, kind: fail}
