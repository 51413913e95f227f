"""A comparison as sentences, tables, a diagram and a page."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from automl_imb.atomic import write_text
from automl_imb.comparison.results import Comparison
from automl_imb.reading.overwriting import keep_earlier, refuse_foreign_files, refuse_inputs
from automl_imb.reading.writing import save_csv
from automl_imb.report.page import render
from automl_imb.report.plots import COLOUR, GREY, as_image, as_svg

FILES = ("report.html", "table.csv", "table.md", "table.tex", "pairs.csv", "scores.csv", "ranks.svg")
SCORES_HEADER = b"data,method,fold,cause,"


def score_table(comparison: Comparison) -> pd.DataFrame:
    """Mean and deviation over folds, as text, above the average ranks."""
    means, shown = comparison.means, "{:.3f}".format
    table = (means.map(shown) + " ± " + comparison.deviations.map(shown)).mask(means.isna(), "failed")
    ranks = comparison.ranks.map("{:.2f}".format).reindex(table.columns, fill_value="not ranked")
    return pd.concat([table, ranks.to_frame().T]).rename_axis(index=None, columns=None)


def findings(comparison: Comparison) -> list[str]:
    test, ranks, alpha, lines = comparison.friedman, comparison.ranks, comparison.alpha, []
    if len(left := comparison.means.index.difference(comparison.ranked.index)):
        lines.append(f"Not ranked, because a method failed there: {', '.join(left)}.")
    if test:
        differ = test.iman_davenport_p_value < alpha
        lines.append(
            f"Friedman test on {len(comparison.ranked)} data sets: chi-square {test.chi_square:.2f}, "
            f"p = {test.p_value:.3g}; Iman-Davenport F {test.iman_davenport:.2f}, "
            f"p = {test.iman_davenport_p_value:.3g}. "
            + (f"The methods differ at {alpha:g}." if differ else f"No difference is shown at {alpha:g}.")
        )
        gaps, least = ranks - ranks[comparison.reference], test.bonferroni_dunn_difference
        sides = {"better": gaps.index[gaps <= -least], "worse": gaps.index[gaps >= least]}
        found = [f"{side}: {', '.join(names)}" for side, names in sides.items() if differ and len(names)]
        lines.append(
            f"Critical difference in rank: {test.nemenyi_difference:.2f} for any pair (Nemenyi), {least:.2f} against "
            f"{comparison.reference} (Bonferroni-Dunn). Significantly {'; '.join(found) or 'different from it: none'}."
        )
    elif len(ranks) > 1:
        clear = comparison.pairs[comparison.pairs["corrected_t_holm"] < alpha]
        found = [f"{better} beats {worse}" for better, worse in zip(clear["better"], clear["worse"], strict=True)]
        lines.append(
            f"One data set is too few for the Friedman test. Corrected paired t-test at {alpha:g}, with Holm's "
            f"adjustment: {'; '.join(found) or 'no difference is shown'}."
        )
    lines += [f"{method} failed on {data}: {cause}" for data, method, cause in comparison.failures.to_numpy()]
    return lines + comparison.notes


def critical_difference_diagram(ranks: pd.Series, difference: float) -> Figure:
    """Methods by average rank. A bar joins those that Nemenyi's test cannot tell apart."""
    values, count = ranks.to_numpy(), len(ranks)
    ends = np.searchsorted(values, values + difference) - 1
    bars = [(values[at], values[end]) for at, end in enumerate(ends) if end > at and (not at or end > ends[at - 1])]
    top, half = 0.5 + 0.35 * len(bars), (count + 1) // 2
    figure = Figure(figsize=(8, 1.1 + 0.3 * (top + half)), layout="constrained")
    axes = figure.add_subplot(xlim=(0.9, count + 0.1), ylim=(top + half, 0), xticks=range(1, count + 1), yticks=[])
    axes.xaxis.tick_top()
    axes.spines[["left", "right", "bottom"]].set_visible(False)
    axes.set_title(f"Average rank (critical difference {difference:.2f})", fontsize=10)
    for at, (name, rank) in enumerate(ranks.items()):
        left = at < half
        edge, level = 0.9 if left else count + 0.1, top + 0.4 + (at if left else count - 1 - at)
        axes.plot([rank, rank, edge], [0, level, level], color=GREY, linewidth=1)
        axes.text(edge, level, f" {name} ({rank:.2f}) ", ha="right" if left else "left", va="center", parse_math=False)
    for at, bar in enumerate(bars):
        axes.plot(bar, [0.4 + 0.35 * at] * 2, color=COLOUR, linewidth=4, solid_capstyle="round")
    return figure


def check_folder(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder where `FILES` would replace anything but those of an earlier comparison."""
    refuse_inputs([folder / name for name in FILES], inputs)
    is_comparison = False
    if (scores := folder / "scores.csv").is_file():  # It is written first, so it marks even an unfinished one.
        with scores.open("rb") as file:
            is_comparison = file.read(len(SCORES_HEADER)) == SCORES_HEADER
    refuse_foreign_files(folder, [name for name in FILES if not is_comparison or (folder / name).is_symlink()])


def write_comparison(comparison: Comparison, folder: Path) -> None:
    check_folder(folder)
    if earlier := keep_earlier(folder, FILES):
        comparison.notes.append(f"The results that were in the folder are now in its {earlier.name}.")
    table, diagram = score_table(comparison), None
    save_csv(comparison.scores, folder / "scores.csv")
    save_csv(table.reset_index(names="data", allow_duplicates=True), folder / "table.csv")
    save_csv(comparison.pairs, folder / "pairs.csv")
    write_text(folder / "table.md", _markdown(table))
    styled = table.style.format(lambda cell: cell.replace("±", r"$\pm$"))
    styled = styled.format_index(escape="latex", axis=0).format_index(escape="latex", axis=1)
    write_text(folder / "table.tex", styled.to_latex(hrules=True))
    (folder / "ranks.svg").unlink(missing_ok=True)
    if comparison.friedman:
        diagram = as_svg(critical_difference_diagram(comparison.ranks, comparison.friedman.nemenyi_difference))
        write_text(folder / "ranks.svg", diagram.decode())
    content = {"table": table, "findings": findings(comparison), "diagram": diagram and as_image(diagram)}
    write_text(folder / "report.html", render("comparison.html", comparison=comparison, **content))


def _markdown(table: pd.DataFrame) -> str:
    def line(cells: list[str]) -> str:
        return (
            "| " + " | ".join(re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(cell.split())) for cell in cells) + " |\n"
        )

    rows = [["data", *table.columns], ["---"] * (table.shape[1] + 1), *table.reset_index(names="").to_numpy().tolist()]
    return "".join(map(line, rows))
