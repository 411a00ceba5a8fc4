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
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('broadcast', 'echo*', 9223372036854775807, 0, 0, 4327769319438493440, 1, 4327769319438493440, 9223372036854775807, '', '{"task":"echo","schedule":"@manual","zone":"UTC","broadcast":true}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('crashed', 'flaky', 1798915821903009755, 2893975584204755681, 1798915821917973052, 4327769319438493445, 0, 4327769319438493443, 1798915821903009755, '', '{"task":"flaky","schedule":"@once","zone":"UTC"}', '"hang"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('cron', 'echo', 7260747300000000000, 0, 0, 4327769319438493440, 33, 4327769319438493440, 7260747300000000000, '', '{"task":"echo","schedule":"quartz:0 15 10 ? * 6L","zone":"UTC","start":7258118400000000000,"end":7289654400000000000,"description":"月末结算","calendar":"office"}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('declared', 'echo', 9223372036854775807, 0, 0, 4327769319438493441, 19, 4327769319438493439, 9223372036854775807, '{"declared":{"task":"echo","schedule":"@manual","zone":"UTC","source":"shop","args":"\\"from code\\""}}', '{"task":"echo","schedule":"@manual","zone":"UTC","paused":true,"source":"shop"}', '"from code"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('delay', 'echo', 9223372036854775807, 0, 0, 4327769319438493440, 3, 4327769319438493440, 1798919421899534308, '', '{"task":"echo","schedule":"@delay 1m","zone":"UTC","initial_delay":3600000000000,"paused":true}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('every', 'echo', 7258118400000000000, 0, 0, 4327769319438493440, 1, 4327769319438493440, 7258118400000000000, '', '{"task":"echo","schedule":"@every 1h","zone":"UTC","start":7258118400000000000,"timeout":60000000000,"attempts":3,"misfire":"all","overlap":"queue"}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('half done', 'flaky*', 9223372036854775807, 0, 0, 4327769319438493448, 256, 4327769319438493443, 1798915821903009755, '{"current":{"born":4327769319438493443,"due":1798915821903009755,"task":"flaky","leads":true},"fan":{"open":1,"shards":2,"began":1798915821917973052,"ended":1798915821928683215}}', '{"task":"flaky","schedule":"@once","zone":"UTC","shards":2}', '"hang in shard 1"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('half donewvoy6qml58g5.0001', 'flaky@lzj8q5s86qch', 1798915821917973052, 2893975584204755681, 1798915821923868610, 4327769319438493446, 64, 4327769319438493443, 9223372036854775807, '{"current":{"born":4327769319438493443,"due":1798915821903009755,"task":"flaky","retry_at":1798915821917973052},"part":{"shard":1,"shards":2,"node":2893975584204755681}}', '{"task":"flaky","schedule":"@once","zone":"UTC","shards":2}', '"hang in shard 1"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('manual', 'echoa,disk=ssd', 9223372036854775807, 0, 0, 4327769319438493440, 1, 4327769319438493440, 9223372036854775807, '', '{"task":"echo","schedule":"@manual","zone":"Asia/Shanghai","run_on":"a\\u001fdisk=ssd"}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('overdue', 'echo', 1798915821945907528, 0, 0, 4327769319438493449, 0, 4327769319438493449, 1798915821945907528, '', '{"task":"echo","schedule":"@once","zone":"UTC"}', '"late"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('retrying', 'flaky', 7258118399999533751, 0, 0, 4327769319438493447, 4, 4327769319438493443, 1798915821903009755, '{"current":{"born":4327769319438493443,"due":1798915821903009755,"task":"flaky","leads":true,"attempts":1,"failures":1,"retry_at":7258118399999533751,"yields":true}}', '{"task":"flaky","schedule":"@once","zone":"UTC"}', '"retry"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('shards', 'echo*', 9223372036854775807, 0, 0, 4327769319438493448, 1, 4327769319438493440, 9223372036854775807, '', '{"task":"echo","schedule":"@manual","zone":"UTC","shards":2,"shard_args":"Beijing\\u001fShanghai"}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('trigger', 'echo', 9223372036854775807, 0, 0, 4327769319438493440, 3, 4327769319438493440, 9223372036854775807, '{"ask":{}}', '{"task":"echo","schedule":"@trigger tides","zone":"UTC","paused":true}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('短信 42', 'echo', 7258118400000000000, 0, 0, 4327769319438493440, 0, 4327769319438493440, 7258118400000000000, '', '{"task":"echo","schedule":"@once","zone":"UTC","expire":3600000000000,"at_most_once":true}', '"it''s \\"北京\\" \\\\"');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('expired', 'echo', '', 'expired', 4327769319438493443, 1000000000000000000, 0, 1798915821917973052, 0, 0, 2, '{"reason":"it was 9246d17h3m41.918s late, and expires after 1m","job":{"task":"echo","schedule":"@at 2001-09-09T01:46:40Z","zone":"UTC","expire":60000000000,"args":"\\"stale\\""}}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('failed', 'flaky', 'a', 'failed', 4327769319438493443, 1798915821903009755, 1798915821923206001, 1798915821923221414, 1, 0, 2, '{"reason":"no such number","job":{"task":"flaky","schedule":"@at 2027-01-02T18:50:21.903009755Z","zone":"UTC","args":"\\"fail\\""}}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('retrying', 'flaky', 'a', 'failed', 4327769319438493443, 1798915821903009755, 1798915821923411007, 1798915821923412720, 1, 0, 1, '{"reason":"busy","retry_at":7258118399999533751}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('shards', 'echo', 'a', 'succeeded', 4327769319438493445, 1798915821901846749, 1798915821928642604, 1798915821928677516, 1, 0, 0, '{"log":"time=2027-01-02T18:50:21.929Z level=INFO msg=echo args=697427732022e58c97e4baac22205c\\n","manual":true,"shards":2}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('shards', 'echo', 'a', 'succeeded', 4327769319438493445, 1798915821901846749, 1798915821928678778, 1798915821928682103, 1, 1, 0, '{"log":"time=2027-01-02T18:50:21.929Z level=INFO msg=echo args=697427732022e58c97e4baac22205c\\n","manual":true,"shards":2}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('half done', 'flaky', 'a', 'succeeded', 4327769319438493443, 1798915821903009755, 1798915821928682474, 1798915821928683215, 1, 0, 0, '{"shards":2}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915821898355069, 'declared', '{"actor":"shop","verb":"declare","after":{"task":"echo","schedule":"@manual","zone":"UTC","source":"shop","args":"\\"from code\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915821898779973, '', '{"actor":"admin","verb":"put","subject":"calendar office"}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915821899534308, 'cron', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"quartz:0 15 10 ? * 6L","zone":"UTC","start":7258118400000000000,"end":7289654400000000000,"description":"月末结算","calendar":"office","args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915821899534308, 'every', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@every 1h","zone":"UTC","start":7258118400000000000,"timeout":60000000000,"attempts":3,"misfire":"all","overlap":"queue","args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915821899534308, 'delay', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@delay 1m","zone":"UTC","initial_delay":3600000000000,"paused":true,"args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915821899534308, 'manual', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@manual","zone":"Asia/Shanghai","run_on":"a\\u001fdisk=ssd","args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915821899534308, 'trigger', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@trigger tides","zone":"UTC","paused":true,"args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915821899534308, 'shards', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@manual","zone":"UTC","shards":2,"shard_args":"Beijing\\u001fShanghai","args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915821899534308, 'broadcast', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@manual","zone":"UTC","broadcast":true,"args":"\\"it''s \\\\\\"北京\\\\\\" \\\\\\\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915821900421452, 'declared', '{"actor":"admin","verb":"pause","before":{"task":"echo","schedule":"@manual","zone":"UTC","source":"shop","args":"\\"from code\\""},"after":{"task":"echo","schedule":"@manual","zone":"UTC","paused":true,"source":"shop","args":"\\"from code\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915821901176449, '', '{"actor":"admin","verb":"pause","subject":"task held"}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915821901846749, 'shards', '{"actor":"admin","verb":"run"}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915821944998171, '', '{"actor":"admin","verb":"pause","subject":"task echo"}');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'calendar/office', 543356999845, '{"name":"office","off":[{"date":"2200-01-01"}],"work":[{"date":"2200-01-04"}]}');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'pause/echo', 83645172523, 'paused');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'pause/held', 904242008553, 'paused');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'zone/', 25856732749, 'UTC');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('source', 'shop', 221451960271, '[{"digest":"78b8aa6205f826023abfdbeb","ids":["declared"]}]');
