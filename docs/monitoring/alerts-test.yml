# promtool test rules alerts-test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: a restart, a short queue and old counts are no alarm
    interval: 1m
    input_series:
      - {series: 'pool_up{pool="orders"}', values: 1 1 1 1 1 0}
      - {series: 'pool_max{pool="orders"}', values: 8x5}
      - {series: 'pool_busy{pool="orders"}', values: 8x5}
      - {series: 'pool_waiters{pool="orders"}', values: 0 0 0 0 3 3}
      - {series: 'pool_timeouts_total{pool="orders"}', values: 7x5}
      - {series: 'pool_leaks_total{pool="orders"}', values: 1x5}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: []
  - name: an outage
    interval: 1m
    input_series:
      - {series: 'pool_up{pool="orders"}', values: 1 1 1 0 0 0}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="PoolServerUnreachable"}', value: 1}
  - name: a lasting queue
    interval: 1m
    input_series:
      - {series: 'pool_max{pool="orders"}', values: 8x5}
      - {series: 'pool_busy{pool="orders"}', values: 8x5}
      - {series: 'pool_waiters{pool="orders"}', values: 0 0 5 9 4 6}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="PoolSaturated"}', value: 1}
  - name: a timeout
    interval: 1m
    input_series:
      - {series: 'pool_timeouts_total{pool="orders"}', values: 0 0 0 0 1 1}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="PoolTimeouts"}', value: 1}
  - name: a leak
    interval: 1m
    input_series:
      - {series: 'pool_leaks_total{pool="orders"}', values: 0 0 1 1 1 1}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="PoolLeak"}', value: 1}
  - name: an offline storage
    interval: 1m
    input_series:
      - {series: 'pool_servers_down{pool="fastdfs"}', values: 1x5}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="FastDfsServerDown"}', value: 1}
