"""Icing and galloping, one function an equation. NaN in gives NaN out: unknown, never zero."""
