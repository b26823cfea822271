# Prometheus alert rules for the gauges in a site's colltune.prom.
groups:
  - name: colltune
    rules:
      - alert: ColltuneNightFailed
        expr: colltune_last_run_success == 0
        labels: {severity: warning}
        annotations:
          summary: "The last night of {{ $labels.site }} failed. 'colltune history' says why."
      - alert: ColltuneNightMissing
        expr: time() - colltune_last_run_timestamp_seconds > 2 * 86400 or absent(colltune_last_run_timestamp_seconds)
        labels: {severity: warning}
        annotations:
          summary: "No night of {{ $labels.site }} has ended for two days. A night that is killed or never starts cannot report."
      - alert: ColltuneOutOfTime
        expr: colltune_last_run_out_of_time == 1
        labels: {severity: warning}
        annotations:
          summary: "The last night of {{ $labels.site }} ran out of time. The next one goes on. If this stays, give the nights a larger --budget."
      - alert: ColltuneNotInEffect
        expr: colltune_current_in_effect == 0 and colltune_last_run_success == 1
        labels: {severity: warning}
        annotations:
          summary: "Users' jobs cannot read the rules of {{ $labels.site }}."
      - alert: ColltuneDrift
        expr: colltune_drifted_series > 0
        labels: {severity: info}
        annotations:
          summary: "Collectives at {{ $labels.site }} take another time than on earlier nights. Check the network."
      - alert: ColltuneDoubtfulRules
        expr: colltune_doubtful_collectives > 0
        labels: {severity: warning}
        annotations:
          summary: "The cluster has changed since the rules of {{ $labels.site }} for large jobs were timed. Run a night on that many nodes."
      - alert: ColltuneCandidateWaits
        expr: colltune_candidate_release > 0
        labels: {severity: info}
        annotations:
          summary: "New rules of {{ $labels.site }} wait for 'colltune promote'."
      - alert: ColltuneSlowHost
        expr: colltune_slow_hosts > 0
        labels: {severity: warning}
        annotations:
          summary: "The last night of {{ $labels.site }} left out a host with slow links. 'colltune history' names it."
      - alert: ColltuneHistoryDamaged
        expr: colltune_damaged_history_files > 0
        labels: {severity: info}
        annotations:
          summary: "A file in the history of {{ $labels.site }} is damaged. Restore or delete it."
