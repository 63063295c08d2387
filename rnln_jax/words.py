"""Numbers and names, as sentences show them."""


def percent(share: float) -> str:
    """To one decimal, or to two digits below 1%."""
    return f"{share:.1%}" if share >= 0.01 or share == 0 else f"{100 * share:.2g}%"


def figure(value: float, digits: int = 3) -> str:
    """A cell's number, to so many digits or to the unit."""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:,.{digits}g}"


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


def shorten(value: object, length: int) -> str:
    """Text of at most ``length`` characters. Names often differ at the end, so the middle goes."""
    text = str(value)
    if len(text) <= length:
        return text
    tail = length // 3
    return f"{text[: length - tail - 1]}…{text[-tail:]}"
