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
