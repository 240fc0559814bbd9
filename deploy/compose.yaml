# Two replicas of Watchglass on PostgreSQL, behind nginx at http://127.0.0.1:4680. From a checkout:
#
#   export WATCHGLASS_TOKEN=$(openssl rand -hex 32) POSTGRES_PASSWORD=$(openssl rand -hex 32)
#   docker compose -f deploy/compose.yaml up --build
#
# Keep both values for the next start, and add your sources to the config at the end.
name: watchglass
services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: watchglass
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, watchglass]
      interval: 2s
      retries: 30
  first: &replica
    build: ..
    restart: unless-stopped
    depends_on:
      postgres: { condition: service_healthy }
    environment:
      WATCHGLASS_TOKEN: ${WATCHGLASS_TOKEN:?}
      DATABASE_URL: postgres://watchglass:${POSTGRES_PASSWORD:?}@postgres/watchglass
    configs:
      - { source: watchglass, target: /etc/watchglass/watchglass.yaml }
  second: *replica
  balancer:
    image: nginx:1.28
    restart: unless-stopped
    depends_on: [first, second]
    ports: ["127.0.0.1:4680:80"]
    configs:
      - { source: balancer, target: /etc/nginx/conf.d/default.conf }
volumes:
  postgres:
configs:
  # Compose reads $$ as one $.
  balancer:
    content: |
      resolver 127.0.0.11 valid=2s;
      upstream replicas {
        zone replicas 64k;
        server first:4680 resolve;
        server second:4680 resolve;
      }
      server {
        listen 80;
        client_max_body_size 0;
        location / {
          proxy_pass http://replicas;
          proxy_connect_timeout 2s;
          proxy_http_version 1.1;
          proxy_set_header Host $$http_host;
          proxy_set_header Upgrade $$http_upgrade;
          proxy_set_header Connection $$http_connection;
        }
      }
  watchglass:
    content: |
      server:
        publicUrl: http://127.0.0.1:4680
      auth:
        mode: token
        token: $${WATCHGLASS_TOKEN}
      history:
        postgres: $${DATABASE_URL}
