# docker build --build-arg COMMIT_HASH=$(git rev-parse HEAD) -t agent-runner .

FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
ARG COMMIT_HASH=unknown
RUN npm run build

FROM node:24-bookworm-slim AS dependencies
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-bookworm-slim
# tini reaps the orphans of tool servers, python3 saves uvx from downloading one, and sqlite3 is for backups.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates python3 sqlite3 tini \
  && rm -rf /var/lib/apt/lists/*
COPY --from=astral/uv:0.9 /uv /uvx /usr/local/bin/
COPY --from=dependencies /app/node_modules /app/node_modules
COPY package.json .env.example /app/
COPY agents /app/agents
COPY openapi /app/openapi
COPY --from=build /app/dist /app/dist
# A new volume inherits the owner of the folder that it is mounted on.
RUN ln -s /app/dist/main.js /usr/local/bin/agent-runner \
  && install -d -o 1000 -g 1000 -m 700 /srv/data

# The base image's `node` user, by number so that Kubernetes can tell that it is not root. npx and uvx cache in its home.
USER 1000:1000
# With this HOST, the service refuses to start without ADMIN_TOKEN or ALLOW_ANONYMOUS=1.
ENV HOME=/home/node HOST=0.0.0.0 PORT=8000
# These flags keep memory low under load. With a heap limit below 2048 MB, V8 lets the heap grow to twice its live size
# between collections, and otherwise to four times. A catalogue of the largest size needs about 450 MB of heap, so raise
# the limit if you serve several. Tool servers do not inherit NODE_OPTIONS.
ENV NODE_OPTIONS="--max-semi-space-size=16 --max-old-space-size=2047"
# AGENTS_DIR and DATA_DIR then default to /srv/agents and /srv/data.
WORKDIR /srv
VOLUME /srv/data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/health`).then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["tini", "--", "agent-runner"]
CMD ["serve"]
