# From the repository's root: docker build -f docker/Dockerfile -t memory-gateway .
FROM python:3.12-slim

COPY pyproject.toml README.md LICENSE /src/
COPY config /src/config
COPY gateway /src/gateway
# For Vertex AI: --build-arg EXTRAS=vertex
ARG EXTRAS=
RUN pip install --no-cache-dir "/src${EXTRAS:+[$EXTRAS]}" && rm -r /src \
    && useradd --create-home gateway && install -d -o gateway -m 700 /data

USER gateway
# It listens on the container's network, so it starts only with auth.keys or auth.allow_keyless.
# The embedding model is fetched at first start, and kept in the volume with the data.
ENV MEMORY_GATEWAY_STORAGE__DATA_DIR=/data \
    MEMORY_GATEWAY_SERVER__HOST=0.0.0.0 \
    FASTEMBED_CACHE_PATH=/data/models
VOLUME /data
EXPOSE 8787
HEALTHCHECK --start-period=2m \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8787/health')"]
ENTRYPOINT ["memory-gateway"]
CMD ["serve"]
