# On Linux, in front of a model that listens only on the host's loopback, as Ollama does.
#   docker compose -f docker/compose.host.yaml up
name: memory-gateway

services:
  gateway:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    # From a network of its own, a container cannot reach the host's 127.0.0.1, even as host.docker.internal.
    network_mode: host
    environment:
      MEMORY_GATEWAY_UPSTREAM__URL: ${UPSTREAM:-http://127.0.0.1:11434/v1}
      # This machine only: whoever reaches the port can use any user's memory.
      MEMORY_GATEWAY_SERVER__HOST: 127.0.0.1
      # Empty means that one is made at first start, in /data/admin.key.
      MEMORY_GATEWAY_ADMIN_KEY: ${MEMORY_GATEWAY_ADMIN_KEY:-}
    volumes:
      - data:/data
    # For streams to finish.
    stop_grace_period: 2m
    restart: unless-stopped

volumes:
  data:
