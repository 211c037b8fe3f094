services:
  tallyclaw:
    build: .
    restart: unless-stopped
    init: true
    ports:
      - "127.0.0.1:8765:8765"
    environment:
      TALLYCLAW_TOKEN: ${TALLYCLAW_TOKEN:?Set it to 32 characters or more}
    volumes:
      - data:/data
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
