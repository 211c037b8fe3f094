import asyncio
import json
import sys

import pytest
from wire import call, python, say

from tallyclaw.errors import UsageError
from tallyclaw.sandbox.interpreters import checked_packages
from tallyclaw.store.projects import Project

LOG = """
import tallyclaw_data
df = tallyclaw_data.table("rides")
open("notes.txt", "w").write("kept")
for name, guess in {"mean": df.tip.mean(), "median": df.tip.median()}.items():
    error = (df.tip - guess).pow(2).mean()
    tallyclaw_data.log_experiment(name, {"guess": name}, {"error": error, "luck": 0.123}, ["notes.txt"])
"""


def test_a_projects_chats_share_files_and_instructions_but_no_variable(app, use, wire):
    app.save_project(Project("Fares", "Amounts are in cents.", toolsets=["python", "files"]))
    app.save_project(Project("Other"))
    use(python("mine = 1; open('shared.txt', 'w').write('ours')"), chat="a", project="fares")
    assert "Amounts are in cents." in json.dumps(wire.bodies[0])
    read = call("file_read", path="shared.txt")
    replies = use(read, python("mine"), call("shell_run", command="true"), chat="b", project="Fares")
    assert replies[0] == "1\tours" and "NameError" in replies[1] and 'no tool "shell_run"' in replies[2]
    shared = use.files
    assert all("no file" in use(read, chat=chat, project=name)[0] for chat, name in [("c", "Other"), ("d", None)])
    with pytest.raises(UsageError, match="not in the project"):
        use(chat="d", project="Fares")
    use.app.delete_chat("a")
    assert shared.exists()
    use.app.delete_project(app.records.projects.get("Fares"))
    assert not shared.exists() and not app.records.chats.find("b")


@pytest.mark.slow
def test_a_project_from_the_command_line(cli, rides, wire, write):
    cli("catalog", "add", "elsewhere", write("elsewhere.csv", "a\n1\n"))
    assert cli("project", "add", "Fares", rides, "--python", sys.executable).returncode == 0
    assert "is no program" in cli("project", "add", "Fares", "--python", "nothing").stderr
    wire.script(
        python("import tallyclaw_data; print(tallyclaw_data.tables())"),
        call("package_install", names=["six"]),
        say("."),
    )
    assert json.loads(cli("ask", "Go.", "--project", "fares", "--json").stdout)["status"] == "completed"
    assert "['rides']" in str(wire.bodies[-1]) and "only they can install" in str(wire.bodies[-1])
    [project] = json.loads(cli("project", "--json").stdout)["projects"]
    assert (project["sources"], len(project["chats"])) == ([str(rides)], 1)


@pytest.mark.parametrize(
    "name", ["-e .", "./here", "a @ file:///x", "git+ssh://x", "a.whl", "--index-url x", "a b", ""]
)
def test_a_package_is_a_name_and_a_version(name):
    assert checked_packages(["seaborn >= 0.13,<1", "a[b]"]) == ["seaborn>=0.13,<1", "a[b]"]
    with pytest.raises(UsageError, match="is no package"):
        checked_packages([name])


@pytest.mark.slow
def test_a_package_is_installed_once_approved_and_for_that_chat_alone(use, wire, monkeypatch, tmp_path):
    monkeypatch.setattr(
        "tallyclaw.sandbox.interpreters._folder_for", lambda packages: tmp_path / "-".join(["python", *packages])
    )
    check = python(
        "import humanize, statsmodels, tallyclaw_data; humanize.intcomma(len(tallyclaw_data.table('rides')))"
    )
    assert use(call("package_install", names=["humanize"])) == []
    wire.script(say("Done."))
    asyncio.run(use.app.decide(use.outcome.waiting_on.id, approve=True))
    assert use(check)[0].startswith("'6'")
    assert "ModuleNotFoundError" in use(check, chat="other")[0]


@pytest.mark.slow
def test_experiments_are_logged_from_the_sandbox_compared_and_open_in_mlflow(app, use, cli, rides):
    app.save_project(Project("Tips"))
    use(python(LOG), chat="a", project="Tips")
    answer = "The mean has an error of 4.77, and a luck of 0.123."
    listed, _ = use(call("experiment_list"), call("experiment_compare"), chat="b", project="Tips", answer=answer)
    assert "'guess': 'median'" in listed
    assert [figure.status for figure in use.outcome.figures] == ["computed", "unverified"]
    assert use(call("experiment_list"), chat="apart") == ["There is none."]

    from mlflow import MlflowClient

    client = MlflowClient(store := json.loads(cli("experiments", "--project", "Tips", "--json").stdout)["store"], store)
    run = client.search_runs([client.get_experiment_by_name("tallyclaw").experiment_id])[0]
    assert [each.path for each in client.list_artifacts(run.info.run_id)] == ["notes.txt"]
    dataset = run.inputs.dataset_inputs[0].dataset
    assert dataset.name == "rides" and len(dataset.digest) > 8
