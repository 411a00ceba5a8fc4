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
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('broadcast', 'echo*', 9223372036854775807, 0, 0, 3699691529134203234, 1, 3699691529134203234, 9223372036854775807, '', '{"task":"echo","schedule":"@manual","zone":"UTC","broadcast":true}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('crashed', 'flaky', 1798914851795724782, 701769850234520857, 1798914851806175107, 3699691529134203239, 0, 3699691529134203237, 1798914851795724782, '', '{"task":"flaky","schedule":"@once","zone":"UTC"}', '"hang"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('cron', 'echo', 7260747300000000000, 0, 0, 3699691529134203234, 33, 3699691529134203234, 7260747300000000000, '', '{"task":"echo","schedule":"quartz:0 15 10 ? * 6L","zone":"UTC","start":7258118400000000000,"end":7289654400000000000,"description":"月末结算","calendar":"office"}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('declared', 'echo', 9223372036854775807, 0, 0, 3699691529134203235, 19, 3699691529134203233, 9223372036854775807, '{"declared":{"task":"echo","schedule":"@manual","zone":"UTC","source":"shop","args":"\"from code\""}}', '{"task":"echo","schedule":"@manual","zone":"UTC","paused":true,"source":"shop"}', '"from code"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('delay', 'echo', 9223372036854775807, 0, 0, 3699691529134203234, 3, 3699691529134203234, 1798918451776936225, '', '{"task":"echo","schedule":"@delay 1m","zone":"UTC","initial_delay":3600000000000,"paused":true}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('every', 'echo', 7258118400000000000, 0, 0, 3699691529134203234, 1, 3699691529134203234, 7258118400000000000, '', '{"task":"echo","schedule":"@every 1h","zone":"UTC","start":7258118400000000000,"timeout":60000000000,"attempts":3,"misfire":"all","overlap":"queue"}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('half done', 'flaky*', 9223372036854775807, 0, 0, 3699691529134203242, 256, 3699691529134203237, 1798914851795724782, '{"current":{"born":3699691529134203237,"due":1798914851795724782,"task":"flaky","leads":true},"fan":{"open":1,"shards":2,"began":1798914851806175107,"ended":1798914851819118762}}', '{"task":"flaky","schedule":"@once","zone":"UTC","shards":2}', '"hang in shard 1"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('half dones3wn6x15ygkn.0001', 'flaky@5bxwnekl1kwp', 1798914851806175107, 701769850234520857, 1798914851810589855, 3699691529134203240, 64, 3699691529134203237, 9223372036854775807, '{"current":{"born":3699691529134203237,"due":1798914851795724782,"task":"flaky","retry_at":1798914851806175107},"part":{"shard":1,"shards":2,"node":701769850234520857}}', '{"task":"flaky","schedule":"@once","zone":"UTC","shards":2}', '"hang in shard 1"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('manual', 'echoa,disk=ssd', 9223372036854775807, 0, 0, 3699691529134203234, 1, 3699691529134203234, 9223372036854775807, '', '{"task":"echo","schedule":"@manual","zone":"Asia/Shanghai","run_on":"a\u001fdisk=ssd"}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('overdue', 'echo', 1798914851829275779, 0, 0, 3699691529134203243, 0, 3699691529134203243, 1798914851829275779, '', '{"task":"echo","schedule":"@once","zone":"UTC"}', '"late"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('retrying', 'flaky', 7258118400000000260, 0, 0, 3699691529134203241, 4, 3699691529134203237, 1798914851795724782, '{"current":{"born":3699691529134203237,"due":1798914851795724782,"task":"flaky","leads":true,"attempts":1,"failures":1,"retry_at":7258118400000000260,"yields":true}}', '{"task":"flaky","schedule":"@once","zone":"UTC"}', '"retry"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('shards', 'echo*', 9223372036854775807, 0, 0, 3699691529134203242, 1, 3699691529134203234, 9223372036854775807, '', '{"task":"echo","schedule":"@manual","zone":"UTC","shards":2,"shard_args":"Beijing\u001fShanghai"}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('trigger', 'echo', 9223372036854775807, 0, 0, 3699691529134203234, 3, 3699691529134203234, 9223372036854775807, '{"ask":{}}', '{"task":"echo","schedule":"@trigger tides","zone":"UTC","paused":true}', '"it''s \"北京\" \\"');
INSERT INTO belfry_jobs (id, lane, wake, owner, started, version, mark, born, due, state, spec, args) VALUES ('短信 42', 'echo', 7258118400000000000, 0, 0, 3699691529134203234, 0, 3699691529134203234, 7258118400000000000, '', '{"task":"echo","schedule":"@once","zone":"UTC","expire":3600000000000,"at_most_once":true}', '"it''s \"北京\" \\"');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('expired', 'echo', '', 'expired', 3699691529134203237, 1000000000000000000, 0, 1798914851806175107, 0, 0, 2, '{"reason":"it was 9246d16h47m31.806s late, and expires after 1m","job":{"task":"echo","schedule":"@at 2001-09-09T01:46:40Z","zone":"UTC","expire":60000000000,"args":"\"stale\""}}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('failed', 'flaky', 'a', 'failed', 3699691529134203237, 1798914851795724782, 1798914851810937474, 1798914851810938415, 1, 0, 2, '{"reason":"no such number","job":{"task":"flaky","schedule":"@at 2027-01-02T18:34:11.795724782Z","zone":"UTC","args":"\"fail\""}}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('retrying', 'flaky', 'a', 'failed', 3699691529134203237, 1798914851795724782, 1798914851810952766, 1798914851810953728, 1, 0, 1, '{"reason":"busy","retry_at":7258118400000000260}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('shards', 'echo', 'a', 'succeeded', 3699691529134203239, 1798914851788554913, 1798914851819088818, 1798914851819112423, 1, 0, 0, '{"log":"time=2027-01-02T18:34:11.819Z level=INFO msg=echo args=697427732022e58c97e4baac22205c\n","manual":true,"shards":2}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('shards', 'echo', 'a', 'succeeded', 3699691529134203239, 1798914851788554913, 1798914851819113895, 1798914851819117200, 1, 1, 0, '{"log":"time=2027-01-02T18:34:11.819Z level=INFO msg=echo args=697427732022e58c97e4baac22205c\n","manual":true,"shards":2}');
INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) VALUES ('half done', 'flaky', 'a', 'succeeded', 3699691529134203237, 1798914851795724782, 1798914851819117701, 1798914851819118762, 1, 0, 0, '{"shards":2}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914851771580062, 'declared', '{"actor":"shop","verb":"declare","after":{"task":"echo","schedule":"@manual","zone":"UTC","source":"shop","args":"\"from code\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914851772519444, '', '{"actor":"admin","verb":"put","subject":"calendar office"}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914851776936225, 'cron', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"quartz:0 15 10 ? * 6L","zone":"UTC","start":7258118400000000000,"end":7289654400000000000,"description":"月末结算","calendar":"office","args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914851776936225, 'every', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@every 1h","zone":"UTC","start":7258118400000000000,"timeout":60000000000,"attempts":3,"misfire":"all","overlap":"queue","args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914851776936225, 'delay', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@delay 1m","zone":"UTC","initial_delay":3600000000000,"paused":true,"args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914851776936225, 'manual', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@manual","zone":"Asia/Shanghai","run_on":"a\u001fdisk=ssd","args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914851776936225, 'trigger', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@trigger tides","zone":"UTC","paused":true,"args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914851776936225, 'shards', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@manual","zone":"UTC","shards":2,"shard_args":"Beijing\u001fShanghai","args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914851776936225, 'broadcast', '{"actor":"admin","verb":"put","after":{"task":"echo","schedule":"@manual","zone":"UTC","broadcast":true,"args":"\"it''s \\\"北京\\\" \\\\\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914851784985426, 'declared', '{"actor":"admin","verb":"pause","before":{"task":"echo","schedule":"@manual","zone":"UTC","source":"shop","args":"\"from code\""},"after":{"task":"echo","schedule":"@manual","zone":"UTC","paused":true,"source":"shop","args":"\"from code\""}}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914851787797853, '', '{"actor":"admin","verb":"pause","subject":"task held"}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914851788554913, 'shards', '{"actor":"admin","verb":"run"}');
INSERT INTO belfry_events (ended, job, body) VALUES (1798914851826195262, '', '{"actor":"admin","verb":"pause","subject":"task echo"}');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'calendar/office', 616798838099, '{"name":"office","off":[{"date":"2200-01-01"}],"work":[{"date":"2200-01-04"}]}');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'pause/echo', 602536132068, 'paused');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'pause/held', 47365635270, 'paused');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('cluster', 'zone/', 379937811990, 'UTC');
INSERT INTO belfry_docs (kind, name, version, value) VALUES ('source', 'shop', 903015036997, '[{"digest":"78b8aa6205f826023abfdbeb","ids":["declared"]}]');
