BEGIN TRANSACTION;
CREATE TABLE deciders (caller text not null, run_id text not null, primary key (caller, run_id));
INSERT INTO "deciders" VALUES('clerk','run_066375f3543ee09956b0dcca56d6a9c7');
CREATE TABLE definitions (hash text primary key, agent text not null, body text not null);
INSERT INTO "definitions" VALUES('whRW4dmj5ezsbLl6cEn3tS0sZqRO1Bg_xqtFMZnfZUg','teller','{"name":"teller","description":"","system_prompt":"Be a teller.","model":"openai:fake","model_options":{},"tools":["bank","planning"],"approval":["bank/charge"],"approval_timeout_seconds":86400,"subagents":[],"max_turns":10,"timeout_seconds":300,"skip_unavailable":false,"stratum":null,"extras":{}}');
INSERT INTO "definitions" VALUES('mlJmx1kfOXYF_Th_t871ZBoVS1LL4AJ5n2a6oITLTRE','boss','{"name":"boss","description":"","system_prompt":"Be a teller.","model":"openai:fake","model_options":{},"tools":[],"approval":[],"approval_timeout_seconds":86400,"subagents":["teller"],"max_turns":10,"timeout_seconds":300,"skip_unavailable":false,"stratum":null,"extras":{}}');
CREATE TABLE events (run_id text not null, seq integer not null, data text not null, primary key (run_id, seq));
INSERT INTO "events" VALUES('run_066375f31bf8a0c61986986c1b990248',1,'{"type":"run.started","at":1798208101284,"agent":"teller","definition":"whRW4dmj5ezsbLl6cEn3tS0sZqRO1Bg_xqtFMZnfZUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[\"planning_write_file\",{\"path\":\"a.md\",\"content\":\"kept\"}]]","context":{"b":1,"a":2},"accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":true,"token_id":"cab5c5c2dd60bcb8"},"thread_id":"t","turn":1,"doubts":[],"background":false,"stream":false,"has_key":true}}');
INSERT INTO "events" VALUES('run_066375f31bf8a0c61986986c1b990248',2,'{"type":"run.claimed","worker":"1841e2997537","at":1798208101285}');
INSERT INTO "events" VALUES('run_066375f31bf8a0c61986986c1b990248',3,'{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_96ce54f6107343ef80ba386f79947a35","provider_id":"call_1","server":"planning","tool_name":"write_file","arguments":{"path":"a.md","content":"kept"}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":1239,"at":1798208104428}');
INSERT INTO "events" VALUES('run_066375f31bf8a0c61986986c1b990248',4,'{"type":"tool.started","call_id":"call_96ce54f6107343ef80ba386f79947a35","repeatable":true,"connection":"planning","at":1798208104513}');
INSERT INTO "events" VALUES('run_066375f31bf8a0c61986986c1b990248',5,'{"type":"tool.completed","call_id":"call_96ce54f6107343ef80ba386f79947a35","status":"ok","parts":[{"type":"text","text":"Wrote a.md."}],"at":1798208104572}');
INSERT INTO "events" VALUES('run_066375f31bf8a0c61986986c1b990248',6,'{"type":"message.completed","message":{"role":"assistant","text":"Results: Wrote a.md.","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":18,"at":1798208104617}');
INSERT INTO "events" VALUES('run_066375f31bf8a0c61986986c1b990248',7,'{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798208104632}');
INSERT INTO "events" VALUES('run_066375f34f9f48672e39f9084730f76e',1,'{"type":"run.started","at":1798208104673,"agent":"teller","definition":"whRW4dmj5ezsbLl6cEn3tS0sZqRO1Bg_xqtFMZnfZUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[\"bank_mail\",{\"ms\":600000}]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":true,"token_id":"cab5c5c2dd60bcb8"},"thread_id":"t","turn":2,"doubts":[],"background":true,"stream":false,"has_key":false}}');
INSERT INTO "events" VALUES('run_066375f34f9f48672e39f9084730f76e',2,'{"type":"run.claimed","worker":"1841e2997537","at":1798208104673}');
INSERT INTO "events" VALUES('run_066375f34f9f48672e39f9084730f76e',3,'{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_0bf9166e5ffa449c8dceda6d58033291","provider_id":"call_4","server":"bank","tool_name":"mail","arguments":{"ms":600000}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":61,"at":1798208104767}');
INSERT INTO "events" VALUES('run_066375f34f9f48672e39f9084730f76e',4,'{"type":"tool.started","call_id":"call_0bf9166e5ffa449c8dceda6d58033291","repeatable":false,"connection":"6d339258-b280-4b17-8c3b-c82785d26fec","at":1798208104787}');
INSERT INTO "events" VALUES('run_066375f34f9f48672e39f9084730f76e',5,'{"type":"tool.completed","call_id":"call_0bf9166e5ffa449c8dceda6d58033291","status":"unknown","parts":[{"type":"text","text":"The outcome of this call is unknown: it was sent, and it may have run. Do not assume that it failed. Calling this tool again will need a person''s approval. No result came: the run was cancelled."}],"at":1798208104920}');
INSERT INTO "events" VALUES('run_066375f34f9f48672e39f9084730f76e',6,'{"type":"run.ended","status":"cancelled","at":1798208104920}');
INSERT INTO "events" VALUES('run_066375f3543ee09956b0dcca56d6a9c7',1,'{"type":"run.started","at":1798208104972,"agent":"teller","definition":"whRW4dmj5ezsbLl6cEn3tS0sZqRO1Bg_xqtFMZnfZUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"message":"[[\"bank_charge\",{\"amount\":1}]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":true,"token_id":"cab5c5c2dd60bcb8"},"thread_id":"thread_066375f3543ee09956b0dcca56d6a9c7","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}');
INSERT INTO "events" VALUES('run_066375f3543ee09956b0dcca56d6a9c7',2,'{"type":"run.claimed","worker":"1841e2997537","at":1798208104972}');
INSERT INTO "events" VALUES('run_066375f3543ee09956b0dcca56d6a9c7',3,'{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_6e826e2ebf784284ae12e025a157bc32","provider_id":"call_6","server":"bank","tool_name":"charge","arguments":{"amount":1}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":11,"at":1798208105016}');
INSERT INTO "events" VALUES('run_066375f3543ee09956b0dcca56d6a9c7',4,'{"type":"approval.requested","call_id":"call_6e826e2ebf784284ae12e025a157bc32","cause":"gated","expires_at":1798294505047,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"ms":{"type":"integer","description":"Waits this long after the effect."},"size":{"type":"integer","description":"Pads the result to this length."},"after":{"enum":["exit","kill_parent"]}},"additionalProperties":false,"required":["amount"]},"at":1798208105047}');
INSERT INTO "events" VALUES('run_066375f3543ee09956b0dcca56d6a9c7',5,'{"type":"run.waiting","at":1798208105047}');
INSERT INTO "events" VALUES('run_066375f3543ee09956b0dcca56d6a9c7',6,'{"type":"approval.decided","call_id":"call_6e826e2ebf784284ae12e025a157bc32","decision":"deny","by":"clerk","reason":"No","at":1798208105169}');
INSERT INTO "events" VALUES('run_066375f3543ee09956b0dcca56d6a9c7',7,'{"type":"run.released","background":false,"stream":false,"at":1798208105170}');
INSERT INTO "events" VALUES('run_066375f3543ee09956b0dcca56d6a9c7',8,'{"type":"run.claimed","worker":"1841e2997537","at":1798208105170}');
INSERT INTO "events" VALUES('run_066375f3543ee09956b0dcca56d6a9c7',9,'{"type":"tool.completed","call_id":"call_6e826e2ebf784284ae12e025a157bc32","status":"denied","parts":[{"type":"text","text":"This call was denied, and was not run. Reason: No"}],"at":1798208105205}');
INSERT INTO "events" VALUES('run_066375f3543ee09956b0dcca56d6a9c7',10,'{"type":"message.completed","message":{"role":"assistant","text":"Results: Error: This call was denied, and was not run. Reason: No","calls":[]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":9,"at":1798208105229}');
INSERT INTO "events" VALUES('run_066375f3543ee09956b0dcca56d6a9c7',11,'{"type":"run.ended","status":"completed","stop_reason":"answer","at":1798208105253}');
INSERT INTO "events" VALUES('run_066375f359e8188c52e205188eeea226',1,'{"type":"run.started","at":1798208105343,"agent":"boss","definition":"mlJmx1kfOXYF_Th_t871ZBoVS1LL4AJ5n2a6oITLTRE","model":"openai:fake","targets":[],"message":"[[\"subagent_teller\",{\"message\":\"[[\\\"bank_charge\\\",{\\\"amount\\\":2}]]\"}]]","accepted":{"caller":{"name":"clerk","admin":false,"agents":["*"],"tenants":[],"external_agents":[],"approve":true,"token_id":"cab5c5c2dd60bcb8"},"thread_id":"thread_066375f359e8188c52e205188eeea226","turn":1,"doubts":[],"background":false,"stream":false,"has_key":false}}');
INSERT INTO "events" VALUES('run_066375f359e8188c52e205188eeea226',2,'{"type":"run.claimed","worker":"1841e2997537","at":1798208105343}');
INSERT INTO "events" VALUES('run_066375f359e8188c52e205188eeea226',3,'{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_f5eac42e7be84c579870aa22614db113","provider_id":"call_9","server":"subagent","tool_name":"teller","arguments":{"message":"[[\"bank_charge\",{\"amount\":2}]]"}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":19,"at":1798208105379}');
INSERT INTO "events" VALUES('run_066375f359e8188c52e205188eeea226',4,'{"type":"tool.started","call_id":"call_f5eac42e7be84c579870aa22614db113","repeatable":true,"at":1798208105421}');
INSERT INTO "events" VALUES('run_066375f359e8188c52e205188eeea226',5,'{"type":"run.started","agent":"teller","definition":"whRW4dmj5ezsbLl6cEn3tS0sZqRO1Bg_xqtFMZnfZUg","model":"openai:fake","targets":[["bank","e04757c736b22904ac95548b97ef9463"]],"call_id":"call_f5eac42e7be84c579870aa22614db113","message":"[[\"bank_charge\",{\"amount\":2}]]","at":1798208105421}');
INSERT INTO "events" VALUES('run_066375f359e8188c52e205188eeea226',6,'{"type":"message.completed","message":{"role":"assistant","text":"","calls":[{"id":"call_085acf770d4649cfad92b2a0e785dafc","provider_id":"call_11","server":"bank","tool_name":"charge","arguments":{"amount":2}}]},"finish":"stop","usage":{"input_tokens":10,"output_tokens":5},"duration_ms":55,"at":1798208105478,"run":1}');
INSERT INTO "events" VALUES('run_066375f359e8188c52e205188eeea226',7,'{"type":"approval.requested","call_id":"call_085acf770d4649cfad92b2a0e785dafc","cause":"gated","expires_at":4102444800000,"schema":{"type":"object","properties":{"amount":{"type":"integer"},"ms":{"type":"integer","description":"Waits this long after the effect."},"size":{"type":"integer","description":"Pads the result to this length."},"after":{"enum":["exit","kill_parent"]}},"additionalProperties":false,"required":["amount"]},"at":1798208105534,"run":1}');
INSERT INTO "events" VALUES('run_066375f359e8188c52e205188eeea226',8,'{"type":"run.waiting","at":1798208105534}');
CREATE TABLE format (version integer not null);
INSERT INTO "format" VALUES(1);
CREATE TABLE idempotency_keys (
      caller text not null, key text not null, digest text not null, run_id text not null, expires_at bigint,
      primary key (caller, key));
INSERT INTO "idempotency_keys" VALUES('clerk','k','w6I_PLp1GrMPYQjJ8lYP0VRhKbCQA_-bWa2_uIwcQL8','run_066375f31bf8a0c61986986c1b990248',NULL);
CREATE TABLE notes (thread_key text not null, name text not null, content text not null, primary key (thread_key, name));
INSERT INTO "notes" VALUES('["clerk","t"]','file:a.md','"kept"');
CREATE TABLE notices (
      run_id text not null, seq integer not null, attempts integer not null, due_at bigint not null,
      primary key (run_id, seq));
CREATE TABLE runs (
      id text primary key, caller text not null, agent text not null, thread_key text not null, turn integer not null,
      status text not null, last_seq integer not null, wake_at bigint, updated_at bigint not null);
INSERT INTO "runs" VALUES('run_066375f31bf8a0c61986986c1b990248','clerk','teller','["clerk","t"]',1,'completed',7,NULL,1798208104632);
INSERT INTO "runs" VALUES('run_066375f34f9f48672e39f9084730f76e','clerk','teller','["clerk","t"]',2,'cancelled',6,NULL,1798208104921);
INSERT INTO "runs" VALUES('run_066375f3543ee09956b0dcca56d6a9c7','clerk','teller','["clerk","thread_066375f3543ee09956b0dcca56d6a9c7"]',1,'completed',11,NULL,1798208105253);
INSERT INTO "runs" VALUES('run_066375f359e8188c52e205188eeea226','clerk','boss','["clerk","thread_066375f359e8188c52e205188eeea226"]',1,'awaiting_approval',8,4102444800000,1798208105536);
CREATE TABLE tokens (
      id text primary key, name text not null, hash text not null, grants text not null, created_at bigint not null,
      expires_at bigint, revoked_at bigint);
INSERT INTO "tokens" VALUES('cab5c5c2dd60bcb8','clerk','5f2f0cdaaeb96c335bb13f6e0b179e4202d29f02f633d0b8210efe73a6ce041c','{"agents":["*"],"tenants":[],"external_agents":[],"approve":true,"rate_limit_per_minute":null}',1798208101163,NULL,NULL);
CREATE UNIQUE INDEX runs_by_thread on runs (thread_key, turn);
CREATE INDEX runs_by_caller on runs (caller, id);
CREATE INDEX runs_by_agent on runs (agent, id);
CREATE INDEX runs_by_status on runs (status, id);
CREATE INDEX runs_by_wake on runs (wake_at) where wake_at is not null;
CREATE INDEX definitions_by_agent on definitions (agent);
CREATE INDEX idempotency_keys_by_run on idempotency_keys (run_id);
CREATE INDEX idempotency_keys_by_expiry on idempotency_keys (expires_at) where expires_at is not null;
CREATE INDEX deciders_by_run on deciders (run_id);
CREATE INDEX notices_by_due on notices (due_at);
COMMIT;
