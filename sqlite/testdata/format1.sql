-- Belfry's schema, version 1, for SQLite. Times are Unix nanoseconds.
CREATE TABLE IF NOT EXISTS belfry_jobs (
  id      TEXT    NOT NULL PRIMARY KEY,
  lane    TEXT    NOT NULL,
  wake    INTEGER NOT NULL,
  owner   INTEGER NOT NULL,
  started INTEGER NOT NULL,
  version INTEGER NOT NULL,
  mark    INTEGER NOT NULL,
  born    INTEGER NOT NULL,
  due     INTEGER NOT NULL,
  state   TEXT    NOT NULL,
  spec    TEXT    NOT NULL DEFAULT '',
  args    TEXT    NOT NULL DEFAULT ''
);
CREATE INDEX IF NOT EXISTS belfry_jobs_due ON belfry_jobs (lane, wake, id);
CREATE INDEX IF NOT EXISTS belfry_jobs_marked ON belfry_jobs (id) WHERE mark > 0;
CREATE TABLE IF NOT EXISTS belfry_runs (
  id      INTEGER PRIMARY KEY AUTOINCREMENT,
  job     TEXT    NOT NULL,
  task    TEXT    NOT NULL,
  node    TEXT    NOT NULL,
  state   TEXT    NOT NULL,
  born    INTEGER NOT NULL,
  due     INTEGER NOT NULL,
  started INTEGER NOT NULL,
  ended   INTEGER NOT NULL,
  attempt INTEGER NOT NULL,
  shard   INTEGER NOT NULL,
  class   INTEGER NOT NULL,
  detail  TEXT    NOT NULL
);
CREATE INDEX IF NOT EXISTS belfry_runs_job ON belfry_runs (job);
CREATE INDEX IF NOT EXISTS belfry_runs_trouble ON belfry_runs (id) WHERE class > 0;
CREATE TABLE IF NOT EXISTS belfry_events (
  id    INTEGER PRIMARY KEY AUTOINCREMENT,
  ended INTEGER NOT NULL,
  job   TEXT    NOT NULL,
  body  TEXT    NOT NULL
);
CREATE INDEX IF NOT EXISTS belfry_events_job ON belfry_events (job);
CREATE TABLE IF NOT EXISTS belfry_docs (
  kind    TEXT    NOT NULL,
  name    TEXT    NOT NULL,
  version INTEGER NOT NULL,
  value   TEXT    NOT NULL,
  PRIMARY KEY (kind, name)
);
CREATE TABLE IF NOT EXISTS belfry_schema (version INTEGER PRIMARY KEY);
INSERT INTO belfry_schema VALUES (1) ON CONFLICT DO NOTHING;
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('broadcast', 'echo*', 9223372036854775807, 0, 0, 4460925755812328681, 1, 4460925755812328681, 9223372036854775807, '', '{"task":"echo","schedule":"@manual","zone":"UTC","broadcast":true}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('crashed', 'flaky', 1798915819687602195, 3337440026810613599, 1798915819691687592, 4460925755812328686, 0, 4460925755812328684, 1798915819687602195, '', '{"task":"flaky","schedule":"@once","zone":"UTC"}', '"hang"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('cron', 'echo', 7260747300000000000, 0, 0, 4460925755812328681, 33, 4460925755812328681, 7260747300000000000, '', '{"task":"echo","schedule":"quartz:0 15 10 ? * 6L","zone":"UTC","start":7258118400000000000,"end":7289654400000000000,"description":"月末结算","calendar":"office"}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('declared', 'echo', 9223372036854775807, 0, 0, 4460925755812328682, 19, 4460925755812328680, 9223372036854775807, '{"declared":{"task":"echo","schedule":"@manual","zone":"UTC","source":"shop","args":"\"from code\""}}', '{"task":"echo","schedule":"@manual","zone":"UTC","paused":true,"source":"shop"}', '"from code"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('delay', 'echo', 9223372036854775807, 0, 0, 4460925755812328681, 3, 4460925755812328681, 1798919419683795835, '', '{"task":"echo","schedule":"@delay 1m","zone":"UTC","initial_delay":3600000000000,"paused":true}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('every', 'echo', 7258118400000000000, 0, 0, 4460925755812328681, 1, 4460925755812328681, 7258118400000000000, '', '{"task":"echo","schedule":"@every 1h","zone":"UTC","start":7258118400000000000,"timeout":60000000000,"attempts":3,"misfire":"all","overlap":"queue"}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('half done', 'flaky*', 9223372036854775807, 0, 0, 4460925755812328689, 256, 4460925755812328684, 1798915819687602195, '{"current":{"born":4460925755812328684,"due":1798915819687602195,"task":"flaky","leads":true},"fan":{"open":1,"shards":2,"began":1798915819691687592,"ended":1798915819693774046}}', '{"task":"flaky","schedule":"@once","zone":"UTC","shards":2}', '"hang in shard 1"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('half donexw427d0otkha.0001', 'flaky@pctrr29j431b', 1798915819691687592, 3337440026810613599, 1798915819692702206, 4460925755812328687, 64, 4460925755812328684, 9223372036854775807, '{"current":{"born":4460925755812328684,"due":1798915819687602195,"task":"flaky","retry_at":1798915819691687592},"part":{"shard":1,"shards":2,"node":3337440026810613599}}', '{"task":"flaky","schedule":"@once","zone":"UTC","shards":2}', '"hang in shard 1"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('manual', 'echoa,disk=ssd', 9223372036854775807, 0, 0, 4460925755812328681, 1, 4460925755812328681, 9223372036854775807, '', '{"task":"echo","schedule":"@manual","zone":"Asia/Shanghai","run_on":"a\u001fdisk=ssd"}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('overdue', 'echo', 1798915819700926995, 0, 0, 4460925755812328690, 0, 4460925755812328690, 1798915819700926995, '', '{"task":"echo","schedule":"@once","zone":"UTC"}', '"late"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('retrying', 'flaky', 7258118400000000230, 0, 0, 4460925755812328688, 4, 4460925755812328684, 1798915819687602195, '{"current":{"born":4460925755812328684,"due":1798915819687602195,"task":"flaky","leads":true,"attempts":1,"failures":1,"retry_at":7258118400000000230,"yields":true}}', '{"task":"flaky","schedule":"@once","zone":"UTC"}', '"retry"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('shards', 'echo*', 9223372036854775807, 0, 0, 4460925755812328689, 1, 4460925755812328681, 9223372036854775807, '', '{"task":"echo","schedule":"@manual","zone":"UTC","shards":2,"shard_args":"Beijing\u001fShanghai"}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('trigger', 'echo', 9223372036854775807, 0, 0, 4460925755812328681, 3, 4460925755812328681, 9223372036854775807, '{"ask":{}}', '{"task":"echo","schedule":"@trigger tides","zone":"UTC","paused":true}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('短信 42', 'echo', 7258118400000000000, 0, 0, 4460925755812328681, 0, 4460925755812328681, 7258118400000000000, '', '{"task":"echo","schedule":"@once","zone":"UTC","expire":3600000000000,"at_most_once":true}', '"it''s \"北京\" \\"');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('expired', 'echo', '', 'expired', 4460925755812328684, 1000000000000000000, 0, 1798915819691687592, 0, 0, 2, '{"reason":"it was 9246d17h3m39.692s late, and expires after 1m","job":{"task":"echo","schedule":"@at 2001-09-09T01:46:40Z","zone":"UTC","expire":60000000000,"args":"\"stale\""}}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('failed', 'flaky', 'a', 'failed', 4460925755812328684, 1798915819687602195, 1798915819692823767, 1798915819692826952, 1, 0, 2, '{"reason":"no such number","job":{"task":"flaky","schedule":"@at 2027-01-02T18:50:19.687602195Z","zone":"UTC","args":"\"fail\""}}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('retrying', 'flaky', 'a', 'failed', 4460925755812328684, 1798915819687602195, 1798915819692974783, 1798915819692975864, 1, 0, 1, '{"reason":"busy","retry_at":7258118400000000230}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('shards', 'echo', 'a', 'succeeded', 4460925755812328686, 1798915819686685978, 1798915819693560537, 1798915819693767265, 1, 0, 0, '{"log":"time=2027-01-02T18:50:19.693Z level=INFO msg=echo args=697427732022e58c97e4baac22205c\n","manual":true,"shards":2}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('shards', 'echo', 'a', 'succeeded', 4460925755812328686, 1798915819686685978, 1798915819693768778, 1798915819693772543, 1, 1, 0, '{"log":"time=2027-01-02T18:50:19.693Z level=INFO msg=echo args=697427732022e58c97e4baac22205c\n","manual":true,"shards":2}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('half done', 'flaky', 'a', 'succeeded', 4460925755812328684, 1798915819687602195, 1798915819693773034, 1798915819693774046, 1, 0, 0, '{"shards":2}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915819682589996, 'declared', '{"actor":"shop","verb":"declare","after":{"task":"echo","schedule":"@manual","zone":"UTC","source":"shop","args":"\"from code\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915819683158915, '', '{"actor":"admin","verb":"put","subject":"calendar office"}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915819683795835, 'cron', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"quartz:0 15 10 ? * 6L","zone":"UTC","start":7258118400000000000,"end":7289654400000000000,"description":"月末结算","calendar":"office","args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915819683795835, 'every', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@every 1h","zone":"UTC","start":7258118400000000000,"timeout":60000000000,"attempts":3,"misfire":"all","overlap":"queue","args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915819683795835, 'delay', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@delay 1m","zone":"UTC","initial_delay":3600000000000,"paused":true,"args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915819683795835, 'manual', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@manual","zone":"Asia/Shanghai","run_on":"a\u001fdisk=ssd","args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915819683795835, 'trigger', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@trigger tides","zone":"UTC","paused":true,"args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915819683795835, 'shards', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@manual","zone":"UTC","shards":2,"shard_args":"Beijing\u001fShanghai","args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915819683795835, 'broadcast', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@manual","zone":"UTC","broadcast":true,"args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915819684887004, 'declared', '{"actor":"admin","verb":"pause","before":{"task":"echo","schedule":"@manual","zone":"UTC","source":"shop","args":"\"from code\""},"after":{"task":"echo","schedule":"@manual","zone":"UTC","paused":true,"source":"shop","args":"\"from code\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915819685988207, '', '{"actor":"admin","verb":"pause","subject":"task held"}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915819686685978, 'shards', '{"actor":"admin","verb":"run"}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798915819697691887, '', '{"actor":"admin","verb":"pause","subject":"task echo"}');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'calendar/office', 313773363623, '{"name":"office","off":[{"date":"2200-01-01"}],"work":[{"date":"2200-01-04"}]}');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'pause/echo', 724127008153, 'paused');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'pause/held', 600917520129, 'paused');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'zone/', 338126126120, 'UTC');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('source', 'shop', 617243943653, '[{"digest":"78b8aa6205f826023abfdbeb","ids":["declared"]}]');
