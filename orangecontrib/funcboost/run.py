"""`funcboost run`: run a workflow with no display and print its scores."""

import sys
import warnings
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from typing import Any


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("workflow", metavar="FILE.ows")
    parser.add_argument(
        "--trust", action="store_true", help="also load settings that could run code"
    )


def main(args: Namespace) -> int:
    if not sys.warnoptions:  # libraries warn their developers; widgets have messages for users
        warnings.showwarning = lambda *_: None
    from .workflows import open_workflow

    with open_workflow(args.workflow, args.trust) as workflow:
        for widget in workflow.widgets:
            for name, value in workflow.outputs.get(widget, {}).items():
                if (scores := _scores(name, value)) is not None:
                    text = scores.to_string(index=False, float_format="{:.3f}".format)
                    print(f"{widget.captionTitle}: {name}\n{text}\n")
        for warning in workflow.warnings():
            print(f"Warning: {warning}", file=sys.stderr)
        errors = workflow.errors()
    for error in errors:
        print(f"Error: {error}", file=sys.stderr)
    return 1 if errors else 0


def _scores(output: str, value: Any) -> Any:
    """A data frame for evaluation results and for a table named Scores, else None."""
    import pandas as pd
    from Orange.data import Table, table_to_frame
    from Orange.evaluation import AUC, CA, F1, MAE, R2, RMSE, LogLoss, Results

    if isinstance(value, Table) and output == "Scores":
        frame = table_to_frame(value, include_metas=True)
        return frame[[var.name for var in value.domain.metas + value.domain.variables]]
    if not isinstance(value, Results) or value.predicted is None or not value.predicted.size:
        return None
    frame = pd.DataFrame({"Model": value.learner_names})
    discrete = value.domain.has_discrete_class
    for scorer in (AUC, CA, F1, LogLoss) if discrete else (RMSE, MAE, R2):
        with suppress(ValueError):  # as AUC, where a fold has one class
            options = {"average": "weighted"} if scorer is F1 else {}
            frame[scorer.__name__] = scorer(value, **options)
    return frame
