# Try it:  go run ./cmd/belfry serve --jobs examples/jobs.yaml
# Then:    go run ./cmd/belfry runs
# Edit this file while the server runs; it is reloaded within a second.
zone: Asia/Shanghai

jobs:
  - id: hello
    description: Says hello every five seconds
    schedule: "0/5 * * * * ?"
    task: exec
    args:
      command: echo "hello from $BELFRY_JOB, due at $BELFRY_DUE"

  - id: ping
    description: Calls this server's own health check
    schedule: "@every 30s"
    task: http
    timeout: 5s
    attempts: 3
    args:
      url: http://127.0.0.1:7070/healthz

  - id: disk-report
    description: Reports free space on working days
    schedule: "30 9 * * *"
    calendar: office
    task: exec
    args:
      command: df -h .

  - id: greet-regions
    description: Runs three shards side by side, when asked
    schedule: "@manual"
    shards: 3
    shard_args: [北京, 上海, 广州]
    task: exec
    args:
      command: echo "shard $BELFRY_SHARD of $BELFRY_SHARDS is $BELFRY_SHARD_ARG"

calendars:
  - name: office
    weekdays: [mon, tue, wed, thu, fri]
