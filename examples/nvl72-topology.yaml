# Slurm's own format. Each block is one rack, an NVLink domain of 18 nodes.
- topology: nvl72
  cluster_default: true
  block:
    block_sizes: [18]
    blocks:
      - {block: rack01, nodes: "gb[001-018]"}
      - {block: rack02, nodes: "gb[019-036]"}
      - {block: rack03, nodes: "gb[037-054]"}
      - {block: rack04, nodes: "gb[055-072]"}
      - {block: rack05, nodes: "gb[073-090]"}
      - {block: rack06, nodes: "gb[091-108]"}
      - {block: rack07, nodes: "gb[109-126]"}
      - {block: rack08, nodes: "gb[127-144]"}
      - {block: rack09, nodes: "gb[145-162]"}
      - {block: rack10, nodes: "gb[163-180]"}
      - {block: rack11, nodes: "gb[181-198]"}
      - {block: rack12, nodes: "gb[199-216]"}
      - {block: rack13, nodes: "gb[217-234]"}
      - {block: rack14, nodes: "gb[235-252]"}
      - {block: rack15, nodes: "gb[253-270]"}
      - {block: rack16, nodes: "gb[271-288]"}
