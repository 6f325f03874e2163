# Put POSTGRES_PASSWORD in a file named .env first. See docs/operate/deploy.md.
name: gpuportal

x-portal: &portal
  build: .
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment:
    GPUPORTAL_DATABASE_URL: postgres://portal:${POSTGRES_PASSWORD:?put it in .env}@postgres/portal
    GPUPORTAL_REDIS_URL: redis://redis/0
    GPUPORTAL_PUBLIC_URL: ${GPUPORTAL_PUBLIC_URL:-http://127.0.0.1:8000}
    GPUPORTAL_WEBHOOK_URL: ${GPUPORTAL_WEBHOOK_URL:-https://127.0.0.1:8443}
    # Personal mail is off while this is empty. See docs/guides/mail.md.
    GPUPORTAL_SMTP_URL: ${GPUPORTAL_SMTP_URL:-}
    GPUPORTAL_ALIVE_FILE: /tmp/alive
  volumes:
    # Holds the generated keys and the webhook's certificate, which all of them must share.
    - keys:/data
  depends_on:
    setup: {condition: service_completed_successfully}

x-health: &health
  interval: 15s
  timeout: 10s
  start_period: 60s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: portal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=portal]
      interval: 3s
      retries: 20

  redis:
    image: redis:8
    restart: unless-stopped
    # Messages are only hints, so nothing is kept on disk.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 3s
      retries: 20

  setup:
    <<: *portal
    command: [gpuportal, setup]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  web:
    <<: *portal
    command: [gpuportal, web, --host=0.0.0.0, --port=8000]
    ports:
      - ${PORTAL_LISTEN:-127.0.0.1:8000}:8000
    healthcheck:
      <<: *health
      test: [CMD, gpuportal, alive, "http://127.0.0.1:8000/readyz"]

  webhook:
    <<: *portal
    command: [gpuportal, webhook, --host=0.0.0.0, --port=8443]
    ports:
      - ${WEBHOOK_LISTEN:-127.0.0.1:8443}:8443
    healthcheck:
      <<: *health
      test: [CMD, gpuportal, alive, "https://127.0.0.1:8443/healthz"]

  worker:
    <<: *portal
    command: [gpuportal, worker]
    stop_grace_period: 45s
    healthcheck:
      <<: *health
      test: [CMD, gpuportal, alive, /tmp/alive]

  beat:
    <<: *portal
    command: [gpuportal, beat]
    healthcheck:
      <<: *health
      test: [CMD, gpuportal, alive, /tmp/alive]

volumes:
  keys:
  postgres:
