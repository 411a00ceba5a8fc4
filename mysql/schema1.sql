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
