# export SPARSED_TOKEN=$(openssl rand -hex 32)
# docker compose -f deploy/compose.yaml up --build
name: sparsed

services:
  sparsed:
    image: sparsed
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      target: gpu
    ports:
      - 127.0.0.1:7070:7070
    environment:
      SPARSED_TOKEN_FILE: /run/secrets/token
    secrets:
      - token
    volumes:
      - data:/data
    shm_size: 1gb
    restart: unless-stopped
    stop_grace_period: 60s
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]

secrets:
  token:
    environment: SPARSED_TOKEN

volumes:
  data:
