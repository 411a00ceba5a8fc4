-- Belfry's schema, version 1, for MySQL and MariaDB. Times are Unix nanoseconds.
-- Text is UTF-8 in binary columns, which compare byte for byte under any collation.
CREATE TABLE IF NOT EXISTS belfry_jobs (
  id      VARBINARY(300)  NOT NULL PRIMARY KEY,
  lane    VARBINARY(1500) NOT NULL,
  wake    BIGINT NOT NULL,
  owner   BIGINT NOT NULL,
  started BIGINT NOT NULL,
  version BIGINT NOT NULL,
  mark    BIGINT NOT NULL,
  born    BIGINT NOT NULL,
  due     BIGINT NOT NULL,
  state   MEDIUMBLOB NOT NULL,
  spec    MEDIUMBLOB,
  args    MEDIUMBLOB,
  KEY belfry_jobs_due (lane, wake, id),
  KEY belfry_jobs_marked (mark)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;
CREATE TABLE IF NOT EXISTS belfry_runs (
  id      BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  job     VARBINARY(255) NOT NULL,
  task    VARBINARY(128) NOT NULL,
  node    VARBINARY(255) NOT NULL,
  state   VARBINARY(16)  NOT NULL,
  born    BIGINT NOT NULL,
  due     BIGINT NOT NULL,
  started BIGINT NOT NULL,
  ended   BIGINT NOT NULL,
  attempt INT NOT NULL,
  shard   SMALLINT NOT NULL,
  class   TINYINT NOT NULL,
  detail  MEDIUMBLOB NOT NULL,
  KEY belfry_runs_job (job),
  KEY belfry_runs_trouble (class)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;
CREATE TABLE IF NOT EXISTS belfry_events (
  id    BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  ended BIGINT NOT NULL,
  job   VARBINARY(255) NOT NULL,
  body  MEDIUMBLOB NOT NULL,
  KEY belfry_events_job (job)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;
CREATE TABLE IF NOT EXISTS belfry_docs (
  kind    VARBINARY(32)  NOT NULL,
  name    VARBINARY(400) NOT NULL,
  version BIGINT NOT NULL,
  value   LONGBLOB NOT NULL,
  PRIMARY KEY (kind, name)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;
CREATE TABLE IF NOT EXISTS belfry_schema (version INT PRIMARY KEY) ENGINE = InnoDB;
INSERT IGNORE INTO belfry_schema VALUES (1);
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('broadcast', 'echo*', 9223372036854775807, 0, 0, 2703087150562181488, 1, 2703087150562181488, 9223372036854775807, '', '{"task":"echo","schedule":"@manual","zone":"UTC","broadcast":true}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('crashed', 'flaky', 1798916560289025972, 3589283692588380874, 1798916560295283891, 2703087150562181493, 0, 2703087150562181491, 1798916560289025972, '', '{"task":"flaky","schedule":"@once","zone":"UTC"}', '"hang"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('cron', 'echo', 7260747300000000000, 0, 0, 2703087150562181488, 33, 2703087150562181488, 7260747300000000000, '', '{"task":"echo","schedule":"quartz:0 15 10 ? * 6L","zone":"UTC","start":7258118400000000000,"end":7289654400000000000,"description":"月末结算","calendar":"office"}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('declared', 'echo', 9223372036854775807, 0, 0, 2703087150562181489, 19, 2703087150562181487, 9223372036854775807, '{"declared":{"task":"echo","schedule":"@manual","zone":"UTC","source":"shop","args":"\\"from code\\""}}', '{"task":"echo","schedule":"@manual","zone":"UTC","paused":true,"source":"shop"}', '"from code"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('delay', 'echo', 9223372036854775807, 0, 0, 2703087150562181488, 3, 2703087150562181488, 1798920160286736125, '', '{"task":"echo","schedule":"@delay 1m","zone":"UTC","initial_delay":3600000000000,"paused":true}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('every', 'echo', 7258118400000000000, 0, 0, 2703087150562181488, 1, 2703087150562181488, 7258118400000000000, '', '{"task":"echo","schedule":"@every 1h","zone":"UTC","start":7258118400000000000,"timeout":60000000000,"attempts":3,"misfire":"all","overlap":"queue"}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('half done', 'flaky*', 9223372036854775807, 0, 0, 2703087150562181496, 256, 2703087150562181491, 1798916560289025972, '{"current":{"born":2703087150562181491,"due":1798916560289025972,"task":"flaky","leads":true},"fan":{"open":1,"shards":2,"began":1798916560295283891,"ended":1798916560299618539}}', '{"task":"flaky","schedule":"@once","zone":"UTC","shards":2}', '"hang in shard 1"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('half donekjbof9zep8j9.0001', 'flaky@r9pivp4ofruy', 1798916560295283891, 3589283692588380874, 1798916560297968326, 2703087150562181494, 64, 2703087150562181491, 9223372036854775807, '{"current":{"born":2703087150562181491,"due":1798916560289025972,"task":"flaky","retry_at":1798916560295283891},"part":{"shard":1,"shards":2,"node":3589283692588380874}}', '{"task":"flaky","schedule":"@once","zone":"UTC","shards":2}', '"hang in shard 1"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('manual', 'echoa,disk=ssd', 9223372036854775807, 0, 0, 2703087150562181488, 1, 2703087150562181488, 9223372036854775807, '', '{"task":"echo","schedule":"@manual","zone":"Asia/Shanghai","run_on":"a\\u001fdisk=ssd"}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('overdue', 'echo', 1798916560310743050, 0, 0, 2703087150562181497, 0, 2703087150562181497, 1798916560310743050, '', '{"task":"echo","schedule":"@once","zone":"UTC"}', '"late"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('retrying', 'flaky', 7258118399999577973, 0, 0, 2703087150562181495, 4, 2703087150562181491, 1798916560289025972, '{"current":{"born":2703087150562181491,"due":1798916560289025972,"task":"flaky","leads":true,"attempts":1,"failures":1,"retry_at":7258118399999577973,"yields":true}}', '{"task":"flaky","schedule":"@once","zone":"UTC"}', '"retry"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('shards', 'echo*', 9223372036854775807, 0, 0, 2703087150562181496, 1, 2703087150562181488, 9223372036854775807, '', '{"task":"echo","schedule":"@manual","zone":"UTC","shards":2,"shard_args":"Beijing\\u001fShanghai"}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('trigger', 'echo', 9223372036854775807, 0, 0, 2703087150562181488, 3, 2703087150562181488, 9223372036854775807, '{"ask":{}}', '{"task":"echo","schedule":"@trigger tides","zone":"UTC","paused":true}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('短信 42', 'echo', 7258118400000000000, 0, 0, 2703087150562181488, 0, 2703087150562181488, 7258118400000000000, '', '{"task":"echo","schedule":"@once","zone":"UTC","expire":3600000000000,"at_most_once":true}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('expired', 'echo', '', 'expired', 2703087150562181491, 1000000000000000000, 0, 1798916560295283891, 0, 0, 2, '{"reason":"it was 9246d17h16m295ms late, and expires after 1m","job":{"task":"echo","schedule":"@at 2001-09-09T01:46:40Z","zone":"UTC","expire":60000000000,"args":"\\"stale\\""}}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('failed', 'flaky', 'a', 'failed', 2703087150562181491, 1798916560289025972, 1798916560297774016, 1798916560297777451, 1, 0, 2, '{"reason":"no such number","job":{"task":"flaky","schedule":"@at 2027-01-02T19:02:40.289025972Z","zone":"UTC","args":"\\"fail\\""}}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('retrying', 'flaky', 'a', 'failed', 2703087150562181491, 1798916560289025972, 1798916560297817621, 1798916560297818853, 1, 0, 1, '{"reason":"busy","retry_at":7258118399999577973}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('shards', 'echo', 'a', 'succeeded', 2703087150562181493, 1798916560288563962, 1798916560299560012, 1798916560299598820, 1, 0, 0, '{"log":"time=2027-01-02T19:02:40.300Z level=INFO msg=echo args=697427732022e58c97e4baac22205c\\n","manual":true,"shards":2}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('shards', 'echo', 'a', 'succeeded', 2703087150562181493, 1798916560288563962, 1798916560299600212, 1798916560299603977, 1, 1, 0, '{"log":"time=2027-01-02T19:02:40.300Z level=INFO msg=echo args=697427732022e58c97e4baac22205c\\n","manual":true,"shards":2}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('half done', 'flaky', 'a', 'succeeded', 2703087150562181491, 1798916560289025972, 1798916560299604158, 1798916560299618539, 1, 0, 0, '{"shards":2}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916560283942766, 'declared', '{"actor":"shop","verb":"declare","after":{"task":"echo","schedule":"@manual","zone":"UTC","source":"shop","args":"\\"from code\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916560286031523, '', '{"actor":"admin","verb":"put","subject":"calendar office"}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916560286736125, 'cron', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"quartz:0 15 10 ? * 6L","zone":"UTC","start":7258118400000000000,"end":7289654400000000000,"description":"月末结算","calendar":"office","args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916560286736125, 'every', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@every 1h","zone":"UTC","start":7258118400000000000,"timeout":60000000000,"attempts":3,"misfire":"all","overlap":"queue","args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916560286736125, 'delay', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@delay 1m","zone":"UTC","initial_delay":3600000000000,"paused":true,"args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916560286736125, 'manual', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@manual","zone":"Asia/Shanghai","run_on":"a\\u001fdisk=ssd","args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916560286736125, 'trigger', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@trigger tides","zone":"UTC","paused":true,"args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916560286736125, 'shards', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@manual","zone":"UTC","shards":2,"shard_args":"Beijing\\u001fShanghai","args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916560286736125, 'broadcast', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@manual","zone":"UTC","broadcast":true,"args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916560287392214, 'declared', '{"actor":"admin","verb":"pause","before":{"task":"echo","schedule":"@manual","zone":"UTC","source":"shop","args":"\\"from code\\""},"after":{"task":"echo","schedule":"@manual","zone":"UTC","paused":true,"source":"shop","args":"\\"from code\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916560288108092, '', '{"actor":"admin","verb":"pause","subject":"task held"}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916560288563962, 'shards', '{"actor":"admin","verb":"run"}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916560309941794, '', '{"actor":"admin","verb":"pause","subject":"task echo"}');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'calendar/office', 456716905915, '{"name":"office","off":[{"date":"2200-01-01"}],"work":[{"date":"2200-01-04"}]}');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'pause/echo', 516657002844, 'paused');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'pause/held', 199607758622, 'paused');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'zone/', 902137595016, 'UTC');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('source', 'shop', 779448976174, '[{"digest":"78b8aa6205f826023abfdbeb","ids":["declared"]}]');
