# Open WebUI on http://localhost:3000, with a memory for each of its users, in front of Ollama.
#   docker compose -f docker/compose.open-webui.yaml up -d
#   docker compose -f docker/compose.open-webui.yaml exec ollama ollama pull llama3.2
name: memory-gateway-open-webui

services:
  open-webui:
    image: ghcr.io/open-webui/open-webui:main
    ports:
      - 127.0.0.1:3000:8080
    environment:
      OPENAI_API_BASE_URL: http://gateway:8787/v1
      OPENAI_API_KEY: none
      # Its own connection to Ollama would go around the gateway.
      ENABLE_OLLAMA_API: "false"
      # This names the user and the chat. Without it there is no memory.
      ENABLE_FORWARD_USER_INFO_HEADERS: "true"
    volumes:
      - open-webui:/app/backend/data
    depends_on:
      gateway:
        condition: service_healthy
    restart: unless-stopped

  gateway:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    ports:
      # For the admin API. This machine only: whoever reaches the port can use any user's memory.
      - 127.0.0.1:8787:8787
    environment:
      MEMORY_GATEWAY_UPSTREAM__URL: http://ollama:11434/v1
      # The name by which Open WebUI reaches the gateway. Any other gets a 403.
      MEMORY_GATEWAY_SERVER__ALLOWED_HOSTS: "[gateway]"
      # A leading system message would replace the Modelfile's own.
      MEMORY_GATEWAY_PROMPT__PLACEMENT: user
      MEMORY_GATEWAY_PROMPT__CONTEXT_WINDOW: ${CONTEXT_WINDOW:-8192}
      # It listens on the container's network, and only this file's services and this machine reach that.
      MEMORY_GATEWAY_AUTH__ALLOW_KEYLESS: "true"
      # Empty means that one is made at first start, in /data/admin.key.
      MEMORY_GATEWAY_ADMIN_KEY: ${MEMORY_GATEWAY_ADMIN_KEY:-}
    volumes:
      - data:/data
    depends_on:
      - ollama
    restart: unless-stopped

  ollama:
    image: ollama/ollama
    environment:
      OLLAMA_CONTEXT_LENGTH: ${CONTEXT_WINDOW:-8192}
    volumes:
      - ollama:/root/.ollama
    restart: unless-stopped

volumes:
  data:
  ollama:
  open-webui:
