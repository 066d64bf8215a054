description: Three such layers, each link with a delay of its own.
nodes:
  layer0: {size: 10, half_life: 20}
  layer1: {size: 10, half_life: 20}
  layer2: {size: 10, half_life: 20}
links:
  - {from: layer0, to: layer1, weight: {uniform: [-0.5, 0.5]}, delay: {uniform: [0.5, 1.5]}}
  - {from: layer1, to: layer2, weight: {uniform: [-0.5, 0.5]}, delay: {uniform: [0.5, 1.5]}}
inputs: [layer0]
outputs: [layer2]
examples:  # the benchmark replaces these with as many as it needs
  - events:
      - {at: 0, input: [1, 0, 1, 1, 0, 0, 1, 0, 1, 1]}
      - {at: 100, input: [0, 1, 1, 0, 1, 0, 0, 1, 1, 0]}
