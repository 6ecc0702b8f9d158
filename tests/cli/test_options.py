"""Options that are repeated, allowed warnings, and options from the environment."""

import json
import re

import pytest
from click.testing import CliRunner

import graphreg_cli as gr
from graphreg_cli.cli.main import graphreg as commands
from graphreg_cli.options.inputs import Inputs

RUN = "classify", "e.csv", "--method", "smooth2"


@pytest.fixture(autouse=True)
def files(write):
    write("e.csv", "source,target\na,b\nb,c\nc,d\nd,e\ne,f\n")
    write("old.csv", "node,label\na,x\nb,gone\nf,y\n")
    write("new file.csv", "node,label\nb,x\nf,y\ne,y\na,\n")


def test_a_later_file_of_labels_corrects_an_earlier(graphreg, tmp_path):
    labels = "--labels", "old.csv", "--labels", "new file.csv"
    run = graphreg(*RUN, *labels, "--strict", "--summary", "s.json")
    assert run.labels == dict(zip("abcdef", "xxxyyy", strict=True))
    assert [row["status"] == "seed" for row in run.rows.values()] == [1, 1, 0, 0, 1, 1]
    assert "score_gone" not in run.rows["a"]
    inputs = json.loads((tmp_path / "s.json").read_text())["inputs"]
    assert [reading.get("corrected") for reading in inputs] == [None, None, 1]
    assert "is also an input" in graphreg(*RUN, *labels, "-o", "old.csv", status=2).stderr


def test_python_takes_a_list_of_label_tables_and_replaces_whole_sets(tmp_path):
    first, second = {"a": ["x", "y"], "f": ["y"]}, {"a": ["x"], "e": ["y", "z"]}
    result = gr.classify(tmp_path / "e.csv", [first, second], multi_label=True, method="smooth2")
    assert result.to_frame().set_index("node")["label"][["a", "e"]].tolist() == [["x"], ["y", "z"]]
    assert result.summary["inputs"][2]["corrected"] == 1


def test_a_repeated_option_never_drops_a_value_in_silence(graphreg):
    job = *RUN, "--labels", "old.csv"
    run = graphreg(*job, "--alpha", "0.1", "--alpha", "0.5", "--no-header", "--header")
    assert "--alpha takes one value, and was given '0.1', '0.5'" in run.stderr
    assert "--header/--no-header takes one value" in run.stderr
    once = graphreg(*job, "--alpha", "0.5", "--alpha", "0.50", "--strict")
    assert (once.stdout, once.stderr) == (run.stdout, "")


def test_an_allowed_warning_is_recorded_and_nothing_more(graphreg, write, tmp_path):
    job = *RUN, "--labels", write("s.csv", "node,label\na,x\nf,y\nlost,y\n"), "--strict"
    assert "--allow missing-seeds" in graphreg(*job, "--allow", "collapse", status=3).stderr
    run = graphreg(*job, "--allow", "collapse", "--allow", "missing-seeds", "-o", "out.csv")
    warnings = json.loads((tmp_path / "out.summary.json").read_text())["warnings"]
    assert run.stderr == "" and [warning["code"] for warning in warnings] == ["missing-seeds"]


@pytest.mark.filterwarnings("error")
def test_python_raises_no_allowed_warning(tmp_path):
    labels = {"a": "x", "f": "y", "lost": "y"}
    result = gr.classify(tmp_path / "e.csv", labels, allow="missing-seeds", strict=True)
    assert result.summary["warnings"][0]["ids"] == ["lost"]


@pytest.mark.parametrize(
    ("variables", "rows"),
    [
        ({"GRAPHREG_NO_HEADER": "1"}, 6),
        ({"GRAPHREG_HEADER": "0"}, 6),
        ({"GRAPHREG_NO_HEADER": "0", "GRAPHREG_REVERSE": "0"}, 5),
    ],
)
def test_both_sides_of_a_switch_have_a_variable(graphreg, variables, rows):
    run = graphreg(
        "inspect", "e.csv", "--json", env=variables | {"GRAPHREG_LABELS": "new file.csv"}
    )
    assert [reading["rows"] for reading in run.json["inputs"]] == [rows, 4]


@pytest.mark.parametrize(
    ("command", "first"),
    [("classify", "--labels"), ("rank", "--seeds"), ("cluster", "-k"), ("diff", "--max-changed")],
)
def test_help_starts_with_a_few_common_options_and_lists_each_once(command, first):
    shown = CliRunner().invoke(commands, [command, "--help"]).output
    heading, *sections = re.split(r"\n\n(?=\S)", shown)[1:]
    common, rest = (
        re.findall(r"^  (-[\w-]+)", part, re.M) for part in (heading, "\n".join(sections))
    )
    assert heading.startswith("Common options:") and common[0] == first and len(common) <= 8
    options = [p for p in commands.commands[command].params if p.param_type_name == "option"]
    assert sorted(common + rest) == sorted(["-h", *(option.opts[0] for option in options)])


def test_a_folder_leaves_out_any_other_input_that_lies_in_it(write, tmp_path):
    (tmp_path / "known").mkdir()
    seeds, truth = (str(write(f"known/{name}.csv", "a,x\n")) for name in ("seeds", "truth"))
    folder = str(tmp_path / "known")
    assert Inputs("e.csv", labels=folder, truth=truth).parts == {folder: [seeds]}
