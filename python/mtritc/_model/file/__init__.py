"""The model file: plain arrays and JSON, which every later release reads.

contents         what a file holds
schema, codecs   that as a JSON document with arrays
columns          the part of it that describes the table
kernels          the part that all models have
processes        the part for GaussianProcess and AutoMTR
checks           whether the parts fit together
migration        an older document as a current one
container        those as bytes
"""
