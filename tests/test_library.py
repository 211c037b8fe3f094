"""The built-in skills name what exists, are called for at the right times, and have examples that run."""

import ast
import asyncio
import json
import re
from datetime import date, timedelta
from random import Random

import pytest
from wire import call, python, query, say

from tallyclaw import built_in
from tallyclaw.agent.events import CallFinished
from tallyclaw.demo.scenarios import SCENARIOS, Scenario
from tallyclaw.models.sizes import tokens_in
from tallyclaw.skills.fitting import Ask
from tallyclaw.skills.folders import LIBRARY, names_in, read_skill
from tallyclaw.sources.finding import parse_source

SKILLS = {name: read_skill(LIBRARY / name) for name in names_in(LIBRARY)}
TOOLS = {name: tool for toolset in built_in.toolsets() for name, tool in toolset.tools.items()}
FENCED = re.compile(r"^```(\w+) ?(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
MODULE = re.compile(r"^\w+\.")
FOREIGN = ("avg", "corr", "lag", "median", "avg_fare", "return_rate", "tallyclaw_data")
FOREIGN += ("average_precision", "neg_mean_absolute_error", "roc_auc")
"""Words of SQL and of scikit-learn."""
REVIEWER = call("subject_read"), call("review_submit", remarks=[]), say("Done.")
ASKED = {
    "guide": ("Where should I start with these files?", "我该从哪里开始？"),
    "data-profiling": ("Any data quality problems?", "检查一下数据质量"),
    "sql-analysis": ("Show retention by monthly cohorts", "每月收入的环比是多少"),
    "structured-exploration": ("Why did revenue fall in May?", "五月收入为什么下降"),
    "insight-validation": ("Who won the A/B test?", "这个差异显著吗"),
    "analysis-review": ("Please double check that", "请复核一下"),
    "survey-analytics": ("What is our NPS?", "分析这份问卷"),
    "segmentation": ("Segment our customers", "给客户做聚类"),
    "time-series": ("Forecast next quarter", "销量有季节性吗"),
    "experiment-tracking": ("Train a model of churn", "用交叉验证比较一下"),
    "visualization": ("What is the best chart for this?", "把结果可视化"),
    "report-design": ("Write a report on returns", "写一份报告"),
    "notebook-report": ("Give me that as a notebook", "整理成Jupyter文件"),
    "artifacts": ("Make a dashboard of it", "做一个看板"),
}


def sample_tables(random: Random):
    """What the examples read beyond the demo's tables."""
    days = [date(2025, 1, 1) + timedelta(each) for each in range(181)]
    comments = ["Too expensive", "Slow to load", "Pricey, and a long wait", "Love it", "n/a"]
    people = [("age", "young", 500), ("age", "old", 500), ("plan", "free", 700), ("plan", "paid", 300)]
    journeys = ["view cart pay", "view view cart", "view pay", "cart view pay", "pay"]
    return {
        "responses": [
            {
                "age": random.choices(["young", "old"], [1, 2])[0],
                "plan": random.choice(["free", "paid"]),
                "recommend": random.choice([3, 6, 7, 8, 8, 9, 9, 10, 10, 10, 99]),
                "comment": random.choice(comments),
            }
            for _ in range(400)
        ],
        "population": [dict(zip(("variable", "category", "people"), each, strict=True)) for each in people],
        "purchases": [
            {"customer": f"C{int(200 * random.random() ** 2)}", "day": day, "amount": random.randint(5, 90)}
            for day in days * 4
        ],
        "trial": [
            {"visitor": at, "arm": arm, "converted": int(random.random() < rate)}
            for at, (arm, rate) in enumerate([("control", 0.1), ("variant", 0.14)] * 1000)
        ],
        "traffic": [
            {"day": day, "visits": round(random.gauss(900 + at - 300 * (day.weekday() > 4), 25))}
            for at, day in enumerate(days[:84])
        ],
        "events": [
            {"visitor": visitor, "time": day, "step": step}
            for visitor, steps in enumerate(journeys)
            for day, step in zip(days, steps.split(), strict=False)
        ],
    }


@pytest.fixture(scope="module")
def tables(tmp_path_factory, demo_tables):
    own = Scenario("", sample_tables, ()).write(tmp_path_factory.mktemp("samples"))
    return {path.stem: path for paths in (own, *demo_tables.values()) for path in paths}


def examples_in(body):
    """A fence is SQL, Python, or the JSON arguments of the tool that it names."""
    for language, tool, text in FENCED.findall(body):
        yield {"sql": query, "python": python}[language](text) if not tool else call(tool, **json.loads(text))


@pytest.fixture
def follow(app, wire, tables, monkeypatch):
    """A model loads a skill, makes the calls of its examples, and gives the answer that it quotes."""
    monkeypatch.setattr("tallyclaw.reports.studio.look_at", lambda *_: ([], []))

    def follow(name, examples=None):
        body, earlier = SKILLS[name].body, len(app.records.results.of_chat("chat"))
        examples = examples or [*examples_in(body.replace("result_1", f"result_{earlier + 1}"))]
        answer = " ".join(re.findall("^> (.*)", body, re.MULTILINE)) or "Done."
        turns = [turn for each in examples for turn in (each, *REVIEWER * (each.calls[0][0] == "review_run"))]
        wire.script(call("skill_load", name=name), *turns, say(answer))
        read = {*re.findall(r'(?:FROM |JOIN |table\("|"table": ")(\w+)', body)} & tables.keys()
        sources = [parse_source(tables[each]) for each in sorted(read)]
        outcome = asyncio.run(app.ask(ASKED[name][0], sources, chat_id="chat", approves_workspace=True))
        replies = [each.reply for each in app.records.events.of_run(outcome.run.id, CallFinished)]
        loaded, *texts = (each.text.full for each in replies)
        assert [each.text.full for each in replies if each.failed] == []
        assert not re.findall(r".*(?:Traceback|Warning:|has faults|stays open).*", "\n".join(texts))
        assert body in loaded and len(texts) == len(examples)
        assert [(each.text, each.reason) for each in outcome.figures if each.status == "unverified"] == []
        assert bool(outcome.figures) == (answer != "Done.")
        return outcome, texts

    return follow


def test_the_guide_knows_every_skill_and_each_keeps_to_the_format():
    assert {*re.findall(r"\| `([\w-]+)` \|", SKILLS["guide"].body), "guide"} == SKILLS.keys() == ASKED.keys()
    for skill in SKILLS.values():
        assert (skill.warnings, bool(skill.subject)) == ((), True)
        assert tokens_in(skill.body) < 1500, f"{skill.name} would take two pages in a window of 8,000 tokens."


@pytest.mark.parametrize("name", SKILLS)
def test_a_skill_names_only_tools_arguments_functions_and_files_that_exist(name):
    skill = SKILLS[name]
    for example in examples_in(skill.body):
        [(tool, arguments)] = example.calls
        TOOLS[tool].validated(arguments)
    code = "\n".join(content.decode() for path, content in skill.files.items() if path.endswith(".py"))
    nodes = [*ast.walk(ast.parse(code))]
    signatures = [(each.name, each.args) for each in nodes if isinstance(each, ast.FunctionDef)]
    signatures += [(each.name, each.body[1].args) for each in nodes if getattr(each, "name", "") == "Survey"]
    words = {*TOOLS, *SKILLS, *skill.files, *re.findall(r"\w+", code), *FOREIGN}
    words |= {word for tool in TOOLS.values() for word in re.findall(r"\w+", json.dumps(tool.spec.parameters))}
    for quoted in re.findall("`([^`]+)`", FENCED.sub("", skill.body)):
        if re.fullmatch(r"[a-z][\w-]*(/.*)?", quoted):
            assert quoted in words or f"scripts/{quoted}.py" in skill.files
        elif code and re.fullmatch(r"(?!tallyclaw_data)[\w.]+\(.*\)", quoted):
            shown = ast.parse(f"def {re.sub(MODULE, '', quoted)}: ...").body[0]
            real = [parameters(each) for function, each in signatures if function == shown.name]
            assert parameters(shown.args) in [each[: len(shown.args.args)] for each in real], quoted


def parameters(arguments):
    defaults = [None] * (len(arguments.args) - len(arguments.defaults)) + [*map(ast.unparse, arguments.defaults)]
    return [(each.arg, default) for each, default in zip(arguments.args, defaults, strict=True) if each.arg != "self"]


def test_a_request_calls_for_its_skill_and_a_plain_question_for_none():
    def called_for(question):
        return [name for name, skill in SKILLS.items() if Ask(question).triggers(skill)]

    asked = {question: [name] for name, questions in ASKED.items() for question in questions}
    plain = {question: [] for scenario in SCENARIOS.values() for question in scenario.questions}
    assert {question: called_for(question) for question in asked | plain} == asked | plain


@pytest.mark.slow
@pytest.mark.parametrize("name", ["guide", "data-profiling", "analysis-review", "artifacts", "notebook-report"])
def test_the_examples_run_and_the_answer_passes_the_figure_check(name, follow):
    follow(name)


@pytest.mark.slow
def test_the_examples_in_python_run_one_after_another_in_a_chat(follow):
    for name in ("insight-validation", "survey-analytics", "segmentation", "time-series", "experiment-tracking"):
        assert {each.status for each in follow(name)[0].figures} == {"computed"}
    assert [path.suffix for path in follow("visualization")[0].files] == [".png", ".png"]


def test_the_funnel_counts_only_steps_in_order_and_a_cohort_starts_whole(follow):
    _, (growth, retention, funnel, _) = follow("sql-analysis")
    assert "2025-02-01 | 11550.93 | 2.505391" in growth
    assert re.findall(r"\| 0 \| \d+ \| (.*)", retention) == ["1"] * 6
    assert funnel.endswith("4 | 2 | 1 | 0.25")


def test_mix_and_rate_add_up_to_the_change_when_a_product_is_dropped(follow, sql, write):
    follow("structured-exploration")
    sales = "date,product,revenue\n2025-07-01,a,10\n2025-07-01,b,50\n2025-10-01,a,12\n2025-10-01,c,20\n"
    [split] = (text for language, _, text in FENCED.findall(SKILLS["structured-exploration"].body) if language == "sql")
    assert [*map(list, sql(split, write("sales.csv", sales)).rows(1))] == [[-14, -15, 1]]


@pytest.mark.slow
def test_the_reports_template_passes_the_checklist(follow):
    skill = SKILLS["report-design"]
    examples = [*examples_in(skill.body)]
    layout, css = (skill.files[f"templates/briefing.{each}"].decode() for each in ("html", "css"))
    examples[2] = call("report_write", **examples[2].calls[0][1], layout=layout, css=css)
    outcome, replies = follow("report-design", examples)
    assert "The review is passed." in replies[3]
    assert 'class="briefing-keys"' in outcome.files[0].read_text()
