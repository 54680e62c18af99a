openapi: 3.1.0
info:
  title: sparsed
  version: 0.1.0
paths: {}
