# docker compose -f docker/compose.yaml up --detach
# docker compose -f docker/compose.yaml exec crowdcal cat /data/admin-token
# On the internet, with TLS:
# CROWDCAL_DOMAIN=air.example.org docker compose -f docker/compose.yaml --profile tls up --detach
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
    # Each is taken from the shell, or from docker/.env, if it is set there. The first start makes an admin token.
    environment:
      - CROWDCAL_ADMIN_TOKEN
      - CROWDCAL_BASE_MAP
      - CROWDCAL_BASE_MAP_CREDIT
      - CROWDCAL_LOG_FORMAT
      - CROWDCAL_LOG_LEVEL
      - CROWDCAL_METRICS_TOKEN
      - CROWDCAL_THREADS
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
    # Docker's default log grows until the disk is full.
    logging:
      driver: local

  caddy:
    profiles: [tls]
    image: caddy:2
    restart: unless-stopped
    depends_on: [crowdcal]
    ports:
      - "80:80"
      - "443:443"
      - "443:443/udp"
    environment:
      - CROWDCAL_DOMAIN
      - CROWDCAL_UPSTREAM=crowdcal:8080
    volumes:
      - ../deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    read_only: true
    tmpfs:
      - /config
      - /tmp
    cap_drop:
      - ALL
    cap_add:
      - NET_BIND_SERVICE
    security_opt:
      - no-new-privileges:true
    logging:
      driver: local

volumes:
  certificates:
  data:
