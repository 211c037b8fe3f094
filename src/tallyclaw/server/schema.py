"""Prints the OpenAPI schema, from which the console's types are made."""

import json

from fastapi import FastAPI

from tallyclaw.server.routes import routers

if __name__ == "__main__":
    api = FastAPI()
    for router in routers():
        api.include_router(router, prefix="/api")
    print(json.dumps(api.openapi()))
