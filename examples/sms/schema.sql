CREATE TABLE IF NOT EXISTS messages (
  id         TEXT PRIMARY KEY,
  text       TEXT NOT NULL,
  recipients TEXT NOT NULL,              -- numbers, with commas between
  type       INTEGER NOT NULL,           -- 1 has a timer of its own, 2 waits for the poll
  state      INTEGER NOT NULL,           -- 1 sent, 2 unsent, 3 sending, 4 unknown, 5 failed, 6 cancelled
  send_time  INTEGER NOT NULL,           -- Unix time in microseconds
  tries      INTEGER NOT NULL DEFAULT 0,
  error      TEXT NOT NULL DEFAULT ''
);
CREATE INDEX IF NOT EXISTS messages_open ON messages (state, type, send_time);
