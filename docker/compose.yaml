# docker compose -f docker/compose.yaml up
name: memory-gateway

services:
  gateway:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    ports:
      # This machine only: whoever reaches the port can use any user's memory.
      - 127.0.0.1:8787:8787
    environment:
      # Empty means OpenAI. A model on the host is at http://host.docker.internal:PORT/v1.
      # On Linux that misses one that listens only on 127.0.0.1, as Ollama does: use compose.host.yaml.
      MEMORY_GATEWAY_UPSTREAM__URL: ${UPSTREAM:-}
      # The name by which other services in this file reach the gateway.
      MEMORY_GATEWAY_SERVER__ALLOWED_HOSTS: "[gateway]"
      # It listens on the container's network, and only this file's services and this machine reach that.
      MEMORY_GATEWAY_AUTH__ALLOW_KEYLESS: "true"
      # Empty means that one is made at first start, in /data/admin.key.
      MEMORY_GATEWAY_ADMIN_KEY: ${MEMORY_GATEWAY_ADMIN_KEY:-}
    extra_hosts:
      - host.docker.internal:host-gateway
    volumes:
      - data:/data
    # For streams to finish.
    stop_grace_period: 2m
    restart: unless-stopped

volumes:
  data:
