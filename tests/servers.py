"""Real servers on free loopback ports, each with its data in a folder that goes when it stops."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

PASSWORD = "s3cret/p@ss"
_ESCAPED = "s3cret%2Fp%40ss"


def _program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if found is None:
        raise RuntimeError(f"{name} is not installed. .ci/servers installs it.")
    return found


@contextmanager
def _place():
    """PostgreSQL refuses to run as root, so there the servers run as nobody."""
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        user = "nobody" if os.getuid() == 0 else None
        if user:
            shutil.chown(folder, user)
        yield Path(folder), port, {"user": user, "cwd": folder}


@contextmanager
def _running(command, is_ready, log, **options):
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True, **options)
    try:
        deadline = time.monotonic() + 180
        while not is_ready():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.2)
        yield
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def postgres():
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    with _place() as (folder, port, options):
        (folder / "password").write_text(PASSWORD)
        setup = ["-D", "data", "-U", "analyst", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync"]
        subprocess.run([_program("initdb", *folders), *setup, "--locale=C"], check=True, capture_output=True, **options)
        command = [_program("postgres", *folders), "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", str(folder)]
        log = folder / "log"
        with _running(command, lambda: "ready to accept" in log.read_text(), log, **options):
            yield f"postgresql://analyst:{_ESCAPED}@127.0.0.1:{port}/postgres"


@contextmanager
def mariadb():
    with _place() as (folder, port, options):
        data = ["--no-defaults", f"--datadir={folder}/data"]
        subprocess.run(
            [_program("mariadb-install-db"), *data, "--skip-test-db"], check=True, capture_output=True, **options
        )
        (folder / "setup.sql").write_text(
            f"CREATE DATABASE shop CHARACTER SET utf8mb4;\n"
            f"GRANT ALL ON *.* TO analyst@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
        )
        network = [f"--port={port}", "--bind-address=127.0.0.1", f"--socket={folder}/socket", "--skip-name-resolve"]
        command = [_program("mariadbd", "/usr/sbin"), *data, *network, f"--init-file={folder}/setup.sql"]
        log = folder / "log"
        with _running(command, lambda: "ready for connections" in log.read_text(), log, **options):
            yield f"mariadb://analyst:{_ESCAPED}@127.0.0.1:{port}/shop"


@contextmanager
def spark():
    """The server is the `pyspark` package, which cannot share an environment with the client."""
    programs = os.environ.get("SPARK_BIN") or Path(__file__).parents[1] / ".venv-spark/bin"
    with _place() as (folder, port, _):
        settings = {
            "spark.connect.grpc.binding.address": "127.0.0.1",
            "spark.connect.grpc.binding.port": port,
            "spark.ui.enabled": "false",
            "spark.sql.shuffle.partitions": 1,
        }
        command = [
            *(_program("spark-submit", programs), "--master", "local[1]"),
            *("--class", "org.apache.spark.sql.connect.service.SparkConnectServer"),
            *(part for name, value in settings.items() for part in ("--conf", f"{name}={value}")),
            "spark-internal",
        ]
        environment = os.environ | {
            "SPARK_LOCAL_IP": "127.0.0.1",
            "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        }

        with _running(command, lambda: _listens(port), folder / "log", cwd=folder, env=environment):
            yield f"sc://127.0.0.1:{port}"


@contextmanager
def synapse():
    """A Matrix homeserver that talks to no other, with its usual limit on the rate of messages."""
    programs = os.environ.get("SYNAPSE_BIN") or Path(__file__).parents[1] / ".venv-synapse/bin"
    with _place() as (folder, port, _):
        generous = {"per_second": 100, "burst_count": 100}
        settings = {
            "server_name": "localhost",
            "listeners": [
                {"port": port, "bind_addresses": ["127.0.0.1"], "type": "http", "resources": [{"names": ["client"]}]}
            ],
            "database": {"name": "sqlite3", "args": {"database": "synapse.db"}},
            "signing_key_path": str(folder / "signing.key"),
            "report_stats": False,
            "trusted_key_servers": [],
            "federation_domain_whitelist": [],
            "enable_registration": True,
            "enable_registration_without_verification": True,
            "bcrypt_rounds": 4,
            "rc_registration": generous,
            "rc_room_creation": generous,
        }
        (folder / "settings.yaml").write_text(json.dumps(settings))
        command = [_program("synapse_homeserver", programs), "-c", "settings.yaml"]
        with _running(command, lambda: _listens(port), folder / "log", cwd=folder):
            yield f"http://127.0.0.1:{port}"


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def load(address, name, rows, folder):
    """`rows` is an Arrow table."""
    if address.startswith("sc://"):
        import pyarrow.parquet
        from pyspark.sql.connect.session import SparkSession

        pyarrow.parquet.write_table(rows, path := folder / f"{name}.parquet")
        SparkSession(address).sql(f"CREATE TABLE {name} USING parquet AS SELECT * FROM parquet.`{path}`").collect()
        return
    import sqlalchemy as sa

    kinds = {
        "int64": sa.BigInteger,
        "double": sa.Double,
        "string": sa.Text,
        "date32": sa.Date,
        "timestamp": sa.DateTime,
    }
    columns = [
        sa.Column(field.name, kinds.get(str(field.type).partition("[")[0], sa.Numeric(18, 2))) for field in rows.schema
    ]
    with connect(address) as connection:
        (table := sa.Table(name, sa.MetaData(), *columns)).create(connection)
        connection.execute(table.insert(), rows.to_pylist())


@contextmanager
def connect(address):
    import sqlalchemy

    engine = sqlalchemy.create_engine(address.replace("mariadb:", "mysql+pymysql:"), poolclass=sqlalchemy.NullPool)
    with engine.begin() as connection:
        yield connection
