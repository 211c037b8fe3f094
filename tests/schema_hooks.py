"""Gives generated requests ids that exist, and keeps them from naming any host or path but the test's own."""

import os
import zlib

import schemathesis

KNOWN = {
    "run_id": os.environ["KNOWN_RUN"],
    "result_id": os.environ["KNOWN_RESULT"],
    "dataset_id": os.environ["KNOWN_DATASET"],
    "report_id": os.environ["KNOWN_REPORT"],
    "session_id": "chat",
    "name": "rides",
}


@schemathesis.hook
def before_call(context, case, kwargs):
    if case.method != "DELETE" and zlib.crc32(ascii((case.path_parameters, case.query, case.body)).encode()) % 4:
        case.path_parameters.update({name: KNOWN[name] for name in KNOWN.keys() & case.path_parameters})
    if isinstance(case.body, dict):
        if isinstance(case.body.get("location"), str):
            case.body["location"] = f"{os.environ['KNOWN_FOLDER']}/{case.body['location'].replace('..', '')}"
        # Without one, the address in force is used, which is the test's own server.
        case.body.pop("address", None)
