# Prometheus alerting rules for worksync. docs/guides/monitor.md says what to do about each.
# They expect the agents of one cluster to be scraped as job "worksync", with a `cluster` label if there are several.
groups:
  - name: worksync
    rules:
      - alert: WorksyncDown
        # A target that leaves service discovery, as a deleted Pod does, has no `up` at all. Of several clusters, one
        # that is gone is remembered for a day.
        expr: |
          max by (cluster) (up{job="worksync"}) == 0
          or (max by (cluster) (max_over_time(up{job="worksync"}[1d])) unless max by (cluster) (up{job="worksync"}))
          or max(absent(up{job="worksync"})) unless on () max_over_time(up{job="worksync"}[1d])
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worksync agent answers, so nothing is applied or repaired.
      - alert: WorksyncNoLeader
        expr: max by (cluster) (leader_election_master_status{job="worksync"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Every agent is standing by and none leads.
      - alert: WorksyncHubUnreachable
        expr: worksync_server_up{server="hub"} == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The hub does not answer. Stored Works are kept in repair, but no change arrives.
      - alert: WorksyncMemberUnreachable
        expr: worksync_server_up{server="member"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The cluster's own API server does not answer the agent.
      - alert: WorksyncWorksFailing
        expr: worksync_works{state="failed"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} Works cannot be applied."
      - alert: WorksyncConflicts
        expr: worksync_conflicts > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} Works want an object that someone else holds."
      - alert: WorksyncDriftRepaired
        expr: increase(worksync_drift_repairs_total[30m]) > 10
        labels: {severity: warning}
        annotations:
          summary: Something in the cluster keeps changing objects that the hub owns.
      - alert: WorksyncOrphans
        expr: worksync_orphans > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} objects belong to Works that vanished from the hub without being deleted."
      - alert: WorksyncStoreStale
        # A standby's store is always stale, so this waits until no agent of the cluster has a trusted one.
        expr: min by (cluster) (worksync_store_stale) == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No agent has a trusted store, so nothing is repaired until the hub answers.
      - alert: WorksyncStoreDegraded
        expr: worksync_store_degraded == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The state directory cannot be written, so a restart without the hub would repair nothing.
      - alert: WorksyncDeletionsHeld
        expr: worksync_deletions_held > 0
        labels: {severity: warning}
        annotations:
          summary: "The deletion guard holds {{ $value }} deletions until someone confirms them."
      - alert: WorksyncPaused
        expr: worksync_paused == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A karmada-agent is running for this cluster, so worksync writes nothing.
      - alert: WorksyncPauseForgotten
        expr: worksync_works_held{reason="PausedLocally"} > 0
        for: 12h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} Works have been paused at the site for half a day, and get no release or repair."
      - alert: WorksyncDependencyWait
        expr: |
          worksync_works_held{reason="WaitingForDependency"} > 0
          or worksync_works_held{reason="DependencyCycle"} > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} Works wait for a dependency that does not become ready."
      - alert: WorksyncRolledBack
        expr: worksync_works_rolled_back > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} Works have gone back to an earlier revision, since the newest did not become ready."
      - alert: WorksyncReleaseStuck
        expr: worksync_releases{state=~"Behind|Failed"} > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The releases of {{ $value }} sets are {{ $labels.state }}."
      - alert: WorksyncRecordFailing
        expr: worksync_record_failing == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The record in the member cannot be kept, so no other node can take over without the hub.
      - alert: WorksyncReleaseUntrusted
        expr: worksync_releases{state="Untrusted"} > 0
        labels: {severity: critical}
        annotations:
          summary: "The hub offers {{ $value }} releases that no trusted key has signed. The site refuses them."
