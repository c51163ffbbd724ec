# The lab of lab.yaml, steered toward target.csv, which `mete targets build` made from strategy.csv.
nodes:
  - {names: "gpu[01-08]", gpus: 8, type: h100}

# Within a domain, shares still divide the time. An account that names no domain is its own.
accounts:
  vision:
    share: 40
    domain: perception
    accounts:
      detection: {share: 60}
      video: {share: 40}
  speech: {share: 20, domain: perception}
  language: {share: 30}
  robotics: {share: 10}

targets: {file: target.csv, window: 4h}

contract: {default_min_runtime: 4h, default_resumable: true, grace: 30s, restart_cost: 2m}
