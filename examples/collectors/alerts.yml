# Prometheus rules for cudalog's textfiles.
groups:
  - name: cudalog
    rules:
      # The gauge, and not increase() of a counter: a job that dies before its first scrape has a
      # series that is born at 1, and never increases. Routine incidents and warnings leave it at 0.
      - alert: CudaPrimaryError
        expr: time() - cudalog_last_primary_error_timestamp_seconds < 900
        labels:
          severity: warning
        annotations:
          summary: "A CUDA call failed in process {{ $labels.pid }} on {{ $labels.host }}"

      # For whoever drains nodes. It stays for a day, since the fault outlasts the job.
      - alert: CudaHardwareError
        expr: time() - cudalog_last_hardware_error_timestamp_seconds < 86400
        labels:
          severity: critical
        annotations:
          summary: >-
            GPU hardware failed on {{ $labels.host }} in job {{ $labels.job_id }},
            with CUDA error {{ $labels.code }}: drain the node
