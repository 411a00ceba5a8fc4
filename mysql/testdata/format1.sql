-- Belfry's schema, version 1, for MySQL and MariaDB. Times are Unix nanoseconds.
-- Text is UTF-8 in binary columns, which compare byte for byte under any collation.
CREATE TABLE IF NOT EXISTS belfry_jobs (
  id      VARBINARY(300)  NOT NULL PRIMARY KEY,
  lane    VARBINARY(1200) NOT NULL,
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
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('broadcast', 'echo*', 9223372036854775807, 0, 0, 2693885673801477633, 1, 2693885673801477633, 9223372036854775807, '', '{"task":"echo","schedule":"@manual","zone":"UTC","broadcast":true}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('crashed', 'flaky', 1798914950964107783, 986494223053162636, 1798914950976336234, 2693885673801477638, 0, 2693885673801477636, 1798914950964107783, '', '{"task":"flaky","schedule":"@once","zone":"UTC"}', '"hang"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('cron', 'echo', 7260747300000000000, 0, 0, 2693885673801477633, 33, 2693885673801477633, 7260747300000000000, '', '{"task":"echo","schedule":"quartz:0 15 10 ? * 6L","zone":"UTC","start":7258118400000000000,"end":7289654400000000000,"description":"月末结算","calendar":"office"}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('declared', 'echo', 9223372036854775807, 0, 0, 2693885673801477634, 19, 2693885673801477632, 9223372036854775807, '{"declared":{"task":"echo","schedule":"@manual","zone":"UTC","source":"shop","args":"\\"from code\\""}}', '{"task":"echo","schedule":"@manual","zone":"UTC","paused":true,"source":"shop"}', '"from code"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('delay', 'echo', 9223372036854775807, 0, 0, 2693885673801477633, 3, 2693885673801477633, 1798918550958573083, '', '{"task":"echo","schedule":"@delay 1m","zone":"UTC","initial_delay":3600000000000,"paused":true}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('every', 'echo', 7258118400000000000, 0, 0, 2693885673801477633, 1, 2693885673801477633, 7258118400000000000, '', '{"task":"echo","schedule":"@every 1h","zone":"UTC","start":7258118400000000000,"timeout":60000000000,"attempts":3,"misfire":"all","overlap":"queue"}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('half done', 'flaky*', 9223372036854775807, 0, 0, 2693885673801477641, 256, 2693885673801477636, 1798914950964107783, '{"current":{"born":2693885673801477636,"due":1798914950964107783,"task":"flaky","leads":true},"fan":{"open":1,"shards":2,"began":1798914950976336234,"ended":1798914950985113576}}', '{"task":"flaky","schedule":"@once","zone":"UTC","shards":2}', '"hang in shard 1"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('half donekgt2rtwygu12.0001', 'flaky@7htf0lpzt2fg', 1798914950976336234, 986494223053162636, 1798914950982515720, 2693885673801477639, 64, 2693885673801477636, 9223372036854775807, '{"current":{"born":2693885673801477636,"due":1798914950964107783,"task":"flaky","retry_at":1798914950976336234},"part":{"shard":1,"shards":2,"node":986494223053162636}}', '{"task":"flaky","schedule":"@once","zone":"UTC","shards":2}', '"hang in shard 1"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('manual', 'echoa,disk=ssd', 9223372036854775807, 0, 0, 2693885673801477633, 1, 2693885673801477633, 9223372036854775807, '', '{"task":"echo","schedule":"@manual","zone":"Asia/Shanghai","run_on":"a\\u001fdisk=ssd"}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('overdue', 'echo', 1798914951025203341, 0, 0, 2693885673801477642, 0, 2693885673801477642, 1798914951025203341, '', '{"task":"echo","schedule":"@once","zone":"UTC"}', '"late"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('retrying', 'flaky', 7258118399999424365, 0, 0, 2693885673801477640, 4, 2693885673801477636, 1798914950964107783, '{"current":{"born":2693885673801477636,"due":1798914950964107783,"task":"flaky","leads":true,"attempts":1,"failures":1,"retry_at":7258118399999424365,"yields":true}}', '{"task":"flaky","schedule":"@once","zone":"UTC"}', '"retry"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('shards', 'echo*', 9223372036854775807, 0, 0, 2693885673801477641, 1, 2693885673801477633, 9223372036854775807, '', '{"task":"echo","schedule":"@manual","zone":"UTC","shards":2,"shard_args":"Beijing\\u001fShanghai"}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('trigger', 'echo', 9223372036854775807, 0, 0, 2693885673801477633, 3, 2693885673801477633, 9223372036854775807, '{"ask":{}}', '{"task":"echo","schedule":"@trigger tides","zone":"UTC","paused":true}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('短信 42', 'echo', 7258118400000000000, 0, 0, 2693885673801477633, 0, 2693885673801477633, 7258118400000000000, '', '{"task":"echo","schedule":"@once","zone":"UTC","expire":3600000000000,"at_most_once":true}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('expired', 'echo', '', 'expired', 2693885673801477636, 1000000000000000000, 0, 1798914950976336234, 0, 0, 2, '{"reason":"it was 9246d16h49m10.976s late, and expires after 1m","job":{"task":"echo","schedule":"@at 2001-09-09T01:46:40Z","zone":"UTC","expire":60000000000,"args":"\\"stale\\""}}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('failed', 'flaky', 'a', 'failed', 2693885673801477636, 1798914950964107783, 1798914950982309842, 1798914950982310824, 1, 0, 2, '{"reason":"no such number","job":{"task":"flaky","schedule":"@at 2027-01-02T18:35:50.964107783Z","zone":"UTC","args":"\\"fail\\""}}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('retrying', 'flaky', 'a', 'failed', 2693885673801477636, 1798914950964107783, 1798914950982328901, 1798914950982329992, 1, 0, 1, '{"reason":"busy","retry_at":7258118399999424365}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('half done', 'flaky', 'a', 'succeeded', 2693885673801477636, 1798914950964107783, 1798914950985110361, 1798914950985113576, 1, 0, 0, '{"shards":2}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('shards', 'echo', 'a', 'succeeded', 2693885673801477638, 1798914950962553769, 1798914950985116020, 1798914950985135709, 1, 0, 0, '{"log":"time=2027-01-02T18:35:50.985Z level=INFO msg=echo args=697427732022e58c97e4baac22205c\\n","manual":true,"shards":2}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('shards', 'echo', 'a', 'succeeded', 2693885673801477638, 1798914950962553769, 1798914950985136160, 1798914950985139345, 1, 1, 0, '{"log":"time=2027-01-02T18:35:50.985Z level=INFO msg=echo args=697427732022e58c97e4baac22205c\\n","manual":true,"shards":2}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914950955040487, 'declared', '{"actor":"shop","verb":"declare","after":{"task":"echo","schedule":"@manual","zone":"UTC","source":"shop","args":"\\"from code\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914950956188270, '', '{"actor":"admin","verb":"put","subject":"calendar office"}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914950958573083, 'cron', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"quartz:0 15 10 ? * 6L","zone":"UTC","start":7258118400000000000,"end":7289654400000000000,"description":"月末结算","calendar":"office","args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914950958573083, 'every', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@every 1h","zone":"UTC","start":7258118400000000000,"timeout":60000000000,"attempts":3,"misfire":"all","overlap":"queue","args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914950958573083, 'delay', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@delay 1m","zone":"UTC","initial_delay":3600000000000,"paused":true,"args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914950958573083, 'manual', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@manual","zone":"Asia/Shanghai","run_on":"a\\u001fdisk=ssd","args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914950958573083, 'trigger', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@trigger tides","zone":"UTC","paused":true,"args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914950958573083, 'shards', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@manual","zone":"UTC","shards":2,"shard_args":"Beijing\\u001fShanghai","args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914950958573083, 'broadcast', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@manual","zone":"UTC","broadcast":true,"args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914950959697387, 'declared', '{"actor":"admin","verb":"pause","before":{"task":"echo","schedule":"@manual","zone":"UTC","source":"shop","args":"\\"from code\\""},"after":{"task":"echo","schedule":"@manual","zone":"UTC","paused":true,"source":"shop","args":"\\"from code\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914950961457784, '', '{"actor":"admin","verb":"pause","subject":"task held"}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914950962553769, 'shards', '{"actor":"admin","verb":"run"}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914951018146079, '', '{"actor":"admin","verb":"pause","subject":"task echo"}');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'calendar/office', 7592908317, '{"name":"office","off":[{"date":"2200-01-01"}],"work":[{"date":"2200-01-04"}]}');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'pause/echo', 684084933789, 'paused');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'pause/held', 674159531452, 'paused');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'zone/', 1006975521820, 'UTC');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('source', 'shop', 818694898735, '[{"digest":"78b8aa6205f826023abfdbeb","ids":["declared"]}]');
