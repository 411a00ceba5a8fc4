CREATE TABLE manage_ip_schedule_task (
  id             char(36)     NOT NULL PRIMARY KEY,
  task_code      varchar(100) NOT NULL,             -- the job's id
  task_name      varchar(100) NOT NULL,
  task_conf      varchar(100) NOT NULL,             -- a Quartz cron
  task_class     varchar(100) NOT NULL,
  task_server_ip varchar(100) NOT NULL,             -- an address or a node's name, 127.0.0.1 for all, '' for any one
  status         char(1)      NOT NULL DEFAULT '1', -- 1 on, 0 off
  remark         varchar(250) NOT NULL
);
INSERT INTO manage_ip_schedule_task VALUES
  ('0', 'DEFAULT', 'Scanner', '0/5 * * * * ?', 'com.example.quartz.scan.DefaultScanJob', '127.0.0.1', '1', 'makes no job'),
  ('1', 'settle',  'Settle',  '0/5 * * * * ?', 'com.example.job.SettleJob',              'a',         '1', 'on node a'),
  ('2', 'sweep',   'Sweep',   '0/5 * * * * ?', 'com.example.job.SweepJob',               '127.0.0.1', '1', 'on every node')
