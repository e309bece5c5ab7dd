# Prometheus alert rules for all of Soloist's jobs and locks. See docs/metrics.md.
# The label "job" is Prometheus's own, and stands for the application; "name" is Soloist's job.
groups:
  - name: soloist
    rules:
      - alert: JobOverdue
        expr: max by (job, name) (soloist_job_overdue) > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Job {{ $labels.name }} is overdue, or a replica cannot reach the store"

      # These two read times, since increase() misses an event before a replica's first scrape.
      - alert: JobMissedFirings
        expr: |
          time() - max by (job, name, cause) (
            max_over_time(soloist_job_missed_timestamp_seconds{cause!="paused"}[1h])
          ) < 3600
        labels:
          severity: critical
        annotations:
          summary: "Job {{ $labels.name }} missed firings ({{ $labels.cause }})"

      - alert: JobRetriesExhausted
        expr: |
          time() - max by (job, name) (
            max_over_time(soloist_job_retries_exhausted_timestamp_seconds[1h])
          ) < 3600
        labels:
          severity: critical
        annotations:
          summary: "A firing of job {{ $labels.name }} failed, and has no retries left"

      # With no replica, nothing reports a job as overdue.
      - alert: NoReplicaReports
        expr: count by (job) (last_over_time(soloist_held[1d])) unless count by (job) (soloist_held)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "No replica of {{ $labels.job }} reports, so its jobs may not be running"

      - alert: LockLost
        # increase() misses a counter's first event; the second line catches that.
        expr: |
          sum by (job, name) (increase(soloist_lost_total[15m])) > 0
          or sum by (job, name) (soloist_lost_total unless last_over_time(soloist_lost_total[1h] offset 15m)) > 0
        labels:
          severity: critical
        annotations:
          summary: "A lease of {{ $labels.name }} ended before its work did, so two holders may have overlapped"
