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


def inside_the_known_folder(path):
    return f"{os.environ['KNOWN_FOLDER']}/{path.replace('..', '')}"


@schemathesis.hook
def before_call(context, case, kwargs):
    if case.method != "DELETE" and zlib.crc32(ascii((case.path_parameters, case.query, case.body)).encode()) % 4:
        case.path_parameters.update({name: KNOWN[name] for name in KNOWN.keys() & case.path_parameters})
    if isinstance(case.body, dict):
        if isinstance(case.body.get("location"), str):
            case.body["location"] = inside_the_known_folder(case.body["location"])
        # Without one, the address in force is used, which is the test's own server.
        case.body.pop("address", None)
        # An autopilot may then fire by itself.
        for delivery in case.body.get("deliveries") if isinstance(case.body.get("deliveries"), list) else ():
            if isinstance(delivery, dict) and isinstance(delivery.get("path"), str):
                delivery["path"] = inside_the_known_folder(delivery["path"])
