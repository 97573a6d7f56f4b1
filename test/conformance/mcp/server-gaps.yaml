# The server scenarios and checks that are skipped or expected to fail, and why. Every other scenario runs, and must pass.

# Single checks, in scenarios that do run. The suite reads this key, and fails if one of them starts to pass.
server:
  # We have no prompts.
  - caching:sep-2549-prompts-list-caching-hints
  # Each calls a diagnostic tool of the suite's own, by name.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream
  - server-stateless:sep-2575-server-no-log-without-loglevel
  - server-stateless:sep-2575-server-sends-tools-list-changed-on-subscription

not_run:
  - reason: They call the suite's own fixtures by name. test/api/mcp covers text, images, errors, progress and reads.
    scenarios:
      - json-schema-2020-12
      - resources-read-binary
      - resources-read-text
      - resources-templates-read
      - tools-call-audio
      - tools-call-embedded-resource
      - tools-call-error
      - tools-call-image
      - tools-call-mixed-content
      - tools-call-simple-text
      - tools-call-with-progress
  - reason: They too call fixtures by name. test/api/mcp covers elicitation, and agents have their own models.
    scenarios: [elicitation-*, input-required-result-*, tools-call-elicitation, tools-call-sampling]
  - reason: These capabilities are optional, and we do not declare them.
    scenarios:
      - completion-complete
      - logging-set-level
      - prompts-*
      - resources-subscribe
      - resources-unsubscribe
      - tools-call-with-logging
  - reason: These extensions are not implemented.
    scenarios: [sep-2640-skills-*, tasks-*]
  - reason: No tool of ours takes an argument from a header.
    scenarios: [http-custom-header-server-validation]
  - reason: A stream cannot be resumed. A client repeats its call with an idempotency key instead.
    scenarios: [server-sse-polling]
