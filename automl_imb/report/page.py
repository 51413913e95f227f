"""report.html: one page that needs no network."""

from pathlib import Path

from jinja2 import Environment, PackageLoader

from automl_imb.atomic import write_text
from automl_imb.metrics.predictions import Predictions
from automl_imb.model.fitted import FittedModel
from automl_imb.report import plots
from automl_imb.report import summary as words

SHOWN_TRIALS = 25


def write_report(model: FittedModel, path: str | Path) -> None:
    summary, record = words.summarise(model), model.record
    tests = [test.shifted(model.decision.odds) for _, test in model.evidence.outer]
    board = record.leaderboard
    template = Environment(loader=PackageLoader(__package__, "."), autoescape=True).get_template("page.html")
    page = template.render(
        summary=summary,
        words=words,
        outcomes=words.describe_outcomes(model),
        curves=plots.curves(Predictions.pooled(tests)) if tests else {},
        searched_for=record.facts["metric"],
        progress=plots.search_progress(board, record.facts["metric"], record.facts["higher_is_better"]),
        trials=board[board["status"] == "complete"].head(SHOWN_TRIALS).to_dict("records"),
        failed=board[board["status"] == "failed"].to_dict("records"),
    )
    write_text(path, page)
