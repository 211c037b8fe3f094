"""Prints the OpenAPI schema, from which the console's types are made."""

import json

from fastapi import FastAPI

from tallyclaw.server.routes import ROUTERS

if __name__ == "__main__":
    api = FastAPI()
    for router in ROUTERS:
        api.include_router(router, prefix="/api")
    print(json.dumps(api.openapi()))
