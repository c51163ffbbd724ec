nodes: [{names: 'n[1-8]', gpus: 8, cpus: 64, memory: 512G}]
contract: {default_min_runtime: 4h, default_resumable: true}
