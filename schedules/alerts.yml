# Prometheus alert rules for every preheat job. List this file under rule_files.
# Rules about the cache take the newest news from any host; rules about runs are for each host.
groups:
  - name: preheat
    rules:
      - alert: PreheatCacheExpiring
        expr: time() - max by (preheat_job) (preheat_snapshot_read_timestamp_seconds) > max by (preheat_job) (preheat_ttl_seconds)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.preheat_job }}: the last load is older than cache.ttl. Run warmer run --build --force."

      - alert: PreheatWindowMissed
        expr: time() - max by (preheat_job) (preheat_next_window_timestamp_seconds) > 30 * 60
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.preheat_job }}: a window has gone 30 minutes without a good run. See warmer status."

      - alert: PreheatRunFailed
        expr: preheat_last_run_status{status=~"failed|locked"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.preheat_job }}: the last run on {{ $labels.instance }} ended as {{ $labels.status }}. See its log."

      - alert: PreheatCacheFull
        expr: preheat_last_run_status{status="partial"} == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.preheat_job }}: only the hottest keys fitted. Give Redis more memory, or lower select.top."

      - alert: PreheatValuesStale
        expr: >-
          max by (preheat_job) (preheat_stale and
            (preheat_snapshot_read_timestamp_seconds == on (preheat_job) group_left max by (preheat_job) (preheat_snapshot_read_timestamp_seconds))
          ) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.preheat_job }}: stored values were loaded without being read again. Run warmer run --force once MySQL is well."

      - alert: PreheatLockLostRepeatedly
        expr: sum by (preheat_job) (increase(preheat_lock_losses_total[1d])) > 1.5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.preheat_job }}: runs keep losing the lock. Raise lock.ttl, or keep the lock on another server."

      - alert: PreheatMetricsGone
        expr: count by (preheat_job) (last_over_time(preheat_lock_losses_total[1d])) unless count by (preheat_job) (preheat_lock_losses_total)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.preheat_job }}: no host reports metrics any more, so no other rule can fire."
