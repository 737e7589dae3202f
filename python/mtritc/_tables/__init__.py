"""Users' tables: from a file, as a spreadsheet or a person saved it, to typed columns.

_files, _delimited, _workbook   a file's cells, in chunks of rows (_table, _header)
_numbers, _dates, _labels       what one column's cells mean (_cells)
_columns                        which of those three a column holds
_roles                          which columns the options name
_examples, _queries             the features and targets to fit, and the rows to predict
_output                         predictions as CSV
"""
