x-songtree: &songtree
  build: .
  restart: unless-stopped
  environment:
    SONGTREE_DATABASE_URL: postgresql://songtree:${POSTGRES_PASSWORD:?set it in .env}@postgres/songtree
    SONGTREE_BROKER_URL: redis://redis:6379/0
    SONGTREE_IN_CONTAINER: "true"
  volumes: [data:/data]
  depends_on: [postgres, redis]

services:
  web:
    <<: *songtree
    ports: ["127.0.0.1:8000:8000"]
  worker:
    <<: *songtree
    command: [songtree, worker]
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: songtree
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [database:/var/lib/postgresql/data]
  redis:
    image: redis:7

volumes:
  data:
  database:
