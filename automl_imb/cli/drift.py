"""automl-imb drift"""

from argparse import Namespace

from automl_imb.analysis.drift import DriftCount
from automl_imb.cli.history import with_history
from automl_imb.cli.inputs import open_model, say, with_training
from automl_imb.cli.protected import checked_output
from automl_imb.model.file import to_json
from automl_imb.reading.files import read_chunks, table_name
from automl_imb.report import drift as words
from automl_imb.report.summary import plain_table
from automl_imb.report.terminal import format_fields, printable
from automl_imb.schema.spelling import Spelling
from automl_imb.tracking.drift import log_drift


def run(args: Namespace) -> int:
    notes: list[str] = []
    model = open_model(args).model_
    page = checked_output(args, "report")
    model = with_history(with_training(model, args), args, notes, also_data=True)
    count = DriftCount(model, Spelling(args.decimal, args.day_first))
    for chunk in read_chunks(args.data, encoding=args.encoding, sheet=args.sheet, notes=notes):
        count.add(chunk)
    table, name = count.table(), table_name(args.data)
    if page:
        words.write_drift_report(model, table, name, page)
    say([*notes, *count.remarks, log_drift(not args.no_tracking, model, table, name)])
    if args.json:
        print(to_json({"drifted": table["drifted"].any(), **table.attrs, "columns": plain_table(table)}))
    else:
        fields: list[tuple[str, str | None]] = [("Changed", sentence) for sentence in words.changes(table)]
        fields += [("Flagged", words.describe_flagged(table)), ("Prevalence", words.describe_prevalence(table))]
        print(f"{printable(words.verdict(table))}\n\n{format_fields(fields)}")
    return int(table["drifted"].any())
