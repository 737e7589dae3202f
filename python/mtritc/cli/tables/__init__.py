"""Users' tables: from a file, as a spreadsheet or a person saved it, to typed columns.

files, delimited, workbook   a file's cells, in chunks of rows (table, header)
numbers, dates, labels       what one column's cells mean (cells)
columns                        which of those three a column holds
roles                          which columns the options name
examples, queries             the features and targets to fit, and the rows to predict
output                         predictions as CSV
"""
