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
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('broadcast', 'echo*', 9223372036854775807, 0, 0, 1791829869979171053, 1, 1791829869979171053, 9223372036854775807, '', '{"task":"echo","schedule":"@manual","zone":"UTC","broadcast":true}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('crashed', 'flaky', 1798916557998502921, 3480714916501607792, 1798916558002410152, 1791829869979171058, 0, 1791829869979171056, 1798916557998502921, '', '{"task":"flaky","schedule":"@once","zone":"UTC"}', '"hang"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('cron', 'echo', 7260747300000000000, 0, 0, 1791829869979171053, 33, 1791829869979171053, 7260747300000000000, '', '{"task":"echo","schedule":"quartz:0 15 10 ? * 6L","zone":"UTC","start":7258118400000000000,"end":7289654400000000000,"description":"月末结算","calendar":"office"}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('declared', 'echo', 9223372036854775807, 0, 0, 1791829869979171054, 19, 1791829869979171052, 9223372036854775807, '{"declared":{"task":"echo","schedule":"@manual","zone":"UTC","source":"shop","args":"\"from code\""}}', '{"task":"echo","schedule":"@manual","zone":"UTC","paused":true,"source":"shop"}', '"from code"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('delay', 'echo', 9223372036854775807, 0, 0, 1791829869979171053, 3, 1791829869979171053, 1798920157996332352, '', '{"task":"echo","schedule":"@delay 1m","zone":"UTC","initial_delay":3600000000000,"paused":true}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('every', 'echo', 7258118400000000000, 0, 0, 1791829869979171053, 1, 1791829869979171053, 7258118400000000000, '', '{"task":"echo","schedule":"@every 1h","zone":"UTC","start":7258118400000000000,"timeout":60000000000,"attempts":3,"misfire":"all","overlap":"queue"}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('half done', 'flaky*', 9223372036854775807, 0, 0, 1791829869979171061, 256, 1791829869979171056, 1798916557998502921, '{"current":{"born":1791829869979171056,"due":1798916557998502921,"task":"flaky","leads":true},"fan":{"open":1,"shards":2,"began":1798916558002410152,"ended":1798916558005214406}}', '{"task":"flaky","schedule":"@once","zone":"UTC","shards":2}', '"hang in shard 1"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('half donedm32oeh9c06q.0001', 'flaky@qg0iglxt3pm8', 1798916558002410152, 3480714916501607792, 1798916558003779681, 1791829869979171059, 64, 1791829869979171056, 9223372036854775807, '{"current":{"born":1791829869979171056,"due":1798916557998502921,"task":"flaky","retry_at":1798916558002410152},"part":{"shard":1,"shards":2,"node":3480714916501607792}}', '{"task":"flaky","schedule":"@once","zone":"UTC","shards":2}', '"hang in shard 1"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('manual', 'echoa,disk=ssd', 9223372036854775807, 0, 0, 1791829869979171053, 1, 1791829869979171053, 9223372036854775807, '', '{"task":"echo","schedule":"@manual","zone":"Asia/Shanghai","run_on":"a\u001fdisk=ssd"}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('overdue', 'echo', 1798916558008190343, 0, 0, 1791829869979171062, 0, 1791829869979171062, 1798916558008190343, '', '{"task":"echo","schedule":"@once","zone":"UTC"}', '"late"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('retrying', 'flaky', 7258118400000000221, 0, 0, 1791829869979171060, 4, 1791829869979171056, 1798916557998502921, '{"current":{"born":1791829869979171056,"due":1798916557998502921,"task":"flaky","leads":true,"attempts":1,"failures":1,"retry_at":7258118400000000221,"yields":true}}', '{"task":"flaky","schedule":"@once","zone":"UTC"}', '"retry"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('shards', 'echo*', 9223372036854775807, 0, 0, 1791829869979171061, 1, 1791829869979171053, 9223372036854775807, '', '{"task":"echo","schedule":"@manual","zone":"UTC","shards":2,"shard_args":"Beijing\u001fShanghai"}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('trigger', 'echo', 9223372036854775807, 0, 0, 1791829869979171053, 3, 1791829869979171053, 9223372036854775807, '{"ask":{}}', '{"task":"echo","schedule":"@trigger tides","zone":"UTC","paused":true}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('短信 42', 'echo', 7258118400000000000, 0, 0, 1791829869979171053, 0, 1791829869979171053, 7258118400000000000, '', '{"task":"echo","schedule":"@once","zone":"UTC","expire":3600000000000,"at_most_once":true}', '"it''s \"北京\" \\"');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('expired', 'echo', '', 'expired', 1791829869979171056, 1000000000000000000, 0, 1798916558002410152, 0, 0, 2, '{"reason":"it was 9246d17h15m58.002s late, and expires after 1m","job":{"task":"echo","schedule":"@at 2001-09-09T01:46:40Z","zone":"UTC","expire":60000000000,"args":"\"stale\""}}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('failed', 'flaky', 'a', 'failed', 1791829869979171056, 1798916557998502921, 1798916558003877762, 1798916558003881087, 1, 0, 2, '{"reason":"no such number","job":{"task":"flaky","schedule":"@at 2027-01-02T19:02:37.998502921Z","zone":"UTC","args":"\"fail\""}}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('retrying', 'flaky', 'a', 'failed', 1791829869979171056, 1798916557998502921, 1798916558003922909, 1798916558003923771, 1, 0, 1, '{"reason":"busy","retry_at":7258118400000000221}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('half done', 'flaky', 'a', 'succeeded', 1791829869979171056, 1798916557998502921, 1798916558005202789, 1798916558005214406, 1, 0, 0, '{"shards":2}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('shards', 'echo', 'a', 'succeeded', 1791829869979171058, 1798916557998049314, 1798916558005217471, 1798916558005251622, 1, 0, 0, '{"log":"time=2027-01-02T19:02:38.005Z level=INFO msg=echo args=697427732022e58c97e4baac22205c\n","manual":true,"shards":2}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('shards', 'echo', 'a', 'succeeded', 1791829869979171058, 1798916557998049314, 1798916558005252183, 1798916558005254877, 1, 1, 0, '{"log":"time=2027-01-02T19:02:38.005Z level=INFO msg=echo args=697427732022e58c97e4baac22205c\n","manual":true,"shards":2}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916557995071891, 'declared', '{"actor":"shop","verb":"declare","after":{"task":"echo","schedule":"@manual","zone":"UTC","source":"shop","args":"\"from code\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916557995556695, '', '{"actor":"admin","verb":"put","subject":"calendar office"}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916557996332352, 'cron', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"quartz:0 15 10 ? * 6L","zone":"UTC","start":7258118400000000000,"end":7289654400000000000,"description":"月末结算","calendar":"office","args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916557996332352, 'every', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@every 1h","zone":"UTC","start":7258118400000000000,"timeout":60000000000,"attempts":3,"misfire":"all","overlap":"queue","args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916557996332352, 'delay', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@delay 1m","zone":"UTC","initial_delay":3600000000000,"paused":true,"args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916557996332352, 'manual', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@manual","zone":"Asia/Shanghai","run_on":"a\u001fdisk=ssd","args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916557996332352, 'trigger', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@trigger tides","zone":"UTC","paused":true,"args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916557996332352, 'shards', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@manual","zone":"UTC","shards":2,"shard_args":"Beijing\u001fShanghai","args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916557996332352, 'broadcast', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@manual","zone":"UTC","broadcast":true,"args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916557997055962, 'declared', '{"actor":"admin","verb":"pause","before":{"task":"echo","schedule":"@manual","zone":"UTC","source":"shop","args":"\"from code\""},"after":{"task":"echo","schedule":"@manual","zone":"UTC","paused":true,"source":"shop","args":"\"from code\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916557997578632, '', '{"actor":"admin","verb":"pause","subject":"task held"}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916557998049314, 'shards', '{"actor":"admin","verb":"run"}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798916558007824076, '', '{"actor":"admin","verb":"pause","subject":"task echo"}');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'calendar/office', 924307273353, '{"name":"office","off":[{"date":"2200-01-01"}],"work":[{"date":"2200-01-04"}]}');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'pause/echo', 547092363762, 'paused');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'pause/held', 670472100520, 'paused');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'zone/', 382489532365, 'UTC');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('source', 'shop', 1055876283849, '[{"digest":"78b8aa6205f826023abfdbeb","ids":["declared"]}]');
