-- A store as format 2 wrote it. Every later release must open it: never edit this file.
BEGIN TRANSACTION;
CREATE TABLE checkpoints (
  thread_id TEXT NOT NULL,
  checkpoint_ns TEXT NOT NULL DEFAULT '',
  checkpoint_id TEXT NOT NULL,
  parent_checkpoint_id TEXT,
  type TEXT,
  checkpoint BLOB,
  metadata BLOB,
  PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id)
);
INSERT INTO "checkpoints" VALUES('old','stock','1f200cd1-99a6-6070-8000-9d23c82490d0',NULL,'json',X'7B2276223A342C226964223A2231663230306364312D393961362D363037302D383030302D396432336338323439306430222C227473223A22323032362D31322D32365430313A33383A34392E3938305A222C226368616E6E656C5F76616C756573223A7B226E6F7465223A2268616C6620776179227D2C226368616E6E656C5F76657273696F6E73223A7B226E6F7465223A317D2C2276657273696F6E735F7365656E223A7B7D7D',X'7B22736F75726365223A226C6F6F70222C2273746570223A302C22706172656E7473223A7B7D7D');
CREATE TABLE copies (hash TEXT NOT NULL PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "copies" VALUES('copy-1','{}');
CREATE TABLE documents (
      collection TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (collection, key));
INSERT INTO "documents" VALUES('memory','ada','{"likes":"tables"}');
CREATE TABLE effects (
      n INTEGER PRIMARY KEY, run BIGINT NOT NULL, id TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (run, id));
INSERT INTO "effects" VALUES(1,1,'e1','{"step":"send","agent":"mailer","tool":"mail.send","args":{"to":"board@example.com"},"status":"unknown","argsHash":"hash","sent":1}');
CREATE TABLE events (
      run BIGINT NOT NULL, seq INTEGER NOT NULL, at DOUBLE PRECISION NOT NULL, type TEXT NOT NULL,
      step TEXT NOT NULL, agent TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, seq)) WITHOUT ROWID;
INSERT INTO "events" VALUES(1,1,1767600000123.0,'run.flagged','stock/read','clerk','{"message":"Look here."}');
CREATE TABLE format (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "format" VALUES(1);
INSERT INTO "format" VALUES(2);
CREATE TABLE once_keys (
      hash TEXT NOT NULL PRIMARY KEY, run_id TEXT NOT NULL, step TEXT NOT NULL,
      done INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO "once_keys" VALUES('H1Y8j4sQ87ID2kJ9tORZO60PnfEvVFK-OPD6ZbNH3aA','old','send',1);
CREATE TABLE pending (
      n INTEGER PRIMARY KEY, run BIGINT NOT NULL, id TEXT NOT NULL UNIQUE, decided TEXT, body TEXT NOT NULL);
INSERT INTO "pending" VALUES(1,1,'q1','{"decision":{"action":"answer","answer":"yes"},"by":"ada","at":2000}','{"kind":"question","step":"ask","agent":"director","question":"Go on?"}');
CREATE TABLE records (
      run BIGINT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, key));
INSERT INTO "records" VALUES(1,'stock퟿00d800','{"rows":2}');
CREATE TABLE results (
      run BIGINT NOT NULL, id TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, id));
INSERT INTO "results" VALUES(1,'r1','[1,2]');
CREATE TABLE runs (
      n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, status TEXT NOT NULL, graph TEXT, thread TEXT,
      created_at DOUBLE PRECISION NOT NULL, wake_at DOUBLE PRECISION, finished_at DOUBLE PRECISION, active_ms DOUBLE PRECISION NOT NULL,
      epoch INTEGER NOT NULL DEFAULT 0, holder TEXT, lease_until DOUBLE PRECISION,
      decisions INTEGER NOT NULL DEFAULT 0, cancel_requested INTEGER NOT NULL DEFAULT 0,
      agent TEXT NOT NULL, copy TEXT NOT NULL, rerun_of TEXT, output TEXT,
      usage TEXT NOT NULL, error TEXT, job TEXT NOT NULL, indexed_at DOUBLE PRECISION NOT NULL DEFAULT -1, last_batch BIGINT NOT NULL DEFAULT 0);
INSERT INTO "runs" VALUES(1,'old','queued','weekly',NULL,1000.0,NULL,NULL,0.0,1,NULL,NULL,1,0,'director','copy-1',NULL,NULL,'{"modelCalls":0,"inputTokens":0,"outputTokens":0,"costUsd":null}',NULL,'{"graph":"weekly"}',-1.0,0);
CREATE TABLE signals (
      n INTEGER PRIMARY KEY, address TEXT NOT NULL, id TEXT NOT NULL, at DOUBLE PRECISION NOT NULL,
      runs TEXT, ending TEXT, UNIQUE (address, id));
CREATE TABLE waits (
      n INTEGER PRIMARY KEY, run BIGINT NOT NULL, id TEXT NOT NULL UNIQUE, address TEXT NOT NULL,
      due_at DOUBLE PRECISION NOT NULL, ending TEXT, body TEXT NOT NULL);
CREATE TABLE words (run BIGINT NOT NULL, word TEXT NOT NULL, PRIMARY KEY (run, word)) WITHOUT ROWID;
CREATE TABLE writes (
  thread_id TEXT NOT NULL,
  checkpoint_ns TEXT NOT NULL DEFAULT '',
  checkpoint_id TEXT NOT NULL,
  task_id TEXT NOT NULL,
  idx INTEGER NOT NULL,
  channel TEXT NOT NULL,
  type TEXT,
  value BLOB,
  PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id, task_id, idx)
);
INSERT INTO "writes" VALUES('old','stock','1f200cd1-99a6-6070-8000-9d23c82490d0','task',0,'note','json',X'2268616C662077617922');
CREATE INDEX runs_by_age ON runs (created_at, n);
CREATE INDEX runs_by_status ON runs (status, created_at, n);
CREATE INDEX runs_by_wake ON runs (status, wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX runs_by_graph ON runs (graph, created_at, n) WHERE graph IS NOT NULL;
CREATE INDEX runs_by_graph_status ON runs (graph, status, created_at, n) WHERE graph IS NOT NULL;
CREATE INDEX runs_by_thread ON runs (thread, created_at, n) WHERE thread IS NOT NULL;
CREATE INDEX runs_by_thread_status ON runs (thread, status, created_at, n) WHERE thread IS NOT NULL;
CREATE INDEX pending_by_run ON pending (run, n);
CREATE INDEX once_unfinished ON once_keys (run_id) WHERE done = 0;
CREATE INDEX waits_by_run ON waits (run, n);
CREATE INDEX waits_standing ON waits (address) WHERE ending IS NULL;
CREATE INDEX threaded_runs_by_age ON runs (created_at, n) WHERE thread IS NOT NULL;
CREATE INDEX words_by_word ON words (word, run);
CREATE INDEX runs_to_index ON runs (n) WHERE indexed_at <> coalesce(finished_at, 0);
CREATE INDEX reruns ON runs (rerun_of, created_at, n) WHERE rerun_of IS NOT NULL;
COMMIT;
