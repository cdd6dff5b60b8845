# PostgreSQL, one server and two workers, on one host. See docs/fleet.md.
name: cadre

x-cadre: &cadre
  build: { context: .., dockerfile: deploy/Dockerfile }
  user: ${CADRE_USER:-1000:1000}
  volumes:
    - type: bind
      source: ${CADRE_DIR:?Set CADRE_DIR to the absolute path of your organisation}
      target: /organisation
  environment:
    CADRE_DATABASE_URL: postgres://cadre:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD to letters and digits}@postgres/cadre
    CADRE_TOKEN: ${CADRE_TOKEN:?Set CADRE_TOKEN to a long random text}
  depends_on:
    postgres: { condition: service_healthy }
  restart: unless-stopped
  # Calls in flight get 25 s to finish.
  stop_grace_period: 40s
  healthcheck:
    test:
      - CMD
      - node
      - -e
      - >-
        fetch('http://127.0.0.1:4700/ready', { headers: { authorization: 'Bearer ' + process.env.CADRE_TOKEN } })
        .then((reply) => process.exit(reply.ok ? 0 : 1))
    interval: 15s
    timeout: 10s
    start_period: 30s

services:
  postgres:
    image: postgres:15-bookworm
    environment:
      POSTGRES_USER: cadre
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    restart: unless-stopped
    healthcheck:
      # Over TCP, since the server that sets the database up listens on a socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, cadre]
      interval: 2s
      retries: 30

  server:
    <<: *cadre
    command: [serve, --no-work, --host, 0.0.0.0, --allow-host, server]
    ports:
      - 127.0.0.1:4700:4700

  worker:
    <<: *cadre
    command: [worker, --port, "4700", --host, 0.0.0.0]
    deploy:
      replicas: 2

volumes:
  postgres:
