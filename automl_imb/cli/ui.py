"""automl-imb ui"""

from argparse import Namespace

from automl_imb.tracking.ui import serve


def run(args: Namespace) -> None:
    serve(args.store, args.port)
