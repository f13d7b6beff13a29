"""The benchmark suites, one page of figures each."""
