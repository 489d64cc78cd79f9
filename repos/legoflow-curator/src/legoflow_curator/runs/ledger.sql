CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT OR IGNORE INTO meta VALUES ('id', lower(hex(randomblob(6))));

CREATE TABLE IF NOT EXISTS runs (
    id TEXT PRIMARY KEY,
    started_at REAL NOT NULL,
    completed_at REAL,
    status TEXT NOT NULL,
    notes TEXT NOT NULL,
    pid INTEGER NOT NULL,
    language TEXT
);

CREATE TABLE IF NOT EXISTS prs (
    task_id TEXT PRIMARY KEY,
    repository TEXT NOT NULL,
    number INTEGER NOT NULL,
    status TEXT NOT NULL,
    language TEXT,
    reason TEXT,
    detail TEXT NOT NULL DEFAULT '',
    stage TEXT,
    log TEXT,
    task_dir TEXT,
    seconds REAL NOT NULL DEFAULT 0,
    finished_at REAL,
    timings TEXT NOT NULL DEFAULT '{}',
    evidence TEXT NOT NULL DEFAULT '{}',
    calls INTEGER NOT NULL DEFAULT 0,
    input_tokens INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0,
    dollars REAL DEFAULT 0,
    run_id TEXT
);

-- Covers the funnel, so that it never reads a row's evidence.
CREATE INDEX IF NOT EXISTS prs_funnel
    ON prs (language, status, reason, seconds, calls, input_tokens, output_tokens, dollars);
CREATE INDEX IF NOT EXISTS prs_by_status ON prs (status, task_id);
CREATE INDEX IF NOT EXISTS prs_by_run ON prs (run_id, status);

PRAGMA user_version = 1;
