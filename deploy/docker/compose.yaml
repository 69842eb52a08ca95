services:
  reconcile:
    build:
      context: ../..
      dockerfile: deploy/docker/Dockerfile
    restart: unless-stopped
    environment:
      SOURCE_URL: ${SOURCE_URL:?the source database's URL}
      TARGET_URL: ${TARGET_URL:?the target database's URL}
      RECONCILE_TOKEN: ${RECONCILE_TOKEN:?a password for the dashboard}
    ports:
      - 127.0.0.1:9464:9464
    volumes:
      - ./reconcile.yaml:/etc/reconcile/reconcile.yaml:ro
      - state:/var/lib/reconcile
      - /tmp # rows spill here
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Time for the write batch in hand to commit.
    stop_grace_period: 2m

volumes:
  state:
