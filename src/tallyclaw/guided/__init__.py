"""How a model that cannot call tools still does the work.

Code reads the question against the real schema (`reading`) and offers the queries that could answer it (`forms`). The
model writes one of them under a grammar, code turns that draft into SQL (`compiling`), and code words the result
(`sentences`).
"""
