"""The service's HTTP face: routes parse, call one function and render."""
