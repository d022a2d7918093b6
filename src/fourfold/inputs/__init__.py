"""Reads and checks users' data. All of it passes through here, so this is called "the gate".

Start at `_rows.check_rows`. It takes the arguments of `evaluate` (`_arguments`), opens `data`
(`_sources`), fetches the columns (`_fetching`), converts them to arrays (`_columns`), and encodes
the labels (`_vocabulary`, `_labels`) and the scores (`_scores`, `_matrices`).

Some words recur. A column's `role` is the argument that it was given as, such as "y_true". A
`place` is a position from 0. `is_whole` says that the rows are all the data, not one batch or part.
The `declared` labels are those of the `labels` argument. To `condense` rows is to group the
identical ones, keeping their count and their sums of weights.
"""
