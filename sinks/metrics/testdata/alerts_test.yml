# Unit tests for `promtool test rules`. Time starts at 0, and each case lists every alert that fires.
rule_files: [../../../schedules/alerts.yml]

tests:
  - name: a host that has stopped running is silent while another keeps up
    interval: 1m
    input_series:
      - {series: 'preheat_next_window_timestamp_seconds{preheat_job="s",instance="a"}', values: 0x60}
      - {series: 'preheat_next_window_timestamp_seconds{preheat_job="s",instance="b"}', values: 7200x60}
      - {series: 'preheat_snapshot_read_timestamp_seconds{preheat_job="s",instance="a"}', values: 0x60}
      - {series: 'preheat_snapshot_read_timestamp_seconds{preheat_job="s",instance="b"}', values: 0+60x60}
      - {series: 'preheat_ttl_seconds{preheat_job="s",instance="a"}', values: 600x60}
      - {series: 'preheat_stale{preheat_job="s",instance="a"}', values: 1x60}
      - {series: 'preheat_stale{preheat_job="s",instance="b"}', values: 0x60}
      - {series: 'preheat_last_run_status{preheat_job="s",instance="b",status="already_done"}', values: 1x60}
      - {series: 'preheat_last_run_status{preheat_job="s",instance="b",status="failed"}', values: 0x54 1x5}
      - {series: 'preheat_last_run_status{preheat_job="s",instance="b",status="partial"}', values: 0x60}
      - {series: 'preheat_lock_losses_total{preheat_job="s",instance="a"}', values: 0x5}
      - {series: 'preheat_lock_losses_total{preheat_job="s",instance="b"}', values: 0x30 1x29}
    promql_expr_test:
      - {expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 60m, exp_samples: []}

  - name: nobody loads
    interval: 1m
    input_series:
      - {series: 'preheat_next_window_timestamp_seconds{preheat_job="s",instance="a"}', values: 600x60}
      - {series: 'preheat_snapshot_read_timestamp_seconds{preheat_job="s",instance="a"}', values: 0x60}
      - {series: 'preheat_ttl_seconds{preheat_job="s",instance="a"}', values: 3000x60}
    promql_expr_test:
      - {expr: *firing, eval_time: 39m, exp_samples: []}
      - expr: *firing
        eval_time: 45m
        exp_samples: [{labels: '{alertname="PreheatWindowMissed"}', value: 1}]
      - expr: *firing
        eval_time: 55m
        exp_samples: [{labels: '{alertname="PreheatWindowMissed"}', value: 1}, {labels: '{alertname="PreheatCacheExpiring"}', value: 1}]

  - name: runs go wrong
    interval: 1m
    input_series:
      - {series: 'preheat_last_run_status{preheat_job="s",instance="a",status="failed"}', values: 1x60}
      - {series: 'preheat_last_run_status{preheat_job="s",instance="b",status="locked"}', values: 1x60}
      - {series: 'preheat_last_run_status{preheat_job="s",instance="c",status="partial"}', values: 1x60}
      - {series: 'preheat_stale{preheat_job="s",instance="c"}', values: 1x60}
      - {series: 'preheat_snapshot_read_timestamp_seconds{preheat_job="s",instance="c"}', values: 0x60}
      - {series: 'preheat_lock_losses_total{preheat_job="s",instance="a"}', values: 0x10 1x10 2x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="PreheatRunFailed"}', value: 2}
          - {labels: '{alertname="PreheatCacheFull"}', value: 1}
          - {labels: '{alertname="PreheatValuesStale"}', value: 1}
          - {labels: '{alertname="PreheatLockLostRepeatedly"}', value: 1}

  - name: every host falls silent
    interval: 1m
    input_series:
      - {series: 'preheat_lock_losses_total{preheat_job="s",instance="a"}', values: 0x10 stale}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: [{labels: '{alertname="PreheatMetricsGone"}', value: 1}]
