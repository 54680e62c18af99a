# For a machine with no GPU: add `-f deploy/compose.cpu.yaml` after compose.yaml.
services:
  sparsed:
    image: sparsed:cpu
    build:
      target: cpu
    deploy: !reset {}
