# docker compose up -d                    one service on SQLite, at http://localhost:8000
# docker compose up -d proxy              two replicas on PostgreSQL behind nginx, at http://localhost:8080
# docker compose --profile ollama up -d   one service, with Ollama
name: agent-runner

x-environment: &environment # The first four describe the container, so they override .env.
  HOST: 0.0.0.0
  PORT: 8000
  AGENTS_DIR: /srv/agents
  DATA_DIR: /srv/data
  # Safe only while the ports below are published on loopback. ADMIN_TOKEN in .env takes precedence.
  ALLOW_ANONYMOUS: 1
  # Change it together with stop_grace_period.
  SHUTDOWN_GRACE_SECONDS: 25
  OLLAMA_BASE_URL: ${OLLAMA_BASE_URL:-http://ollama:11434}

x-service: &service
  build:
    context: .
    args:
      COMMIT_HASH: ${COMMIT_HASH:-unknown}
  env_file:
    - { path: .env, required: false }
  volumes:
    - ./agents:/srv/agents:ro
    - data:/srv/data
    - home:/home/node
  stop_grace_period: 40s
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

x-replica: &replica
  <<: *service
  profiles: [replicas]
  environment:
    <<: *environment
    DATABASE_URL: postgres://agent_runner:${POSTGRES_PASSWORD:-not-published-anywhere}@postgres/agent_runner
    # A replica publishes no port, so every request comes through nginx.
    TRUST_PROXY: 1
  depends_on:
    postgres: { condition: service_healthy }

services:
  agent-runner:
    <<: *service
    environment: *environment
    ports: ['127.0.0.1:8000:8000']

  replica-1: *replica
  replica-2: *replica

  proxy:
    profiles: [replicas]
    image: nginx:1.28-alpine
    ports: ['127.0.0.1:8080:8080']
    volumes: ['./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro']
    restart: unless-stopped
    depends_on:
      replica-1: { condition: service_healthy }
      replica-2: { condition: service_healthy }

  postgres:
    profiles: [replicas]
    image: postgres:17-alpine
    environment:
      POSTGRES_USER: agent_runner
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-not-published-anywhere}
    volumes: ['postgres:/var/lib/postgresql/data']
    restart: unless-stopped
    healthcheck:
      # Checks over TCP, because the temporary server that initialises a new database listens only on its Unix socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, agent_runner]
      interval: 2s
      retries: 30

  ollama:
    profiles: [ollama]
    image: ollama/ollama
    volumes: ['ollama:/root/.ollama']
    restart: unless-stopped

volumes:
  data:
  # Holds the caches of npx and uvx, and the files that tool servers keep in their home folder.
  home:
  postgres:
  ollama:
