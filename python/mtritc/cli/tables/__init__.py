"""Users' tables: from a file, as a spreadsheet or a person saved it, to columns of cells.

What the cells mean is decided in `mtritc._frames`, as it is for a DataFrame.

files, delimited, workbook   a file's cells, in chunks of rows (table)
layout                       the header among titles, units and notes
roles                        which columns the options name
examples, queries            the features and targets to fit, and the rows to predict
output                       predictions as CSV
"""
