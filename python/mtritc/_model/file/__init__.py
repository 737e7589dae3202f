"""The model file: plain arrays and JSON, which every later release reads.

contents         what a file holds
schema, codecs   that as a JSON document with arrays
container        those as bytes
"""
