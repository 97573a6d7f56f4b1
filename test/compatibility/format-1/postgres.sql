SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA agent_runner;
CREATE SCHEMA agent_runner_queue;
CREATE TYPE agent_runner_queue.job_state AS ENUM (
    'created',
    'retry',
    'active',
    'completed',
    'cancelled',
    'failed'
);
CREATE FUNCTION agent_runner_queue.create_queue(queue_name text, options jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $_$
    DECLARE
      tablename varchar := CASE WHEN options->>'partition' = 'true'
                            THEN 'j' || encode(sha224(queue_name::bytea), 'hex')
                            ELSE 'job_common'
                            END;
      queue_created_on timestamptz;
    BEGIN
      WITH q as (
        INSERT INTO agent_runner_queue.queue (
          name,
          policy,
          retry_limit,
          retry_delay,
          retry_backoff,
          retry_delay_max,
          expire_seconds,
          retention_seconds,
          deletion_seconds,
          warning_queued,
          dead_letter,
          partition,
          table_name,
          heartbeat_seconds,
          notify,
          created_on,
          updated_on
        )
        VALUES (
          queue_name,
          options->>'policy',
          COALESCE((options->>'retryLimit')::int, 2),
          COALESCE((options->>'retryDelay')::int, 0),
          COALESCE((options->>'retryBackoff')::bool, false),
          (options->>'retryDelayMax')::int,
          COALESCE((options->>'expireInSeconds')::int, 900),
          COALESCE((options->>'retentionSeconds')::int, 1209600),
          COALESCE((options->>'deleteAfterSeconds')::int, 604800),
          COALESCE((options->>'warningQueueSize')::int, 0),
          options->>'deadLetter',
          COALESCE((options->>'partition')::bool, false),
          tablename,
          (options->>'heartbeatSeconds')::int,
          COALESCE((options->>'notify')::bool, false),
          agent_runner_queue.job_now(),
          agent_runner_queue.job_now()
        )
        ON CONFLICT DO NOTHING
        RETURNING created_on
      )
      SELECT created_on into queue_created_on from q;
      IF queue_created_on IS NULL OR options->>'partition' IS DISTINCT FROM 'true' THEN
        RETURN;
      END IF;
      EXECUTE format('CREATE TABLE agent_runner_queue.%I (LIKE agent_runner_queue.job INCLUDING DEFAULTS)', tablename);
      EXECUTE agent_runner_queue.job_table_format($cmd$ALTER TABLE agent_runner_queue.job ADD PRIMARY KEY (name, id)$cmd$, tablename);
      EXECUTE agent_runner_queue.job_table_format($cmd$ALTER TABLE agent_runner_queue.job ADD CONSTRAINT q_fkey FOREIGN KEY (name) REFERENCES agent_runner_queue.queue (name) ON DELETE RESTRICT DEFERRABLE INITIALLY DEFERRED$cmd$, tablename);
      EXECUTE agent_runner_queue.job_table_format($cmd$ALTER TABLE agent_runner_queue.job ADD CONSTRAINT dlq_fkey FOREIGN KEY (dead_letter) REFERENCES agent_runner_queue.queue (name) ON DELETE RESTRICT DEFERRABLE INITIALLY DEFERRED$cmd$, tablename);
      EXECUTE agent_runner_queue.job_table_format($cmd$CREATE INDEX job_i11 ON agent_runner_queue.job (name, priority DESC, created_on, start_after) WHERE state < 'active' AND NOT blocked$cmd$, tablename);
      EXECUTE agent_runner_queue.job_table_format($cmd$CREATE UNIQUE INDEX job_i4 ON agent_runner_queue.job (name, singleton_on, COALESCE(singleton_key, '')) WHERE state <> 'cancelled' AND singleton_on IS NOT NULL$cmd$, tablename);
      EXECUTE agent_runner_queue.job_table_format($cmd$CREATE INDEX job_i7 ON agent_runner_queue.job (name, group_id) WHERE state = 'active' AND group_id IS NOT NULL$cmd$, tablename);
      EXECUTE agent_runner_queue.job_table_format($cmd$CREATE INDEX job_i9 ON agent_runner_queue.job (name, id) WHERE blocking AND state = 'completed'$cmd$, tablename);
      EXECUTE agent_runner_queue.job_table_format($cmd$CREATE INDEX job_i12 ON agent_runner_queue.job (source_root_id) WHERE source_root_id IS NOT NULL$cmd$, tablename);
      EXECUTE agent_runner_queue.job_table_format($cmd$CREATE UNIQUE INDEX job_i13 ON agent_runner_queue.job (name, singleton_key) WHERE state = 'created' AND upsert_by_key$cmd$, tablename);
      EXECUTE agent_runner_queue.job_table_format($cmd$CREATE INDEX job_i14 ON agent_runner_queue.job (name, state, blocked, start_after) WHERE state IN ('created', 'retry', 'active', 'failed')$cmd$, tablename);
      EXECUTE agent_runner_queue.job_table_format($cmd$CREATE INDEX job_i15 ON agent_runner_queue.job (name, created_on)$cmd$, tablename);
      EXECUTE agent_runner_queue.job_table_format($cmd$CREATE INDEX job_i16 ON agent_runner_queue.job (name, completed_on) WHERE completed_on IS NOT NULL$cmd$, tablename);
      EXECUTE agent_runner_queue.job_table_format($cmd$CREATE INDEX job_i17 ON agent_runner_queue.job (name, singleton_key, created_on) WHERE state < 'active' AND singleton_key IS NOT NULL$cmd$, tablename);
      IF options->>'policy' = 'short' THEN
        EXECUTE agent_runner_queue.job_table_format($cmd$CREATE UNIQUE INDEX job_i1 ON agent_runner_queue.job (name, COALESCE(singleton_key, '')) WHERE state = 'created' AND policy = 'short'$cmd$, tablename);
      ELSIF options->>'policy' = 'singleton' THEN
        EXECUTE agent_runner_queue.job_table_format($cmd$CREATE UNIQUE INDEX job_i2 ON agent_runner_queue.job (name, COALESCE(singleton_key, '')) WHERE state = 'active' AND policy = 'singleton'$cmd$, tablename);
      ELSIF options->>'policy' = 'stately' THEN
        EXECUTE agent_runner_queue.job_table_format($cmd$CREATE UNIQUE INDEX job_i3 ON agent_runner_queue.job (name, state, COALESCE(singleton_key, '')) WHERE state <= 'active' AND policy = 'stately'$cmd$, tablename);
      ELSIF options->>'policy' = 'exclusive' THEN
        EXECUTE agent_runner_queue.job_table_format($cmd$CREATE UNIQUE INDEX job_i6 ON agent_runner_queue.job (name, COALESCE(singleton_key, '')) WHERE state <= 'active' AND policy = 'exclusive'$cmd$, tablename);
      ELSIF options->>'policy' = 'key_strict_fifo' THEN
        EXECUTE agent_runner_queue.job_table_format($cmd$CREATE UNIQUE INDEX job_i8 ON agent_runner_queue.job (name, singleton_key) WHERE state IN ('active', 'retry', 'failed') AND policy = 'key_strict_fifo'$cmd$, tablename);
        EXECUTE agent_runner_queue.job_table_format($cmd$CREATE INDEX job_i10 ON agent_runner_queue.job (name, singleton_key, state DESC, created_on, id) INCLUDE (start_after) WHERE state < 'active' AND NOT blocked AND policy = 'key_strict_fifo'$cmd$, tablename);
        EXECUTE agent_runner_queue.job_table_format($cmd$ALTER TABLE agent_runner_queue.job ADD CONSTRAINT job_key_strict_fifo_singleton_key_check CHECK (NOT (policy = 'key_strict_fifo' AND singleton_key IS NULL))$cmd$, tablename);
      END IF;
      EXECUTE format('ALTER TABLE agent_runner_queue.%I ADD CONSTRAINT cjc CHECK (name=%L)', tablename, queue_name);
      EXECUTE format('ALTER TABLE agent_runner_queue.job ATTACH PARTITION agent_runner_queue.%I FOR VALUES IN (%L)', tablename, queue_name);
    END;
    $_$;
CREATE FUNCTION agent_runner_queue.delete_queue(queue_name text) RETURNS void
    LANGUAGE plpgsql
    AS $$
    DECLARE
      v_table varchar;
      v_partition bool;
    BEGIN
      
      SELECT table_name, partition
      FROM agent_runner_queue.queue
      WHERE name = queue_name
      INTO v_table, v_partition;
      IF v_partition THEN
        EXECUTE format('DROP TABLE IF EXISTS agent_runner_queue.%I', v_table);
      ELSE
        EXECUTE format('DELETE FROM agent_runner_queue.%I WHERE name = %L', v_table, queue_name);
      END IF;
    
      DELETE FROM agent_runner_queue.queue WHERE name = queue_name;
    END;
    $$;
CREATE FUNCTION agent_runner_queue.job_now() RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$
      SELECT pg_catalog.now();
    $$;
CREATE FUNCTION agent_runner_queue.job_table_format(command text, table_name text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $_$
      SELECT format(
        regexp_replace(
          regexp_replace(command, '\.job\y', '.%1$I', 'g'),
          '\yjob_i(\d+)', '%1$s_i\1', 'g'
        ),
        table_name
      );
    $_$;
CREATE FUNCTION agent_runner_queue.job_table_run(command text, tbl_name text DEFAULT NULL::text, queue_name text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql
    AS $$
    DECLARE
      tbl RECORD;
    BEGIN
      IF queue_name IS NOT NULL THEN
        SELECT table_name INTO tbl_name FROM agent_runner_queue.queue WHERE name = queue_name;
      END IF;
      IF tbl_name IS NOT NULL THEN
        EXECUTE agent_runner_queue.job_table_format(command, tbl_name);
        RETURN;
      END IF;
      EXECUTE agent_runner_queue.job_table_format(command, 'job_common');
      FOR tbl IN SELECT table_name FROM agent_runner_queue.queue WHERE partition = true
      LOOP
        EXECUTE agent_runner_queue.job_table_format(command, tbl.table_name);
      END LOOP;
    END;
    $$;
CREATE FUNCTION agent_runner_queue.job_table_run_async(command_name text, version integer, command text, tbl_name text DEFAULT NULL::text, queue_name text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql
    AS $$
    BEGIN
      IF queue_name IS NOT NULL THEN
        SELECT table_name INTO tbl_name FROM agent_runner_queue.queue WHERE name = queue_name;
      END IF;
      IF tbl_name IS NOT NULL THEN
        INSERT INTO agent_runner_queue.bam (name, version, status, queue, table_name, command)
        VALUES (
          command_name,
          version,
          'pending',
          queue_name,
          tbl_name,
          agent_runner_queue.job_table_format(command, tbl_name)
        );
        RETURN;
      END IF;
      INSERT INTO agent_runner_queue.bam (name, version, status, queue, table_name, command)
      SELECT
        command_name,
        version,
        'pending',
        NULL,
        'job_common',
        agent_runner_queue.job_table_format(command, 'job_common')
      UNION ALL
      SELECT
        command_name,
        version,
        'pending',
        queue.name,
        queue.table_name,
        agent_runner_queue.job_table_format(command, queue.table_name)
      FROM agent_runner_queue.queue
      WHERE partition = true;
    END;
    $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE agent_runner.deciders (
    caller text NOT NULL,
    run_id text NOT NULL
);
CREATE TABLE agent_runner.definitions (
    hash text NOT NULL,
    agent text NOT NULL,
    body text NOT NULL
);
CREATE TABLE agent_runner.events (
    run_id text NOT NULL,
    seq integer NOT NULL,
    data text NOT NULL
);
CREATE TABLE agent_runner.format (
    version integer NOT NULL
);
CREATE TABLE agent_runner.idempotency_keys (
    caller text NOT NULL,
    key text NOT NULL,
    digest text NOT NULL,
    run_id text NOT NULL,
    expires_at bigint
);
CREATE TABLE agent_runner.notes (
    thread_key text NOT NULL,
    name text NOT NULL,
    content text NOT NULL
);
CREATE TABLE agent_runner.notices (
    run_id text NOT NULL,
    seq integer NOT NULL,
    attempts integer NOT NULL,
    due_at bigint NOT NULL
);
CREATE TABLE agent_runner.runs (
    id text NOT NULL,
    caller text NOT NULL,
    agent text NOT NULL,
    thread_key text NOT NULL,
    turn integer NOT NULL,
    status text NOT NULL,
    last_seq integer NOT NULL,
    wake_at bigint,
    updated_at bigint NOT NULL
);
CREATE TABLE agent_runner.tokens (
    id text NOT NULL,
    name text NOT NULL,
    hash text NOT NULL,
    grants text NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint,
    revoked_at bigint
);
CREATE TABLE agent_runner_queue.bam (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    name text NOT NULL,
    version integer NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    queue text,
    table_name text NOT NULL,
    command text NOT NULL,
    error text,
    created_on timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    started_on timestamp with time zone,
    completed_on timestamp with time zone
);
CREATE TABLE agent_runner_queue.instance (
    id uuid NOT NULL,
    name text,
    host text NOT NULL,
    pid integer NOT NULL,
    version text NOT NULL,
    node_version text NOT NULL,
    application_name text,
    heartbeat_seconds integer NOT NULL,
    supervise boolean NOT NULL,
    schedule boolean NOT NULL,
    migrate boolean NOT NULL,
    persist_queue_stats boolean NOT NULL,
    persist_warnings boolean NOT NULL,
    pool_max integer,
    pool_total integer,
    pool_idle integer,
    pool_waiting integer,
    workers jsonb DEFAULT '[]'::jsonb NOT NULL,
    metrics jsonb,
    config jsonb DEFAULT '{}'::jsonb NOT NULL,
    crash_restarts integer DEFAULT 0 NOT NULL,
    crash_restarts_since timestamp with time zone,
    started_on timestamp with time zone DEFAULT now() NOT NULL,
    heartbeat_on timestamp with time zone DEFAULT now() NOT NULL,
    stopped_on timestamp with time zone
);
CREATE TABLE agent_runner_queue.job (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    name text NOT NULL,
    priority integer DEFAULT 0 NOT NULL,
    data jsonb,
    state agent_runner_queue.job_state DEFAULT 'created'::agent_runner_queue.job_state NOT NULL,
    retry_limit integer DEFAULT 2 NOT NULL,
    retry_count integer DEFAULT 0 NOT NULL,
    retry_delay integer DEFAULT 0 NOT NULL,
    retry_backoff boolean DEFAULT false NOT NULL,
    retry_delay_max integer,
    expire_seconds integer DEFAULT 900 NOT NULL,
    deletion_seconds integer DEFAULT 604800 NOT NULL,
    singleton_key text,
    singleton_on timestamp without time zone,
    group_id text,
    group_tier text,
    start_after timestamp with time zone DEFAULT now() NOT NULL,
    created_on timestamp with time zone DEFAULT now() NOT NULL,
    started_on timestamp with time zone,
    completed_on timestamp with time zone,
    keep_until timestamp with time zone DEFAULT (now() + '336:00:00'::interval) NOT NULL,
    output jsonb,
    dead_letter text,
    policy text,
    heartbeat_on timestamp with time zone,
    heartbeat_seconds integer,
    blocked boolean DEFAULT false NOT NULL,
    blocking boolean DEFAULT false NOT NULL,
    pending_dependencies integer DEFAULT 0 NOT NULL,
    source_name text,
    source_id uuid,
    source_created_on timestamp with time zone,
    source_retry_count integer,
    source_output jsonb,
    source_root_id uuid,
    trace_context jsonb,
    upsert_by_key boolean
)
PARTITION BY LIST (name);
CREATE TABLE agent_runner_queue.job_common (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    name text NOT NULL,
    priority integer DEFAULT 0 NOT NULL,
    data jsonb,
    state agent_runner_queue.job_state DEFAULT 'created'::agent_runner_queue.job_state NOT NULL,
    retry_limit integer DEFAULT 2 NOT NULL,
    retry_count integer DEFAULT 0 NOT NULL,
    retry_delay integer DEFAULT 0 NOT NULL,
    retry_backoff boolean DEFAULT false NOT NULL,
    retry_delay_max integer,
    expire_seconds integer DEFAULT 900 NOT NULL,
    deletion_seconds integer DEFAULT 604800 NOT NULL,
    singleton_key text,
    singleton_on timestamp without time zone,
    group_id text,
    group_tier text,
    start_after timestamp with time zone DEFAULT now() NOT NULL,
    created_on timestamp with time zone DEFAULT now() NOT NULL,
    started_on timestamp with time zone,
    completed_on timestamp with time zone,
    keep_until timestamp with time zone DEFAULT (now() + '336:00:00'::interval) NOT NULL,
    output jsonb,
    dead_letter text,
    policy text,
    heartbeat_on timestamp with time zone,
    heartbeat_seconds integer,
    blocked boolean DEFAULT false NOT NULL,
    blocking boolean DEFAULT false NOT NULL,
    pending_dependencies integer DEFAULT 0 NOT NULL,
    source_name text,
    source_id uuid,
    source_created_on timestamp with time zone,
    source_retry_count integer,
    source_output jsonb,
    source_root_id uuid,
    trace_context jsonb,
    upsert_by_key boolean,
    CONSTRAINT job_key_strict_fifo_singleton_key_check CHECK ((NOT ((policy = 'key_strict_fifo'::text) AND (singleton_key IS NULL))))
);
CREATE TABLE agent_runner_queue.job_dependency (
    child_name text NOT NULL,
    child_id uuid NOT NULL,
    parent_name text NOT NULL,
    parent_id uuid NOT NULL
);
CREATE TABLE agent_runner_queue.queue (
    name text NOT NULL,
    policy text NOT NULL,
    retry_limit integer NOT NULL,
    retry_delay integer NOT NULL,
    retry_backoff boolean NOT NULL,
    retry_delay_max integer,
    expire_seconds integer NOT NULL,
    retention_seconds integer NOT NULL,
    deletion_seconds integer NOT NULL,
    dead_letter text,
    partition boolean NOT NULL,
    table_name text NOT NULL,
    deferred_count integer DEFAULT 0 NOT NULL,
    blocked_count integer DEFAULT 0 NOT NULL,
    queued_count integer DEFAULT 0 NOT NULL,
    ready_count integer DEFAULT 0 NOT NULL,
    warning_queued integer DEFAULT 0 NOT NULL,
    active_count integer DEFAULT 0 NOT NULL,
    failed_count integer DEFAULT 0 NOT NULL,
    total_count integer DEFAULT 0 NOT NULL,
    retained_count integer,
    retained_on timestamp with time zone,
    created_delta integer DEFAULT 0 NOT NULL,
    completed_delta integer DEFAULT 0 NOT NULL,
    failed_delta integer DEFAULT 0 NOT NULL,
    delta_on timestamp with time zone,
    delta_seconds integer,
    wait_bins integer[],
    run_bins integer[],
    ready_oldest_seconds integer,
    ready_history integer[] DEFAULT '{}'::integer[] NOT NULL,
    heartbeat_seconds integer,
    notify boolean DEFAULT false NOT NULL,
    paused_on timestamp with time zone,
    singletons_active text[],
    monitor_claim_on timestamp with time zone,
    monitor_on timestamp with time zone,
    maintain_on timestamp with time zone,
    created_on timestamp with time zone DEFAULT now() NOT NULL,
    updated_on timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT queue_check CHECK ((dead_letter IS DISTINCT FROM name))
);
CREATE TABLE agent_runner_queue.queue_stats (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    name text NOT NULL,
    deferred_count integer DEFAULT 0 NOT NULL,
    queued_count integer DEFAULT 0 NOT NULL,
    ready_count integer DEFAULT 0 NOT NULL,
    active_count integer DEFAULT 0 NOT NULL,
    failed_count integer DEFAULT 0 NOT NULL,
    total_count integer DEFAULT 0 NOT NULL,
    created_delta integer,
    completed_delta integer,
    failed_delta integer,
    delta_seconds integer,
    delta_on timestamp with time zone,
    wait_bins integer[],
    run_bins integer[],
    ready_oldest_seconds integer,
    captured_on timestamp with time zone DEFAULT now() NOT NULL
)
PARTITION BY RANGE (captured_on);
CREATE TABLE agent_runner_queue.queue_stats_20261227 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    name text NOT NULL,
    deferred_count integer DEFAULT 0 NOT NULL,
    queued_count integer DEFAULT 0 NOT NULL,
    ready_count integer DEFAULT 0 NOT NULL,
    active_count integer DEFAULT 0 NOT NULL,
    failed_count integer DEFAULT 0 NOT NULL,
    total_count integer DEFAULT 0 NOT NULL,
    created_delta integer,
    completed_delta integer,
    failed_delta integer,
    delta_seconds integer,
    delta_on timestamp with time zone,
    wait_bins integer[],
    run_bins integer[],
    ready_oldest_seconds integer,
    captured_on timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE agent_runner_queue.queue_stats_20261228 (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    name text NOT NULL,
    deferred_count integer DEFAULT 0 NOT NULL,
    queued_count integer DEFAULT 0 NOT NULL,
    ready_count integer DEFAULT 0 NOT NULL,
    active_count integer DEFAULT 0 NOT NULL,
    failed_count integer DEFAULT 0 NOT NULL,
    total_count integer DEFAULT 0 NOT NULL,
    created_delta integer,
    completed_delta integer,
    failed_delta integer,
    delta_seconds integer,
    delta_on timestamp with time zone,
    wait_bins integer[],
    run_bins integer[],
    ready_oldest_seconds integer,
    captured_on timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE agent_runner_queue.schedule (
    name text NOT NULL,
    key text DEFAULT ''::text NOT NULL,
    kind text DEFAULT 'cron'::text NOT NULL,
    cron text NOT NULL,
    timezone text DEFAULT 'UTC'::text,
    data jsonb,
    options jsonb,
    created_on timestamp with time zone DEFAULT now() NOT NULL,
    updated_on timestamp with time zone DEFAULT now() NOT NULL,
    last_job_id uuid,
    sent_on timestamp with time zone,
    CONSTRAINT schedule_kind_check CHECK ((kind = ANY (ARRAY['cron'::text, 'rrule'::text])))
);
CREATE TABLE agent_runner_queue.subscription (
    event text NOT NULL,
    name text NOT NULL,
    created_on timestamp with time zone DEFAULT now() NOT NULL,
    updated_on timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE agent_runner_queue.version (
    version integer NOT NULL,
    cron_on timestamp with time zone,
    bam_on timestamp with time zone,
    flow_on timestamp with time zone,
    reindex_on timestamp with time zone,
    monitor_backoff_on timestamp with time zone
);
CREATE TABLE agent_runner_queue.warning (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    type text NOT NULL,
    message text NOT NULL,
    data jsonb,
    created_on timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE ONLY agent_runner_queue.job ATTACH PARTITION agent_runner_queue.job_common DEFAULT;
ALTER TABLE ONLY agent_runner_queue.queue_stats ATTACH PARTITION agent_runner_queue.queue_stats_20261227 FOR VALUES FROM ('2026-12-27 00:00:00+00') TO ('2026-12-28 00:00:00+00');
ALTER TABLE ONLY agent_runner_queue.queue_stats ATTACH PARTITION agent_runner_queue.queue_stats_20261228 FOR VALUES FROM ('2026-12-28 00:00:00+00') TO ('2026-12-29 00:00:00+00');
INSERT INTO agent_runner.deciders VALUES
	('approver', 'run_06639b5fa25dc84ff8e2bcbac8b4976e'),
	('approver', 'run_06639b5ff77308db9582484b582324df'),
	('approver', 'run_06639b601e4870664359fbc7896db1c3'),
	('approver', 'run_06639b6024c0b0827df1fef49e93d245');
INSERT INTO agent_runner.definitions VALUES
	('JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg', 'teller', '{"name":"teller","description":"","system_prompt":"Be a teller.","model":"openai:fake","model_options":{},"tools":["bank","planning"],"approval":["bank/pay"],"approval_timeout_seconds":86400,"subagents":[],"max_turns":10,"timeout_seconds":300,"skip_unavailable":false,"stratum":null,"extras":{}}'),
	('RjdA-6jZRwOe3LsyzuTqrKAxAIw02v_AE66igOpVMAk', 'tolerant', '{"name":"tolerant","description":"","system_prompt":"Be a teller.","model":"openai:fake","model_options":{},"tools":["bank","offline"],"approval":["bank/pay"],"approval_timeout_seconds":86400,"subagents":[],"max_turns":10,"timeout_seconds":300,"skip_unavailable":true,"stratum":null,"extras":{}}'),
	('oAawT0bypt-RZgKM2_TxvuxSx2ircgyMnMaFeHk9Sxo', 'accountant', '{"name":"accountant","description":"","system_prompt":"Be a teller.","model":"openai:json","model_options":{},"tools":["bank","planning"],"approval":["bank/pay"],"approval_timeout_seconds":86400,"subagents":[],"output_schema":{"type":"object","properties":{"total":{"type":"integer"}},"required":["total"]},"max_turns":10,"timeout_seconds":300,"skip_unavailable":false,"stratum":null,"extras":{}}'),
	('DFjpojAe2LVwu5oExXggwSaANyIbOSm-_5IkJT5s6mc', 'puzzled', '{"name":"puzzled","description":"","system_prompt":"Be a teller.","model":"openai:fake","model_options":{},"tools":["bank","planning"],"approval":["bank/pay"],"approval_timeout_seconds":86400,"subagents":[],"output_schema":{"type":"object","required":["total"]},"max_turns":10,"timeout_seconds":300,"skip_unavailable":false,"stratum":null,"extras":{}}'),
	('fv78PAqvT2WBrYWtbk-JpfigvF8daSyfOSAd6D9bqqE', 'limited', '{"name":"limited","description":"","system_prompt":"Be a teller.","model":"openai:fake","model_options":{},"tools":["bank","planning"],"approval":["bank/pay"],"approval_timeout_seconds":86400,"subagents":[],"max_turns":1,"timeout_seconds":300,"skip_unavailable":false,"stratum":null,"extras":{}}'),
	('ZfGzpgX3vjeUdl5kU1_68HtwyobpwP6UN6vaTjhStvM', 'hasty', '{"name":"hasty","description":"","system_prompt":"Be a teller.","model":"openai:fake","model_options":{},"tools":["bank","planning"],"approval":["bank/pay"],"approval_timeout_seconds":0.1,"subagents":[],"max_turns":10,"timeout_seconds":300,"skip_unavailable":false,"stratum":null,"extras":{}}'),
	('mEMKZ-Pzo2xSfvlVz5Asm7EcACXReBfbxCyjnUA3IZ4', 'director', '{"name":"director","description":"","system_prompt":"Be a teller.","model":"openai:fake","model_options":{},"tools":[],"approval":[],"approval_timeout_seconds":86400,"subagents":["boss"],"max_turns":10,"timeout_seconds":300,"skip_unavailable":false,"stratum":null,"extras":{}}'),
	('mlJmx1kfOXYF_Th_t871ZBoVS1LL4AJ5n2a6oITLTRE', 'boss', '{"name":"boss","description":"","system_prompt":"Be a teller.","model":"openai:fake","model_options":{},"tools":[],"approval":[],"approval_timeout_seconds":86400,"subagents":["teller"],"max_turns":10,"timeout_seconds":300,"skip_unavailable":false,"stratum":null,"extras":{}}'),
	('J26SGWPSC96WRZcH2kavWYoIilQdGPwePV_JGYIehEg', 'forgetful', '{"name":"forgetful","description":"","system_prompt":"Be a teller.","model":"openai:fake","model_options":{"context_tokens":600,"max_tokens":100},"tools":[],"approval":[],"approval_timeout_seconds":86400,"subagents":[],"max_turns":10,"timeout_seconds":300,"skip_unavailable":false,"stratum":null,"extras":{}}'),
	('jp0u9lgEi9gFjUM_3WOnqm7xvlUOFoSgashk9EFDyxw', 'chat', '{"name":"chat","description":"","system_prompt":"Be a teller.","model":"openai:thinker","model_options":{},"tools":["bank","planning"],"approval":["bank/pay"],"approval_timeout_seconds":86400,"subagents":[],"max_turns":10,"timeout_seconds":300,"skip_unavailable":false,"stratum":null,"extras":{}}'),
	('qb_NpnbmFj95ZdLf5LAY242dKVKZh3zvKS9l57QR-zQ', 'anthropic', '{"name":"anthropic","description":"","system_prompt":"Be a teller.","model":"anthropic:claude-sonnet-4-5","model_options":{},"tools":["bank","planning"],"approval":["bank/pay"],"approval_timeout_seconds":86400,"subagents":[],"max_turns":10,"timeout_seconds":300,"skip_unavailable":false,"stratum":null,"extras":{}}'),
	('If5ZFEclSdfFNg_A3E0gGEyG9-wKzgLKYhaU9wd7DiY', 'gemini', '{"name":"gemini","description":"","system_prompt":"Be a teller.","model":"gemini:gemini-3-pro-preview","model_options":{},"tools":["bank","planning"],"approval":["bank/pay"],"approval_timeout_seconds":86400,"subagents":[],"max_turns":10,"timeout_seconds":300,"skip_unavailable":false,"stratum":null,"extras":{}}'),
	('D8GeGD7xsHOK2K9hcTVIBTtX3H6FUv5LmcKPoB9gF0Q', 'ollama', '{"name":"ollama","description":"","system_prompt":"Be a teller.","model":"ollama:thinker","model_options":{},"tools":["bank","planning"],"approval":["bank/pay"],"approval_timeout_seconds":86400,"subagents":[],"max_turns":10,"timeout_seconds":300,"skip_unavailable":false,"stratum":null,"extras":{}}'),
	('GzXAS3osagCmhLJYlwcLcHhl_PWxwhNxbSKbC1Bq3Jk', 'edited', '{"name":"edited","description":"","system_prompt":"Be the first version.","model":"openai:fake","model_options":{},"tools":["bank","planning"],"approval":["bank/pay"],"approval_timeout_seconds":86400,"subagents":[],"max_turns":10,"timeout_seconds":300,"skip_unavailable":false,"stratum":null,"extras":{}}'),
	('5W0oSN7F0idJ0K0TqckkeQf4qWkL8-0HEAwG_bS_SYU', 'impatient', '{"name":"impatient","description":"","system_prompt":"Be a teller.","model":"openai:fake","model_options":{},"tools":["bank","planning"],"approval":["bank/pay"],"approval_timeout_seconds":15,"subagents":[],"max_turns":10,"timeout_seconds":300,"skip_unavailable":false,"stratum":null,"extras":{}}');
INSERT INTO agent_runner.events VALUES
	('run_06639b5f40c5686d130a5b87868a2006', 1, '{"type":"run.started","at":1798368829425,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_pay\",{\"amount\":1}]]]","accepted":{"caller":{"name":"revoked","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"180447e0450db72d"},"thread_id":"thread_06639b5f40c5686d130a5b87868a2006","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5f40c5686d130a5b87868a2006', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368829425}'),
	('run_06639b5f40c5686d130a5b87868a2006', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_2e25308bae0742f4805eeb877fad3ca3","provider_id":"call_2_0","server":"bank","tool_name":"pay","arguments":{"amount":1}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":881,"at":1798368832724}'),
	('run_06639b5f40c5686d130a5b87868a2006', 4, '{"type":"approval.requested","call_id":"call_2e25308bae0742f4805eeb877fad3ca3","cause":"gated","expires_at":4952055232915,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"hang":{"type":"boolean"},"exit":{"type":"boolean"}},"additionalProperties":false},"at":1798368832915}'),
	('run_06639b5f40c5686d130a5b87868a2006', 5, '{"type":"run.waiting","at":1798368832915}'),
	('run_06639b5f796580761db1491b27ec06d2', 1, '{"type":"run.started","at":1798368833136,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"Hello","context":{"branch":"Zürich"},"accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b5f796580761db1491b27ec06d2","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5f796580761db1491b27ec06d2', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368833136}'),
	('run_06639b5f796580761db1491b27ec06d2', 3, '{"type":"message.completed","message":{"role":"assistant","text":"You said: Hello\n\n<context>{\"branch\":\"Zürich\"}</context>","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":25,"at":1798368833201}'),
	('run_06639b5f796580761db1491b27ec06d2', 4, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368833202}'),
	('run_06639b5f7dce685d5db8db58f5dd6f94', 1, '{"type":"run.started","at":1798368833425,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_balance\",{}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b5f7dce685d5db8db58f5dd6f94","turn":1,"doubts":[],"background":false,"stream":true,"has_key":false}}'),
	('run_06639b5f7dce685d5db8db58f5dd6f94', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368833425}'),
	('run_06639b5f7dce685d5db8db58f5dd6f94', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_d930cf2d186f41ca834cfeb2aae67f28","provider_id":"call_2_0","server":"bank","tool_name":"balance","arguments":{}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":16,"at":1798368833513}'),
	('run_06639b5f7dce685d5db8db58f5dd6f94', 4, '{"type":"tool.started","call_id":"call_d930cf2d186f41ca834cfeb2aae67f28","repeatable":true,"connection":"8cd99a3f-023e-4c46-9031-59d677105383","at":1798368833540}'),
	('run_06639b5f7dce685d5db8db58f5dd6f94', 5, '{"type":"tool.completed","call_id":"call_d930cf2d186f41ca834cfeb2aae67f28","status":"ok","parts":[{"type":"text","text":"balance done"}],"at":1798368833567}'),
	('run_06639b5f7dce685d5db8db58f5dd6f94', 6, '{"type":"message.completed","message":{"role":"assistant","text":"Results: balance done","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":11,"at":1798368833605}'),
	('run_06639b5f7dce685d5db8db58f5dd6f94', 7, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368833606}'),
	('run_06639b5f8102b86d630d5b91141bc31e', 1, '{"type":"run.started","at":1798368833635,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_statement\",{}],[\"bank_refund\",{}],[\"bank_charge\",{\"amount\":\"many\"}],[\"no_such_tool\"]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b5f8102b86d630d5b91141bc31e","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5f8102b86d630d5b91141bc31e', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368833635}'),
	('run_06639b5f8102b86d630d5b91141bc31e', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_16954717e2d747cda468308c44435d37","provider_id":"call_2_0","server":"bank","tool_name":"statement","arguments":{}},{"id":"call_88bc08fadf82499e85be4de292df0792","provider_id":"call_2_1","server":"bank","tool_name":"refund","arguments":{}},{"id":"call_3e68fdf882cf4851b632380bb963c7ec","provider_id":"call_2_2","server":"bank","tool_name":"charge","arguments":{"amount":"many"}},{"id":"call_8e86562fcd94471c88cca0b474c84c27","provider_id":"call_2_3","server":"","tool_name":"no_such_tool","arguments":{},"problem":"There is no tool named ''no_such_tool''. The tools are: bank_charge, bank_pay, bank_mail, bank_refund, bank_balance, bank_chart, bank_jingle, bank_statement, planning_write_todos, planning_read_todos, planning_write_file, planning_read_file, planning_list_files."}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":12,"at":1798368833690}'),
	('run_06639b5f8102b86d630d5b91141bc31e', 4, '{"type":"tool.completed","call_id":"call_3e68fdf882cf4851b632380bb963c7ec","status":"error","parts":[{"type":"text","text":"''amount'' must be integer"}],"at":1798368833704}'),
	('run_06639b5f8102b86d630d5b91141bc31e', 5, '{"type":"tool.completed","call_id":"call_8e86562fcd94471c88cca0b474c84c27","status":"error","parts":[{"type":"text","text":"There is no tool named ''no_such_tool''. The tools are: bank_charge, bank_pay, bank_mail, bank_refund, bank_balance, bank_chart, bank_jingle, bank_statement, planning_write_todos, planning_read_todos, planning_write_file, planning_read_file, planning_list_files."}],"at":1798368833712}'),
	('run_06639b5f8102b86d630d5b91141bc31e', 6, '{"type":"tool.started","call_id":"call_16954717e2d747cda468308c44435d37","repeatable":true,"connection":"8cd99a3f-023e-4c46-9031-59d677105383","at":1798368833712}'),
	('run_06639b5f8102b86d630d5b91141bc31e', 7, '{"type":"tool.started","call_id":"call_88bc08fadf82499e85be4de292df0792","repeatable":false,"connection":"8cd99a3f-023e-4c46-9031-59d677105383","at":1798368833712}'),
	('run_06639b5f840828908fa8443c9328c4ee', 3, '{"type":"run.warned","text":"Skipped offline: Missing UNSET environment variable","at":1798368833865}'),
	('run_06639b5f8102b86d630d5b91141bc31e', 8, '{"type":"tool.completed","call_id":"call_16954717e2d747cda468308c44435d37","status":"ok","parts":[{"type":"text","text":"NUL \u0000, a quote '', a backslash \\, a new line\nand Zoë 💶"}],"at":1798368833730}'),
	('run_06639b5f8102b86d630d5b91141bc31e', 9, '{"type":"tool.completed","call_id":"call_88bc08fadf82499e85be4de292df0792","status":"error","parts":[{"type":"text","text":"Refunds are closed."}],"at":1798368833737}'),
	('run_06639b5f8102b86d630d5b91141bc31e', 10, '{"type":"message.completed","message":{"role":"assistant","text":"Results: NUL \u0000, a quote '', a backslash \\, a new line\nand Zoë 💶 | Error: Refunds are closed. | Error: ''amount'' must be integer | Error: There is no tool named ''no_such_tool''. The tools are: bank_charge, bank_pay, bank_mail, bank_refund, bank_balance, bank_chart, bank_jingle, bank_statement, planning_write_todos, planning_read_todos, planning_write_file, planning_read_file, planning_list_files.","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":10,"at":1798368833765}'),
	('run_06639b5f8102b86d630d5b91141bc31e', 11, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368833766}'),
	('run_06639b5f840828908fa8443c9328c4ee', 1, '{"type":"run.started","at":1798368833833,"agent":"tolerant","definition":"RjdA-6jZRwOe3LsyzuTqrKAxAIw02v_AE66igOpVMAk","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"Hello","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b5f840828908fa8443c9328c4ee","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5f840828908fa8443c9328c4ee', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368833833}'),
	('run_06639b5f85f070ef9187e4ebfac4321d', 1, '{"type":"run.started","at":1798368833958,"agent":"accountant","definition":"oAawT0bypt-RZgKM2_TxvuxSx2ircgyMnMaFeHk9Sxo","model":"openai:json","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"Add it up","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b5f85f070ef9187e4ebfac4321d","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5f85f070ef9187e4ebfac4321d', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368833958}'),
	('run_06639b5f85f070ef9187e4ebfac4321d', 3, '{"type":"message.completed","message":{"role":"assistant","text":"{\"total\": 7}","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":21,"at":1798368834003}'),
	('run_06639b5f85f070ef9187e4ebfac4321d', 4, '{"type":"run.ended","status":"completed","stop_reason":"answer","output":{"total":7},"at":1798368834004}'),
	('run_06639b5f87bd60bccbc7d68e59d6473f', 3, '{"type":"message.completed","message":{"role":"assistant","text":"You said: Add it up","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":8,"at":1798368834101}'),
	('run_06639b5f87bd60bccbc7d68e59d6473f', 4, '{"type":"answer.rejected","text":"That answer cannot be used: The reply holds no complete JSON value.\nAnswer again, with only JSON that meets this schema:\n{\"type\":\"object\",\"required\":[\"total\"]}","at":1798368834102}'),
	('run_06639b5f87bd60bccbc7d68e59d6473f', 5, '{"type":"message.completed","message":{"role":"assistant","text":"You said: That answer cannot be used: The reply holds no complete JSON value.\nAnswer again, with only JSON that meets this schema:\n{\"type\":\"object\",\"required\":[\"total\"]}","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":16,"at":1798368834134}'),
	('run_06639b5f87bd60bccbc7d68e59d6473f', 6, '{"type":"run.ended","status":"failed","error":{"type":"ai_request_error","message":"The model''s answer does not meet output_schema, even after a correction: ''total'' is required","status":502,"code":"invalid_output","run_id":"run_06639b5f87bd60bccbc7d68e59d6473f"},"at":1798368834155}'),
	('run_06639b5f8bdc10aafc10eca9db938cf9', 6, '{"type":"run.ended","status":"failed","error":{"type":"ai_request_error","message":"The provider of model ''openai:fake'' refused the request (HTTP 400). Check the model''s name and its model_options. The provider said: out of ideas","status":502,"run_id":"run_06639b5f8bdc10aafc10eca9db938cf9"},"at":1798368834424}'),
	('run_06639b5f8e12787fa27977d62f9e901b', 10, '{"type":"message.completed","message":{"role":"assistant","text":"Results: Error: This call was denied, and was not run. Reason: Nobody decided before the approval expired.","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":22,"at":1798368834801}'),
	('run_06639b5f8e12787fa27977d62f9e901b', 11, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368834802}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 1, '{"type":"run.started","at":1798368834892,"agent":"director","definition":"mEMKZ-Pzo2xSfvlVz5Asm7EcACXReBfbxCyjnUA3IZ4","model":"openai:fake","targets":[],"message":"[[[\"subagent_boss\",{\"message\":\"[[[\\\"subagent_teller\\\",{\\\"message\\\":\\\"[[[\\\\\\\"bank_chart\\\\\\\",{}]]]\\\"}],[\\\"subagent_teller\\\",{\\\"message\\\":\\\"[\\\\\\\"fail\\\\\\\"]\\\"}]]]\"}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b5f9430e0cec7c9a00186017a6f","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368834892}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 19, '{"type":"message.completed","message":{"role":"assistant","text":"Results: Results: Sales:\n[image: image/png]\nCosts:\n[image: image/gif] | Error: Agent ''teller'' failed (The provider of model ''openai:fake'' refused the request (HTTP 400). Check the model''s name and its model_options. The provider said: out of ideas) before it had answered.","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":17,"at":1798368835135,"run":1}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 20, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368835138,"run":1}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 21, '{"type":"tool.completed","call_id":"call_3f2f36d822d54093bf1aacb415e81a4e","status":"ok","parts":[{"type":"text","text":"Results: Results: Sales:\n[image: image/png]\nCosts:\n[image: image/gif] | Error: Agent ''teller'' failed (The provider of model ''openai:fake'' refused the request (HTTP 400). Check the model''s name and its model_options. The provider said: out of ideas) before it had answered."}],"at":1798368835138}'),
	('run_06639b5f99e9b8bf2ce67f65e4e8c5e9', 1, '{"type":"run.started","at":1798368835267,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_pay\",{\"amount\":5}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b5f99e9b8bf2ce67f65e4e8c5e9","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5f840828908fa8443c9328c4ee', 4, '{"type":"message.completed","message":{"role":"assistant","text":"You said: Hello","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":4,"at":1798368833878}'),
	('run_06639b5f840828908fa8443c9328c4ee', 5, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368833882}'),
	('run_06639b5f87bd60bccbc7d68e59d6473f', 1, '{"type":"run.started","at":1798368834076,"agent":"puzzled","definition":"DFjpojAe2LVwu5oExXggwSaANyIbOSm-_5IkJT5s6mc","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"Add it up","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b5f87bd60bccbc7d68e59d6473f","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5f87bd60bccbc7d68e59d6473f', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368834076}'),
	('run_06639b5f8a0b38ed1b82f6e4803b436d', 1, '{"type":"run.started","at":1798368834227,"agent":"limited","definition":"fv78PAqvT2WBrYWtbk-JpfigvF8daSyfOSAd6D9bqqE","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_charge\",{\"amount\":2}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b5f8a0b38ed1b82f6e4803b436d","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5f8a0b38ed1b82f6e4803b436d', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368834227}'),
	('run_06639b5f8a0b38ed1b82f6e4803b436d', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_232196763cc847459765d177abe31920","provider_id":"call_2_0","server":"bank","tool_name":"charge","arguments":{"amount":2}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":10,"at":1798368834270}'),
	('run_06639b5f8a0b38ed1b82f6e4803b436d', 4, '{"type":"tool.completed","call_id":"call_232196763cc847459765d177abe31920","status":"error","parts":[{"type":"text","text":"This call was not sent: the run stopped (max_turns)."}],"at":1798368834271}'),
	('run_06639b5f8a0b38ed1b82f6e4803b436d', 5, '{"type":"run.ended","status":"completed","stop_reason":"max_turns","at":1798368834271}'),
	('run_06639b5f8bdc10aafc10eca9db938cf9', 1, '{"type":"run.started","at":1798368834347,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_charge\",{\"amount\":3}]],\"fail\"]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b5f8bdc10aafc10eca9db938cf9","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5f8bdc10aafc10eca9db938cf9', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368834347}'),
	('run_06639b5f8bdc10aafc10eca9db938cf9', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_6c374674c1c04fef8e44bef92ee23e81","provider_id":"call_2_0","server":"bank","tool_name":"charge","arguments":{"amount":3}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":9,"at":1798368834376}'),
	('run_06639b5f8bdc10aafc10eca9db938cf9', 4, '{"type":"tool.started","call_id":"call_6c374674c1c04fef8e44bef92ee23e81","repeatable":false,"connection":"8cd99a3f-023e-4c46-9031-59d677105383","at":1798368834385}'),
	('run_06639b5f8bdc10aafc10eca9db938cf9', 5, '{"type":"tool.completed","call_id":"call_6c374674c1c04fef8e44bef92ee23e81","status":"ok","parts":[{"type":"text","text":"charge 3"}],"at":1798368834399}'),
	('run_06639b5f8e12787fa27977d62f9e901b', 1, '{"type":"run.started","at":1798368834491,"agent":"hasty","definition":"ZfGzpgX3vjeUdl5kU1_68HtwyobpwP6UN6vaTjhStvM","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_pay\",{\"amount\":4}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b5f8e12787fa27977d62f9e901b","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5f8e12787fa27977d62f9e901b', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368834491}'),
	('run_06639b5f8e12787fa27977d62f9e901b', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_243dec70d4094490a4966dd0de433746","provider_id":"call_2_0","server":"bank","tool_name":"pay","arguments":{"amount":4}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":14,"at":1798368834533}'),
	('run_06639b5f8e12787fa27977d62f9e901b', 4, '{"type":"approval.requested","call_id":"call_243dec70d4094490a4966dd0de433746","cause":"gated","expires_at":1798368834635,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"hang":{"type":"boolean"},"exit":{"type":"boolean"}},"additionalProperties":false},"at":1798368834535}'),
	('run_06639b5f8e12787fa27977d62f9e901b', 5, '{"type":"run.waiting","at":1798368834535}'),
	('run_06639b5f8e12787fa27977d62f9e901b', 6, '{"type":"approval.decided","call_id":"call_243dec70d4094490a4966dd0de433746","decision":"deny","by":null,"reason":"Nobody decided before the approval expired.","at":1798368834733}'),
	('run_06639b5f8e12787fa27977d62f9e901b', 7, '{"type":"run.released","background":true,"stream":false,"at":1798368834733}'),
	('run_06639b5f8e12787fa27977d62f9e901b', 8, '{"type":"run.claimed","worker":"162097a95f85","at":1798368834733}'),
	('run_06639b5f8e12787fa27977d62f9e901b', 9, '{"type":"tool.completed","call_id":"call_243dec70d4094490a4966dd0de433746","status":"denied","parts":[{"type":"text","text":"This call was denied, and was not run. Reason: Nobody decided before the approval expired."}],"at":1798368834763}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_3f2f36d822d54093bf1aacb415e81a4e","provider_id":"call_2_0","server":"subagent","tool_name":"boss","arguments":{"message":"[[[\"subagent_teller\",{\"message\":\"[[[\\\"bank_chart\\\",{}]]]\"}],[\"subagent_teller\",{\"message\":\"[\\\"fail\\\"]\"}]]]"}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":16,"at":1798368834936}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 4, '{"type":"tool.started","call_id":"call_3f2f36d822d54093bf1aacb415e81a4e","repeatable":true,"at":1798368834955}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 5, '{"type":"run.started","agent":"boss","definition":"mlJmx1kfOXYF_Th_t871ZBoVS1LL4AJ5n2a6oITLTRE","model":"openai:fake","targets":[],"call_id":"call_3f2f36d822d54093bf1aacb415e81a4e","message":"[[[\"subagent_teller\",{\"message\":\"[[[\\\"bank_chart\\\",{}]]]\"}],[\"subagent_teller\",{\"message\":\"[\\\"fail\\\"]\"}]]]","at":1798368834955}'),
	('run_06639b5f99e9b8bf2ce67f65e4e8c5e9', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368835267}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 6, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_eba197276d284338ad53189c9bb894de","provider_id":"call_2_0","server":"subagent","tool_name":"teller","arguments":{"message":"[[[\"bank_chart\",{}]]]"}},{"id":"call_08a26fe4745948e4873530d08d31ee20","provider_id":"call_2_1","server":"subagent","tool_name":"teller","arguments":{"message":"[\"fail\"]"}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":3,"at":1798368834959,"run":1}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 7, '{"type":"tool.started","call_id":"call_eba197276d284338ad53189c9bb894de","repeatable":true,"at":1798368834960,"run":1}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 8, '{"type":"run.started","agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"call_id":"call_eba197276d284338ad53189c9bb894de","message":"[[[\"bank_chart\",{}]]]","at":1798368834960,"run":1}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 9, '{"type":"tool.started","call_id":"call_08a26fe4745948e4873530d08d31ee20","repeatable":true,"at":1798368834960,"run":1}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 10, '{"type":"run.started","agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"call_id":"call_08a26fe4745948e4873530d08d31ee20","message":"[\"fail\"]","at":1798368834960,"run":1}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 11, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_6fcfe91c47844b4da37dd5d00cc8bb35","provider_id":"call_2_0","server":"bank","tool_name":"chart","arguments":{}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":12,"at":1798368834986,"run":2}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 12, '{"type":"tool.started","call_id":"call_6fcfe91c47844b4da37dd5d00cc8bb35","repeatable":true,"connection":"8cd99a3f-023e-4c46-9031-59d677105383","at":1798368834990,"run":2}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 13, '{"type":"run.ended","status":"failed","error":{"type":"ai_request_error","message":"The provider of model ''openai:fake'' refused the request (HTTP 400). Check the model''s name and its model_options. The provider said: out of ideas","status":502,"run_id":"run_06639b5f9430e0cec7c9a00186017a6f_3"},"at":1798368835008,"run":3}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 14, '{"type":"tool.completed","call_id":"call_08a26fe4745948e4873530d08d31ee20","status":"error","parts":[{"type":"text","text":"Agent ''teller'' failed (The provider of model ''openai:fake'' refused the request (HTTP 400). Check the model''s name and its model_options. The provider said: out of ideas) before it had answered."}],"at":1798368835013,"run":1}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 15, '{"type":"tool.completed","call_id":"call_6fcfe91c47844b4da37dd5d00cc8bb35","status":"ok","parts":[{"type":"text","text":"Sales:"},{"type":"image","data":"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==","mime_type":"image/png"},{"type":"text","text":"Costs:"},{"type":"image","data":"R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7","mime_type":"image/gif"}],"at":1798368835057,"run":2}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 16, '{"type":"message.completed","message":{"role":"assistant","text":"Results: Sales:\n[image: image/png]\nCosts:\n[image: image/gif]","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":4,"at":1798368835092,"run":2}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 17, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368835093,"run":2}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 18, '{"type":"tool.completed","call_id":"call_eba197276d284338ad53189c9bb894de","status":"ok","parts":[{"type":"text","text":"Results: Sales:\n[image: image/png]\nCosts:\n[image: image/gif]"}],"at":1798368835093,"run":1}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 22, '{"type":"message.completed","message":{"role":"assistant","text":"Results: Results: Results: Sales:\n[image: image/png]\nCosts:\n[image: image/gif] | Error: Agent ''teller'' failed (The provider of model ''openai:fake'' refused the request (HTTP 400). Check the model''s name and its model_options. The provider said: out of ideas) before it had answered.","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":11,"at":1798368835180}'),
	('run_06639b5f9430e0cec7c9a00186017a6f', 23, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368835181}'),
	('run_06639b5f99e9b8bf2ce67f65e4e8c5e9', 6, '{"type":"tool.completed","call_id":"call_51c54b597ad14be39b051a6970cffbeb","status":"error","parts":[{"type":"text","text":"This call was not sent: the run was cancelled."}],"at":1798368835369}'),
	('run_06639b5f99e9b8bf2ce67f65e4e8c5e9', 7, '{"type":"run.ended","status":"cancelled","at":1798368835369}'),
	('run_06639b5fa6c2c889468e65f7704a819e', 6, '{"type":"tool.completed","call_id":"call_8d49093c80f64fb6b22bf2d69e72dcc6","status":"ok","parts":[{"type":"text","text":"[pending] Count the cash"}],"at":1798368836241}'),
	('run_06639b5fa6c2c889468e65f7704a819e', 7, '{"type":"tool.completed","call_id":"call_24d1290b3ad746ba9b77877c5a5d0680","status":"ok","parts":[{"type":"text","text":"Wrote a.md."}],"at":1798368836241}'),
	('run_06639b5fa6c2c889468e65f7704a819e', 8, '{"type":"message.completed","message":{"role":"assistant","text":"Results: Wrote a.md. | [pending] Count the cash","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":16,"at":1798368836274}'),
	('run_06639b5fa6c2c889468e65f7704a819e', 9, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368836274}'),
	('run_06639b5fad815889849da80645f31840', 3, '{"type":"message.completed","message":{"role":"assistant","text":"You said: Did it go?","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":2,"at":1798368836590}'),
	('run_06639b5fad815889849da80645f31840', 4, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368836591}'),
	('run_06639b5faeeca004f47657c690ba68ce', 9, '{"type":"model.notified","text":"The connection to ''bank'' was opened anew. State that the server kept from earlier calls may be gone.","at":1798368836759}'),
	('run_06639b5faeeca004f47657c690ba68ce', 10, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_a112c90e7bfa4b59adc916df1bae9a18","provider_id":"call_6_0","server":"bank","tool_name":"balance","arguments":{}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":8,"at":1798368836768}'),
	('run_06639b5faeeca004f47657c690ba68ce', 11, '{"type":"tool.started","call_id":"call_a112c90e7bfa4b59adc916df1bae9a18","repeatable":true,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368837943}'),
	('run_06639b5faeeca004f47657c690ba68ce', 12, '{"type":"tool.completed","call_id":"call_a112c90e7bfa4b59adc916df1bae9a18","status":"ok","parts":[{"type":"text","text":"balance done"}],"at":1798368837964}'),
	('run_06639b5f99e9b8bf2ce67f65e4e8c5e9', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_51c54b597ad14be39b051a6970cffbeb","provider_id":"call_2_0","server":"bank","tool_name":"pay","arguments":{"amount":5}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":21,"at":1798368835318}'),
	('run_06639b5f99e9b8bf2ce67f65e4e8c5e9', 4, '{"type":"approval.requested","call_id":"call_51c54b597ad14be39b051a6970cffbeb","cause":"gated","expires_at":4952055235321,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"hang":{"type":"boolean"},"exit":{"type":"boolean"}},"additionalProperties":false},"at":1798368835321}'),
	('run_06639b5f99e9b8bf2ce67f65e4e8c5e9', 5, '{"type":"run.waiting","at":1798368835321}'),
	('run_06639b5f9be9701b3b4207b342a6eae3', 1, '{"type":"run.started","at":1798368835410,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_chart\",{}],[\"bank_jingle\",{}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"media","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5f9be9701b3b4207b342a6eae3', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368835410}'),
	('run_06639b5f9be9701b3b4207b342a6eae3', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_bd9d4a9c955345cd9d8b100eed4b87b6","provider_id":"call_2_0","server":"bank","tool_name":"chart","arguments":{}},{"id":"call_6e0f8b6eddd7432d87b4dcb213da818e","provider_id":"call_2_1","server":"bank","tool_name":"jingle","arguments":{}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":9,"at":1798368835451}'),
	('run_06639b5f9be9701b3b4207b342a6eae3', 4, '{"type":"tool.started","call_id":"call_bd9d4a9c955345cd9d8b100eed4b87b6","repeatable":true,"connection":"8cd99a3f-023e-4c46-9031-59d677105383","at":1798368835463}'),
	('run_06639b5f9be9701b3b4207b342a6eae3', 5, '{"type":"tool.started","call_id":"call_6e0f8b6eddd7432d87b4dcb213da818e","repeatable":true,"connection":"8cd99a3f-023e-4c46-9031-59d677105383","at":1798368835463}'),
	('run_06639b5f9be9701b3b4207b342a6eae3', 6, '{"type":"tool.completed","call_id":"call_bd9d4a9c955345cd9d8b100eed4b87b6","status":"ok","parts":[{"type":"text","text":"Sales:"},{"type":"image","data":"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==","mime_type":"image/png"},{"type":"text","text":"Costs:"},{"type":"image","data":"R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7","mime_type":"image/gif"}],"at":1798368835488}'),
	('run_06639b5f9be9701b3b4207b342a6eae3', 7, '{"type":"tool.completed","call_id":"call_6e0f8b6eddd7432d87b4dcb213da818e","status":"ok","parts":[{"type":"audio","data":"UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA=","mime_type":"audio/wav"}],"at":1798368835488}'),
	('run_06639b5f9be9701b3b4207b342a6eae3', 8, '{"type":"message.completed","message":{"role":"assistant","text":"Results: Sales:\n[image: image/png]\nCosts:\n[image: image/gif] | [audio: audio/wav]","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":9,"at":1798368835516}'),
	('run_06639b5f9be9701b3b4207b342a6eae3', 9, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368835516}'),
	('run_06639b5f9e6a105b99fb1848332fc0af', 1, '{"type":"run.started","at":1798368835565,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_chart\",{}],[\"bank_statement\",{}]]]","context":{"page":2},"accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"media","turn":2,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5f9e6a105b99fb1848332fc0af', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368835565}'),
	('run_06639b5f9e6a105b99fb1848332fc0af', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_702dcaac63254c46a928756a1445c2ad","provider_id":"call_8_0","server":"bank","tool_name":"chart","arguments":{}},{"id":"call_fb1017dffb4b499ea5b046ef381322df","provider_id":"call_8_1","server":"bank","tool_name":"statement","arguments":{}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":3,"at":1798368835616}'),
	('run_06639b5f9e6a105b99fb1848332fc0af', 4, '{"type":"tool.started","call_id":"call_702dcaac63254c46a928756a1445c2ad","repeatable":true,"connection":"8cd99a3f-023e-4c46-9031-59d677105383","at":1798368835617}'),
	('run_06639b5f9e6a105b99fb1848332fc0af', 5, '{"type":"tool.started","call_id":"call_fb1017dffb4b499ea5b046ef381322df","repeatable":true,"connection":"8cd99a3f-023e-4c46-9031-59d677105383","at":1798368835617}'),
	('run_06639b5f9e6a105b99fb1848332fc0af', 6, '{"type":"tool.completed","call_id":"call_702dcaac63254c46a928756a1445c2ad","status":"ok","parts":[{"type":"text","text":"Sales:"},{"type":"image","data":"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==","mime_type":"image/png"},{"type":"text","text":"Costs:"},{"type":"image","data":"R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7","mime_type":"image/gif"}],"at":1798368835642}'),
	('run_06639b5f9e6a105b99fb1848332fc0af', 7, '{"type":"tool.completed","call_id":"call_fb1017dffb4b499ea5b046ef381322df","status":"ok","parts":[{"type":"text","text":"NUL \u0000, a quote '', a backslash \\, a new line\nand Zoë 💶"}],"at":1798368835642}'),
	('run_06639b5f9e6a105b99fb1848332fc0af', 8, '{"type":"message.completed","message":{"role":"assistant","text":"Results: Sales:\n[image: image/png]\nCosts:\n[image: image/gif] | NUL \u0000, a quote '', a backslash \\, a new line\nand Zoë 💶","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":7,"at":1798368835664}'),
	('run_06639b5f9e6a105b99fb1848332fc0af', 9, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368835665}'),
	('run_06639b5fa0b018e69d145e5eaacfac60', 1, '{"type":"run.started","at":1798368835718,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"Mine","accepted":{"caller":{"name":"other","admin":false,"agents":["tell*"],"tenants":["shop"],"external_agents":[],"approve":false,"token_id":"f5940eaec109f6af"},"thread_id":"media","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5fa0b018e69d145e5eaacfac60', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368835718}'),
	('run_06639b5fa0b018e69d145e5eaacfac60', 3, '{"type":"message.completed","message":{"role":"assistant","text":"You said: Mine","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":6,"at":1798368835765}'),
	('run_06639b5fa0b018e69d145e5eaacfac60', 4, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368835766}'),
	('run_06639b5fa25dc84ff8e2bcbac8b4976e', 1, '{"type":"run.started","at":1798368835825,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_pay\",{\"amount\":10}],[\"bank_pay\",{\"amount\":11}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"decided","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5fa25dc84ff8e2bcbac8b4976e', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368835825}'),
	('run_06639b5fa25dc84ff8e2bcbac8b4976e', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_5e6bc6cb9baa4de8959625fdeff241da","provider_id":"call_2_0","server":"bank","tool_name":"pay","arguments":{"amount":10}},{"id":"call_6336cff652e748eda106683a605d4261","provider_id":"call_2_1","server":"bank","tool_name":"pay","arguments":{"amount":11}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":4,"at":1798368835856}'),
	('run_06639b5fa25dc84ff8e2bcbac8b4976e', 4, '{"type":"approval.requested","call_id":"call_5e6bc6cb9baa4de8959625fdeff241da","cause":"gated","expires_at":4952055235862,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"hang":{"type":"boolean"},"exit":{"type":"boolean"}},"additionalProperties":false},"at":1798368835862}'),
	('run_06639b5fa25dc84ff8e2bcbac8b4976e', 5, '{"type":"approval.requested","call_id":"call_6336cff652e748eda106683a605d4261","cause":"gated","expires_at":4952055235862,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"hang":{"type":"boolean"},"exit":{"type":"boolean"}},"additionalProperties":false},"at":1798368835862}'),
	('run_06639b5fa25dc84ff8e2bcbac8b4976e', 6, '{"type":"run.waiting","at":1798368835862}'),
	('run_06639b5fcbcf287dc5a87cdc05cc4124', 1, '{"type":"run.started","at":1798368838541,"agent":"chat","definition":"jp0u9lgEi9gFjUM_3WOnqm7xvlUOFoSgashk9EFDyxw","model":"openai:thinker","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"Please pay","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"chat","turn":2,"doubts":[],"background":false,"stream":true,"has_key":false}}'),
	('run_06639b5fcbcf287dc5a87cdc05cc4124', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368838541}'),
	('run_06639b5fcbcf287dc5a87cdc05cc4124', 3, '{"type":"message.completed","message":{"role":"assistant","text":"One moment.","calls":[{"id":"call_65a1289bec954703bab8e7eaf30c7ccd","provider_id":"call_46","server":"bank","tool_name":"pay","arguments":{"amount":70}},{"id":"call_fd1b6eeeb87d41f5bc774bd821c404ca","provider_id":"call_47","server":"bank","tool_name":"balance","arguments":{}}],"native":{"provider":"openai@chat-server.invalid","data":[{"own":{"reasoning_content":"Thought 8"}},{"text":11},{"call":0},{"call":1}]}},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":12,"at":1798368838572}'),
	('run_06639b5fcbcf287dc5a87cdc05cc4124', 4, '{"type":"approval.requested","call_id":"call_65a1289bec954703bab8e7eaf30c7ccd","cause":"gated","expires_at":4952055238574,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"hang":{"type":"boolean"},"exit":{"type":"boolean"}},"additionalProperties":false},"at":1798368838574}'),
	('run_06639b5fcbcf287dc5a87cdc05cc4124', 5, '{"type":"run.waiting","at":1798368838574}'),
	('run_06639b5fcd1b308321427e034a9a1b9b', 3, '{"type":"message.completed","message":{"role":"assistant","text":"One moment.","calls":[{"id":"call_f7ae3f15efff49469e6fe303e6578357","provider_id":"toolu_1","server":"bank","tool_name":"chart","arguments":{"amount":70}},{"id":"call_43f373c8890e417fac3a1acf3d918995","provider_id":"toolu_2","server":"bank","tool_name":"balance","arguments":{}}],"native":{"provider":"anthropic","data":[{"own":{"type":"thinking","thinking":"Thought 1","signature":"anthropic:Thought 1"}},{"text":11},{"call":0},{"call":1}]}},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":642,"at":1798368839300}'),
	('run_06639b5fcd1b308321427e034a9a1b9b', 4, '{"type":"tool.started","call_id":"call_f7ae3f15efff49469e6fe303e6578357","repeatable":true,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368839311}'),
	('run_06639b5fcd1b308321427e034a9a1b9b', 5, '{"type":"tool.started","call_id":"call_43f373c8890e417fac3a1acf3d918995","repeatable":true,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368839311}'),
	('run_06639b5fcd1b308321427e034a9a1b9b', 6, '{"type":"tool.completed","call_id":"call_f7ae3f15efff49469e6fe303e6578357","status":"ok","parts":[{"type":"text","text":"Sales:"},{"type":"image","data":"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==","mime_type":"image/png"},{"type":"text","text":"Costs:"},{"type":"image","data":"R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7","mime_type":"image/gif"}],"at":1798368839338}'),
	('run_06639b5fcd1b308321427e034a9a1b9b', 7, '{"type":"tool.completed","call_id":"call_43f373c8890e417fac3a1acf3d918995","status":"ok","parts":[{"type":"text","text":"balance done"}],"at":1798368839338}'),
	('run_06639b5fcd1b308321427e034a9a1b9b', 8, '{"type":"message.completed","message":{"role":"assistant","text":"That is done.","calls":[],"native":{"provider":"anthropic","data":[{"own":{"type":"thinking","thinking":"Thought 3","signature":"anthropic:Thought 3"}},{"text":13}]}},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":10,"at":1798368839356}'),
	('run_06639b5fcd1b308321427e034a9a1b9b', 9, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368839362}'),
	('run_06639b5fdae288ee7476700f89a82eb0', 1, '{"type":"run.started","at":1798368839527,"agent":"gemini","definition":"If5ZFEclSdfFNg_A3E0gGEyG9-wKzgLKYhaU9wd7DiY","model":"gemini:gemini-3-pro-preview","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"Please chart","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"gemini","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5fdae288ee7476700f89a82eb0', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368839527}'),
	('run_06639b5fdae288ee7476700f89a82eb0', 6, '{"type":"tool.completed","call_id":"call_d951bcfd4aa549619c6dba1e17f9fd70","status":"ok","parts":[{"type":"text","text":"Sales:"},{"type":"image","data":"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==","mime_type":"image/png"},{"type":"text","text":"Costs:"},{"type":"image","data":"R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7","mime_type":"image/gif"}],"at":1798368839887}'),
	('run_06639b5fdae288ee7476700f89a82eb0', 7, '{"type":"tool.completed","call_id":"call_1f986e68dfbb4581ab2266dbedebd9b6","status":"ok","parts":[{"type":"text","text":"balance done"}],"at":1798368839887}'),
	('run_06639b602925b09325de92443d267d9e', 7, '{"type":"tool.started","call_id":"call_05ab4a0e1b144671b2e9ec961aac211c","repeatable":false,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368844724,"run":1}'),
	('run_06639b5fa25dc84ff8e2bcbac8b4976e', 7, '{"type":"approval.decided","call_id":"call_5e6bc6cb9baa4de8959625fdeff241da","decision":"approve","by":"approver","arguments":{"amount":12},"at":1798368835972}'),
	('run_06639b5fa25dc84ff8e2bcbac8b4976e', 8, '{"type":"approval.decided","call_id":"call_6336cff652e748eda106683a605d4261","decision":"deny","by":"approver","reason":"Too much","at":1798368835972}'),
	('run_06639b5fa25dc84ff8e2bcbac8b4976e', 9, '{"type":"run.released","background":false,"stream":false,"at":1798368835972}'),
	('run_06639b5fa25dc84ff8e2bcbac8b4976e', 10, '{"type":"run.claimed","worker":"162097a95f85","at":1798368835972}'),
	('run_06639b5fa25dc84ff8e2bcbac8b4976e', 11, '{"type":"tool.completed","call_id":"call_6336cff652e748eda106683a605d4261","status":"denied","parts":[{"type":"text","text":"This call was denied, and was not run. Reason: Too much"}],"at":1798368836014}'),
	('run_06639b5fa25dc84ff8e2bcbac8b4976e', 12, '{"type":"tool.started","call_id":"call_5e6bc6cb9baa4de8959625fdeff241da","repeatable":false,"connection":"8cd99a3f-023e-4c46-9031-59d677105383","at":1798368836014}'),
	('run_06639b5fa25dc84ff8e2bcbac8b4976e', 13, '{"type":"tool.completed","call_id":"call_5e6bc6cb9baa4de8959625fdeff241da","status":"ok","parts":[{"type":"text","text":"pay 12"}],"at":1798368836046}'),
	('run_06639b5fa25dc84ff8e2bcbac8b4976e', 14, '{"type":"message.completed","message":{"role":"assistant","text":"Results: pay 12\n[The approver changed the arguments of this call to {\"amount\":12}] | Error: This call was denied, and was not run. Reason: Too much","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":10,"at":1798368836072}'),
	('run_06639b5fa25dc84ff8e2bcbac8b4976e', 15, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368836073}'),
	('run_06639b5fa6c2c889468e65f7704a819e', 1, '{"type":"run.started","at":1798368836111,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"planning_write_file\",{\"path\":\"a.md\",\"content\":\"kept\"}],[\"planning_write_todos\",{\"todos\":[{\"content\":\"Count the cash\",\"status\":\"pending\"}]}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"notes","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5fa6c2c889468e65f7704a819e', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368836111}'),
	('run_06639b5fa6c2c889468e65f7704a819e', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_24d1290b3ad746ba9b77877c5a5d0680","provider_id":"call_2_0","server":"planning","tool_name":"write_file","arguments":{"path":"a.md","content":"kept"}},{"id":"call_8d49093c80f64fb6b22bf2d69e72dcc6","provider_id":"call_2_1","server":"planning","tool_name":"write_todos","arguments":{"todos":[{"content":"Count the cash","status":"pending"}]}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":7,"at":1798368836142}'),
	('run_06639b5fa6c2c889468e65f7704a819e', 4, '{"type":"tool.started","call_id":"call_24d1290b3ad746ba9b77877c5a5d0680","repeatable":true,"connection":"planning","at":1798368836167}'),
	('run_06639b5fa6c2c889468e65f7704a819e', 5, '{"type":"tool.started","call_id":"call_8d49093c80f64fb6b22bf2d69e72dcc6","repeatable":true,"connection":"planning","at":1798368836167}'),
	('run_06639b5fa9fb00e6e69bced65aec30fe', 1, '{"type":"run.started","at":1798368836323,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_mail\",{\"amount\":13,\"hang\":true}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"unknown","turn":1,"doubts":[],"background":true,"stream":false,"has_key":false}}'),
	('run_06639b5fa9fb00e6e69bced65aec30fe', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368836323}'),
	('run_06639b5fa9fb00e6e69bced65aec30fe', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_589bd0754820419bab60928d7b7ad387","provider_id":"call_2_0","server":"bank","tool_name":"mail","arguments":{"amount":13,"hang":true}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":32,"at":1798368836388}'),
	('run_06639b5fa9fb00e6e69bced65aec30fe', 4, '{"type":"tool.started","call_id":"call_589bd0754820419bab60928d7b7ad387","repeatable":false,"connection":"8cd99a3f-023e-4c46-9031-59d677105383","at":1798368836419}'),
	('run_06639b5fa9fb00e6e69bced65aec30fe', 5, '{"type":"tool.completed","call_id":"call_589bd0754820419bab60928d7b7ad387","status":"unknown","parts":[{"type":"text","text":"The outcome of this call is unknown: it was sent, and it may have run. Do not assume that it failed. Calling this tool again will need a person''s approval. No result came: the run was cancelled."}],"at":1798368836490}'),
	('run_06639b5fa9fb00e6e69bced65aec30fe', 6, '{"type":"run.ended","status":"cancelled","at":1798368836490}'),
	('run_06639b5fad815889849da80645f31840', 1, '{"type":"run.started","at":1798368836561,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"Did it go?","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"unknown","turn":2,"doubts":["bank/mail"],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5fad815889849da80645f31840', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368836561}'),
	('run_06639b5faeeca004f47657c690ba68ce', 1, '{"type":"run.started","at":1798368836646,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_balance\",{}]],[[\"bank_mail\",{\"amount\":15,\"exit\":true}]],[[\"bank_balance\",{}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"crashed","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5faeeca004f47657c690ba68ce', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368836646}'),
	('run_06639b5faeeca004f47657c690ba68ce', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_a377325d846c42faa7b93921db2c0c31","provider_id":"call_2_0","server":"bank","tool_name":"balance","arguments":{}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":5,"at":1798368836675}'),
	('run_06639b5faeeca004f47657c690ba68ce', 4, '{"type":"tool.started","call_id":"call_a377325d846c42faa7b93921db2c0c31","repeatable":true,"connection":"8cd99a3f-023e-4c46-9031-59d677105383","at":1798368836676}'),
	('run_06639b5fcd1b308321427e034a9a1b9b', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368838624}'),
	('run_06639b5faeeca004f47657c690ba68ce', 5, '{"type":"tool.completed","call_id":"call_a377325d846c42faa7b93921db2c0c31","status":"ok","parts":[{"type":"text","text":"balance done"}],"at":1798368836696}'),
	('run_06639b5faeeca004f47657c690ba68ce', 6, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_7ad31ae54f774b32a9f2e5478cd317d9","provider_id":"call_4_0","server":"bank","tool_name":"mail","arguments":{"amount":15,"exit":true}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":6,"at":1798368836716}'),
	('run_06639b5faeeca004f47657c690ba68ce', 7, '{"type":"tool.started","call_id":"call_7ad31ae54f774b32a9f2e5478cd317d9","repeatable":false,"connection":"8cd99a3f-023e-4c46-9031-59d677105383","at":1798368836723}'),
	('run_06639b5faeeca004f47657c690ba68ce', 8, '{"type":"tool.completed","call_id":"call_7ad31ae54f774b32a9f2e5478cd317d9","status":"unknown","parts":[{"type":"text","text":"The outcome of this call is unknown: it was sent, and it may have run. Do not assume that it failed. Calling this tool again will need a person''s approval. No result came: MCP server ''bank'': ''node'' exited with code 1."}],"at":1798368836744}'),
	('run_06639b5fc44190d837524e3e29875038', 1, '{"type":"run.started","at":1798368838043,"agent":"forgetful","definition":"J26SGWPSC96WRZcH2kavWYoIilQdGPwePV_JGYIehEg","model":"openai:fake","targets":[],"message":"Story 1: and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, ","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"long","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5fc44190d837524e3e29875038', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368838043}'),
	('run_06639b5fc44190d837524e3e29875038', 3, '{"type":"message.completed","message":{"role":"assistant","text":"You said: Story 1: and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, ","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":14,"at":1798368838078}'),
	('run_06639b5fc44190d837524e3e29875038', 4, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368838078}'),
	('run_06639b5fc56a70728866a07f7c2152af', 3, '{"type":"message.completed","message":{"role":"assistant","text":"You said: Story 2: and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, ","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":11,"at":1798368838165}'),
	('run_06639b5fc56a70728866a07f7c2152af', 4, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368838166}'),
	('run_06639b5fc825a857b5c8e61b81f319d1', 3, '{"type":"thread.summarised","summary":{"text":"The customer told several long stories.","through_turn":2},"usage":{"input_tokens":10,"output_tokens":5},"at":1798368838344}'),
	('run_06639b5fc825a857b5c8e61b81f319d1', 4, '{"type":"message.completed","message":{"role":"assistant","text":"You said: Story 4: and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, ","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":9,"at":1798368838353}'),
	('run_06639b5fc825a857b5c8e61b81f319d1', 5, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368838354}'),
	('run_06639b5fc9e2f8bacfd46f35d7c4b56e', 1, '{"type":"run.started","at":1798368838415,"agent":"chat","definition":"jp0u9lgEi9gFjUM_3WOnqm7xvlUOFoSgashk9EFDyxw","model":"openai:thinker","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"Please chart","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"chat","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5fc9e2f8bacfd46f35d7c4b56e', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368838415}'),
	('run_06639b5fc9e2f8bacfd46f35d7c4b56e', 3, '{"type":"message.completed","message":{"role":"assistant","text":"One moment.","calls":[{"id":"call_b3896b5908c840a09816f9c28df613af","provider_id":"call_42","server":"bank","tool_name":"chart","arguments":{"amount":70}},{"id":"call_746fc4c27ee0407682319824beaa6578","provider_id":"call_43","server":"bank","tool_name":"balance","arguments":{}}],"native":{"provider":"openai@chat-server.invalid","data":[{"own":{"reasoning_content":"Thought 2"}},{"text":11},{"call":0},{"call":1}]}},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":10,"at":1798368838442}'),
	('run_06639b5fc9e2f8bacfd46f35d7c4b56e', 4, '{"type":"tool.started","call_id":"call_b3896b5908c840a09816f9c28df613af","repeatable":true,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368838445}'),
	('run_06639b5fc9e2f8bacfd46f35d7c4b56e', 5, '{"type":"tool.started","call_id":"call_746fc4c27ee0407682319824beaa6578","repeatable":true,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368838445}'),
	('run_06639b5fc9e2f8bacfd46f35d7c4b56e', 6, '{"type":"tool.completed","call_id":"call_b3896b5908c840a09816f9c28df613af","status":"ok","parts":[{"type":"text","text":"Sales:"},{"type":"image","data":"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==","mime_type":"image/png"},{"type":"text","text":"Costs:"},{"type":"image","data":"R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7","mime_type":"image/gif"}],"at":1798368838462}'),
	('run_06639b5fc9e2f8bacfd46f35d7c4b56e', 7, '{"type":"tool.completed","call_id":"call_746fc4c27ee0407682319824beaa6578","status":"ok","parts":[{"type":"text","text":"balance done"}],"at":1798368838465}'),
	('run_06639b5fc9e2f8bacfd46f35d7c4b56e', 8, '{"type":"message.completed","message":{"role":"assistant","text":"That is done.","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":6,"at":1798368838489}'),
	('run_06639b5fc9e2f8bacfd46f35d7c4b56e', 9, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368838490}'),
	('run_06639b5fcd1b308321427e034a9a1b9b', 1, '{"type":"run.started","at":1798368838624,"agent":"anthropic","definition":"qb_NpnbmFj95ZdLf5LAY242dKVKZh3zvKS9l57QR-zQ","model":"anthropic:claude-sonnet-4-5","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"Please chart","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"anthropic","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5faeeca004f47657c690ba68ce', 13, '{"type":"message.completed","message":{"role":"assistant","text":"Results: balance done | Error: The outcome of this call is unknown: it was sent, and it may have run. Do not assume that it failed. Calling this tool again will need a person''s approval. No result came: MCP server ''bank'': ''node'' exited with code 1.\n[The connection to ''bank'' was opened anew. State that the server kept from earlier calls may be gone.] | balance done","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":15,"at":1798368837986}'),
	('run_06639b5faeeca004f47657c690ba68ce', 14, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368837987}'),
	('run_06639b5fc56a70728866a07f7c2152af', 1, '{"type":"run.started","at":1798368838124,"agent":"forgetful","definition":"J26SGWPSC96WRZcH2kavWYoIilQdGPwePV_JGYIehEg","model":"openai:fake","targets":[],"message":"Story 2: and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, ","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"long","turn":2,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5fc56a70728866a07f7c2152af', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368838124}'),
	('run_06639b5fc6d5b82f86a4c0badc458311', 1, '{"type":"run.started","at":1798368838214,"agent":"forgetful","definition":"J26SGWPSC96WRZcH2kavWYoIilQdGPwePV_JGYIehEg","model":"openai:fake","targets":[],"message":"Story 3: and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, ","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"long","turn":3,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5fc6d5b82f86a4c0badc458311', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368838214}'),
	('run_06639b5fc6d5b82f86a4c0badc458311', 3, '{"type":"message.completed","message":{"role":"assistant","text":"You said: Story 3: and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, ","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":6,"at":1798368838246}'),
	('run_06639b5fc6d5b82f86a4c0badc458311', 4, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368838247}'),
	('run_06639b5fc825a857b5c8e61b81f319d1', 1, '{"type":"run.started","at":1798368838302,"agent":"forgetful","definition":"J26SGWPSC96WRZcH2kavWYoIilQdGPwePV_JGYIehEg","model":"openai:fake","targets":[],"message":"Story 4: and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, and so on, ","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"long","turn":4,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5fc825a857b5c8e61b81f319d1', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368838302}'),
	('run_06639b5fd911b04ddfda54db2af8fc28', 1, '{"type":"run.started","at":1798368839420,"agent":"anthropic","definition":"qb_NpnbmFj95ZdLf5LAY242dKVKZh3zvKS9l57QR-zQ","model":"anthropic:claude-sonnet-4-5","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"Please pay","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"anthropic","turn":2,"doubts":[],"background":false,"stream":true,"has_key":false}}'),
	('run_06639b5fd911b04ddfda54db2af8fc28', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368839420}'),
	('run_06639b5fd911b04ddfda54db2af8fc28', 3, '{"type":"message.completed","message":{"role":"assistant","text":"One moment.","calls":[{"id":"call_f9bdd7f8e20d4731bf072d149f173eca","provider_id":"toolu_5","server":"bank","tool_name":"pay","arguments":{"amount":70}},{"id":"call_a71ebb25c7654578b9761ee9b30761cc","provider_id":"toolu_6","server":"bank","tool_name":"balance","arguments":{}}],"native":{"provider":"anthropic","data":[{"own":{"type":"thinking","thinking":"Thought 5","signature":"anthropic:Thought 5"}},{"text":11},{"call":0},{"call":1}]}},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":11,"at":1798368839459}'),
	('run_06639b5fd911b04ddfda54db2af8fc28', 4, '{"type":"approval.requested","call_id":"call_f9bdd7f8e20d4731bf072d149f173eca","cause":"gated","expires_at":4952055239462,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"hang":{"type":"boolean"},"exit":{"type":"boolean"}},"additionalProperties":false},"at":1798368839463}'),
	('run_06639b5fd911b04ddfda54db2af8fc28', 5, '{"type":"run.waiting","at":1798368839463}'),
	('run_06639b5fdae288ee7476700f89a82eb0', 3, '{"type":"message.completed","message":{"role":"assistant","text":"One moment.","calls":[{"id":"call_d951bcfd4aa549619c6dba1e17f9fd70","server":"bank","tool_name":"chart","arguments":{"amount":70}},{"id":"call_1f986e68dfbb4581ab2266dbedebd9b6","server":"bank","tool_name":"balance","arguments":{}}],"native":{"provider":"gemini","data":[{"text":11},{"call":0,"own":{"thoughtSignature":"gemini:Thought 1"}},{"call":1}]}},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":151,"at":1798368839723}'),
	('run_06639b5fdae288ee7476700f89a82eb0', 4, '{"type":"tool.started","call_id":"call_d951bcfd4aa549619c6dba1e17f9fd70","repeatable":true,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368839761}'),
	('run_06639b5fdae288ee7476700f89a82eb0', 5, '{"type":"tool.started","call_id":"call_1f986e68dfbb4581ab2266dbedebd9b6","repeatable":true,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368839761}'),
	('run_06639b5fe3fe907088d249489bfc082d', 1, '{"type":"run.started","at":1798368840127,"agent":"gemini","definition":"If5ZFEclSdfFNg_A3E0gGEyG9-wKzgLKYhaU9wd7DiY","model":"gemini:gemini-3-pro-preview","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"Please pay","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"gemini","turn":2,"doubts":[],"background":false,"stream":true,"has_key":false}}'),
	('run_06639b5fe3fe907088d249489bfc082d', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368840127}'),
	('run_06639b5ff534d057268577a85476df7d', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_6bbf6239404c43398e7ac67c7c5c4a7a","provider_id":"call_2_0","server":"bank","tool_name":"pay","arguments":{"amount":30}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":13,"at":1798368841295}'),
	('run_06639b5fdae288ee7476700f89a82eb0', 8, '{"type":"message.completed","message":{"role":"assistant","text":"That is done.","calls":[],"native":{"provider":"gemini","data":[{"text":13,"own":{"thoughtSignature":"gemini:Thought 4"}}]}},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":13,"at":1798368840076}'),
	('run_06639b5fdae288ee7476700f89a82eb0', 9, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368840086}'),
	('run_06639b5fe8e0908019f42b6372c1b8d8', 1, '{"type":"run.started","at":1798368840450,"agent":"ollama","definition":"D8GeGD7xsHOK2K9hcTVIBTtX3H6FUv5LmcKPoB9gF0Q","model":"ollama:thinker","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"Please pay","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"ollama","turn":2,"doubts":[],"background":false,"stream":true,"has_key":false}}'),
	('run_06639b5fe8e0908019f42b6372c1b8d8', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368840450}'),
	('run_06639b5fe8e0908019f42b6372c1b8d8', 3, '{"type":"message.completed","message":{"role":"assistant","text":"One moment.","calls":[{"id":"call_9102b8ff5a9946c8acc14caba0e9fe30","server":"bank","tool_name":"pay","arguments":{"amount":70}},{"id":"call_a369dbc615a145d9bb436a7d3e8e3b0d","server":"bank","tool_name":"balance","arguments":{}}],"native":{"provider":"ollama","data":[{"own":{"thinking":"Thought 8"}},{"text":11},{"call":0},{"call":1}]}},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":8,"at":1798368840475}'),
	('run_06639b5fe8e0908019f42b6372c1b8d8', 4, '{"type":"approval.requested","call_id":"call_9102b8ff5a9946c8acc14caba0e9fe30","cause":"gated","expires_at":4952055240476,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"hang":{"type":"boolean"},"exit":{"type":"boolean"}},"additionalProperties":false},"at":1798368840476}'),
	('run_06639b5fe8e0908019f42b6372c1b8d8', 5, '{"type":"run.waiting","at":1798368840476}'),
	('run_06639b5fea0d583f6cea3170ea582ee5', 5, '{"type":"tool.completed","call_id":"call_2db2a2610ab345388bf21556be7db12c","status":"ok","parts":[{"type":"text","text":"charge 20"}],"at":1798368840564}'),
	('run_06639b5fea0d583f6cea3170ea582ee5', 6, '{"type":"message.completed","message":{"role":"assistant","text":"Results: charge 20","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":8,"at":1798368840587}'),
	('run_06639b5fea0d583f6cea3170ea582ee5', 7, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368840588}'),
	('run_06639b5fec209867fc0e9be568da8217', 1, '{"type":"run.started","at":1798368840655,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[\"fail\"]","skip_unavailable":true,"accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b5fec209867fc0e9be568da8217","turn":1,"doubts":[],"background":false,"stream":false,"has_key":true}}'),
	('run_06639b5fec209867fc0e9be568da8217', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368840655}'),
	('run_06639b5fec209867fc0e9be568da8217', 3, '{"type":"run.ended","status":"failed","error":{"type":"ai_request_error","message":"The provider of model ''openai:fake'' refused the request (HTTP 400). Check the model''s name and its model_options. The provider said: out of ideas","status":502,"run_id":"run_06639b5fec209867fc0e9be568da8217"},"at":1798368840719}'),
	('run_06639b5ff20468a4facb4194165c9129', 1, '{"type":"run.started","at":1798368841041,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"Who am I?","history":[{"role":"user","text":"I am Ada."},{"role":"assistant","text":"Hello, Ada.","calls":[]}],"instructions":"Speak plainly.","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b5ff20468a4facb4194165c9129","turn":1,"doubts":[],"background":false,"stream":false,"has_key":true}}'),
	('run_06639b5ff20468a4facb4194165c9129', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368841041}'),
	('run_06639b5ff20468a4facb4194165c9129', 3, '{"type":"message.completed","message":{"role":"assistant","text":"You said: Who am I?","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":9,"at":1798368841077}'),
	('run_06639b5ff20468a4facb4194165c9129', 4, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368841083}'),
	('run_06639b5ff3c5a070e27b4bef3f19b522', 1, '{"type":"run.started","at":1798368841156,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_pay\",{\"amount\":22}]]]","history":[{"role":"user","text":"I am Ada."},{"role":"assistant","text":"Hello, Ada.","calls":[]}],"instructions":"Speak plainly.","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b5ff3c5a070e27b4bef3f19b522","turn":1,"doubts":[],"background":false,"stream":false,"has_key":true}}'),
	('run_06639b5ff3c5a070e27b4bef3f19b522', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368841156}'),
	('run_06639b5ff3c5a070e27b4bef3f19b522', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_94cd1c76905947f0a520190ccfa25a3a","provider_id":"call_4_0","server":"bank","tool_name":"pay","arguments":{"amount":22}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":11,"at":1798368841187}'),
	('run_06639b5ff3c5a070e27b4bef3f19b522', 4, '{"type":"approval.requested","call_id":"call_94cd1c76905947f0a520190ccfa25a3a","cause":"gated","expires_at":4952055241188,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"hang":{"type":"boolean"},"exit":{"type":"boolean"}},"additionalProperties":false},"at":1798368841188}'),
	('run_06639b5ff3c5a070e27b4bef3f19b522', 5, '{"type":"run.waiting","at":1798368841188}'),
	('run_06639b5ff534d057268577a85476df7d', 1, '{"type":"run.started","at":1798368841259,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_pay\",{\"amount\":30}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"busy","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5ff534d057268577a85476df7d', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368841259}'),
	('run_06639b602925b09325de92443d267d9e', 8, '{"type":"tool.completed","call_id":"call_05ab4a0e1b144671b2e9ec961aac211c","status":"ok","parts":[{"type":"text","text":"charge 54"}],"at":1798368844736,"run":1}'),
	('run_06639b5fe3fe907088d249489bfc082d', 3, '{"type":"message.completed","message":{"role":"assistant","text":"One moment.","calls":[{"id":"call_1826dc95965d4d06b49cba80cabd746f","server":"bank","tool_name":"pay","arguments":{"amount":70}},{"id":"call_bc54873d764146bb8e380e61f8bc8d62","server":"bank","tool_name":"balance","arguments":{}}],"native":{"provider":"gemini","data":[{"text":11},{"call":0,"own":{"thoughtSignature":"gemini:Thought 6"}},{"call":1}]}},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":19,"at":1798368840175}'),
	('run_06639b5fe3fe907088d249489bfc082d', 4, '{"type":"approval.requested","call_id":"call_1826dc95965d4d06b49cba80cabd746f","cause":"gated","expires_at":4952055240185,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"hang":{"type":"boolean"},"exit":{"type":"boolean"}},"additionalProperties":false},"at":1798368840185}'),
	('run_06639b5fe3fe907088d249489bfc082d', 5, '{"type":"run.waiting","at":1798368840185}'),
	('run_06639b5fe5eac022c9d4e65942de9689', 1, '{"type":"run.started","at":1798368840249,"agent":"ollama","definition":"D8GeGD7xsHOK2K9hcTVIBTtX3H6FUv5LmcKPoB9gF0Q","model":"ollama:thinker","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"Please chart","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"ollama","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5fe5eac022c9d4e65942de9689', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368840249}'),
	('run_06639b5fe5eac022c9d4e65942de9689', 3, '{"type":"message.completed","message":{"role":"assistant","text":"One moment.","calls":[{"id":"call_69ea1e567aaf4d289bb686eba181414a","server":"bank","tool_name":"chart","arguments":{"amount":70}},{"id":"call_c61cad38be9f4182b9d0a879859bd085","server":"bank","tool_name":"balance","arguments":{}}],"native":{"provider":"ollama","data":[{"own":{"thinking":"Thought 2"}},{"text":11},{"call":0},{"call":1}]}},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":75,"at":1798368840350}'),
	('run_06639b5fe5eac022c9d4e65942de9689', 4, '{"type":"tool.started","call_id":"call_69ea1e567aaf4d289bb686eba181414a","repeatable":true,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368840351}'),
	('run_06639b5fe5eac022c9d4e65942de9689', 5, '{"type":"tool.started","call_id":"call_c61cad38be9f4182b9d0a879859bd085","repeatable":true,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368840351}'),
	('run_06639b5fe5eac022c9d4e65942de9689', 6, '{"type":"tool.completed","call_id":"call_69ea1e567aaf4d289bb686eba181414a","status":"ok","parts":[{"type":"text","text":"Sales:"},{"type":"image","data":"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==","mime_type":"image/png"},{"type":"text","text":"Costs:"},{"type":"image","data":"R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7","mime_type":"image/gif"}],"at":1798368840367}'),
	('run_06639b5fe5eac022c9d4e65942de9689', 7, '{"type":"tool.completed","call_id":"call_c61cad38be9f4182b9d0a879859bd085","status":"ok","parts":[{"type":"text","text":"balance done"}],"at":1798368840367}'),
	('run_06639b5fe5eac022c9d4e65942de9689', 8, '{"type":"message.completed","message":{"role":"assistant","text":"That is done.","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":5,"at":1798368840386}'),
	('run_06639b5fe5eac022c9d4e65942de9689', 9, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368840387}'),
	('run_06639b5fea0d583f6cea3170ea582ee5', 1, '{"type":"run.started","at":1798368840521,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_charge\",{\"amount\":20}]]]","context":{"b":1,"a":2},"accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"keyed","turn":1,"doubts":[],"background":false,"stream":false,"has_key":true}}'),
	('run_06639b5fea0d583f6cea3170ea582ee5', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368840521}'),
	('run_06639b5fea0d583f6cea3170ea582ee5', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_2db2a2610ab345388bf21556be7db12c","provider_id":"call_2_0","server":"bank","tool_name":"charge","arguments":{"amount":20}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":7,"at":1798368840552}'),
	('run_06639b5fea0d583f6cea3170ea582ee5', 4, '{"type":"tool.started","call_id":"call_2db2a2610ab345388bf21556be7db12c","repeatable":false,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368840552}'),
	('run_06639b5ff9c0e09620a727138a2a1e5f', 1, '{"type":"run.started","at":1798368841548,"agent":"boss","definition":"mlJmx1kfOXYF_Th_t871ZBoVS1LL4AJ5n2a6oITLTRE","model":"openai:fake","targets":[],"message":"[[[\"subagent_teller\",{\"message\":\"[[[\\\"bank_pay\\\",{\\\"amount\\\":37}]]]\"}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b5ff9c0e09620a727138a2a1e5f","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5ff9c0e09620a727138a2a1e5f', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368841548}'),
	('run_06639b5ff9c0e09620a727138a2a1e5f', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_e749da49e9d64e44aa841394e631b391","provider_id":"call_2_0","server":"subagent","tool_name":"teller","arguments":{"message":"[[[\"bank_pay\",{\"amount\":37}]]]"}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":6,"at":1798368841575}'),
	('run_06639b5ff9c0e09620a727138a2a1e5f', 4, '{"type":"tool.started","call_id":"call_e749da49e9d64e44aa841394e631b391","repeatable":true,"at":1798368841576}'),
	('run_06639b5ff9c0e09620a727138a2a1e5f', 5, '{"type":"run.started","agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"call_id":"call_e749da49e9d64e44aa841394e631b391","message":"[[[\"bank_pay\",{\"amount\":37}]]]","at":1798368841576}'),
	('run_06639b5ff9c0e09620a727138a2a1e5f', 6, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_2df61e72a02c43a8be0540cfbe27df2f","provider_id":"call_2_0","server":"bank","tool_name":"pay","arguments":{"amount":37}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":9,"at":1798368841589,"run":1}'),
	('run_06639b5ff9c0e09620a727138a2a1e5f', 7, '{"type":"approval.requested","call_id":"call_2df61e72a02c43a8be0540cfbe27df2f","cause":"gated","expires_at":4952055241610,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"hang":{"type":"boolean"},"exit":{"type":"boolean"}},"additionalProperties":false},"at":1798368841610,"run":1}'),
	('run_06639b5ff9c0e09620a727138a2a1e5f', 8, '{"type":"run.waiting","at":1798368841610}'),
	('run_06639b5ffc1a70c57019a718d5162b86', 1, '{"type":"run.started","at":1798368841702,"agent":"edited","definition":"GzXAS3osagCmhLJYlwcLcHhl_PWxwhNxbSKbC1Bq3Jk","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_pay\",{\"amount\":38}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b5ffc1a70c57019a718d5162b86","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5ffc1a70c57019a718d5162b86', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368841702}'),
	('run_06639b5ffc1a70c57019a718d5162b86', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_943ba99d74b74326970480e817574f78","provider_id":"call_2_0","server":"bank","tool_name":"pay","arguments":{"amount":38}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":7,"at":1798368841728}'),
	('run_06639b5ffc1a70c57019a718d5162b86', 4, '{"type":"approval.requested","call_id":"call_943ba99d74b74326970480e817574f78","cause":"gated","expires_at":4952055241733,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"hang":{"type":"boolean"},"exit":{"type":"boolean"}},"additionalProperties":false},"at":1798368841733}'),
	('run_06639b5ffc1a70c57019a718d5162b86', 5, '{"type":"run.waiting","at":1798368841733}'),
	('run_06639b601d2760b3744869e525a0d971', 3, '{"type":"run.ended","status":"failed","error":{"type":"ai_request_error","message":"The provider of model ''openai:fake'' refused the request (HTTP 400). Check the model''s name and its model_options. The provider said: out of ideas","status":502,"run_id":"run_06639b601d2760b3744869e525a0d971"},"at":1798368843884}'),
	('run_06639b601e4870664359fbc7896db1c3', 1, '{"type":"run.started","at":1798368843942,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_pay\",{\"amount\":40}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b601e4870664359fbc7896db1c3","turn":1,"doubts":[],"background":true,"stream":false,"has_key":false}}'),
	('run_06639b601e4870664359fbc7896db1c3', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368843942}'),
	('run_06639b601e4870664359fbc7896db1c3', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_5505ef0e52b1428385e4935e1bba4187","provider_id":"call_2_0","server":"bank","tool_name":"pay","arguments":{"amount":40}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":6,"at":1798368843960}'),
	('run_06639b601e4870664359fbc7896db1c3', 4, '{"type":"approval.requested","call_id":"call_5505ef0e52b1428385e4935e1bba4187","cause":"gated","expires_at":4952055243967,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"hang":{"type":"boolean"},"exit":{"type":"boolean"}},"additionalProperties":false},"at":1798368843967}'),
	('run_06639b601e4870664359fbc7896db1c3', 5, '{"type":"run.waiting","at":1798368843967}'),
	('run_06639b601e4870664359fbc7896db1c3', 6, '{"type":"approval.decided","call_id":"call_5505ef0e52b1428385e4935e1bba4187","decision":"approve","by":"approver","at":1798368844026}'),
	('run_06639b601e4870664359fbc7896db1c3', 7, '{"type":"run.released","background":false,"stream":false,"at":1798368844026}'),
	('run_06639b601e4870664359fbc7896db1c3', 8, '{"type":"run.claimed","worker":"162097a95f85","at":1798368844026}'),
	('run_06639b601e4870664359fbc7896db1c3', 9, '{"type":"tool.started","call_id":"call_5505ef0e52b1428385e4935e1bba4187","repeatable":false,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368844070}'),
	('run_06639b601e4870664359fbc7896db1c3', 10, '{"type":"tool.completed","call_id":"call_5505ef0e52b1428385e4935e1bba4187","status":"ok","parts":[{"type":"text","text":"pay 40"}],"at":1798368844079}'),
	('run_06639b601e4870664359fbc7896db1c3', 11, '{"type":"message.completed","message":{"role":"assistant","text":"Results: pay 40","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":9,"at":1798368844095}'),
	('run_06639b601e4870664359fbc7896db1c3', 12, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368844096}'),
	('run_06639b602925b09325de92443d267d9e', 6, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_05ab4a0e1b144671b2e9ec961aac211c","provider_id":"call_2_0","server":"bank","tool_name":"charge","arguments":{"amount":54}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":30,"at":1798368844719,"run":1}'),
	('run_06639b5ff534d057268577a85476df7d', 4, '{"type":"approval.requested","call_id":"call_6bbf6239404c43398e7ac67c7c5c4a7a","cause":"gated","expires_at":4952055241296,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"hang":{"type":"boolean"},"exit":{"type":"boolean"}},"additionalProperties":false},"at":1798368841296}'),
	('run_06639b5ff534d057268577a85476df7d', 5, '{"type":"run.waiting","at":1798368841296}'),
	('run_06639b5ff77308db9582484b582324df', 1, '{"type":"run.started","at":1798368841397,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_pay\",{\"amount\":32}],[\"bank_pay\",{\"amount\":33}],[\"bank_pay\",{\"amount\":34}],[\"bank_charge\",{\"amount\":35}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b5ff77308db9582484b582324df","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b5ff77308db9582484b582324df', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368841397}'),
	('run_06639b5ff77308db9582484b582324df', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_2968fc92129c4f2bac3bad4620016804","provider_id":"call_2_0","server":"bank","tool_name":"pay","arguments":{"amount":32}},{"id":"call_1d5136474b7b45939f8b49fcd3d554c8","provider_id":"call_2_1","server":"bank","tool_name":"pay","arguments":{"amount":33}},{"id":"call_8e903da275b34546874ea2e1ae8122a1","provider_id":"call_2_2","server":"bank","tool_name":"pay","arguments":{"amount":34}},{"id":"call_4a039664a2fe47d89df0fcfb4f0b197b","provider_id":"call_2_3","server":"bank","tool_name":"charge","arguments":{"amount":35}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":11,"at":1798368841432}'),
	('run_06639b5ff77308db9582484b582324df', 4, '{"type":"approval.requested","call_id":"call_2968fc92129c4f2bac3bad4620016804","cause":"gated","expires_at":4952055241437,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"hang":{"type":"boolean"},"exit":{"type":"boolean"}},"additionalProperties":false},"at":1798368841437}'),
	('run_06639b5ff77308db9582484b582324df', 5, '{"type":"approval.requested","call_id":"call_1d5136474b7b45939f8b49fcd3d554c8","cause":"gated","expires_at":4952055241437,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"hang":{"type":"boolean"},"exit":{"type":"boolean"}},"additionalProperties":false},"at":1798368841437}'),
	('run_06639b5ff77308db9582484b582324df', 6, '{"type":"approval.requested","call_id":"call_8e903da275b34546874ea2e1ae8122a1","cause":"gated","expires_at":4952055241437,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"hang":{"type":"boolean"},"exit":{"type":"boolean"}},"additionalProperties":false},"at":1798368841437}'),
	('run_06639b5ff77308db9582484b582324df', 7, '{"type":"run.waiting","at":1798368841437}'),
	('run_06639b5ff77308db9582484b582324df', 8, '{"type":"approval.decided","call_id":"call_2968fc92129c4f2bac3bad4620016804","decision":"approve","by":"approver","arguments":{"amount":36},"at":1798368841510}'),
	('run_06639b5ff77308db9582484b582324df', 9, '{"type":"approval.decided","call_id":"call_1d5136474b7b45939f8b49fcd3d554c8","decision":"deny","by":"approver","at":1798368841510}'),
	('run_06639b5ff77308db9582484b582324df', 10, '{"type":"run.waiting","at":1798368841510}'),
	('run_06639b601b8d382a0b7ff7b324617838', 1, '{"type":"run.started","at":1798368843763,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_chart\",{}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b601b8d382a0b7ff7b324617838","turn":1,"doubts":[],"background":true,"stream":false,"has_key":false}}'),
	('run_06639b601b8d382a0b7ff7b324617838', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368843763}'),
	('run_06639b601b8d382a0b7ff7b324617838', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_6c6e5e5c89744a68a132b23aff096934","provider_id":"call_2_0","server":"bank","tool_name":"chart","arguments":{}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":12,"at":1798368843805}'),
	('run_06639b601b8d382a0b7ff7b324617838', 4, '{"type":"tool.started","call_id":"call_6c6e5e5c89744a68a132b23aff096934","repeatable":true,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368843806}'),
	('run_06639b601b8d382a0b7ff7b324617838', 5, '{"type":"tool.completed","call_id":"call_6c6e5e5c89744a68a132b23aff096934","status":"ok","parts":[{"type":"text","text":"Sales:"},{"type":"image","data":"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==","mime_type":"image/png"},{"type":"text","text":"Costs:"},{"type":"image","data":"R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7","mime_type":"image/gif"}],"at":1798368843819}'),
	('run_06639b601b8d382a0b7ff7b324617838', 6, '{"type":"message.completed","message":{"role":"assistant","text":"Results: Sales:\n[image: image/png]\nCosts:\n[image: image/gif]","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":3,"at":1798368843825}'),
	('run_06639b601b8d382a0b7ff7b324617838', 7, '{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798368843825}'),
	('run_06639b601d2760b3744869e525a0d971', 1, '{"type":"run.started","at":1798368843868,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[\"fail\"]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b601d2760b3744869e525a0d971","turn":1,"doubts":[],"background":true,"stream":false,"has_key":false}}'),
	('run_06639b601d2760b3744869e525a0d971', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368843868}'),
	('run_06639b6024c0b0827df1fef49e93d245', 1, '{"type":"run.started","at":1798368844366,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_pay\",{\"amount\":50}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b6024c0b0827df1fef49e93d245","turn":1,"doubts":[],"background":true,"stream":false,"has_key":false}}'),
	('run_06639b6024c0b0827df1fef49e93d245', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368844366}'),
	('run_06639b6024c0b0827df1fef49e93d245', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_3a56fbfad15246218f2a9239ebecdd93","provider_id":"call_2_0","server":"bank","tool_name":"pay","arguments":{"amount":50}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":13,"at":1798368844391}'),
	('run_06639b6024c0b0827df1fef49e93d245', 4, '{"type":"approval.requested","call_id":"call_3a56fbfad15246218f2a9239ebecdd93","cause":"gated","expires_at":4952055244392,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"hang":{"type":"boolean"},"exit":{"type":"boolean"}},"additionalProperties":false},"at":1798368844392}'),
	('run_06639b6024c0b0827df1fef49e93d245', 5, '{"type":"run.waiting","at":1798368844392}'),
	('run_06639b60267e007c4b5307b4f87d16d2', 1, '{"type":"run.started","at":1798368844480,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_charge\",{\"amount\":51}]],\"hang\"]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b60267e007c4b5307b4f87d16d2","turn":1,"doubts":[],"background":true,"stream":false,"has_key":false}}'),
	('run_06639b60267e007c4b5307b4f87d16d2', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368844480}'),
	('run_06639b60267e007c4b5307b4f87d16d2', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_5911877cb23d4d098468ca20608d9b8d","provider_id":"call_2_0","server":"bank","tool_name":"charge","arguments":{"amount":51}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":8,"at":1798368844502}'),
	('run_06639b60267e007c4b5307b4f87d16d2', 4, '{"type":"tool.started","call_id":"call_5911877cb23d4d098468ca20608d9b8d","repeatable":false,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368844508}'),
	('run_06639b60267e007c4b5307b4f87d16d2', 5, '{"type":"tool.completed","call_id":"call_5911877cb23d4d098468ca20608d9b8d","status":"ok","parts":[{"type":"text","text":"charge 51"}],"at":1798368844526}'),
	('run_06639b602729e0494d4cd3887eef864a', 1, '{"type":"run.started","at":1798368844524,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_charge\",{\"amount\":52,\"hang\":true}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b602729e0494d4cd3887eef864a","turn":1,"doubts":[],"background":true,"stream":false,"has_key":false}}'),
	('run_06639b602729e0494d4cd3887eef864a', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368844524}'),
	('run_06639b602729e0494d4cd3887eef864a', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_729881cdd6554a94bba97932ef67c039","provider_id":"call_2_0","server":"bank","tool_name":"charge","arguments":{"amount":52,"hang":true}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":14,"at":1798368844578}'),
	('run_06639b602729e0494d4cd3887eef864a', 4, '{"type":"tool.started","call_id":"call_729881cdd6554a94bba97932ef67c039","repeatable":false,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368844579}'),
	('run_06639b602818287c41afb8ffc51a84f1', 1, '{"type":"run.started","at":1798368844585,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_balance\",{\"amount\":53,\"hang\":true}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b602818287c41afb8ffc51a84f1","turn":1,"doubts":[],"background":true,"stream":false,"has_key":false}}'),
	('run_06639b602818287c41afb8ffc51a84f1', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368844585}'),
	('run_06639b602818287c41afb8ffc51a84f1', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_241e90674fb944fdade483a5e06dac49","provider_id":"call_2_0","server":"bank","tool_name":"balance","arguments":{"amount":53,"hang":true}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":29,"at":1798368844639}'),
	('run_06639b602818287c41afb8ffc51a84f1', 4, '{"type":"tool.started","call_id":"call_241e90674fb944fdade483a5e06dac49","repeatable":true,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368844640}'),
	('run_06639b602925b09325de92443d267d9e', 1, '{"type":"run.started","at":1798368844654,"agent":"boss","definition":"mlJmx1kfOXYF_Th_t871ZBoVS1LL4AJ5n2a6oITLTRE","model":"openai:fake","targets":[],"message":"[[[\"subagent_teller\",{\"message\":\"[[[\\\"bank_charge\\\",{\\\"amount\\\":54}]],[[\\\"bank_charge\\\",{\\\"amount\\\":55,\\\"hang\\\":true}]]]\"}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b602925b09325de92443d267d9e","turn":1,"doubts":[],"background":true,"stream":false,"has_key":false}}'),
	('run_06639b602925b09325de92443d267d9e', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368844654}'),
	('run_06639b602925b09325de92443d267d9e', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_5a6fac3fe86c4ff292d72e7e712f0e71","provider_id":"call_2_0","server":"subagent","tool_name":"teller","arguments":{"message":"[[[\"bank_charge\",{\"amount\":54}]],[[\"bank_charge\",{\"amount\":55,\"hang\":true}]]]"}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":8,"at":1798368844684}'),
	('run_06639b602925b09325de92443d267d9e', 4, '{"type":"tool.started","call_id":"call_5a6fac3fe86c4ff292d72e7e712f0e71","repeatable":true,"at":1798368844688}'),
	('run_06639b602925b09325de92443d267d9e', 5, '{"type":"run.started","agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"call_id":"call_5a6fac3fe86c4ff292d72e7e712f0e71","message":"[[[\"bank_charge\",{\"amount\":54}]],[[\"bank_charge\",{\"amount\":55,\"hang\":true}]]]","at":1798368844688}'),
	('run_06639b602a3b087ab3b4d25b0cbf3d44', 1, '{"type":"run.started","at":1798368844725,"agent":"boss","definition":"mlJmx1kfOXYF_Th_t871ZBoVS1LL4AJ5n2a6oITLTRE","model":"openai:fake","targets":[],"message":"[[[\"subagent_teller\",{\"message\":\"[[[\\\"bank_charge\\\",{\\\"amount\\\":56}]],\\\"hang\\\",[[\\\"bank_charge\\\",{\\\"amount\\\":57}]]]\"}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b602a3b087ab3b4d25b0cbf3d44","turn":1,"doubts":[],"background":true,"stream":false,"has_key":false}}'),
	('run_06639b602a3b087ab3b4d25b0cbf3d44', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368844725}'),
	('run_06639b602a3b087ab3b4d25b0cbf3d44', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_cec961c4c0684988b40174e225994327","provider_id":"call_2_0","server":"subagent","tool_name":"teller","arguments":{"message":"[[[\"bank_charge\",{\"amount\":56}]],\"hang\",[[\"bank_charge\",{\"amount\":57}]]]"}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":25,"at":1798368844771}'),
	('run_06639b602a3b087ab3b4d25b0cbf3d44', 4, '{"type":"tool.started","call_id":"call_cec961c4c0684988b40174e225994327","repeatable":true,"at":1798368844772}'),
	('run_06639b602a3b087ab3b4d25b0cbf3d44', 5, '{"type":"run.started","agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"call_id":"call_cec961c4c0684988b40174e225994327","message":"[[[\"bank_charge\",{\"amount\":56}]],\"hang\",[[\"bank_charge\",{\"amount\":57}]]]","at":1798368844772}'),
	('run_06639b602a3b087ab3b4d25b0cbf3d44', 6, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_e51644b5ed2d48808a2df352b7504efd","provider_id":"call_2_0","server":"bank","tool_name":"charge","arguments":{"amount":56}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":15,"at":1798368844789,"run":1}'),
	('run_06639b602a3b087ab3b4d25b0cbf3d44', 7, '{"type":"tool.started","call_id":"call_e51644b5ed2d48808a2df352b7504efd","repeatable":false,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368844790,"run":1}'),
	('run_06639b602b6fa09b0535b6dfe77ff09f', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_5d2152e5f9444795a7338a48e151e447","provider_id":"call_2_0","server":"bank","tool_name":"charge","arguments":{"amount":58}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":6,"at":1798368844830}'),
	('run_06639b602b6fa09b0535b6dfe77ff09f', 4, '{"type":"tool.started","call_id":"call_5d2152e5f9444795a7338a48e151e447","repeatable":false,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368844833}'),
	('run_06639b602ccf30bec22c515a7518d50f', 1, '{"type":"run.started","at":1798368844894,"agent":"impatient","definition":"5W0oSN7F0idJ0K0TqckkeQf4qWkL8-0HEAwG_bS_SYU","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_pay\",{\"amount\":60}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b602ccf30bec22c515a7518d50f","turn":1,"doubts":[],"background":true,"stream":false,"has_key":false}}'),
	('run_06639b602ccf30bec22c515a7518d50f', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368844894}'),
	('run_06639b602ccf30bec22c515a7518d50f', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_4a164645dd744edaa11688264d2a5f4d","provider_id":"call_2_0","server":"bank","tool_name":"pay","arguments":{"amount":60}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":12,"at":1798368844930}'),
	('run_06639b602ccf30bec22c515a7518d50f', 4, '{"type":"approval.requested","call_id":"call_4a164645dd744edaa11688264d2a5f4d","cause":"gated","expires_at":1798368859931,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"hang":{"type":"boolean"},"exit":{"type":"boolean"}},"additionalProperties":false},"at":1798368844931}'),
	('run_06639b602ccf30bec22c515a7518d50f', 5, '{"type":"run.waiting","at":1798368844931}'),
	('run_06639b602e4a1843bca54f31d5ec0693', 1, '{"type":"run.started","at":1798368844991,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_charge\",{\"amount\":61}]],\"hold\"]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b602e4a1843bca54f31d5ec0693","turn":1,"doubts":[],"background":true,"stream":false,"has_key":false}}'),
	('run_06639b602e4a1843bca54f31d5ec0693', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368844991}'),
	('run_06639b602e4a1843bca54f31d5ec0693', 3, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_32845471a5ba4a92b48efd51ea87a185","provider_id":"call_2_0","server":"bank","tool_name":"charge","arguments":{"amount":61}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":14,"at":1798368845032}'),
	('run_06639b602e4a1843bca54f31d5ec0693', 4, '{"type":"tool.started","call_id":"call_32845471a5ba4a92b48efd51ea87a185","repeatable":false,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368845035}'),
	('run_06639b602e4a1843bca54f31d5ec0693', 6, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_10ad7d703b7a4c38acc73b0eaa14cefe","provider_id":"call_4_0","server":"bank","tool_name":"charge","arguments":{"amount":99}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":1148,"at":1798368846209}'),
	('run_06639b602e4a1843bca54f31d5ec0693', 7, '{"type":"run.suspended","at":1798368846210}'),
	('run_06639b602925b09325de92443d267d9e', 9, '{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_3f6671c818be4c88a9ac60ff18f1164e","provider_id":"call_4_0","server":"bank","tool_name":"charge","arguments":{"amount":55,"hang":true}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":22,"at":1798368844763,"run":1}'),
	('run_06639b602925b09325de92443d267d9e', 10, '{"type":"tool.started","call_id":"call_3f6671c818be4c88a9ac60ff18f1164e","repeatable":false,"connection":"289d34e3-eb8f-4f77-bd5a-9efaf1d0fbaa","at":1798368844764,"run":1}'),
	('run_06639b602b6fa09b0535b6dfe77ff09f', 1, '{"type":"run.started","at":1798368844804,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_charge\",{\"amount\":58}]],\"hang\",[[\"bank_charge\",{\"amount\":59}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b602b6fa09b0535b6dfe77ff09f","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}'),
	('run_06639b602b6fa09b0535b6dfe77ff09f', 2, '{"type":"run.claimed","worker":"162097a95f85","at":1798368844804}'),
	('run_06639b602a3b087ab3b4d25b0cbf3d44', 8, '{"type":"tool.completed","call_id":"call_e51644b5ed2d48808a2df352b7504efd","status":"ok","parts":[{"type":"text","text":"charge 56"}],"at":1798368844829,"run":1}'),
	('run_06639b602b6fa09b0535b6dfe77ff09f', 5, '{"type":"tool.completed","call_id":"call_5d2152e5f9444795a7338a48e151e447","status":"ok","parts":[{"type":"text","text":"charge 58"}],"at":1798368844852}'),
	('run_06639b602e4a1843bca54f31d5ec0693', 5, '{"type":"tool.completed","call_id":"call_32845471a5ba4a92b48efd51ea87a185","status":"ok","parts":[{"type":"text","text":"charge 61"}],"at":1798368845055}'),
	('run_06639b602fe0585140234b2ba2091fec', 1, '{"type":"run.started","at":1798368845095,"agent":"teller","definition":"JllPIFye8wxKZdLzK5vqD5Rv6AewF2N9m6K-lDN-KUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[[\"bank_charge\",{\"amount\":62}]]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"token_id":"4e0e5bd0001ef5f5"},"thread_id":"thread_06639b602fe0585140234b2ba2091fec","turn":1,"doubts":[],"background":true,"stream":false,"has_key":false}}'),
	('run_06639b6024c0b0827df1fef49e93d245', 6, '{"type":"approval.decided","call_id":"call_3a56fbfad15246218f2a9239ebecdd93","decision":"approve","by":"approver","at":1798368845132}'),
	('run_06639b6024c0b0827df1fef49e93d245', 7, '{"type":"run.released","background":true,"stream":false,"at":1798368845132}');
INSERT INTO agent_runner.format VALUES
	(1);
INSERT INTO agent_runner.idempotency_keys VALUES
	('clerk', 'k', 'gVn37n0ANombX6Eh8n7hrYRXKOeN8zPR5viha9BO4Qs', 'run_06639b5fea0d583f6cea3170ea582ee5', NULL),
	('clerk', 'failed', '7NspyO52aXs7cQV_hFHCP5gw2a5OjJQ0qHLva57BVHY', 'run_06639b5fec209867fc0e9be568da8217', NULL),
	('clerk', 'erased', '6a6vsVK0EqgtYHKQcjjuPWXu0_tRtswqEVeDyyPXWFc', 'run_06639b5fee5ed0b0c305ab793f7d5581', 4952055240958),
	('clerk', 'v1', 'LI_-rDPebOtv61CpkduDBjMyPQAvht8q2dyQdIdtTVQ', 'run_06639b5ff20468a4facb4194165c9129', NULL),
	('clerk', 'v1-waiting', 'pR4ym_I96gqaBMbgVqd6vm-yBkSjpUbu07DWaZQt51w', 'run_06639b5ff3c5a070e27b4bef3f19b522', NULL);
INSERT INTO agent_runner.notes VALUES
	('["clerk","notes"]', 'todos', '"[pending] Count the cash"'),
	('["clerk","notes"]', 'file:a.md', '"kept"');
INSERT INTO agent_runner.notices VALUES
	('run_06639b601e4870664359fbc7896db1c3', 12, 1, 1798368845333),
	('run_06639b6024c0b0827df1fef49e93d245', 5, 1, 1798368845611),
	('run_06639b602ccf30bec22c515a7518d50f', 5, 1, 1798368846165),
	('run_06639b601d2760b3744869e525a0d971', 3, 2, 1798368847174),
	('run_06639b601b8d382a0b7ff7b324617838', 7, 2, 1798368847173),
	('run_06639b601e4870664359fbc7896db1c3', 5, 2, 1798368847180);
INSERT INTO agent_runner.runs VALUES
	('run_06639b5f40c5686d130a5b87868a2006', 'revoked', 'teller', '["revoked","thread_06639b5f40c5686d130a5b87868a2006"]', 1, 'awaiting_approval', 5, 4952055232915, 1798368832970),
	('run_06639b5f796580761db1491b27ec06d2', 'clerk', 'teller', '["clerk","thread_06639b5f796580761db1491b27ec06d2"]', 1, 'completed', 4, NULL, 1798368833203),
	('run_06639b5fc56a70728866a07f7c2152af', 'clerk', 'forgetful', '["clerk","long"]', 2, 'completed', 4, NULL, 1798368838167),
	('run_06639b5f7dce685d5db8db58f5dd6f94', 'clerk', 'teller', '["clerk","thread_06639b5f7dce685d5db8db58f5dd6f94"]', 1, 'completed', 7, NULL, 1798368833607),
	('run_06639b5f9be9701b3b4207b342a6eae3', 'clerk', 'teller', '["clerk","media"]', 1, 'completed', 9, NULL, 1798368835521),
	('run_06639b5f8102b86d630d5b91141bc31e', 'clerk', 'teller', '["clerk","thread_06639b5f8102b86d630d5b91141bc31e"]', 1, 'completed', 11, NULL, 1798368833769),
	('run_06639b5f840828908fa8443c9328c4ee', 'clerk', 'tolerant', '["clerk","thread_06639b5f840828908fa8443c9328c4ee"]', 1, 'completed', 5, NULL, 1798368833897),
	('run_06639b5f85f070ef9187e4ebfac4321d', 'clerk', 'accountant', '["clerk","thread_06639b5f85f070ef9187e4ebfac4321d"]', 1, 'completed', 4, NULL, 1798368834017),
	('run_06639b5f87bd60bccbc7d68e59d6473f', 'clerk', 'puzzled', '["clerk","thread_06639b5f87bd60bccbc7d68e59d6473f"]', 1, 'failed', 6, NULL, 1798368834166),
	('run_06639b5f8a0b38ed1b82f6e4803b436d', 'clerk', 'limited', '["clerk","thread_06639b5f8a0b38ed1b82f6e4803b436d"]', 1, 'completed', 5, NULL, 1798368834281),
	('run_06639b5f9e6a105b99fb1848332fc0af', 'clerk', 'teller', '["clerk","media"]', 2, 'completed', 9, NULL, 1798368835665),
	('run_06639b5f8bdc10aafc10eca9db938cf9', 'clerk', 'teller', '["clerk","thread_06639b5f8bdc10aafc10eca9db938cf9"]', 1, 'failed', 6, NULL, 1798368834433),
	('run_06639b5fa0b018e69d145e5eaacfac60', 'other', 'teller', '["other","media"]', 1, 'completed', 4, NULL, 1798368835766),
	('run_06639b5f8e12787fa27977d62f9e901b', 'clerk', 'hasty', '["clerk","thread_06639b5f8e12787fa27977d62f9e901b"]', 1, 'completed', 11, NULL, 1798368834802),
	('run_06639b5fc6d5b82f86a4c0badc458311', 'clerk', 'forgetful', '["clerk","long"]', 3, 'completed', 4, NULL, 1798368838247),
	('run_06639b5fa25dc84ff8e2bcbac8b4976e', 'clerk', 'teller', '["clerk","decided"]', 1, 'completed', 15, NULL, 1798368836084),
	('run_06639b5f9430e0cec7c9a00186017a6f', 'clerk', 'director', '["clerk","thread_06639b5f9430e0cec7c9a00186017a6f"]', 1, 'completed', 23, NULL, 1798368835198),
	('run_06639b5f99e9b8bf2ce67f65e4e8c5e9', 'clerk', 'teller', '["clerk","thread_06639b5f99e9b8bf2ce67f65e4e8c5e9"]', 1, 'cancelled', 7, NULL, 1798368835373),
	('run_06639b5fe3fe907088d249489bfc082d', 'clerk', 'gemini', '["clerk","gemini"]', 2, 'awaiting_approval', 5, 4952055240185, 1798368840186),
	('run_06639b5fc825a857b5c8e61b81f319d1', 'clerk', 'forgetful', '["clerk","long"]', 4, 'completed', 5, NULL, 1798368838367),
	('run_06639b5fa6c2c889468e65f7704a819e', 'clerk', 'teller', '["clerk","notes"]', 1, 'completed', 9, NULL, 1798368836280),
	('run_06639b5fa9fb00e6e69bced65aec30fe', 'clerk', 'teller', '["clerk","unknown"]', 1, 'cancelled', 6, NULL, 1798368836498),
	('run_06639b5fad815889849da80645f31840', 'clerk', 'teller', '["clerk","unknown"]', 2, 'completed', 4, NULL, 1798368836593),
	('run_06639b5ff20468a4facb4194165c9129', 'clerk', 'teller', '["clerk","thread_06639b5ff20468a4facb4194165c9129"]', 1, 'completed', 4, NULL, 1798368841085),
	('run_06639b5fc9e2f8bacfd46f35d7c4b56e', 'clerk', 'chat', '["clerk","chat"]', 1, 'completed', 9, NULL, 1798368838495),
	('run_06639b5fcbcf287dc5a87cdc05cc4124', 'clerk', 'chat', '["clerk","chat"]', 2, 'awaiting_approval', 5, 4952055238574, 1798368838577),
	('run_06639b5faeeca004f47657c690ba68ce', 'clerk', 'teller', '["clerk","crashed"]', 1, 'completed', 14, NULL, 1798368837989),
	('run_06639b5fc44190d837524e3e29875038', 'clerk', 'forgetful', '["clerk","long"]', 1, 'completed', 4, NULL, 1798368838082),
	('run_06639b5fe5eac022c9d4e65942de9689', 'clerk', 'ollama', '["clerk","ollama"]', 1, 'completed', 9, NULL, 1798368840391),
	('run_06639b5fcd1b308321427e034a9a1b9b', 'clerk', 'anthropic', '["clerk","anthropic"]', 1, 'completed', 9, NULL, 1798368839364),
	('run_06639b5fd911b04ddfda54db2af8fc28', 'clerk', 'anthropic', '["clerk","anthropic"]', 2, 'awaiting_approval', 5, 4952055239462, 1798368839466),
	('run_06639b5fe8e0908019f42b6372c1b8d8', 'clerk', 'ollama', '["clerk","ollama"]', 2, 'awaiting_approval', 5, 4952055240476, 1798368840481),
	('run_06639b5fdae288ee7476700f89a82eb0', 'clerk', 'gemini', '["clerk","gemini"]', 1, 'completed', 9, NULL, 1798368840086),
	('run_06639b5ff3c5a070e27b4bef3f19b522', 'clerk', 'teller', '["clerk","thread_06639b5ff3c5a070e27b4bef3f19b522"]', 1, 'awaiting_approval', 5, 4952055241188, 1798368841193),
	('run_06639b5fea0d583f6cea3170ea582ee5', 'clerk', 'teller', '["clerk","keyed"]', 1, 'completed', 7, NULL, 1798368840594),
	('run_06639b5fec209867fc0e9be568da8217', 'clerk', 'teller', '["clerk","thread_06639b5fec209867fc0e9be568da8217"]', 1, 'failed', 3, NULL, 1798368840720),
	('run_06639b5ff534d057268577a85476df7d', 'clerk', 'teller', '["clerk","busy"]', 1, 'awaiting_approval', 5, 4952055241296, 1798368841314),
	('run_06639b5ff77308db9582484b582324df', 'clerk', 'teller', '["clerk","thread_06639b5ff77308db9582484b582324df"]', 1, 'awaiting_approval', 10, 4952055241437, 1798368841515),
	('run_06639b5ffc1a70c57019a718d5162b86', 'clerk', 'edited', '["clerk","thread_06639b5ffc1a70c57019a718d5162b86"]', 1, 'awaiting_approval', 5, 4952055241733, 1798368841734),
	('run_06639b5ff9c0e09620a727138a2a1e5f', 'clerk', 'boss', '["clerk","thread_06639b5ff9c0e09620a727138a2a1e5f"]', 1, 'awaiting_approval', 8, 4952055241610, 1798368841613),
	('run_06639b601d2760b3744869e525a0d971', 'clerk', 'teller', '["clerk","thread_06639b601d2760b3744869e525a0d971"]', 1, 'failed', 3, NULL, 1798368843886),
	('run_06639b601b8d382a0b7ff7b324617838', 'clerk', 'teller', '["clerk","thread_06639b601b8d382a0b7ff7b324617838"]', 1, 'completed', 7, NULL, 1798368843828),
	('run_06639b601e4870664359fbc7896db1c3', 'clerk', 'teller', '["clerk","thread_06639b601e4870664359fbc7896db1c3"]', 1, 'completed', 12, NULL, 1798368844098),
	('run_06639b602729e0494d4cd3887eef864a', 'clerk', 'teller', '["clerk","thread_06639b602729e0494d4cd3887eef864a"]', 1, 'running', 4, NULL, 1798368844580),
	('run_06639b60267e007c4b5307b4f87d16d2', 'clerk', 'teller', '["clerk","thread_06639b60267e007c4b5307b4f87d16d2"]', 1, 'running', 5, NULL, 1798368844527),
	('run_06639b602818287c41afb8ffc51a84f1', 'clerk', 'teller', '["clerk","thread_06639b602818287c41afb8ffc51a84f1"]', 1, 'running', 4, NULL, 1798368844651),
	('run_06639b602a3b087ab3b4d25b0cbf3d44', 'clerk', 'boss', '["clerk","thread_06639b602a3b087ab3b4d25b0cbf3d44"]', 1, 'running', 8, NULL, 1798368844833),
	('run_06639b602ccf30bec22c515a7518d50f', 'clerk', 'impatient', '["clerk","thread_06639b602ccf30bec22c515a7518d50f"]', 1, 'awaiting_approval', 5, 1798368859931, 1798368844940),
	('run_06639b6024c0b0827df1fef49e93d245', 'clerk', 'teller', '["clerk","thread_06639b6024c0b0827df1fef49e93d245"]', 1, 'queued', 7, NULL, 1798368845136),
	('run_06639b602925b09325de92443d267d9e', 'clerk', 'boss', '["clerk","thread_06639b602925b09325de92443d267d9e"]', 1, 'running', 10, NULL, 1798368844767),
	('run_06639b602b6fa09b0535b6dfe77ff09f', 'clerk', 'teller', '["clerk","thread_06639b602b6fa09b0535b6dfe77ff09f"]', 1, 'running', 5, NULL, 1798368844854),
	('run_06639b602fe0585140234b2ba2091fec', 'clerk', 'teller', '["clerk","thread_06639b602fe0585140234b2ba2091fec"]', 1, 'queued', 1, NULL, 1798368845101),
	('run_06639b602e4a1843bca54f31d5ec0693', 'clerk', 'teller', '["clerk","thread_06639b602e4a1843bca54f31d5ec0693"]', 1, 'queued', 7, NULL, 1798368846212);
INSERT INTO agent_runner.tokens VALUES
	('4e0e5bd0001ef5f5', 'clerk', '859330fefe0e11237a7c407e908549753123c4633fb7c27ce5751220e7a18c37', '{"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"rate_limit_per_minute":null}', 1798368829169, NULL, NULL),
	('f5940eaec109f6af', 'other', '43c46f840de75244672ad896277cd78f0d06b204f70f6fc965276e51949cb30a', '{"agents":["tell*"],"tenants":["shop"],"external_agents":[],"approve":false,"rate_limit_per_minute":10000}', 1798368829254, 4952055229254, NULL),
	('9d8407b2c92b6ecb', 'approver', '176ba52c2ba9d7895d0d0bb968a74fe63bd8b81a9d95f529ddb846ba65a2e052', '{"agents":["*"],"tenants":[],"external_agents":[],"approve":true,"rate_limit_per_minute":null}', 1798368829280, NULL, NULL),
	('f5b6c2a0608307e6', 'supervisor', 'e236ddfc656f46017a480b506f2da7bc96736964d3a02d05234ea2cfdd00d53d', '{"agents":["boss"],"tenants":[],"external_agents":[],"approve":true,"rate_limit_per_minute":null}', 1798368829305, NULL, NULL),
	('a53318a5846ea4d6', 'expired', 'cf96909f38709962f0473050a23f74029cab4b7b928406ee3e6d312a133947b6', '{"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"rate_limit_per_minute":null}', 1798368829323, 1798368830323, NULL),
	('180447e0450db72d', 'revoked', '7f47ad8acf2f2bfa21d5bb31e311d0568d9a3933e8b750641d042bb1b4d1a73a', '{"agents":["*"],"tenants":[],"external_agents":[],"approve":false,"rate_limit_per_minute":null}', 1798368829348, NULL, 1798368833091);
INSERT INTO agent_runner_queue.instance VALUES
	('6dd59c18-7b03-4591-90e5-0cfff3520e3f', NULL, 'vm', 12237, '12.40.0', 'v24.16.0', 'agent-runner', 30, true, false, true, false, false, 3, 1, 1, 0, '[]', '{"cpu": null, "rss": 122609664, "cgroup": 1, "cpuLimit": 2, "heapUsed": 34799344, "heapLimit": 4496293888, "loopDelay": null, "memoryUsed": null, "memoryLimit": 25273536512, "cpuThrottled": null, "loopDelayMax": null, "loopUtilization": null}', '{"max": 3, "adapter": "pg", "backend": "postgres", "migrate": true, "reindex": true, "schedule": false, "supervise": true, "createSchema": true, "useListenNotify": false, "bamIntervalSeconds": 60, "flowIntervalSeconds": 5, "warningRetentionDays": 365, "monitorIntervalSeconds": 2, "queueStatRetentionDays": 7, "reindexIntervalSeconds": 86400, "instanceHeartbeatSeconds": 30, "superviseIntervalSeconds": 2, "queueCacheIntervalSeconds": 60, "cronMonitorIntervalSeconds": 30, "maintenanceIntervalSeconds": 86400, "clockMonitorIntervalSeconds": 600}', 0, NULL, '2026-12-27 10:53:46.974533+00', '2026-12-27 10:53:46.974533+00', NULL);
INSERT INTO agent_runner_queue.job_common VALUES
	('1b89fc81-2520-486e-9414-dc5d731138b8', 'runs', 0, '{"run_id": "run_06639b602fe0585140234b2ba2091fec"}', 'created', 2147483647, 0, 0, false, NULL, 1209600, 604800, NULL, NULL, NULL, NULL, '2026-12-27 10:54:05.099691+00', '2026-12-27 10:54:05.099691+00', NULL, NULL, '2095-01-14 14:08:12.099691+00', NULL, NULL, 'standard', NULL, 10, false, false, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	('cebf451c-9432-4307-93b7-abce0a14306f', 'runs', 0, '{"run_id": "run_06639b6024c0b0827df1fef49e93d245"}', 'created', 2147483647, 0, 0, false, NULL, 1209600, 604800, NULL, NULL, NULL, NULL, '2026-12-27 10:54:05.132323+00', '2026-12-27 10:54:05.132323+00', NULL, NULL, '2095-01-14 14:08:12.132323+00', NULL, NULL, 'standard', NULL, 10, false, false, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	('c8ea0826-2510-4060-ba86-bf2bbd1fb5d3', 'runs', 143698054, '{"run_id": "run_06639b602e4a1843bca54f31d5ec0693"}', 'retry', 2147483647, 0, 0, false, NULL, 1209600, 604800, NULL, NULL, NULL, NULL, '2026-12-27 10:54:06.222016+00', '2026-12-27 10:54:04.992057+00', '2026-12-27 10:54:04.992057+00', NULL, '2095-01-14 14:08:13.222016+00', NULL, NULL, 'standard', NULL, 10, false, false, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	('7a1b8dd3-26f7-4372-9ce2-8bb1a907e051', 'runs', 1151490582, '{"run_id": "run_06639b60267e007c4b5307b4f87d16d2"}', 'active', 2147483647, 0, 0, false, NULL, 1209600, 604800, NULL, NULL, NULL, NULL, '2026-12-27 10:54:04.480994+00', '2026-12-27 10:54:04.480994+00', '2026-12-27 10:54:04.480994+00', NULL, '2095-01-14 14:08:11.480994+00', NULL, NULL, 'standard', '2026-12-27 10:54:07.285481+00', 10, false, false, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	('72e7340b-4257-4218-8818-fdd2b9dc468e', 'runs', 291827545, '{"run_id": "run_06639b602729e0494d4cd3887eef864a"}', 'active', 2147483647, 0, 0, false, NULL, 1209600, 604800, NULL, NULL, NULL, NULL, '2026-12-27 10:54:04.525115+00', '2026-12-27 10:54:04.525115+00', '2026-12-27 10:54:04.525115+00', NULL, '2095-01-14 14:08:11.525115+00', NULL, NULL, 'standard', '2026-12-27 10:54:07.285481+00', 10, false, false, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	('38d35408-2152-4eb2-b695-74dac2f8299a', 'runs', 770797091, '{"run_id": "run_06639b602818287c41afb8ffc51a84f1"}', 'active', 2147483647, 0, 0, false, NULL, 1209600, 604800, NULL, NULL, NULL, NULL, '2026-12-27 10:54:04.586004+00', '2026-12-27 10:54:04.586004+00', '2026-12-27 10:54:04.586004+00', NULL, '2095-01-14 14:08:11.586004+00', NULL, NULL, 'standard', '2026-12-27 10:54:07.285481+00', 10, false, false, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	('b3ff08ff-155a-470b-9ab9-0805f88dac17', 'runs', 439405202, '{"run_id": "run_06639b602925b09325de92443d267d9e"}', 'active', 2147483647, 0, 0, false, NULL, 1209600, 604800, NULL, NULL, NULL, NULL, '2026-12-27 10:54:04.654416+00', '2026-12-27 10:54:04.654416+00', '2026-12-27 10:54:04.654416+00', NULL, '2095-01-14 14:08:11.654416+00', NULL, NULL, 'standard', '2026-12-27 10:54:07.285481+00', 10, false, false, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	('b2064f7b-819b-49ee-93aa-5fd4f5790794', 'runs', 747289501, '{"run_id": "run_06639b602a3b087ab3b4d25b0cbf3d44"}', 'active', 2147483647, 0, 0, false, NULL, 1209600, 604800, NULL, NULL, NULL, NULL, '2026-12-27 10:54:04.725598+00', '2026-12-27 10:54:04.725598+00', '2026-12-27 10:54:04.725598+00', NULL, '2095-01-14 14:08:11.725598+00', NULL, NULL, 'standard', '2026-12-27 10:54:07.285481+00', 10, false, false, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	('e8bb5fa1-a96f-463d-a42b-b0f7bd65a692', 'runs', 512642834, '{"run_id": "run_06639b602b6fa09b0535b6dfe77ff09f"}', 'active', 2147483647, 0, 0, false, NULL, 1209600, 604800, NULL, NULL, NULL, NULL, '2026-12-27 10:54:04.804218+00', '2026-12-27 10:54:04.804218+00', '2026-12-27 10:54:04.804218+00', NULL, '2095-01-14 14:08:11.804218+00', NULL, NULL, 'standard', '2026-12-27 10:54:07.285481+00', 10, false, false, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO agent_runner_queue.queue VALUES
	('runs', 'standard', 2147483647, 0, false, NULL, 1209600, 2147483647, 604800, NULL, false, 'job_common', 0, 0, 3, 3, 0, 6, 0, 9, 0, '2026-12-27 10:53:58.023856+00', 0, 0, 0, NULL, NULL, NULL, NULL, NULL, '{3,2,0,0,0,0,0,0,0,0}', 10, false, NULL, NULL, '2026-12-27 10:54:08.02118+00', '2026-12-27 10:54:08.023856+00', '2026-12-27 10:53:49.226042+00', '2026-12-27 10:53:47.007025+00', '2026-12-27 10:53:47.007025+00');
INSERT INTO agent_runner_queue.version VALUES
	(48, NULL, '2026-12-27 10:53:46.966047+00', '2026-12-27 10:54:07.701189+00', '2026-12-27 10:53:49.313176+00', NULL);
ALTER TABLE ONLY agent_runner.deciders
    ADD CONSTRAINT deciders_pkey PRIMARY KEY (caller, run_id);
ALTER TABLE ONLY agent_runner.definitions
    ADD CONSTRAINT definitions_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY agent_runner.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (run_id, seq);
ALTER TABLE ONLY agent_runner.idempotency_keys
    ADD CONSTRAINT idempotency_keys_pkey PRIMARY KEY (caller, key);
ALTER TABLE ONLY agent_runner.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (thread_key, name);
ALTER TABLE ONLY agent_runner.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (run_id, seq);
ALTER TABLE ONLY agent_runner.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY agent_runner.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY agent_runner_queue.bam
    ADD CONSTRAINT bam_pkey PRIMARY KEY (id);
ALTER TABLE ONLY agent_runner_queue.instance
    ADD CONSTRAINT instance_pkey PRIMARY KEY (id);
ALTER TABLE ONLY agent_runner_queue.job
    ADD CONSTRAINT job_pkey PRIMARY KEY (name, id);
ALTER TABLE ONLY agent_runner_queue.job_common
    ADD CONSTRAINT job_common_pkey PRIMARY KEY (name, id);
ALTER TABLE ONLY agent_runner_queue.job_dependency
    ADD CONSTRAINT job_dependency_pkey PRIMARY KEY (child_name, child_id, parent_name, parent_id);
ALTER TABLE ONLY agent_runner_queue.queue
    ADD CONSTRAINT queue_pkey PRIMARY KEY (name);
ALTER TABLE ONLY agent_runner_queue.queue_stats
    ADD CONSTRAINT queue_stats_pkey PRIMARY KEY (id, captured_on);
ALTER TABLE ONLY agent_runner_queue.queue_stats_20261227
    ADD CONSTRAINT queue_stats_20261227_pkey PRIMARY KEY (id, captured_on);
ALTER TABLE ONLY agent_runner_queue.queue_stats_20261228
    ADD CONSTRAINT queue_stats_20261228_pkey PRIMARY KEY (id, captured_on);
ALTER TABLE ONLY agent_runner_queue.schedule
    ADD CONSTRAINT schedule_pkey PRIMARY KEY (name, key);
ALTER TABLE ONLY agent_runner_queue.subscription
    ADD CONSTRAINT subscription_pkey PRIMARY KEY (event, name);
ALTER TABLE ONLY agent_runner_queue.version
    ADD CONSTRAINT version_pkey PRIMARY KEY (version);
ALTER TABLE ONLY agent_runner_queue.warning
    ADD CONSTRAINT warning_pkey PRIMARY KEY (id);
CREATE INDEX deciders_by_run ON agent_runner.deciders USING btree (run_id);
CREATE INDEX definitions_by_agent ON agent_runner.definitions USING btree (agent);
CREATE INDEX idempotency_keys_by_expiry ON agent_runner.idempotency_keys USING btree (expires_at) WHERE (expires_at IS NOT NULL);
CREATE INDEX idempotency_keys_by_run ON agent_runner.idempotency_keys USING btree (run_id);
CREATE INDEX notices_by_due ON agent_runner.notices USING btree (due_at);
CREATE INDEX runs_by_agent ON agent_runner.runs USING btree (agent, id);
CREATE INDEX runs_by_caller ON agent_runner.runs USING btree (caller, id);
CREATE INDEX runs_by_status ON agent_runner.runs USING btree (status, id);
CREATE UNIQUE INDEX runs_by_thread ON agent_runner.runs USING btree (thread_key, turn);
CREATE INDEX runs_by_wake ON agent_runner.runs USING btree (wake_at) WHERE (wake_at IS NOT NULL);
CREATE UNIQUE INDEX job_common_i1 ON agent_runner_queue.job_common USING btree (name, COALESCE(singleton_key, ''::text)) WHERE ((state = 'created'::agent_runner_queue.job_state) AND (policy = 'short'::text));
CREATE INDEX job_common_i10 ON agent_runner_queue.job_common USING btree (name, singleton_key, state DESC, created_on, id) INCLUDE (start_after) WHERE ((state < 'active'::agent_runner_queue.job_state) AND (NOT blocked) AND (policy = 'key_strict_fifo'::text));
CREATE INDEX job_common_i11 ON agent_runner_queue.job_common USING btree (name, priority DESC, created_on, start_after) WHERE ((state < 'active'::agent_runner_queue.job_state) AND (NOT blocked));
CREATE INDEX job_common_i12 ON agent_runner_queue.job_common USING btree (source_root_id) WHERE (source_root_id IS NOT NULL);
CREATE UNIQUE INDEX job_common_i13 ON agent_runner_queue.job_common USING btree (name, singleton_key) WHERE ((state = 'created'::agent_runner_queue.job_state) AND upsert_by_key);
CREATE INDEX job_common_i14 ON agent_runner_queue.job_common USING btree (name, state, blocked, start_after) WHERE (state = ANY (ARRAY['created'::agent_runner_queue.job_state, 'retry'::agent_runner_queue.job_state, 'active'::agent_runner_queue.job_state, 'failed'::agent_runner_queue.job_state]));
CREATE INDEX job_common_i15 ON agent_runner_queue.job_common USING btree (name, created_on);
CREATE INDEX job_common_i16 ON agent_runner_queue.job_common USING btree (name, completed_on) WHERE (completed_on IS NOT NULL);
CREATE INDEX job_common_i17 ON agent_runner_queue.job_common USING btree (name, singleton_key, created_on) WHERE ((state < 'active'::agent_runner_queue.job_state) AND (singleton_key IS NOT NULL));
CREATE UNIQUE INDEX job_common_i2 ON agent_runner_queue.job_common USING btree (name, COALESCE(singleton_key, ''::text)) WHERE ((state = 'active'::agent_runner_queue.job_state) AND (policy = 'singleton'::text));
CREATE UNIQUE INDEX job_common_i3 ON agent_runner_queue.job_common USING btree (name, state, COALESCE(singleton_key, ''::text)) WHERE ((state <= 'active'::agent_runner_queue.job_state) AND (policy = 'stately'::text));
CREATE UNIQUE INDEX job_common_i4 ON agent_runner_queue.job_common USING btree (name, singleton_on, COALESCE(singleton_key, ''::text)) WHERE ((state <> 'cancelled'::agent_runner_queue.job_state) AND (singleton_on IS NOT NULL));
CREATE UNIQUE INDEX job_common_i6 ON agent_runner_queue.job_common USING btree (name, COALESCE(singleton_key, ''::text)) WHERE ((state <= 'active'::agent_runner_queue.job_state) AND (policy = 'exclusive'::text));
CREATE INDEX job_common_i7 ON agent_runner_queue.job_common USING btree (name, group_id) WHERE ((state = 'active'::agent_runner_queue.job_state) AND (group_id IS NOT NULL));
CREATE UNIQUE INDEX job_common_i8 ON agent_runner_queue.job_common USING btree (name, singleton_key) WHERE ((state = ANY (ARRAY['active'::agent_runner_queue.job_state, 'retry'::agent_runner_queue.job_state, 'failed'::agent_runner_queue.job_state])) AND (policy = 'key_strict_fifo'::text));
CREATE INDEX job_common_i9 ON agent_runner_queue.job_common USING btree (name, id) WHERE (blocking AND (state = 'completed'::agent_runner_queue.job_state));
CREATE INDEX job_dep_parent_idx ON agent_runner_queue.job_dependency USING btree (parent_name, parent_id);
CREATE INDEX queue_stats_i1 ON ONLY agent_runner_queue.queue_stats USING btree (name, captured_on DESC) INCLUDE (deferred_count, queued_count, ready_count, active_count, failed_count, total_count);
CREATE INDEX queue_stats_20261227_name_captured_on_deferred_count_queued_idx ON agent_runner_queue.queue_stats_20261227 USING btree (name, captured_on DESC) INCLUDE (deferred_count, queued_count, ready_count, active_count, failed_count, total_count);
CREATE INDEX queue_stats_20261228_name_captured_on_deferred_count_queued_idx ON agent_runner_queue.queue_stats_20261228 USING btree (name, captured_on DESC) INCLUDE (deferred_count, queued_count, ready_count, active_count, failed_count, total_count);
CREATE INDEX warning_i1 ON agent_runner_queue.warning USING btree (created_on DESC);
ALTER INDEX agent_runner_queue.job_pkey ATTACH PARTITION agent_runner_queue.job_common_pkey;
ALTER INDEX agent_runner_queue.queue_stats_i1 ATTACH PARTITION agent_runner_queue.queue_stats_20261227_name_captured_on_deferred_count_queued_idx;
ALTER INDEX agent_runner_queue.queue_stats_pkey ATTACH PARTITION agent_runner_queue.queue_stats_20261227_pkey;
ALTER INDEX agent_runner_queue.queue_stats_i1 ATTACH PARTITION agent_runner_queue.queue_stats_20261228_name_captured_on_deferred_count_queued_idx;
ALTER INDEX agent_runner_queue.queue_stats_pkey ATTACH PARTITION agent_runner_queue.queue_stats_20261228_pkey;
ALTER TABLE ONLY agent_runner_queue.job_common
    ADD CONSTRAINT dlq_fkey FOREIGN KEY (dead_letter) REFERENCES agent_runner_queue.queue(name) ON DELETE RESTRICT DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY agent_runner_queue.job_common
    ADD CONSTRAINT q_fkey FOREIGN KEY (name) REFERENCES agent_runner_queue.queue(name) ON DELETE RESTRICT DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY agent_runner_queue.queue
    ADD CONSTRAINT queue_dead_letter_fkey FOREIGN KEY (dead_letter) REFERENCES agent_runner_queue.queue(name);
ALTER TABLE ONLY agent_runner_queue.schedule
    ADD CONSTRAINT schedule_name_fkey FOREIGN KEY (name) REFERENCES agent_runner_queue.queue(name) ON DELETE CASCADE;
ALTER TABLE ONLY agent_runner_queue.subscription
    ADD CONSTRAINT subscription_name_fkey FOREIGN KEY (name) REFERENCES agent_runner_queue.queue(name) ON DELETE CASCADE;
