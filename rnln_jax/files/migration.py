"""The descriptions in older model files, brought up to date. Their arrays have not changed."""

from typing import Any

_ATTRIBUTES = {
    "mlp": "widths activation dropout",
    "deepbind": "kernels width deep_width window length hidden dropout both_strands features",
}


def from_format_2(old: dict[str, Any]) -> dict[str, Any]:
    """Format 2, which only adds to format 1, had no tags, and kept attributes by position."""
    networks = (
        {"tag": tag, **dict(zip(names.split(), old[tag], strict=True))}
        for tag, names in _ATTRIBUTES.items()
        if old.get(tag)
    )
    encoder = old["encoder"] | {"tag": "sequences" if "length" in old["encoder"] else "table"}
    for column in encoder["columns"]:
        column["tag"] = "numbers" if "knots" in column else "categories"
        if "levels" in column:
            column["outputs"] = column.pop("levels")
    shape = encoder.get("shape", [len(encoder["columns"])])
    return old | {
        "settings": old["parameters"] | {"max_bias": 1},  # those fits assumed a random sample
        "network": next(networks, None),
        "encoder": {"tag": "arrays", "row_shape": shape} if "shape" in encoder else encoder,
        "schema": {"shape": shape} | {key: old[key] for key in ("names", "classes", "id_column")},
    }
