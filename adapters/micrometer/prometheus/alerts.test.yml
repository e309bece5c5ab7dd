# promtool test rules alerts.test.yml
# Time starts at the epoch, so a timestamp of 590 is just before minute 10.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: the first miss, before the first scrape, alerts for an hour
    interval: 1m
    input_series:
      - series: 'soloist_job_missed_timestamp_seconds{job="shop", instance="a", name="billing", cause="no_replica"}'
        values: _x10 590x100
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 9m
        exp_samples: []
      - expr: ALERTS{alertstate="firing"}
        eval_time: 10m
        exp_samples:
          - labels: 'ALERTS{alertname="JobMissedFirings", alertstate="firing", severity="critical", job="shop", name="billing", cause="no_replica"}'
            value: 1
      - expr: ALERTS{alertstate="firing"}
        eval_time: 69m
        exp_samples:
          - labels: 'ALERTS{alertname="JobMissedFirings", alertstate="firing", severity="critical", job="shop", name="billing", cause="no_replica"}'
            value: 1
      - expr: ALERTS{alertstate="firing"}
        eval_time: 71m
        exp_samples: []

  - name: a second miss, right after a restart under the same labels, alerts again
    interval: 1m
    input_series:
      - series: 'soloist_job_missed_timestamp_seconds{job="shop", instance="a", name="billing", cause="no_replica"}'
        values: 0x119 7190x20
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 119m
        exp_samples: []
      - expr: ALERTS{alertstate="firing"}
        eval_time: 120m
        exp_samples:
          - labels: 'ALERTS{alertname="JobMissedFirings", alertstate="firing", severity="critical", job="shop", name="billing", cause="no_replica"}'
            value: 1

  - name: a miss outlasts the replica that told of it
    interval: 1m
    input_series:
      - series: 'soloist_job_missed_timestamp_seconds{job="shop", instance="a", name="billing", cause="no_replica"}'
        values: _x10 590 stale
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 60m
        exp_samples:
          - labels: 'ALERTS{alertname="JobMissedFirings", alertstate="firing", severity="critical", job="shop", name="billing", cause="no_replica"}'
            value: 1

  - name: an old miss does not alert again after a gap in the scrapes
    interval: 1m
    input_series:
      - series: 'soloist_job_missed_timestamp_seconds{job="shop", instance="a", name="billing", cause="no_replica"}'
        values: 0x10 _x200 0x10
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 215m
        exp_samples: []

  - name: a pause is no alert
    interval: 1m
    input_series:
      - series: 'soloist_job_missed_timestamp_seconds{job="shop", instance="a", name="billing", cause="paused"}'
        values: 0+60x20
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 1m
        exp_samples: []
      - expr: ALERTS{alertstate="firing"}
        eval_time: 20m
        exp_samples: []

  - name: the first firing that runs out of retries alerts for an hour
    interval: 1m
    input_series:
      - series: 'soloist_job_retries_exhausted_timestamp_seconds{job="shop", instance="a", name="billing"}'
        values: _x10 590x100
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 9m
        exp_samples: []
      - expr: ALERTS{alertstate="firing"}
        eval_time: 10m
        exp_samples:
          - labels: 'ALERTS{alertname="JobRetriesExhausted", alertstate="firing", severity="critical", job="shop", name="billing"}'
            value: 1
      - expr: ALERTS{alertstate="firing"}
        eval_time: 71m
        exp_samples: []

  - name: a job that stays overdue on several replicas is one alert, until it runs
    interval: 1m
    input_series:
      - series: 'soloist_job_overdue{job="shop", instance="a", name="billing"}'
        values: 1x9 0x5
      - series: 'soloist_job_overdue{job="shop", instance="b", name="billing"}'
        values: 1x9 0x5
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 1m
        exp_samples: []
      - expr: ALERTS{alertstate="firing"}
        eval_time: 2m
        exp_samples:
          - labels: 'ALERTS{alertname="JobOverdue", alertstate="firing", severity="critical", job="shop", name="billing"}'
            value: 1
      - expr: ALERTS{alertstate="firing"}
        eval_time: 10m
        exp_samples: []

  - name: a job that soon catches up is no alert
    interval: 1m
    input_series:
      - series: 'soloist_job_overdue{job="shop", instance="a", name="billing"}'
        values: 1 0x10
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertstate="firing"}
        eval_time: 3m
        exp_samples: []

  - name: only the loss of the last replica alerts
    interval: 1m
    input_series:
      - series: 'soloist_held{job="shop", instance="a"}'
        values: 0x4 stale
      - series: 'soloist_held{job="shop", instance="b"}'
        values: 0x19 stale _x19 0x5
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 19m
        exp_samples: []
      - expr: ALERTS{alertstate="firing"}
        eval_time: 24m
        exp_samples: []
      - expr: ALERTS{alertstate="firing"}
        eval_time: 26m
        exp_samples:
          - labels: 'ALERTS{alertname="NoReplicaReports", alertstate="firing", severity="critical", job="shop"}'
            value: 1
      - expr: ALERTS{alertstate="firing"}
        eval_time: 41m
        exp_samples: []

  - name: the first lost lease alerts, and so does the next
    interval: 1m
    input_series:
      - series: 'soloist_lost_total{job="shop", instance="a", name="billing"}'
        values: _x10 1x29 2x30
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 10m
        exp_samples:
          - labels: 'ALERTS{alertname="LockLost", alertstate="firing", severity="critical", job="shop", name="billing"}'
            value: 1
      - expr: ALERTS{alertstate="firing"}
        eval_time: 30m
        exp_samples: []
      - expr: ALERTS{alertstate="firing"}
        eval_time: 41m
        exp_samples:
          - labels: 'ALERTS{alertname="LockLost", alertstate="firing", severity="critical", job="shop", name="billing"}'
            value: 1
      - expr: ALERTS{alertstate="firing"}
        eval_time: 60m
        exp_samples: []
