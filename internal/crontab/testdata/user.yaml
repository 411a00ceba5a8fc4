# Imported from a crontab. As in cron, runs may overlap and missed runs are skipped.
# Commands inherit the server's environment, PATH included, apart from their env.
#
# To check, by line of the crontab:
#   line 6: MAILTO has no effect: output is kept with each run instead of being mailed; set up alerts to hear of failures
#   line 18: not imported: @reboot has no equivalent; start the command from a service, such as a systemd unit. The line was "@reboot /srv/start.sh"
#   line 19: not imported: cron "unix:0~30 4 * * *": field 1 (minute): cannot read "0~30": random and hashed values are not supported, and a range is a-b; write 0-59. The line was "0~30 4 * * * /srv/spread.sh"
jobs:
  - id: "curl-5e1acf"
    schedule: "unix:*/5 * * * *"
    overlap: allow
    misfire: skip
    task: exec
    args:
      command: "/usr/bin/curl -fsS http://127.0.0.1/ping >/dev/null 2>&1"
      shell: "/bin/sh"
      dir: "~"
  - id: "backup-a25a48"
    description: "Nightly backup, kept for a week"
    schedule: "unix:30 2 * * 1-5"
    zone: "Asia/Shanghai"
    overlap: allow
    misfire: skip
    task: exec
    args:
      command: "cd /srv && nice -n 10 ./backup.sh db-$(date +%F).sql"
      shell: "/bin/bash"
      dir: "~"
      env:
        GREETING: " hello "
        MAILTO: "ops@example.com"
        SHELL: "/bin/bash"
  - id: "mail-860f0a"
    schedule: "unix:@monthly"
    zone: "Asia/Shanghai"
    overlap: allow
    misfire: skip
    task: exec
    args:
      command: "mail -s Reminder ops"
      stdin: "Pay the rent.\n100% due.\n"
      shell: "/bin/bash"
      dir: "~"
      env:
        GREETING: " hello "
        MAILTO: "ops@example.com"
        SHELL: "/bin/bash"
