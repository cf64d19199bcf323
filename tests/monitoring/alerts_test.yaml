# For `promtool test rules`.
rule_files: [../../deploy/monitoring/alerts.yaml]
tests:
  - name: one cluster's agents fail, another's vanish, and a third has one left
    interval: 1m
    input_series:
      - {series: 'up{job="worksync", cluster="failed"}', values: 1x10 0x50}
      - {series: 'up{job="worksync", cluster="vanished"}', values: 1x10 stale}
      - {series: 'up{job="worksync", cluster="fine", pod="a"}', values: 1x10 stale}
      - {series: 'up{job="worksync", cluster="fine", pod="b"}', values: 1x60}
    promql_expr_test:
      - {expr: &firing 'count by (alertname, cluster) (ALERTS{alertstate="firing"})', eval_time: 14m}
      - expr: *firing
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="WorksyncDown", cluster="failed"}', value: 1}
          - {labels: '{alertname="WorksyncDown", cluster="vanished"}', value: 1}

  - name: the only agent vanishes, and stays away for more than a day
    interval: 1m
    input_series:
      - {series: 'up{job="worksync"}', values: 1x10 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: &down [{labels: '{alertname="WorksyncDown"}', value: 1}]}
      - {expr: *firing, eval_time: 24h12m, exp_samples: *down}

  - name: no agent was ever found
    interval: 1m
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: *down}

  - name: a standby with a stale store beside a leader is no trouble
    interval: 1m
    input_series:
      - {series: 'up{job="worksync"}', values: 1x60}
      - {series: 'leader_election_master_status{job="worksync", pod="a"}', values: 1x60}
      - {series: 'leader_election_master_status{job="worksync", pod="b"}', values: 0x60}
      - {series: 'worksync_store_stale{pod="a"}', values: 0x60}
      - {series: 'worksync_store_stale{pod="b"}', values: 1x60}
      - {series: 'worksync_works{state="applied"}', values: 9x60}
      - {series: worksync_drift_repairs_total, values: 50x60}
    promql_expr_test:
      - {expr: *firing, eval_time: 50m}

  - name: each lasting trouble has its alert
    interval: 1m
    input_series:
      - {series: 'up{job="worksync"}', values: 1x60}
      - {series: 'leader_election_master_status{job="worksync"}', values: 0x60}
      - {series: 'worksync_server_up{server="hub"}', values: 0x60}
      - {series: 'worksync_server_up{server="member"}', values: 0x60}
      - {series: 'worksync_works{state="failed"}', values: 2x60}
      - {series: worksync_conflicts, values: 1x60}
      - {series: worksync_drift_repairs_total, values: 0+1x60}
      - {series: worksync_orphans, values: 1x60}
      - {series: worksync_store_stale, values: 1x60}
      - {series: worksync_store_degraded, values: 1x60}
      - {series: worksync_deletions_held, values: 3x60}
      - {series: worksync_paused, values: 1x60}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: [{labels: '{alertname="WorksyncDeletionsHeld"}', value: 1}]}
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="WorksyncNoLeader"}', value: 1}
          - {labels: '{alertname="WorksyncHubUnreachable"}', value: 1}
          - {labels: '{alertname="WorksyncMemberUnreachable"}', value: 1}
          - {labels: '{alertname="WorksyncWorksFailing"}', value: 1}
          - {labels: '{alertname="WorksyncConflicts"}', value: 1}
          - {labels: '{alertname="WorksyncDriftRepaired"}', value: 1}
          - {labels: '{alertname="WorksyncOrphans"}', value: 1}
          - {labels: '{alertname="WorksyncStoreStale"}', value: 1}
          - {labels: '{alertname="WorksyncStoreDegraded"}', value: 1}
          - {labels: '{alertname="WorksyncDeletionsHeld"}', value: 1}
          - {labels: '{alertname="WorksyncPaused"}', value: 1}

  - name: a rollback is told at once, a wait when it lasts, a pause when it is forgotten, and a window never
    interval: 5m
    input_series:
      - {series: 'up{job="worksync"}', values: 1x160}
      - {series: worksync_works_rolled_back, values: 1x2 0x158}
      - {series: 'worksync_works_held{reason="WaitingForDependency"}', values: 1x12 0x148}
      - {series: 'worksync_works_held{reason="PausedLocally"}', values: 1x160}
      - {series: 'worksync_works_held{reason="OutsideChangeWindow"}', values: 9x160}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m, exp_samples: [{labels: '{alertname="WorksyncRolledBack"}', value: 1}]}
      - {expr: *firing, eval_time: 40m, exp_samples: [{labels: '{alertname="WorksyncDependencyWait"}', value: 1}]}
      - {expr: *firing, eval_time: 11h}
      - {expr: *firing, eval_time: 13h, exp_samples: [{labels: '{alertname="WorksyncPauseForgotten"}', value: 1}]}

  - name: a release that stays behind and a record that is not kept are told when they last, and a held release never
    interval: 5m
    input_series:
      - {series: 'up{job="worksync"}', values: 1x20}
      - {series: 'worksync_releases{state="Behind"}', values: 0x5 1x14}
      - {series: 'worksync_releases{state="Held"}', values: 1x20}
      - {series: worksync_record_failing, values: 1x4 0x15}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m}
      - {expr: *firing, eval_time: 18m, exp_samples: [{labels: '{alertname="WorksyncRecordFailing"}', value: 1}]}
      - {expr: *firing, eval_time: 50m}
      - {expr: *firing, eval_time: 70m, exp_samples: [{labels: '{alertname="WorksyncReleaseStuck"}', value: 1}]}

  - name: an untrusted release is told at once, and one that is only behind never
    interval: 1m
    input_series:
      - {series: 'up{job="worksync"}', values: 1x30}
      - {series: 'worksync_releases{state="Untrusted"}', values: 0x4 1x9 0x15}
      - {series: 'worksync_releases{state="Behind"}', values: 1x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m}
      - {expr: *firing, eval_time: 6m, exp_samples: [{labels: '{alertname="WorksyncReleaseUntrusted"}', value: 1}]}
      - {expr: *firing, eval_time: 20m}
