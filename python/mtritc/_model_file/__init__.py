"""The model file: plain arrays and JSON, which every later release reads.

_contents           what a file holds
_schema, _codecs    that as a JSON document with arrays
_container          those as bytes
_snapshot, _saved   `save` and `load`, which alone need scikit-learn
"""
