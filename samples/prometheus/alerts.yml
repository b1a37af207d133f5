# Several watchers may see the same host, so each rule takes the highest of their figures and never their sum.
groups:
  - name: roce
    rules:
      - alert: RoceHostAtFault
        expr: max by (host, rule) (roce_findings{role="culprit", severity!="note"}) > 0
        labels:
          severity: critical
        annotations:
          summary: "The capture holds {{ $labels.host }} at fault for {{ $labels.rule }}."
          description: "`roce explain {{ $labels.rule }}` says what to check."

      - alert: RoceFailure
        expr: max by (host, rule) (roce_findings{role="involved", severity=~"error|violation"}) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.host }} is involved in {{ $labels.rule }}. The capture does not show who is at fault."
          description: "`roce explain {{ $labels.rule }}` says what to check."

      - alert: RoceLoss
        expr: max by (host) (rate(roce_resent_packets_total[2m]) / rate(roce_sent_packets_total[2m])) > 0.001
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the packets of {{ $labels.host }} are resends."

      - alert: RocePaused
        expr: max by (host) (rate(roce_paused_seconds_total[2m])) > 0.1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.host }} pauses its link for {{ $value | humanizePercentage }} of the time."

      - alert: RoceWatcherDropsFrames
        expr: rate(roce_capture_dropped_frames_total[2m]) / rate(roce_capture_frames_total[2m]) > 0.01
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The watcher at {{ $labels.instance }} cannot keep up, so its counts are partial."

      - alert: RoceWatcherDown
        expr: up{job="roce"} == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "The watcher at {{ $labels.instance }} does not answer."
