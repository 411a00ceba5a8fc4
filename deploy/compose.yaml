# Three nodes on one PostgreSQL, at 127.0.0.1:7071, :7072 and :7073.
# Make the two secrets once, then start:
#
#   cd deploy
#   (umask 077; printf 'POSTGRES_PASSWORD=%s\nBELFRY_TOKEN=%s\n' \
#     "$(openssl rand -hex 24)" "$(openssl rand -hex 24)" > .env)
#   docker compose up --build
name: belfry

x-node: &node
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    BELFRY_DB: postgres://belfry:${POSTGRES_PASSWORD:?set it to random letters and digits}@postgres:5432/belfry?sslmode=disable
    BELFRY_TOKEN: ${BELFRY_TOKEN:?set it to a long random admin token}
  depends_on:
    postgres:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 45s # running jobs get 20 s to finish
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  node1:
    <<: *node
    command: [serve, --node, node1]
    ports: ["127.0.0.1:7071:7070"]
  node2:
    <<: *node
    command: [serve, --node, node2]
    ports: ["127.0.0.1:7072:7070"]
  node3:
    <<: *node
    command: [serve, --node, node3]
    ports: ["127.0.0.1:7073:7070"]

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: belfry
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to random letters and digits}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the server that sets up a new volume answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, belfry]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  postgres:
