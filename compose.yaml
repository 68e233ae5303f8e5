# One web server and two runners, on PostgreSQL and one Restate node. See docs/production.md.
x-casework: &casework
  build: .
  restart: unless-stopped
  depends_on:
    postgres: {condition: service_healthy}
    restate: {condition: service_started}
  volumes:
    - ${PROJECT:-./examples}:/project:ro
    - outputs:/outputs
  env_file:
    - {path: .env, required: false}  # the keys of providers, MCP servers and single sign-on
  environment:
    CASEWORK_DATABASE_URL: postgresql://casework:${POSTGRES_PASSWORD:?Set it to letters and digits}@postgres/casework
    CASEWORK_SECRET_KEY: ${CASEWORK_SECRET_KEY:?Set it to 32 or more random characters}
    CASEWORK_TOKEN: ${CASEWORK_TOKEN:?Set it to the token with which the owner signs in}
    CASEWORK_URL:
    ANTHROPIC_API_KEY:
    OPENAI_API_KEY:
    RESTATE_INGRESS_URL: http://restate:8080
    RESTATE_ADMIN_URL: http://restate:9070

services:
  web:
    <<: *casework
    ports: ["127.0.0.1:8420:8420"]

  runner:
    <<: *casework
    command: [runner, --host, 0.0.0.0, --port, "8420", --data, /data]
    stop_grace_period: 45s
    deploy: {replicas: 2}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: casework
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, casework]
      interval: 2s
      retries: 30

  restate:
    image: restatedev/restate:1.8.1
    restart: unless-stopped
    environment:
      RESTATE_NODE_NAME: restate
      RESTATE_DISABLE_TELEMETRY: "true"
    volumes: ["restate:/restate-data"]

volumes:
  outputs:
  postgres:
  restate:
