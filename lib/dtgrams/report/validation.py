"""Present a test of `verify` on solved pairs: its Cllr, its rates of error, and a Tippett plot."""

from dataclasses import dataclass, field

import numpy as np
from scipy import special

from dtgrams.evaluation.pan import cllr
from dtgrams.methods.calibration.validation import Validation
from dtgrams.report.colours import GROUP_COLOURS


@dataclass(frozen=True)
class ValidationSummary:
    """How well the likelihood ratios did on pairs whose answers are known.

    Attributes:
        source: What the pairs are: "training problems", or "pairs from the background".
        same_ratios: The ratio of each pair with one author.
        different_ratios: The ratio of each pair with two.
        cllr: The log-likelihood-ratio cost: 0 is perfect, and always answering "don't know" costs 1.
        called_same: The share of the pairs with two authors that were called the same.
        called_different: The share of the pairs with one author that were called different.
    """

    source: str
    same_ratios: np.ndarray = field(repr=False)
    different_ratios: np.ndarray = field(repr=False)
    cllr: float
    called_same: float
    called_different: float

    @property
    def sentence(self) -> str:
        return (
            f"Cross-validated on {len(self.same_ratios) + len(self.different_ratios):,} {self.source}, Cllr was "
            f"{self.cllr:.2f}; {self.called_same:.0%} of the {len(self.different_ratios):,} with two authors were "
            f"called the same, and {self.called_different:.0%} of the {len(self.same_ratios):,} with one different."
        )

    @property
    def tippett_plot(self) -> str:
        """An SVG figure that shows, for each kind of pair, the share with a ratio of at least each value."""
        # Matplotlib is slow to import, and only the page needs it.
        from matplotlib.figure import Figure
        from matplotlib.ticker import PercentFormatter

        from dtgrams.report.canvas import LEGEND_KEY_WIDTH, add_legend, label_margin, new_axes, render_svg

        def draw() -> Figure:
            ratios_by_name = {"one author": self.same_ratios, "two authors": self.different_ratios}
            axes = new_axes(2.4, right=label_margin(ratios_by_name) + LEGEND_KEY_WIDTH)
            lines = []
            for ratios, colour, style in zip(ratios_by_name.values(), GROUP_COLOURS, ("-", "--"), strict=False):
                steps = np.sort(ratios)
                shares = 1 - np.arange(len(steps) + 1) / len(steps)
                lines += axes.step(np.append(steps[0], steps), shares, where="post", color=colour, linestyle=style)
            axes.axvline(1, color="black", linewidth=0.6)
            axes.set(xscale="log", xlabel="likelihood ratio", ylabel="pairs with at least this ratio")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            add_legend(axes, lines, list(ratios_by_name))
            return axes.figure

        return render_svg(draw)


def summarise_validation(validation: Validation, undecided_ratio: float) -> ValidationSummary:
    """Summarise a validation. Between `undecided_ratio` and its inverse, the answer is "don't know"."""
    ratios = np.exp(validation.log_ratios)
    same_ratios, different_ratios = ratios[validation.same], ratios[~validation.same]
    return ValidationSummary(
        source="pairs from the background" if validation.from_background else "training problems",
        same_ratios=same_ratios,
        different_ratios=different_ratios,
        cllr=cllr(special.expit(validation.log_ratios), validation.same),
        called_same=float(np.mean(different_ratios >= undecided_ratio)),
        called_different=float(np.mean(same_ratios <= 1 / undecided_ratio)),
    )
