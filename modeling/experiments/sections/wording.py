"""Figures as they stand in a sentence or a table."""

from django.utils.text import get_text_list

from modeling.evaluation.statistics import RESAMPLES, Comparison, Estimate

SIGNIFICANT = 0.05


def interval(estimate: Estimate, decimals: int = 2) -> str | None:
    if estimate.low is None:
        return None
    return f"{estimate.low:,.{decimals}f} to {estimate.high:,.{decimals}f}".replace("-", "−")


def p_value(comparison: Comparison) -> str:
    return "< 0.001" if comparison.p_value <= 2 / RESAMPLES else f"{comparison.p_value:.3f}"


def gain_columns(gain: Comparison | None) -> dict[str, float | str | None]:
    """A table's columns for a gain. The baseline's own row has None."""
    if gain is None:
        return dict.fromkeys(["Gain", "Gain interval", "p"])
    return {"Gain": gain.difference.value, "Gain interval": interval(gain.difference), "p": p_value(gain)}


def points(size: float) -> str:
    return f"{abs(size):.{1 if abs(size) >= 0.95 else 2}f} points"


def is_tie(comparison: Comparison) -> bool:
    """A finding names a winner only if this is false."""
    return comparison.p_value >= SIGNIFICANT


def chance(comparison: Comparison) -> str:
    return f"a difference that could be chance (p = {comparison.p_value:.2f})"


def against(gain: Comparison, other: str) -> str:
    """As in "2.1 points more than X (95% interval 1.8 to 2.4)", or "a tie with X (p = 0.34)"."""
    if is_tie(gain):
        return f"a tie with {other} (p = {gain.p_value:.2f})"
    size = gain.difference.value
    span = interval(gain.difference, 1 if abs(size) >= 0.95 else 2)
    return f"{points(size)} {'more' if size >= 0 else 'less'} than {other} (95% interval {span})"


def listed(names: list[str]) -> str:
    return str(get_text_list(list(names), "and"))
