# docker compose -f docker/compose.yaml up --detach
# docker compose -f docker/compose.yaml exec crowdcal cat /data/admin-token
name: crowdcal

services:
  crowdcal:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: crowdcal
    restart: unless-stopped
    # Only this machine can connect, since the port speaks plain HTTP and tokens cross it.
    ports:
      - "127.0.0.1:8080:8080"
    environment:
      # Taken from the shell if it is set there. Otherwise the first start makes one.
      - CROWDCAL_ADMIN_TOKEN
    volumes:
      - data:/data
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    stop_grace_period: 30s

volumes:
  data:
