# Two gateways behind one address, over PostgreSQL and a Qdrant server. See docs/replicas.md.
#   docker compose -f docker/compose.replicas.yaml up -d
name: memory-gateway-replicas

services:
  balancer:
    image: caddy:2
    command: caddy reverse-proxy --from :8787 --to gateway:8787
    ports:
      # Plain HTTP. Put TLS in front before you publish it further.
      - 127.0.0.1:8787:8787
    depends_on:
      gateway:
        condition: service_healthy
    restart: unless-stopped

  gateway:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    deploy:
      replicas: 2
    environment:
      MEMORY_GATEWAY_STORAGE__URL: postgresql://gateway@postgres/gateway
      # Apart from the URL, where it would need escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
      MEMORY_GATEWAY_INDEX__URL: http://qdrant:6333
      # The app named "default" has what an embedded gateway stored without keys.
      MEMORY_GATEWAY_AUTH__KEYS__DEFAULT: ${APP_KEY:?Set APP_KEY}
      MEMORY_GATEWAY_ADMIN_KEY: ${MEMORY_GATEWAY_ADMIN_KEY:?Set MEMORY_GATEWAY_ADMIN_KEY}
      # Empty means OpenAI.
      MEMORY_GATEWAY_UPSTREAM__URL: ${UPSTREAM:-}
    extra_hosts:
      - host.docker.internal:host-gateway
    depends_on:
      postgres:
        condition: service_healthy
      qdrant:
        condition: service_started
    # For streams to finish.
    stop_grace_period: 2m
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: gateway
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U gateway
      interval: 2s
      retries: 30
    volumes:
      - postgres:/var/lib/postgresql/data
    restart: unless-stopped

  qdrant:
    image: qdrant/qdrant
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes:
      - qdrant:/qdrant/storage
    restart: unless-stopped

volumes:
  postgres:
  qdrant:
