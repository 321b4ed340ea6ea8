groups:
  - name: connpool
    rules:
      - alert: PoolServerUnreachable
        expr: pool_up == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "Pool {{ $labels.pool }} ({{ $labels.server }}) cannot reach its server"
          description: Read lastFailure in /actuator/pools. The pool reconnects by itself.
      - alert: FastDfsServerDown
        expr: pool_servers_down > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The FastDFS cluster of {{ $labels.pool }} lacks {{ $value }} of its servers"
          description: /actuator/pools names them. This includes storages that the trackers list as offline.
      - alert: PoolSaturated
        expr: pool_busy >= pool_max and pool_waiters > 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "Pool {{ $labels.pool }} ({{ $labels.server }}) has every connection lent, and waiters"
          description: Open /actuator/pools to see who holds them.
      - alert: PoolTimeouts
        expr: increase(pool_timeouts_total[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "Pool {{ $labels.pool }} ({{ $labels.server }}) failed to serve borrowers in time"
          description: The log and /actuator/pools give the likely cause.
      - alert: PoolLeak
        expr: increase(pool_leaks_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "Pool {{ $labels.pool }} ({{ $labels.server }}) has a lease that was not returned"
          description: Search the log for leak-threshold. That report has the stack of the borrower.
