description: Ten fully linked layers of ten remembering sine nodes, with a delay of 1.
nodes:
  layer0: {size: 10, half_life: 20}
  layer1: {size: 10, half_life: 20}
  layer2: {size: 10, half_life: 20}
  layer3: {size: 10, half_life: 20}
  layer4: {size: 10, half_life: 20}
  layer5: {size: 10, half_life: 20}
  layer6: {size: 10, half_life: 20}
  layer7: {size: 10, half_life: 20}
  layer8: {size: 10, half_life: 20}
  layer9: {size: 10, half_life: 20}
links:
  - {from: layer0, to: layer1, weight: {uniform: [-0.5, 0.5]}, delay: 1}
  - {from: layer1, to: layer2, weight: {uniform: [-0.5, 0.5]}, delay: 1}
  - {from: layer2, to: layer3, weight: {uniform: [-0.5, 0.5]}, delay: 1}
  - {from: layer3, to: layer4, weight: {uniform: [-0.5, 0.5]}, delay: 1}
  - {from: layer4, to: layer5, weight: {uniform: [-0.5, 0.5]}, delay: 1}
  - {from: layer5, to: layer6, weight: {uniform: [-0.5, 0.5]}, delay: 1}
  - {from: layer6, to: layer7, weight: {uniform: [-0.5, 0.5]}, delay: 1}
  - {from: layer7, to: layer8, weight: {uniform: [-0.5, 0.5]}, delay: 1}
  - {from: layer8, to: layer9, weight: {uniform: [-0.5, 0.5]}, delay: 1}
inputs: [layer0]
outputs: [layer9]
examples:  # the benchmark replaces these with as many as it needs
  - events:
      - {at: 0, input: [1, 0, 1, 1, 0, 0, 1, 0, 1, 1]}
      - {at: 100, input: [0, 1, 1, 0, 1, 0, 0, 1, 1, 0]}
