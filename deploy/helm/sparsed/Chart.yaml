apiVersion: v2
name: sparsed
description: Graph algorithms and sparse linear algebra on GPUs, over HTTP
type: application
version: 0.1.0
appVersion: 0.1.0
