# Alerts on mete's metrics. List this file under rule_files in prometheus.yml.
groups:
  - name: mete
    rules:
      - alert: MeteDown
        expr: up{job="mete"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "mete on {{ $labels.instance }} does not answer, so it starts no job."

      - alert: MeteStoreFull
        expr: mete_store_full == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: mete refuses new jobs. Make room on the disk of its state folder.

      - alert: MeteQueueStale
        expr: mete_queue_stale == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: mete cannot read Slurm's queue. Its log has the cause.

      - alert: MeteServiceShort
        expr: mete_service_ready_gpus < mete_service_demand_gpus
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} is short of GPUs. Its view in mete's dashboard says why."

      - alert: MeteServiceTrafficStale
        expr: mete_service_traffic_stale == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} has no good reading of its traffic."

      - alert: MeteGpusOutOfService
        expr: mete_gpus{state="unavailable"} > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Failed or drained GPUs: {{ $value }}. `mete nodes` has the reasons."

      - alert: MeteGpusUsedOutside
        expr: mete_gpus{state="foreign"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "GPUs in use outside mete: {{ $value }}. `mete nodes` says by whom."

      - alert: MeteLongWait
        expr: mete_longest_wait_seconds > 86400
        labels: {severity: warning}
        annotations:
          summary: "A job that is free to run has waited for {{ $value | humanizeDuration }}."

      - alert: MeteJobIdle
        expr: mete_job_idle_gpus > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "Job {{ $labels.job_id }} of {{ $labels.user }} leaves its GPUs idle."
